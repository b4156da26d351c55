// Package diagram draws a policy as it is written, or a project as it is: a box for each tier and
// network, and an arrow for what passes between two of them. It does no I/O, and its output
// does not depend on the order of tiers, networks or flows.
package diagram

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// ErrTooLarge is returned for a diagram that nobody could read.
var ErrTooLarge = errors.New("too large to draw")

// maxArrows bounds the work, since a flow has an arrow for each pair of its ends.
const maxArrows = 5000

// A Diagram is boxes and arrows. All of its text is printable.
type Diagram struct {
	title string
	// live is set for a cloud, whose tiers are ports of equal groups.
	live   bool
	boxes  []box
	arrows []arrow
}

type box struct {
	name            string
	lines           []string
	tier            bool
	open, stateless bool
	// exposed is set for ports that are open to the Internet.
	exposed bool
}

// An arrow stands for the flows between two boxes that differ only in their services.
type arrow struct {
	// from and to index the boxes.
	from, to int
	kind     kind
	// services and notes are the lines of its label.
	services, notes []string
	flows           []string
}

type kind int

const (
	allow kind = iota
	oneSided
	deny
	disabled
	public
)

// A link is what the flows of one arrow share.
type link struct {
	from, to string
	kind     kind
	deny     bool
	note     string
}

type bundle struct{ services, flows []string }

// New returns the diagram of a policy that compiles. It applies no default to a tier's
// essentials. With a focus, it has only the flows to and from those tiers.
func New(title string, spec *v1alpha1.PolicySpec, focus []string) (*Diagram, error) {
	boxes := declaredBoxes(spec)
	shown := map[string]bool{}
	for _, name := range focus {
		if shown[name] = true; !boxes[name].tier {
			return nil, fmt.Errorf("the policy has no tier %q", name)
		}
	}
	for name, b := range boxes {
		if b.tier && len(focus) == 0 {
			shown[name] = true
		}
	}
	links, err := gather(spec, boxes, shown)
	if err != nil {
		return nil, err
	}
	for l := range links {
		shown[l.from], shown[l.to] = true, true
	}

	d, names := &Diagram{title: textfmt.Printable(title)}, slices.Sorted(maps.Keys(shown))
	for _, name := range names {
		b := boxes[name]
		b.name = textfmt.Printable(name)
		d.boxes = append(d.boxes, b)
	}
	for _, l := range slices.SortedFunc(maps.Keys(links), compareLinks) {
		from, _ := slices.BinarySearch(names, l.from)
		to, _ := slices.BinarySearch(names, l.to)
		d.add(from, to, l, links[l])
	}
	return d, nil
}

func compareLinks(a, b link) int {
	return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to), cmp.Compare(a.kind, b.kind), cmp.Compare(a.note, b.note), cmp.Compare(a.verb(), b.verb()))
}

func (l link) verb() string {
	if l.deny {
		return "DENY "
	}
	return ""
}

// add writes the flows within a tier into its box, where they read better than on a loop.
func (d *Diagram) add(from, to int, l link, b *bundle) {
	services := l.verb() + textfmt.List(distinct(b.services), maxServices)
	if from != to {
		notes := strings.FieldsFunc(strings.ReplaceAll(l.note, ", ", ","), func(r rune) bool { return r == ',' })
		d.arrows = append(d.arrows, arrow{from, to, l.kind, wrap(services, labelColumns), notes, distinct(b.flows)})
		return
	}
	if l.note != "" {
		services += " (" + l.note + ")"
	}
	d.boxes[from].lines = append(d.boxes[from].lines, wrap("within the tier: "+services, boxColumns)...)
}

