package portplan

import (
	"cmp"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A desire is what one attachment wants of one port.
type desire struct {
	selected bool
	// named has the groups' ids, and refs the names of their objects.
	named, refs IDs
	// ready has the named groups that may go on, in the order of the spec.
	ready []string
	// waiting is set while a group is not ready, and unnamed while one has no id.
	waiting, unnamed bool
	// subnet is one of the port's that a group has no essentials for yet.
	subnet string
}

func (a Attachment) desire(c *secgroup.Cloud, p secgroup.Port) desire {
	var w desire
	var passedOver string
	for _, t := range a.Targets {
		if !t.selects(c, p) {
			continue
		}
		if !w.selected {
			w = desire{selected: true, named: IDs{}, refs: IDs{}}
		}
		if t.passesOver(p) {
			passedOver = t.unready(p)
			continue
		}
		for _, g := range t.Groups {
			w.refs.Insert(g.Ref)
			if w.unnamed = w.unnamed || g.ID == ""; g.ID != "" {
				w.named.Insert(g.ID)
			}
			if w.waiting = w.waiting || !g.Ready; g.Ready && !slices.Contains(w.ready, g.ID) {
				w.ready = append(w.ready, g.ID)
			}
		}
		if !t.Leaving {
			w.subnet = cmp.Or(w.subnet, t.unready(p))
		}
	}
	// With no other group to go to, the port stays as it is.
	if len(w.refs) == 0 {
		w.subnet = passedOver
	}
	return w
}

// A party is an attachment, and the ports that it holds back from release.
type party struct {
	*Attachment
	held map[string][]term
}

// A stake is one attachment's part in one port.
type stake struct {
	*Attachment
	desire
	was PortRecord
	// suspects are why the port is not released.
	suspects []term
	// held is set if the port is to stay as it is: for suspects, or because its server is unknown.
	held bool
	// guest is set if another namespace holds the port.
	guest bool
	// barredBy is the attachment of another namespace that keeps this one off the port.
	barredBy string
	// conflict is set if that leaves this one with something undone.
	conflict bool
	// unfinished is set while a named group is not ready, or not on.
	unfinished bool
	// keeps is what it wants, and until it has all that, what it had before.
	keeps IDs
	// takes reports whether it keeps a group off the port.
	takes func(g string) bool
}

type stakes []*stake

// stakesIn returns the first party's stake in a port, and those of the others that have one.
func stakesIn(w World, parties []party, p secgroup.Port) (*stake, stakes) {
	var all stakes
	for i, each := range parties {
		s := &stake{Attachment: each.Attachment, desire: each.desire(w.Cloud, p), was: each.PortRecords[p.ID], suspects: each.held[p.ID]}
		s.held = s.suspects != nil || each.Undecided(w.Cloud, p)
		// A record that cannot be verified counts only as far as the port bears it out.
		if i == 0 || (s.selected || !s.was.empty()) && (!s.Unverified || some(s.was.wanted(), p.Groups.Has)) {
			all = append(all, s)
		}
	}
	all.bar(w, p)
	for _, s := range all {
		s.unfinished = s.waiting || s.held || !p.Groups.IsSuperset(s.named)
		if s.keeps = s.named; s.unfinished {
			s.keeps = s.keeps.Union(s.was.wanted())
		}
		s.takes = func(g string) bool { return s.wantsPort() && s.Attachment.takes(w, g) }
	}
	return all[0], slices.DeleteFunc(all[1:], func(s *stake) bool { return s.Unverified })
}

func (s *stake) wantsPort() bool { return s.selected || s.held && !s.was.empty() }

// bar leaves the port to the holder's namespace, and to those that it admits.
func (all stakes) bar(w World, p secgroup.Port) {
	claims := slices.DeleteFunc(slices.Clone(all), func(s *stake) bool {
		return !s.Closes() || !s.wantsPort() || s.Passive && s.was.empty()
	})
	if len(claims) == 0 {
		return
	}
	slices.SortFunc(claims, func(a, b *stake) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
	holder := claims.holder(w)
	claims = slices.DeleteFunc(claims, func(s *stake) bool { return s.Namespace != holder.Namespace })
	for _, s := range all {
		s.guest = s.Namespace != holder.Namespace
		i := slices.IndexFunc(claims, func(host *stake) bool { return !host.admits(w, s) })
		if i < 0 || !s.selected {
			continue
		}
		// What it put there earlier stays, since taking that off would cut another team's traffic.
		has := s.named.Intersection(s.was.wanted()).Intersection(p.Groups)
		s.barredBy, s.conflict = claims[i].Name, s.Closes() || s.unnamed || len(has) < len(s.named)
		s.named, s.ready, s.waiting = has, nil, s.conflict
	}
}

// holder returns, of the claims to a port in order of age, the one that holds it. A new port goes
// to the oldest, so that it does not matter who runs first.
func (all stakes) holder(w World) *stake {
	if i := slices.IndexFunc(all, func(s *stake) bool { return !s.was.empty() && !s.was.Guest }); i >= 0 {
		return all[i]
	}
	for i, s := range all {
		// A guest inherits the port, unless it only got there before its host.
		if !s.was.empty() && !slices.ContainsFunc(all[:i], func(host *stake) bool { return host.admits(w, s) }) {
			return s
		}
	}
	return all[0]
}

// admits reports whether another attachment may put its groups on this one's port.
func (s *stake) admits(w World, guest *stake) bool {
	return guest.Namespace == s.Namespace ||
		slices.ContainsFunc(s.Keep, func(k v1alpha1.GroupSelector) bool { return k.Namespace != "" && k.Namespace == guest.Namespace }) ||
		len(guest.named) > 0 && !some(guest.named, func(g string) bool { return !s.Keeps(w, g) })
}

// who returns the name of the first attachment that matches, or "".
func (all stakes) who(match func(*stake) bool) string {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i].Name
	}
	return ""
}

func (all stakes) keeper(g string) string {
	return all.who(func(s *stake) bool { return s.keeps.Has(g) })
}

func (all stakes) adder(g string) string {
	return all.who(func(s *stake) bool { return s.was.Added.Has(g) })
}

// guard returns an attachment that would take a group off again.
func (all stakes) guard(g string) string {
	return all.who(func(s *stake) bool { return s.excludes(g) })
}

func (s *stake) excludes(g string) bool { return !s.Passive && s.barredBy == "" && s.takes(g) }
