package identity

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// DescriptionMarker is a new resource's whole description, until its id is saved.
// Neutron takes no id or tag in a create, and names are not unique.
// The fields that cannot change, if there are any, are part of it.
func DescriptionMarker(mg index.Managed, fixed ...string) string {
	return fmt.Sprintf("[xp:creating %s]", strings.Join(append([]string{string(mg.GetUID())}, fixed...), " "))
}

// A Diff names the fields that differ from the spec.
type Diff struct {
	Names []string

	observeOnly bool
}

// NewDiff returns an empty diff for an object.
func NewDiff(mg index.Managed) *Diff { return &Diff{observeOnly: reconciler.ObserveOnly(mg)} }

// Note notes a field if it differs, and reports whether it did. An object
// that only observes is judged by what its spec sets, and not by defaults.
func (d *Diff) Note(name string, set, differs bool) bool {
	if differs = differs && (set || !d.observeOnly); differs {
		d.Names = append(d.Names, name)
	}
	return differs
}

// Text returns what a text field is to be changed to, or nil if it is right.
func (d *Diff) Text(name, spec, byDefault, found string) *string {
	if want := cmp.Or(spec, byDefault); d.Note(name, spec != "", want != found) {
		return &want
	}
	return nil
}

// Explain turns the 500 that Neutron gives for a 4-byte character into a refusal.
func Explain(err error, sent ...string) error {
	if errors.Is(err, neutron.ErrInternal) && strings.ContainsFunc(strings.Join(sent, ""), func(r rune) bool { return r > 0xFFFF }) {
		return &neutron.Error{Fault: neutron.ErrRefused, Message: "Neutron answered 500, as it does for emoji and other 4-byte characters: remove them"}
	}
	return err
}
