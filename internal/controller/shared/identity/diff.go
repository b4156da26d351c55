package identity

import (
	"cmp"
	"errors"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// A Diff is how a resource differs from its spec.
type Diff struct {
	// SubResources is about its rules or addresses, or a reference that it waits for.
	SubResources status.Outcome
	// Invalid is set if the spec is rejected whole, and nothing may be written.
	Invalid bool
	// Fields names the other fields that differ.
	Fields []string
	// BlocksReady is set if one of them must be right before the first Ready.
	BlocksReady bool
	// Replace is set if one of them cannot change in place.
	Replace bool
	// IfRefused is set if one of them is what the resource is for, and so is reported
	// like a sub-resource. It is the reason to give if the change is refused.
	IfRefused xpv2.ConditionReason

	observeOnly bool
}

// NewDiff returns a diff with no fields for an object.
func NewDiff(mg index.Managed, subResources status.Outcome) *Diff {
	return &Diff{SubResources: subResources, observeOnly: permit.ObserveOnly(mg)}
}

// Field notes a field if it differs, and reports whether it did. An object
// that only observes is judged by what its spec sets, and not by defaults.
func (d *Diff) Field(name string, set, differs bool) bool {
	if differs = differs && (set || !d.observeOnly); differs {
		d.Fields = append(d.Fields, name)
	}
	return differs
}

// Text returns what a text field is to be changed to, or nil if it is right.
func (d *Diff) Text(name, spec, byDefault, observed string) *string {
	if desired := cmp.Or(spec, byDefault); d.Field(name, spec != "", desired != observed) {
		return &desired
	}
	return nil
}

func (d *Diff) fields() string { return strings.Join(d.Fields, ", ") }

// Explain turns the 500 that Neutron gives for a 4-byte character into a refusal.
func Explain(err error, sent ...string) error {
	if errors.Is(err, neutron.ErrInternal) && strings.ContainsFunc(strings.Join(sent, ""), func(r rune) bool { return r > 0xFFFF }) {
		return &neutron.Error{Fault: neutron.ErrRefused, Message: "Neutron answered 500, as it does for emoji and other 4-byte characters: remove them"}
	}
	return err
}
