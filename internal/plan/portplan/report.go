package portplan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// A State is how a target or an attachment stands. Of several, the greatest is shown.
type State int

// The states.
const (
	Applied State = iota
	Waiting
	Applying
	Rejected
	Held
	Blocked
	Conflict
)

// A Verdict is a state, and what led to it.
type Verdict struct {
	State State

	notes []note
}

type note struct {
	state State
	text  string
}

func (v *Verdict) note(s State, format string, args ...any) {
	v.State, v.notes = max(v.State, s), append(v.notes, note{s, fmt.Sprintf(format, args...)})
}

// Message gives the gravest causes first.
func (v Verdict) Message() string {
	notes := slices.Clone(v.notes)
	slices.SortStableFunc(notes, func(a, b note) int { return cmp.Compare(b.state, a.state) })
	return textfmt.Each(slices.Compact(notes), func(n note) string { return n.text })
}

// A TargetReport is how one target stands.
type TargetReport struct {
	Verdict

	Name    string
	PortIDs []string
	Foreign IDs
}

// A Report is how an attachment stands.
type Report struct {
	Verdict

	Targets []TargetReport
	// BlockedPairs counts the groups on ports that are to go, and cannot.
	BlockedPairs int
	// Remarks is what is worth knowing though all is in place.
	Remarks string
}

// Report judges the ports as they were read.
func (p Plan) Report() Report {
	var r Report
	for i, t := range p.of.Targets {
		tr := p.judge(t)
		p.judgeRelease(&tr.Verdict, i)
		for _, n := range tr.notes {
			r.note(n.state, "target %q: %s", t.Name, n.text)
		}
		r.Targets = append(r.Targets, tr)
	}
	for _, s := range p.Steps {
		err := s.Refusal
		switch {
		case len(s.Blocked) > 0:
			r.BlockedPairs += len(s.Blocked)
			r.note(Blocked, "%s keeps %s until it can have all of its new groups", s.Port, p.names(s.Blocked))
		case err != nil && len(s.Remove.Intersection(s.now.Added)) > 0:
			r.BlockedPairs += len(s.Remove)
			r.note(Blocked, "%s keeps %s: %v", s.Port, p.names(s.Remove), err)
		case !s.selected:
			p.judgeWrite(&r.Verdict, s)
		}
	}
	r.Remarks = p.remarks()
	return r
}

func (p Plan) judge(t Target) TargetReport {
	r := TargetReport{Name: t.Name, Foreign: IDs{}}
	for _, g := range t.Groups {
		if !g.Ready {
			r.note(Waiting, "waiting for SecurityGroup %q to exist and be Ready", g.Ref)
		}
	}
	if len(t.Tags) > 0 && slices.ContainsFunc(p.world.Ports, func(port secgroup.Port) bool { return port.Untaggable }) {
		r.note(Rejected, "this cloud's ports have no tags, so portTags selects none: use serverNames, serverTags, serverMetadata or ids")
	}
	missing := t.PortIDs.Clone()
	for _, port := range p.world.Ports {
		if t.maySelect(p.world.Cloud, port) {
			r.note(Waiting, "%s stays as it is until Nova tells of its server, whose cell may be down", port)
		}
		if missing.Delete(port.ID); port.Reserved() && t.PortIDs.Has(port.ID) {
			r.note(Rejected, "%s belongs to %s, and is never changed: remove it from portIDs", port, port.DeviceOwner)
		}
	}
	for _, id := range sets.List(missing) {
		r.note(Rejected, "the project has no port %s: remove it from portIDs, or check providerConfigRef", id)
	}
	for _, s := range p.Steps {
		if t.selects(p.world.Cloud, s.Port) {
			r.PortIDs = append(r.PortIDs, s.Port.ID)
			r.Foreign.Insert(s.Foreign.UnsortedList()...)
			p.judgePort(&r.Verdict, t, s)
		}
	}
	return r
}

// judgeRelease names the ports that are held back for the target at an index.
func (p Plan) judgeRelease(v *Verdict, target int) {
	var ports []string
	terms := IDs{}
	for _, s := range p.Steps {
		for _, t := range s.suspects {
			if t.target == target {
				ports = append(ports, s.Port.String())
				terms.Insert(t.text)
			}
		}
	}
	if len(ports) > 0 {
		v.note(Held, "%s matches no port, so the ports that this edit would release keep their groups (%s): "+
			"correct it, or to release them on purpose, remove it (in a policy, the tier's attachTo if nothing is left) and add it again afterwards",
			textfmt.Summarize(sets.List(terms)), textfmt.Summarize(slices.Compact(ports)))
	}
}

