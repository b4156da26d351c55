package portplan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// A misspelt selector looks like a wish to release its ports, which would put them back on
// the default group. So an edit releases no port while something that it added matches none.

// SelectionAnnotation holds a PortAttachment's Selection.
const SelectionAnnotation = "neutron.m.crossplane.io/selectors"

// maxUnmatched bounds it. Terms past it count as new in each edit.
const maxUnmatched = 256

// A Selection is what is remembered of the last selectors that were acted on in full.
type Selection struct {
	// Digest tells an edit from a change of the ports. It is empty if none is remembered.
	Digest string
	// Unmatched has a digest of each term that matched no port.
	Unmatched IDs
}

// String returns the digests, with spaces between them.
func (s Selection) String() string {
	return strings.Join(append([]string{s.Digest}, sets.List(s.Unmatched)...), " ")
}

// ParseSelection reads what String wrote.
func ParseSelection(text string) Selection {
	first, rest, _ := strings.Cut(text, " ")
	return Selection{Digest: first, Unmatched: sets.New(strings.Fields(rest)...)}
}

// A term is one id, name or network of a selector, or its tags, or its metadata.
type term struct {
	// target is an index.
	target       int
	text, digest string
	matched      bool
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:6])
}

// terms returns those of the target at an index.
func (a Attachment) terms(c *secgroup.Cloud, i int) []term {
	t := a.Targets[i]
	// A term is known by its groups and not by its target's name, which means nothing.
	scope := slices.Clone(t.Networks)
	for _, g := range t.Groups {
		scope = append(scope, cmp.Or(g.Ref, g.ID))
	}
	var terms []term
	add := func(text string, matched bool) {
		terms = append(terms, term{target: i, text: text, digest: digest(append(scope, text)...), matched: matched})
	}
	var ports []secgroup.Port
	ids := IDs{}
	for _, p := range c.Ports {
		if t.selects(c, p) {
			ports = append(ports, p)
			ids.Insert(p.ID, p.DeviceID, p.ServerID)
		}
	}
	for _, id := range sets.List(t.PortIDs) {
		add("portIDs "+id, ids.Has(id))
	}
	for _, id := range sets.List(t.ServerIDs) {
		add("serverIDs "+id, ids.Has(id))
	}
	if len(t.Tags) > 0 {
		add(fmt.Sprintf("portTags %q", t.Tags), slices.ContainsFunc(ports, t.tagged))
	}
	for _, name := range t.ServerNames {
		add(fmt.Sprintf("serverNames %q", name), slices.ContainsFunc(ports, func(p secgroup.Port) bool { return serverNamed(p, name) }))
	}
	if len(t.ServerTags) > 0 {
		add(fmt.Sprintf("serverTags %q", t.ServerTags), slices.ContainsFunc(ports, t.serverTagged))
	}
	if len(t.ServerMetadata) > 0 {
		add("serverMetadata "+textfmt.Pairs(t.ServerMetadata), slices.ContainsFunc(ports, t.serverDescribed))
	}
	for _, n := range t.Networks {
		add(fmt.Sprintf("networks %q", n), slices.ContainsFunc(ports, func(p secgroup.Port) bool { return onNetwork(c, p, n) }))
	}
	return terms
}

// selection returns the present selectors, and the terms of theirs that may be misspelt.
func (a Attachment) selection(c *secgroup.Cloud) (now Selection, suspects []term) {
	all := IDs{}
	now.Unmatched = IDs{}
	for i := range a.Targets {
		for _, t := range a.terms(c, i) {
			if all.Insert(t.digest); t.matched {
				continue
			}
			if len(now.Unmatched) < maxUnmatched {
				now.Unmatched.Insert(t.digest)
			}
			if !a.Selection.Unmatched.Has(t.digest) {
				suspects = append(suspects, t)
			}
		}
	}
	if now.Digest = digest(sets.List(all)...); a.Selection.Digest == "" || a.Selection.Digest == now.Digest {
		return now, nil
	}
	return now, suspects
}

// heldPorts returns the ports that are not to be released, each with the terms that were probably meant for it.
func (a Attachment) heldPorts(c *secgroup.Cloud, suspects []term) map[string][]term {
	if len(suspects) == 0 {
		return nil
	}
	named, placed := IDs{}, IDs{}
	for _, t := range a.Targets {
		for _, g := range t.Groups {
			named.Insert(g.ID)
		}
	}
	for _, h := range a.PortRecords {
		placed.Insert(h.wanted().UnsortedList()...)
	}
	held := map[string][]term{}
	for _, p := range c.Ports {
		had, w := a.PortRecords[p.ID].wanted(), a.desire(c, p)
		lost := had.Intersection(p.Groups).Difference(w.named)
		// A port that gets another group is being moved.
		if len(lost) == 0 || !had.IsSuperset(w.named) || w.unnamed {
			continue
		}
		for _, t := range suspects {
			has := func(ids IDs) bool {
				return slices.ContainsFunc(a.Targets[t.target].Groups, func(g Group) bool { return ids.Has(g.ID) })
			}
			if renamed := !some(lost, named.Has) && !has(placed); renamed || has(lost) {
				held[p.ID] = append(held[p.ID], t)
			}
		}
	}
	return held
}
