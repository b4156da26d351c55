package preview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

func selectors(a *policy.Attachment) map[string]string {
	out := map[string]string{}
	for _, t := range cmp.Or(a, &policy.Attachment{}).Targets {
		var parts []string
		if s := t.Ports; len(s.PortTags) > 0 {
			parts = append(parts, fmt.Sprintf("the ports tagged %q", s.PortTags))
		}
		if s := t.Ports; len(s.ServerNames) > 0 {
			parts = append(parts, fmt.Sprintf("the servers named %q", s.ServerNames))
		}
		if s := t.Ports; len(s.ServerTags) > 0 {
			parts = append(parts, fmt.Sprintf("the servers tagged %q", s.ServerTags))
		}
		if s := t.Ports; len(s.ServerMetadata) > 0 {
			parts = append(parts, "the servers with the metadata "+textfmt.Pairs(s.ServerMetadata))
		}
		if s := t.Ports; len(s.ServerIDs) > 0 {
			parts = append(parts, fmt.Sprint("the servers ", s.ServerIDs))
		}
		if s := t.Ports; len(s.PortIDs) > 0 {
			parts = append(parts, fmt.Sprint("the ports ", s.PortIDs))
		}
		if out[t.Tier] = cmp.Or(strings.Join(parts, " and "), "the ports"); len(t.Ports.Networks) > 0 {
			out[t.Tier] += fmt.Sprintf(" on the networks %q", t.Ports.Networks)
		}
	}
	return out
}

// renames pairs each tier that goes with a new one that attaches to the same ports.
func (p *planner) renames(old, next *Policy) map[string]string {
	was, is := byTier(old.Groups), byTier(next.Groups)
	from, to := selectors(old.Attachment), selectors(next.Attachment)
	added := slices.DeleteFunc(slices.Sorted(maps.Keys(is)), func(tier string) bool { return was[tier].Tier != "" })
	renamed := map[string]string{}
	for _, g := range old.Groups {
		switch i := slices.IndexFunc(added, func(tier string) bool { return to[tier] == from[g.Tier] }); {
		case is[g.Tier].Tier != "" || len(added) == 0:
		case from[g.Tier] == "":
			say(&p.Notes, "If tier %s was renamed, its ports keep the old group until you give them the new one: it has no attachTo.", g.Tier)
		case i >= 0:
			renamed[g.Tier] = added[i]
			say(&p.Effects, "Tier %s becomes %s, which is a new group. %s", g.Tier, added[i], renameOutcome(old, next, g, is[added[i]]))
			added = slices.Delete(added, i, i+1)
		}
	}
	return renamed
}

func (p *planner) compareAttachments(old, next *Policy, renamed map[string]string) {
	from, to := selectors(old.Attachment), selectors(next.Attachment)
	moved, effects := slices.Collect(maps.Values(renamed)), len(p.Effects)
	for _, tier := range slices.Sorted(maps.Keys(p.ids)) {
		switch was, is := from[tier], to[tier]; {
		case was == is || slices.Contains(moved, tier):
		case renamed[tier] != "":
			p.step(SetPorts, "", "", "move %s from tier %s to tier %s", was, tier, renamed[tier])
		case was == "":
			p.step(SetPorts, "", "", "put tier %s on %s", tier, is)
			say(&p.Effects, "Tier %s now applies to %s.", tier, is)
		case is == "":
			p.step(SetPorts, "", "", "take tier %s off %s", tier, was)
			say(&p.Effects, "Tier %s no longer applies to %s.", tier, was)
		default:
			p.step(SetPorts, "", "", "put tier %s on %s, and take it off the rest of %s", tier, is, was)
			say(&p.Effects, "Tier %s now applies to %s, in place of %s.", tier, is, was)
			say(&p.Notes, "While a new selector matches no port, the ports that it would release keep their groups.")
		}
	}
	p.compareModes(modeOf(old), modeOf(next), len(p.Effects) > effects)
	p.compareKept(old, next)
}