func gather(spec *v1alpha1.PolicySpec, boxes map[string]box, shown map[string]bool) (map[link]*bundle, error) {
	links := map[link]*bundle{}
	for _, f := range spec.Flows {
		services := trimmed(f.Services)
		for i, s := range services {
			services[i] = strings.ToLower(strings.Join(strings.Fields(s), ""))
		}
		targets := trimmed(f.To)
		for _, from := range trimmed(f.From) {
			for _, to := range targets {
				// Only tiers get rules, so a flow says nothing of some pairs of its ends.
				out, in := boxes[from].tier && f.Sides != v1alpha1.SidesIngress, boxes[to].tier && f.Sides != v1alpha1.SidesEgress
				if !out && !in || !shown[from] && !shown[to] {
					continue
				}
				l := newLink(f, spec.IPFamilies, boxes[from].tier && boxes[to].tier && out != in)
				l.from, l.to = from, to
				b := cmp.Or(links[l], &bundle{})
				b.services, b.flows = append(b.services, services...), append(b.flows, textfmt.Printable(string(f.Name)))
				if links[l] = b; len(links) > maxArrows {
					return nil, fmt.Errorf("%w, with over %d arrows", ErrTooLarge, maxArrows)
				}
			}
		}
	}
	return links, nil
}

func newLink[F ~string](f v1alpha1.Flow, families []F, halved bool) link {
	l := link{deny: f.Action == v1alpha1.ActionDeny}
	var notes []string
	switch {
	case f.Disabled:
		l.kind, notes = disabled, []string{"disabled"}
	case l.deny:
		l.kind = deny
	case halved:
		l.kind = oneSided
	}
	if f.ExpiresAt != nil {
		notes = append(notes, "until "+f.ExpiresAt.UTC().Format("2006-01-02 15:04 MST"))
	}
	if halved {
		notes = append(notes, strings.ToLower(string(f.Sides))+" only")
	}
	if own := distinct(trimmed(f.IPFamilies)); len(own) > 0 && !slices.Equal(own, distinct(trimmed(families))) {
		notes = append(notes, "over "+strings.Join(own, " and "))
	}
	if f.Priority != nil && *f.Priority != v1alpha1.DefaultPriority {
		notes = append(notes, fmt.Sprint("priority ", *f.Priority))
	}
	l.note = strings.Join(notes, ", ")
	return l
}

func declaredBoxes(spec *v1alpha1.PolicySpec) map[string]box {
	boxes := map[string]box{}
	for _, n := range spec.Networks {
		boxes[string(n.Name)] = box{lines: networkLines(n)}
	}
	for _, t := range spec.Tiers {
		b := box{tier: true, open: t.Egress == v1alpha1.EgressOpen, stateless: t.Stateful != nil && !*t.Stateful}
		b.lines = slices.Concat(wrap(shorten(t.Description, 2*boxColumns), boxColumns), wrap(textfmt.List(trimmed(t.Subnets), maxAddresses), boxColumns))
		if len(t.VirtualIPs) > 0 {
			b.lines = append(b.lines, wrap("virtual IP "+textfmt.List(trimmed(t.VirtualIPs), maxAddresses), boxColumns)...)
		}
		if len(t.Essentials) > 0 {
			b.lines = append(b.lines, "may use "+strings.Join(trimmed(t.Essentials), ", "))
		}
		if b.open {
			b.lines = append(b.lines, "open egress")
		}
		if b.stateless {
			b.lines = append(b.lines, "stateless")
		}
		boxes[string(t.Name)] = b
	}
	return boxes
}

func networkLines(n v1alpha1.Network) []string {
	text := textfmt.List(append(trimmed(n.CIDRs), trimmed(n.FQDNs)...), maxAddresses)
	switch {
	case n.TierRef != nil:
		text = "tier " + n.TierRef.String()
	case n.GroupRef != nil:
		text = "group " + n.GroupRef.Name
	case n.GroupID != "":
		text = "group " + string(n.GroupID)
	case n.AddressGroupID != "":
		text = "address group " + string(n.AddressGroupID)
	case len(n.Except) > 0:
		return append(wrap(text, boxColumns), wrap("except "+textfmt.List(trimmed(n.Except), maxAddresses), boxColumns)...)
	}
	return wrap(text, boxColumns)
}
