package examples

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/gen/crds"
	packages "github.com/provider-neutron/provider-neutron/package"
)

// A cluster is the oldest API server that is supported, whose CEL budget is the
// tightest. It serves this project's kinds and Crossplane's.
type cluster struct {
	kube  client.Client
	kinds []crds.Kind
}

var (
	stopCluster  = func() error { return nil }
	startCluster = sync.OnceValues(newCluster)
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	m.Run()
	if err := stopCluster(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

func theCluster(t *testing.T) cluster {
	t.Helper()
	c, err := startCluster()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func newCluster() (c cluster, err error) {
	if c.kinds, err = crds.Load(packages.Schemas); err != nil {
		return c, err
	}
	install := envtest.CRDInstallOptions{MaxTime: time.Minute, ErrorIfPathMissing: true}
	for _, k := range c.kinds {
		if k.XRD != nil {
			install.CRDs = append(install.CRDs, k.DeepCopy())
		}
	}
	theirs, err := crossplaneCRDs()
	if err != nil {
		return c, err
	}
	for _, crd := range theirs {
		install.CRDs, c.kinds = append(install.CRDs, crd.DeepCopy()), append(c.kinds, crds.Kind{CustomResourceDefinition: crd})
	}

	server, err := rig.StartAPIServer("KUBEBUILDER_ASSETS_OLDEST")
	if err != nil {
		return c, err
	}
	stopCluster = server.Stop
	if _, err := envtest.InstallCRDs(server.Config, install); err != nil {
		return c, err
	}
	if c.kube, err = client.New(server.Config, client.Options{FieldOwner: "test"}); err != nil {
		return c, err
	}
	// A client's first look-up reads a list of all kinds, which lags behind a new CRD.
	return c, wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		var errs error
		for _, crd := range install.CRDs {
			_, err := c.kube.RESTMapper().RESTMapping(schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}, crd.Spec.Versions[0].Name)
			errs = errors.Join(errs, err)
		}
		return errs == nil, nil
	})
}

// apply is kubectl apply --server-side --dry-run=server, which refuses unknown fields.
func (c cluster) apply(ctx context.Context, text []byte) error {
	o := &unstructured.Unstructured{}
	if err := o.UnmarshalJSON(text); err != nil {
		return err
	}
	if o.GetNamespace() == "" {
		o.SetNamespace(metav1.NamespaceDefault)
	}
	if err := c.kube.Apply(ctx, applycorev1.Namespace(o.GetNamespace())); err != nil {
		return err
	}
	return c.kube.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), client.DryRunAll, client.ForceOwnership)
}
