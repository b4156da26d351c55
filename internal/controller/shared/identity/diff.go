package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xperrors "github.com/crossplane/crossplane-runtime/v2/pkg/errors"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/ownership"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/seal"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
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
