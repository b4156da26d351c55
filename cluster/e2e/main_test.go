//go:build e2e

package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/lab/contract/raw"
)

// The lab, shared by all tests.
var (
	kube  client.Client
	admin *raw.Client
)

func TestMain(m *testing.M) {
	if err := connect(); err != nil {
		fmt.Fprintf(os.Stderr, "%v\nThese tests need a lab with the packages installed: run `make e2e`.\n", err)
		os.Exit(1)
	}
	// The tests mostly wait, so more can run at once than a small machine has cores.
	// The command line is parsed later, and overrides this.
	if err := flag.Set("test.parallel", "5"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func connect() error {
	for _, name := range []string{"KUBECONFIG", "OS_CLIENT_CONFIG_FILE", "OS_CLOUD"} {
		if os.Getenv(name) == "" {
			return fmt.Errorf("%s is not set", name)
		}
	}
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return fmt.Errorf("cannot read KUBECONFIG: %w", err)
	}
	config.QPS, config.Timeout = -1, time.Minute
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), neutron.AddToScheme(scheme)); err != nil {
		return err
	}
	log.SetLogger(logr.Discard())
	if kube, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
		return fmt.Errorf("cannot reach Kubernetes: %w", err)
	}
	for _, kind := range []schema.GroupKind{
		{Group: neutron.Group, Kind: neutron.SecurityGroupKind},
		{Group: v1alpha1.Group, Kind: v1alpha1.Kind},
		{Group: v1alpha1.LegacyGroup, Kind: v1alpha1.ClaimKind},
	} {
		if _, err := kube.RESTMapper().RESTMapping(kind); err != nil {
			return fmt.Errorf("cannot find the kind %s: %w", kind, err)
		}
	}
	if admin, err = raw.LoginFromEnv(context.Background(), "admin"); err != nil {
		return fmt.Errorf("cannot log in to the cloud \"admin\", which makes a project for each test: %w", err)
	}
	return nil
}
