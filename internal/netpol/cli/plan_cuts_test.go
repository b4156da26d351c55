package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestPlanPromisesNoCutOnlyIfTheRolloutDoes(t *testing.T) {
	const promise = "no traffic that the policy keeps is cut"
	list := func(n int, format string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i, 1000+2*i)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	peered := func(own, peer, other string) string {
		return `tiers: [{name: NAME, attachTo: {portTags: [a]}, ` + own + `}, {name: db, attachTo: {portTags: [db]}, ` + peer + `}, {name: other, ` + other + `}],
			flows: [{name: f, from: [NAME], to: [db], services: [ssh]}, {name: g, from: [anywhere], to: [other], services: [https]}]`
	}
	const revokeFirst = "updateStrategy: RevokeFirst"
	// The edit replaces NAME, in next if that is set, and otherwise in old.
	for name, c := range map[string]struct{ old, next, want string }{
		"Plain":                {old: peered("", "", ""), want: promise},
		"StrangerRevokesFirst": {old: peered("", "", revokeFirst), want: promise},
		"PeerRevokesFirst":     {old: peered("", revokeFirst, ""), want: "RevokeFirst, so those connections may be cut"},
		"OldTierRevokesFirst":  {old: peered(revokeFirst, "", ""), next: peered("", "", ""), want: "RevokeFirst, so those connections may be cut"},
		"NewTierRevokesFirst":  {old: peered("", "", ""), next: peered(revokeFirst, "", ""), want: "RevokeFirst, so those connections may be cut"},
		"NewTierImports":       {old: peered("", "", ""), next: peered("import: {name: shop-a}", "", ""), want: "the edit takes one step"},
		"TooManyEntries": {
			old: "tiers: [{name: hub, attachTo: {portTags: [hub]}}, {name: NAME, attachTo: {portTags: [a]}}], flows: " +
				list(260, "{name: f%d, from: [NAME], to: [hub], services: [tcp/%d]}"),
			want: "do not fit together in the SecurityGroup of tier hub",
		},
		// The old targets are joined by the new ones only in the second step.
		"TooManyTargets": {
			old: "tiers: " + list(130, "{name: NAME%d, attachTo: {portTags: [t%d]}}") + ", flows: " +
				list(130, "{name: f%d, from: [NAME%[1]d], to: [NAME%[1]d], services: [tcp/%d]}"),
			want: "do not fit together in the PortAttachment",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.next == "" {
				c.next = c.old
			}
			got := shell{}.run(t, "plan", planFile(t, strings.ReplaceAll(c.old, "NAME", "a")), planFile(t, strings.ReplaceAll(c.next, "NAME", "b")))
			if !strings.Contains(got.Stdout, c.want) || c.want != promise && strings.Contains(got.Stdout, promise) {
				t.Errorf("want only %q, got:\n%.1000s%s", c.want, got.Stdout, got.Stderr)
			}
		})
	}
}
