package identity

import (
	"context"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// A Referent is what a spec names, by a reference or by an id.
type Referent struct {
	// ID is empty while a reference cannot be resolved.
	ID string

	waiting status.Outcome
}

// Resolve looks up ref, or takes id if there is none.
func Resolve(ctx context.Context, p *pass.Pass, kind string, ref *v1alpha1.Reference, id v1alpha1.ID) (Referent, error) {
	if ref == nil {
		return Referent{ID: strings.ToLower(string(id))}, nil
	}
	resolved, err := p.Index.IDOf(ctx, kind, p.Object.GetNamespace(), ref.Name)
	return Referent{ID: resolved, waiting: status.Waiting(kind, ref.Name)}, err
}

// Or returns the wait for the referent, or else an outcome with this reason.
func (r Referent) Or(reason xpv2.ConditionReason) status.Outcome {
	if r.ID == "" {
		return r.waiting
	}
	return status.Outcome{Reason: reason}
}
