package rig

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

// An APIServer is kube-apiserver and etcd. They end with this process, however it ends.
type APIServer struct {
	*envtest.Environment

	leash *leash
}

// StartAPIServer starts the API server in the folder that a variable names, and
// installs the provider's CRDs.
func StartAPIServer(variable string) (*APIServer, error) {
	assets := os.Getenv(variable)
	if assets == "" {
		return nil, fmt.Errorf("%s must name a folder with kube-apiserver and etcd: run the tests with make test", variable)
	}
	gomod, err := exec.CommandContext(context.Background(), "go", "env", "GOMOD").Output()
	if err != nil {
		return nil, fmt.Errorf("cannot find the module's root: %w", err)
	}
	// The ports that envtest picks are of the range that any connection may take first.
	var apiPort, etcdPort, peerPort int
	if err := proc.FreePorts(&apiPort, &etcdPort, &peerPort); err != nil {
		return nil, err
	}
	l, err := newLeash(assets, "kube-apiserver", "etcd")
	if err != nil {
		return nil, fmt.Errorf("cannot make the API server's folder: %w", err)
	}
	s := &APIServer{leash: l, Environment: &envtest.Environment{
		CRDDirectoryPaths:        []string{filepath.Join(filepath.Dir(strings.TrimSpace(string(gomod))), "package", "provider", "crds")},
		ErrorIfCRDPathMissing:    true,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: time.Minute},
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
		ControlPlane: envtest.ControlPlane{
			APIServer: &envtest.APIServer{Path: l.path("kube-apiserver"), CertDir: l.dir},
			Etcd:      &envtest.Etcd{Path: l.path("etcd"), DataDir: l.path("data"), URL: &url.URL{Scheme: "http", Host: proc.Loopback(etcdPort)}},
		},
	}}
	s.ControlPlane.Etcd.Configure().Set("listen-peer-urls", "http://"+proc.Loopback(peerPort))
	s.ControlPlane.APIServer.ListenAddr = envtest.ListenAddr{Address: "127.0.0.1", Port: strconv.Itoa(apiPort)}
	// A lab's network has only loopback, so there is no other address to pick.
	s.ControlPlane.APIServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	if _, err := s.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the API server in %s: %w", assets, errors.Join(err, s.Stop()))
	}
	s.Config.QPS = -1
	return s, nil
}

// Stop stops both servers, and removes their state.
func (s *APIServer) Stop() error { return errors.Join(s.Environment.Stop(), s.leash.close()) }
