package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// Observation ends an Observe that found the resource. It sets the conditions, and asks
// for an Update if there is anything to do that the management policies allow.
func (r *Resource[R]) Observation(d *Diff) (managed.ExternalObservation, error) {
	outcome := r.setConditions(d, nil)
	if !r.mayCorrect(d) {
		return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}, status.Reported(outcome)
	}
	return managed.ExternalObservation{
		ResourceExists:   true,
		ResourceUpToDate: outcome.AtRest() && len(d.Fields) == 0 && !r.hasLeftovers(),
		Diff:             strings.Trim(d.fields()+"; "+outcome.Message, "; "),
	}, nil
}

var errIgnored = errors.New("the cloud accepted the change, and holds something else")

// FinishUpdate ends an Update that has tried to change the fields of before, with errFields as the
// result. It checks that against after, deletes any leftovers, and sets the conditions.
func (r *Resource[R]) FinishUpdate(ctx context.Context, before, after *Diff, errSubResources, errFields error) error {
	switch {
	case len(after.Fields) > 0:
		errFields = fmt.Errorf("cannot set the %s's %s: %w", r.Noun, after.fields(), cmp.Or(errFields, errIgnored))
	case len(before.Fields) > 0 && r.State.Ready: // The first description only takes the marker's place, which is no news.
		r.RecordChanges(fmt.Sprintf("Set the %s's %s", r.Noun, before.fields()))
	}
	errFields = cmp.Or(errFields, r.DeleteLeftovers(ctx))
	return cmp.Or(r.setConditions(after, errFields).Err(), errSubResources, errFields)
}

func (r *Resource[R]) mayCorrect(d *Diff) bool {
	if d.Replace && (!permit.Allowed(r.Object, permit.Create) || !permit.Allowed(r.Object, permit.Delete)) {
		return false
	}
	return !d.Invalid && permit.Allowed(r.Object, permit.Change(r.State))
}

// setConditions returns the outcome. errFields is why this reconcile could not change the fields.
func (r *Resource[R]) setConditions(d *Diff, errFields error) status.Outcome {
	mg, outcome, differs := r.Object, d.SubResources, len(d.Fields) > 0
	mayUpdate := permit.Allowed(mg, permit.Update)
	if outcome.Reason == v1alpha1.ReasonApplied {
		// Without Update, nothing would correct a field once creation is over.
		if !d.BlocksReady && (mayUpdate || !differs) && !permit.ObserveOnly(mg) {
			r.State.Ready = true
		}
		outcome = r.judgeFields(d, errFields)
	}
	// A resource that the provider is never to finish is as ready as it will get.
	status.Set(mg, r.State.Ready || !permit.Allowed(mg, permit.Change(r.State)), outcome)

	switch {
	case outcome.Reason != v1alpha1.ReasonApplied || !differs:
	case errFields == nil:
		status.Progress(mg, true, v1alpha1.ReasonUpdating, "changing the "+r.Noun+"'s "+d.fields())
	default:
		status.Progress(mg, !neutron.Refused(errFields), v1alpha1.ReasonUpdateFailed, errFields.Error())
	}
	return outcome
}

// judgeFields returns the outcome for a resource whose sub-resources are in place.
func (r *Resource[R]) judgeFields(d *Diff, err error) status.Outcome {
	noun, fields, old := r.Noun, d.fields(), r.State.Replaced
	forbidden, refused := !r.mayCorrect(d), neutron.Refused(err) || errors.As(err, &status.Outcome{})
	switch {
	case forbidden && d.Replace:
		return status.Is(v1alpha1.ReasonDrifted, "the management policies forbid correcting the %s's %s: replacing it takes Create, Update and Delete", noun, fields)
	case forbidden && fields != "":
		return status.Is(v1alpha1.ReasonDrifted, "the management policies forbid correcting the %s's %s", noun, fields)
	case forbidden && old != "":
		return status.Is(v1alpha1.ReasonDrifted, "the management policies forbid deleting the old %s %s", noun, old)
	case old != "" && refused:
		return status.StillInForce(1, "the old %s is still in force: %v", noun, err)
	case d.IfRefused == v1alpha1.ReasonRevocationBlocked && refused:
		return status.StillInForce(1, "the %s is still in force as it was: %v", noun, err)
	case d.IfRefused != "" && refused:
		return status.Is(d.IfRefused, "the %s is still in force as it was: %v", noun, err)
	case d.IfRefused != "":
		return status.Is(v1alpha1.ReasonApplying, "changing the %s's %s", noun, fields)
	case old != "":
		return status.Is(v1alpha1.ReasonApplying, "deleting the old %s %s", noun, old)
	}
	return d.SubResources
}
