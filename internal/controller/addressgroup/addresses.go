package addressgroup

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	xperrors "github.com/crossplane/crossplane-runtime/v2/pkg/errors"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// chunk is about four seconds of Neutron's time.
const chunk = 100

// parseAddresses returns the valid addresses, and what is wrong with the first that is not.
func parseAddresses(addresses []v1alpha1.CIDR) (prefixes []netip.Prefix, invalid error) {
	for i, address := range addresses {
		prefix, err := rule.ParsePrefix(string(address))
		if err != nil {
			invalid = cmp.Or(invalid, fmt.Errorf("addresses[%d]: %w", i, err))
			continue
		}
		prefixes = append(prefixes, prefix)
	}
	return prefixes, invalid
}

// plan leaves an adopted group's addresses alone until a spec has said something of them.
func (e *external) plan() ruleplan.AddressPlan {
	if len(e.desired) == 0 && (permit.ObserveOnly(e.Object) || !e.State.Created && !e.State.Listed) {
		return ruleplan.AddressPlan{}
	}
	if permit.ObserveOnly(e.Object) {
		return ruleplan.Addresses(e.desired, e.group.Current.Addresses)
	}
	var left []netip.Prefix
	for _, p := range e.desired {
		left = append(left, e.Limits.Blocks.Remainder(p)...)
	}
	return ruleplan.Addresses(left, e.group.Current.Addresses)
}

// syncAddresses adds before it removes, and removes nothing that overlaps an
// address that it failed to add.
func (e *external) syncAddresses(ctx context.Context) error {
	var changes []string
	defer func() { e.RecordChanges(changes...) }()
	id := e.group.Current.ID
	// Each answer is the group as it then is, so only a failure needs a read.
	step := func(verb string, addresses []string, send func(context.Context, string, []string) (*neutron.AddressGroup, error)) (err error) {
		var done []string
		for some := range slices.Chunk(addresses, chunk) {
			var g *neutron.AddressGroup
			if g, err = send(ctx, id, some); err != nil {
				g, errRead := e.Conn.AddressGroups().Get(ctx, id)
				e.group.Current, e.unread = cmp.Or(g, e.group.Current), errRead != nil
				break
			}
			e.group.Current, done = g, append(done, some...)
		}
		if len(done) > 0 {
			changes = append(changes, verb+" "+textfmt.Summarize(done))
		}
		return err
	}

	if e.errAdd = step("Added", e.plan().Add, e.Conn.AddAddresses); !e.unread {
		e.errRemove = step("Removed", e.plan().Remove, e.Conn.RemoveAddresses)
	}
	// A refusal is no failure if another writer had made the same change.
	if p := e.plan(); e.unread || len(p.Add)+len(p.Remove) > 0 {
		return xperrors.Wrap(cmp.Or(e.errAdd, e.errRemove), "cannot change the addresses")
	}
	return nil
}

func (e *external) outcome() status.Outcome {
	p := e.plan()
	differences := textfmt.Differences(p.Add, slices.Concat(p.Remove, p.Held))
	switch {
	case e.invalid == nil && differences == "" && !permit.ObserveOnly(e.Object) && slices.ContainsFunc(e.desired, e.Limits.Blocks.Cut):
		blocks := e.Limits.Blocks.Overlapping(traffic.AddressesOf(e.desired...))
		return status.Is(v1alpha1.ReasonApplied, "it leaves out the addresses of %s", textfmt.Each(blocks, guardrail.Block.String))
	case e.invalid != nil || differences == "":
		return status.Checked(e.invalid)
	case !permit.Allowed(e.Object, permit.Change(e.State)):
		return status.Is(v1alpha1.ReasonDrifted, "the management policies forbid correcting this: %s", differences)
	case len(p.Held) > 0 && e.errAdd != nil:
		return status.StillInForce(len(p.Held), "%s stays until %s can be added: %v", textfmt.Summarize(p.Held), textfmt.Summarize(p.Add), e.errAdd)
	case len(p.Remove) > 0 && neutron.Refused(e.errRemove):
		return status.StillInForce(len(p.Remove), "cannot remove %s: %v", textfmt.Summarize(p.Remove), e.errRemove)
	case len(p.Add) > 0 && neutron.Refused(e.errAdd):
		return status.Is(v1alpha1.ReasonRejected, "cannot add %s: %v", textfmt.Summarize(p.Add), e.errAdd)
	}
	return status.Is(v1alpha1.ReasonApplying, "%s", differences)
}
