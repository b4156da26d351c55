// Package controlplane runs Kubernetes and Crossplane as plain processes.
package controlplane

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

// grace is short because a lab's state is thrown away when it stops.
const grace = 500 * time.Millisecond

// Kubernetes is a running etcd, API server and controller manager.
type Kubernetes struct {
	// Admin may do everything.
	Admin *rest.Config
	// Processes are those that it cannot do without.
	Processes []*proc.Process

	procs *proc.Group
	bin   string
	dir   string
	// node is the address at which pods reach it, or empty if it has none.
	node string
}

// ServiceRange has the addresses of Services.
const ServiceRange = "10.96.0.0/24"

// StartKubernetes runs the programs in bin, with their state in dir. With the address of a node
// it serves there and runs every controller, as real pods need. With none it stays on loopback.
func StartKubernetes(ctx context.Context, procs *proc.Group, bin, dir, node string) (*Kubernetes, error) {
	var etcdPort, peerPort, apiPort int
	if err := proc.FreePorts(&etcdPort, &peerPort, &apiPort); err != nil {
		return nil, err
	}
	k := &Kubernetes{procs: procs, bin: bin, dir: dir, node: node}
	if err := k.makeCredentials(apiPort); err != nil {
		return nil, fmt.Errorf("cannot make the API server's credentials: %w", err)
	}

	etcd, peer := "http://"+proc.Loopback(etcdPort), "http://"+proc.Loopback(peerPort)
	err := k.serve(ctx, proc.HTTP(etcd+"/health"), k.command("etcd",
		"--data-dir", k.path("etcd"),
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer))
	if err != nil {
		return nil, err
	}
	if err := k.startAPIServer(ctx, etcd, apiPort); err != nil {
		return nil, err
	}
	running := "garbagecollector,namespace,clusterrole-aggregation,serviceaccount"
	if node != "" {
		running = "*"
	}
	controllers, err := procs.Start(k.command("kube-controller-manager",
		"--kubeconfig", k.path("admin.kubeconfig"), "--secure-port", "0", "--leader-elect=false",
		"--kube-api-qps", "200", "--kube-api-burst", "400",
		"--controllers", running, "--root-ca-file", k.path("api.crt"), "--flex-volume-plugin-dir", k.path("flex")))
	if err != nil {
		return nil, err
	}
	k.Processes = append(k.Processes, controllers)
	return k, nil
}

func (k *Kubernetes) makeCredentials(apiPort int) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey(k.address(), []net.IP{net.ParseIP("10.96.0.1")}, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	k.Admin = &rest.Config{
		Host:            "https://" + net.JoinHostPort(k.address(), strconv.Itoa(apiPort)),
		BearerToken:     rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
		QPS:             -1,
	}
	return writeFiles(k.dir, map[string][]byte{
		"api.crt":     certificate,
		"api.key":     key,
		"signing.key": signingKey,
		"tokens.csv":  []byte(k.Admin.BearerToken + ",admin,admin,system:masters\n"),
	})
}

func (k *Kubernetes) startAPIServer(ctx context.Context, etcd string, port int) error {
	if err := WriteKubeconfig(k.path("admin.kubeconfig"), k.Admin, k.Admin.BearerToken); err != nil {
		return err
	}
	var version strings.Builder
	ask := k.command("kube-apiserver", "--version")
	ask.Stdout = &version
	if err := k.procs.Run(ctx, ask); err != nil {
		return err
	}

	c := k.command("kube-apiserver", "--etcd-servers", etcd,
		"--bind-address", k.address(), "--advertise-address", k.address(), "--secure-port", strconv.Itoa(port),
		"--service-cluster-ip-range", ServiceRange, "--kubelet-preferred-address-types", "InternalIP",
		"--tls-cert-file", k.path("api.crt"), "--tls-private-key-file", k.path("api.key"),
		"--token-auth-file", k.path("tokens.csv"), "--authorization-mode", "RBAC",
		"--service-account-issuer", k.Admin.Host,
		"--service-account-key-file", k.path("signing.key"), "--service-account-signing-key-file", k.path("signing.key"))
	if k.node == "" { // An endpoint cannot be on loopback.
		c.Args = append(c.Args, "--endpoint-reconciler-type", "none")
	}
	if strings.Contains(version.String(), "v1.34.") {
		// With conda-forge's old etcd this feature fills the log with "Too large
		// resource version". Earlier releases refuse the name.
		c.Args = append(c.Args, "--feature-gates", "SizeBasedListCostEstimate=false")
	}
	client, err := rest.HTTPClientFor(k.Admin)
	if err != nil {
		return err
	}
	return k.serve(ctx, proc.HTTPWith(client, k.Admin.Host+"/readyz"), c)
}

func (k *Kubernetes) command(program string, args ...string) proc.Command {
	return proc.Command{Name: program, Path: filepath.Join(k.bin, program), Args: args, CleanEnv: true, Grace: grace}
}

func (k *Kubernetes) serve(ctx context.Context, ready proc.Check, c proc.Command) error {
	p, err := k.procs.Serve(ctx, c, ready)
	if err == nil {
		k.Processes = append(k.Processes, p)
	}
	return err
}

func (k *Kubernetes) address() string { return cmp.Or(k.node, "127.0.0.1") }

func (k *Kubernetes) path(name string) string { return filepath.Join(k.dir, name) }

// WriteKubeconfig writes a kubeconfig that presents token to the cluster's server.
func WriteKubeconfig(path string, cluster *rest.Config, token string) error {
	const name = "lab"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: cluster.Host, CertificateAuthorityData: cluster.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}

func writeFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
