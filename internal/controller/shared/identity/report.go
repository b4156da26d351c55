package identity

import (
	"errors"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// report sets the conditions from the last read. errAttributes is why this reconcile
// could not change the resource's fields.
func (e *external[T]) report(errAttributes error) Report {
	r, l, may := e.driver.Report(), e.pass.State, reconciler.May(e.mg)
	applied, differs, fields := r.Parts.Reason == v1alpha1.ReasonApplied, len(r.Attributes) > 0, strings.Join(r.Attributes, ", ")

	// Without Update, nothing would correct a field once creation is over.
	if applied && !r.Unusable && (may.Update || !differs) && !reconciler.ObserveOnly(e.mg) {
		l.Ready = true
	}
	if applied {
		r.Parts = e.judgeAttributes(r, errAttributes)
	}
	// A resource that the provider is never to finish is as ready as it will get.
	status.Set(e.mg, l.Ready || !may.Update && (!l.Created || !may.Create), r.Parts)

	switch {
	case r.Parts.Reason != v1alpha1.ReasonApplied || !differs:
	case errAttributes == nil:
		status.Progress(e.mg, true, v1alpha1.ReasonUpdating, "changing the "+e.kind.Noun+"'s "+fields)
	default:
		status.Progress(e.mg, !neutron.Refused(errAttributes), v1alpha1.ReasonUpdateFailed, errAttributes.Error())
	}
	return r
}

// judgeAttributes returns the outcome for a resource whose parts are in place.
func (e *external[T]) judgeAttributes(r Report, err error) status.Outcome {
	noun, fields, old := e.kind.Noun, strings.Join(r.Attributes, ", "), e.pass.State.Replaced
	writes, refused := e.writes(r), neutron.Refused(err) || errors.As(err, &status.Outcome{})
	switch {
	case !writes && r.Replace:
		return status.Is(v1alpha1.ReasonDrifted, "the management policies forbid mending the %s's %s: replacing it takes Create, Update and Delete", noun, fields)
	case !writes && fields != "":
		return status.Is(v1alpha1.ReasonDrifted, "the management policies forbid mending the %s's %s", noun, fields)
	case !writes && old != "":
		return status.Is(v1alpha1.ReasonDrifted, "the management policies forbid deleting the old %s %s", noun, old)
	case old != "" && refused:
		return status.Is(v1alpha1.ReasonRevocationBlocked, "the old %s is still in force: %v", noun, err)
	case r.IfRefused != "" && refused:
		return status.Is(r.IfRefused, "the %s is still in force as it was: %v", noun, err)
	case r.IfRefused != "":
		return status.Is(v1alpha1.ReasonApplying, "changing the %s's %s", noun, fields)
	case old != "":
		return status.Is(v1alpha1.ReasonApplying, "deleting the old %s %s", noun, old)
	}
	return r.Parts
}