func (p Plan) judgePort(v *Verdict, t Target, s Step) {
	switch {
	case s.Port.Unsecured:
		v.note(Rejected, "%s has no port security, so it takes no groups: turn that on, or leave the port out, as networks can", s.Port)
		return
	case s.conflict:
		v.note(Conflict, "%s is held by PortAttachment %s, of another namespace: select other ports, or have its owner add {namespace: %s} to keepGroups",
			s.Port, s.barredBy, p.of.Namespace)
		return
	case s.held:
		return
	case s.delay != "" && !s.Changes():
		v.note(Waiting, "%s stays as it is until %s", s.Port, s.delay)
		return
	}
	if stuck := where(s.hidden.Difference(s.named), s.takes); len(stuck) > 0 {
		v.note(Rejected, "%s carries %s, which this login cannot read and could not give back: have its owner share it or take it off, or add its id to keepGroups",
			s.Port, p.names(stuck))
	}
	affected := len(s.Remove) > 0 || !s.named.IsSuperset(s.Add)
	for _, g := range t.Groups {
		other, clashes := s.clashes[g.ID]
		switch keeper := s.peers.keeper(other); {
		case !g.Ready || s.Port.Groups.Has(g.ID):
		case p.world.missing(g.ID):
			v.note(Rejected, "the project has no group %s, and none is shared with it: correct groupIDs or groupRefs", g.ID)
		case clashes && keeper != "":
			v.note(Conflict, "%s cannot mix %s with %s, which PortAttachment %s wants there: change one of the two attachments",
				s.Port, p.kind(g.ID), p.kind(other), keeper)
		case clashes:
			v.note(Rejected, "%s cannot mix %s with %s: use groups of one kind, or take the other off, as mode Exclusive does",
				s.Port, p.kind(g.ID), p.kind(other))
		case s.Add.Has(g.ID):
			affected = true
		default:
			v.note(Waiting, "%s gets %s once its old groups can go", s.Port, p.name(g.ID))
		}
	}
	if affected {
		p.judgeWrite(v, s)
	}
}

func (p Plan) judgeWrite(v *Verdict, s Step) {
	switch {
	case !s.Changes():
	case s.Refusal != nil:
		v.note(Rejected, "cannot change %s: %v", s.Port, s.Refusal)
	default:
		v.note(Applying, "%s", p.Describe(s))
	}
}

// Describe says what a step changes.
func (p Plan) Describe(s Step) string {
	var parts []string
	if len(s.Add) > 0 {
		parts = append(parts, "add "+p.names(s.Add))
	}
	if len(s.Remove) > 0 {
		parts = append(parts, "remove "+p.names(s.Remove))
	}
	return fmt.Sprintf("%s: %s", s.Port, strings.Join(parts, " and "))
}

func (p Plan) remarks() string {
	foreign, sharers := IDs{}, IDs{}
	for _, s := range p.Steps {
		if !s.selected {
			continue
		}
		foreign.Insert(s.Foreign.UnsortedList()...)
		for _, peer := range s.peers {
			sharers.Insert(peer.Name)
		}
	}
	var remarks []string
	defaults := where(foreign, p.world.IsDefault)
	if len(defaults) > 0 {
		remarks = append(remarks, `ports also carry the group "default", which unless edited lets all traffic out: mode ReplaceDefault takes it off`)
	}
	if rest := foreign.Difference(defaults); len(rest) > 0 {
		remarks = append(remarks, "foreign groups on the ports: "+textfmt.Each(sets.List(rest), p.name))
	}
	if len(sharers) > 0 {
		remarks = append(remarks, "ports also keep the groups of PortAttachment "+textfmt.Summarize(sets.List(sharers)))
	}
	return strings.Join(remarks, ". Also, ")
}

func (p Plan) name(g string) string {
	switch known := p.world.Groups[g]; {
	case known == nil:
	case known.Hidden:
		return "hidden group " + g
	case known.Name != "":
		return fmt.Sprintf("group %s %q", g, known.Name)
	}
	return "group " + g
}

func (p Plan) names(groups IDs) string {
	var names []string
	for _, g := range sets.List(groups) {
		names = append(names, p.name(g))
	}
	return strings.Join(names, ", ")
}

func (p Plan) kind(g string) string {
	if p.world.Groups[g].Stateless {
		return "stateless " + p.name(g)
	}
	return "stateful " + p.name(g)
}
