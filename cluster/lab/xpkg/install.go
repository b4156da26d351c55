package xpkg

import (
	"context"
	"fmt"
	"strings"
	"time"

	xpv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	corev2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	pkgv1 "github.com/crossplane/crossplane/apis/v2/pkg/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/progress"
)

// healthLimit is generous, for a busy machine. An install takes about a tenth of it.
const healthLimit = 5 * time.Minute

// An Installer installs built packages the way a user does, with the Crossplane
// CLI. That is found through PATH, and its cluster through KUBECONFIG.
type Installer struct {
	Kube  client.Client
	Procs *proc.Group
	Out   *progress.Printer
}

// Install pushes the packages in dir, installs them or upgrades to them, and
// waits until they can serve a policy.
func (i Installer) Install(ctx context.Context, r Release, dir string) error {
	err := i.Out.Step("Pushing the packages to "+r.Registry, func() error {
		return Publisher{CLI: "crossplane", Procs: i.Procs}.Publish(ctx, r, Output{Dir: dir})
	})
	if err != nil {
		return err
	}

	// An install brings in the dependencies, but an update leaves them as they are.
	for _, p := range All {
		verb := "update"
		switch _, err := i.get(ctx, r, p); {
		case kerrors.IsNotFound(err) && p == Configuration:
			verb = "install"
		case kerrors.IsNotFound(err):
			continue
		case err != nil:
			return err
		}
		args := []string{"xpkg", verb, p.Kind, r.Ref(p)}
		i.Out.Say("$ crossplane %s", strings.Join(args, " "))
		if err := i.cli(ctx, args...); err != nil {
			return err
		}
	}

	return i.Out.Step("Waiting for the configuration, provider and function to be healthy", func() error {
		return controlplane.Eventually(ctx, healthLimit, func(ctx context.Context) error {
			for _, p := range All {
				if err := i.healthy(ctx, r, p); err != nil {
					return fmt.Errorf("the %s is not healthy: %w", p.Kind, err)
				}
			}
			return nil
		})
	})
}

func (i Installer) cli(ctx context.Context, args ...string) error {
	return i.Procs.Run(ctx, proc.Command{Name: "xpkg", Path: "crossplane", Args: args})
}

func (i Installer) get(ctx context.Context, r Release, p Package) (pkgv1.Package, error) {
	object := map[Package]pkgv1.Package{Provider: &pkgv1.Provider{}, Function: &pkgv1.Function{}, Configuration: &pkgv1.Configuration{}}[p]
	return object, i.Kube.Get(ctx, client.ObjectKey{Name: r.ObjectName(p)}, object)
}

func (i Installer) healthy(ctx context.Context, r Release, p Package) error {
	object, err := i.get(ctx, r, p)
	if err != nil {
		return err
	}
	if object.GetCurrentIdentifier() != r.Ref(p) {
		installed := object.GetCondition(pkgv1.TypeInstalled)
		return fmt.Errorf("%s is not unpacked yet: %s %s", r.Version, installed.Reason, installed.Message)
	}
	if err := holds(object.GetCondition(pkgv1.TypeHealthy)); err != nil {
		return err
	}
	if p == Configuration {
		return i.definitionsServed(ctx)
	}

	// A safe-start provider is Healthy with no replica, until its kinds are activated.
	d := &appsv1.Deployment{}
	if err := i.Kube.Get(ctx, client.ObjectKey{Namespace: controlplane.Namespace, Name: object.GetCurrentRevision()}, d); err != nil {
		return err
	}
	if d.Status.AvailableReplicas == 0 {
		return fmt.Errorf("deployment %s has no available replica", d.Name)
	}
	return nil
}

func (i Installer) definitionsServed(ctx context.Context) error {
	list := &xpv1.CompositeResourceDefinitionList{}
	if err := i.Kube.List(ctx, list); err != nil {
		return err
	}
	for _, xrd := range list.Items {
		err := holds(xrd.Status.GetCondition(xpv1.TypeEstablished))
		if err == nil && xrd.OffersClaim() {
			err = holds(xrd.Status.GetCondition(xpv1.TypeOffered))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", xrd.Name, err)
		}
	}
	return nil
}

func holds(c corev2.Condition) error {
	if c.Status == corev1.ConditionTrue {
		return nil
	}
	return fmt.Errorf("%s is %s: %s %s", c.Type, c.Status, c.Reason, c.Message)
}
