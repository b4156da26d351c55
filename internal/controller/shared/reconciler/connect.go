package reconciler

import (
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// A connector logs in for each reconcile.
type connector[T index.Managed] struct {
	cloud    *cloud.Connector
	external External[T]
}

func (c connector[T]) Connect(ctx context.Context, mg T) (managed.TypedExternalClient[T], error) {
	if why := checkSeal(mg); why != nil {
		return idle[T](status.Rejected(why)), nil
	}
	if gated(mg) {
		return idle[T](status.Is(v1alpha1.ReasonApplying,
			"waiting for its policy to be reconciled again: if this lasts, check that the policy is not paused, and that the function runs")), nil
	}
	conn, err := c.cloud.Connect(ctx, mg)
	if err != nil {
		return nil, fail(mg, err)
	}
	return observer[T]{c.external(conn)}, nil
}

// An observer gives every kind the same conditions when Observe fails.
type observer[T index.Managed] struct{ managed.TypedExternalClient[T] }

func (o observer[T]) Observe(ctx context.Context, mg T) (managed.ExternalObservation, error) {
	observation, err := o.TypedExternalClient.Observe(ctx, mg)
	return observation, fail(mg, err)
}

// fail also tells a deletion that waiting will not help how to get out.
func fail(mg index.Managed, err error) error {
	passing := kerrors.IsConflict(err) || errors.Is(err, neutron.ErrUnavailable) || errors.Is(err, neutron.ErrUnanswered)
	if status.Fail(mg, err) != nil && meta.WasDeleted(mg) && !passing {
		return fmt.Errorf("%w. If this cannot be mended, set spec.managementPolicies to [Observe], and the object goes without deleting anything in the cloud", err)
	}
	return err
}
