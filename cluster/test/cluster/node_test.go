//go:build cluster

package cluster

import (
	"context"
	"fmt"
	"net"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miekg/dns"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
	"github.com/provider-neutron/provider-neutron/cluster/lab/openstack"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

const (
	// nodeAddress is set by enter.sh.
	nodeAddress = "10.200.0.1"
	podRange    = "10.201.0.0/24"
)

// newSite starts a cluster with Crossplane, in a namespace that enforces the standard "restricted".
func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{T: t, procs: proc.NewGroup(work("logs"))}
	t.Cleanup(s.procs.Stop)
	s.write("bin/nft", fmt.Sprintf("#!/bin/sh\nLD_LIBRARY_PATH=$(echo %[1]s/usr/lib/*-linux-gnu) exec %[1]s/usr/sbin/nft \"$@\"\n", given.Tools))
	tools := func(dir string) string { return filepath.Join(given.Tools, dir) }
	t.Setenv("PATH", strings.Join([]string{work("bin"), given.Kubernetes, filepath.Dir(given.CLI), os.Getenv("PATH"), tools("usr/bin"), tools("usr/sbin"), tools("conda/bin")}, ":"))
	t.Setenv("KUBECONFIG", work("kubernetes", "admin.kubeconfig"))
	for _, name := range []string{"KUBECACHEDIR", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"} {
		t.Setenv(name, work("cache"))
	}
	t.Setenv("NO_PROXY", "*")
	t.Setenv("no_proxy", "*")

	s.startRegistry()
	s.pushImage(mirror+"/pause:1", []string{"/busybox", "sleep", "inf"}, tools("bin/busybox"))
	k, err := controlplane.StartKubernetes(t.Context(), s.procs, given.Kubernetes, work("kubernetes"), nodeAddress)
	s.must(err)
	s.kube, err = controlplane.NewClient(k.Admin)
	s.must(err)
	t.Cleanup(func() {
		if t.Failed() {
			out, _ := shell(context.WithoutCancel(t.Context()), "kubectl get pods,pkg -A -o wide || true; kubectl get events -A --field-selector type=Warning | tail -30; cp -rL /var/log/pods "+work("logs"))
			t.Logf("%s\nThe logs are in %s.", out, work("logs"))
		}
	})
	s.startDNS()
	s.startNode()
	s.installCrossplane()
	return s
}

func (s *site) startNode() {
	s.write("cni/10-pods.conflist", `{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0",
		"isDefaultGateway": true, "hairpinMode": true, "ipam": {"type": "host-local", "subnet": "`+podRange+`"}}]}`)
	s.start("containerd", "--config", s.write("containerd.toml", fmt.Sprintf(`version = 2
root = %q
[plugins."io.containerd.internal.v1.opt"]
path = %q
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "%s/pause:1"
# Root may lack CAP_SYS_RESOURCE.
restrict_oom_score_adj = true
disable_hugetlb_controller = true
cni = {bin_dir = %q, conf_dir = %q}
`, work("containerd"), work("opt"), mirror, filepath.Join(given.Tools, "conda/lib/cni"), work("cni"))))
	s.awaitOutput("ctr version", "Server")

	login := "--kubeconfig=" + os.Getenv("KUBECONFIG")
	s.start("kube-scheduler", login, "--leader-elect=false", "--secure-port=0")
	s.start("kube-proxy", login, "--proxy-mode=nftables", "--cluster-cidr="+podRange, "--conntrack-max-per-core=0")
	s.start("kubelet", login, "--node-ip="+nodeAddress, "--config", s.write("kubelet.yaml", fmt.Sprintf(`
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
makeIPTablesUtilChains: false
volumePluginDir: %s
clusterDNS: [%s]
clusterDomain: cluster.local
resolvConf: ""
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%%"}
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
`, work("flex"), nodeAddress)))
	s.awaitOutput("kubectl wait node/node --for condition=Ready --timeout 1s", "met")
}

// startDNS answers for the mirror, and for headless Services, by which Crossplane finds a function.
func (s *site) startDNS() {
	server := &dns.Server{Addr: nodeAddress + ":53", Net: "udp", Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		q, answer := query.Question[0], new(dns.Msg).SetReply(query)
		addresses := s.lookUp(q.Name)
		if answer.Authoritative = true; len(addresses) == 0 {
			answer.Rcode = dns.RcodeNameError
		}
		for i := 0; q.Qtype == dns.TypeA && i < len(addresses); i++ {
			answer.Answer = append(answer.Answer, &dns.A{Hdr: dns.RR_Header{Name: q.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 5}, A: net.ParseIP(addresses[i])})
		}
		_ = w.WriteMsg(answer)
	})}
	s.Cleanup(func() { _ = server.Shutdown() })
	go server.ListenAndServe() //nolint:errcheck // Without it no package installs.
}

func (s *site) lookUp(name string) (addresses []string) {
	if name == mirror+"." {
		return []string{nodeAddress}
	}
	service, namespace, _ := strings.Cut(strings.TrimSuffix(name, ".svc.cluster.local."), ".")
	var found discoveryv1.EndpointSliceList
	_ = s.kube.List(s.Context(), &found, client.InNamespace(namespace), client.MatchingLabels{discoveryv1.LabelServiceName: service})
	for _, slice := range found.Items {
		for _, e := range slice.Endpoints {
			if e.Conditions.Ready != nil && *e.Conditions.Ready {
				addresses = append(addresses, e.Addresses...)
			}
		}
	}
	return addresses
}

func (s *site) installCrossplane() {
	manifests := func(dir string) string { return filepath.Join(given.Core.Manifests, dir) }
	s.pushImage(mirror+"/crossplane:built", []string{"/crossplane"}, given.Core.Program, manifests("crds"), manifests("webhookconfigurations"))
	values := s.write("values.yaml", `
image: {repository: `+mirror+`/crossplane, tag: built}
registryCaBundleConfig: {name: registry-ca, key: ca.crt}
securityContextCrossplane: &restricted {runAsNonRoot: true, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
securityContextRBACManager: *restricted
`)
	s.run("kubectl create namespace crossplane-system",
		"kubectl label namespace crossplane-system pod-security.kubernetes.io/enforce=restricted",
		"kubectl -n crossplane-system create configmap registry-ca --from-file "+work("ca.crt"))
	s.run("helm install crossplane " + manifests("charts/crossplane") + " -n crossplane-system --wait --timeout 4m -f " + values)
}

// startCloud returns a new project of real OpenStack, and writes a clouds.yaml by which pods reach it.
func (s *site) startCloud() *raw.Project {
	cloud, err := openstack.Start(s.Context(), s.procs, openstack.Options{Dir: work("cloud"), Root: given.OpenStack})
	s.must(err)
	admin, err := raw.Login(s.Context(), cloud.CloudsYAML(), "admin")
	s.must(err)
	project, err := admin.NewProject(s.Context())
	s.must(err)
	expose := func(port, endpoint string) string {
		target, err := url.Parse(endpoint)
		s.must(err)
		s.serve(port, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: target.Host}), nil)
		return "http://" + net.JoinHostPort(nodeAddress, port) + target.Path
	}
	s.write("clouds.yaml", string(project.CloudsYAML(raw.Endpoints{
		AuthURL: expose("5000", admin.AuthURL), NetworkURL: expose("9696", admin.NetworkURL), ComputeURL: expose("8774", admin.ComputeURL),
	})))
	return project
}
