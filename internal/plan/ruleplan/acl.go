package ruleplan

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// An ACL is what OVN makes of a rule. Rules of a group whose ACLs are equal share
// one, which goes with the first of them to be deleted.
type ACL struct {
	allows rule.Rule
	// OVN compares text, so to it 0.0.0.0/0 is not the same as no prefix.
	prefixed bool
}

// ACL returns the rule's.
func (f Found) ACL(addressGroupsEnforced bool) ACL {
	return ACL{allows: f.Rule.Loosest(addressGroupsEnforced), prefixed: f.Prefixed}
}

// spareSharers takes back the revocation of a rule that OVN widens into one that
// stays, since that would close both. Such a rule adds no traffic on any backend,
// and goes when the wider one does.
func (s *State) spareSharers(p *Plan) {
	enforced := s.Actor.AddressGroupsEnforced
	widened := func(f Found) bool { return f.Rule.Loosest(enforced) != f.Rule }
	revoked := slices.Concat(p.Before, p.After)
	if !slices.ContainsFunc(revoked, widened) {
		return
	}
	going := make(map[string]bool, len(revoked))
	for _, f := range revoked {
		going[f.ID] = true
	}
	needed := map[ACL]bool{}
	for _, f := range s.Found {
		if !going[f.ID] && !widened(f) {
			needed[f.ACL(enforced)] = true
		}
	}
	spared := func(f Found) bool { return widened(f) && needed[f.ACL(enforced)] }
	p.Before, p.After = slices.DeleteFunc(p.Before, spared), slices.DeleteFunc(p.After, spared)
}

// twins returns the sets of rules that share an ACL with a wanted rule, and the wanted rules
// whose set has lost a member. OVN has closed those, and opens one again only as it is created.
func (s *State) twins(wanted map[rule.Rule]bool) (sets []IDs, closed IDs) {
	byID := map[string]Found{}
	for i := 0; len(s.Actor.Record.Twins) > 0 && i < len(s.Found); i++ {
		byID[short(s.Found[i].ID)] = s.Found[i]
	}
	for _, set := range s.Actor.Record.Twins {
		var left []Found
		for id := range set {
			if f, ok := byID[id]; ok {
				left = append(left, f)
			}
		}
		if len(left) == len(set) || !slices.ContainsFunc(left, func(f Found) bool { return wanted[f.Rule] }) {
			continue
		}
		sets = append(sets, set)
		for _, f := range left {
			// A rule that cannot be created now is better kept: another backend still honours it.
			if wanted[f.Rule] && !s.Deferred[f.Rule] {
				closed.Add(f.ID)
			}
		}
	}
	first, shared := make(map[ACL]string, len(s.Found)), map[ACL]IDs{}
	for _, f := range s.Found {
		acl := f.ACL(s.Actor.AddressGroupsEnforced)
		if first[acl] == "" {
			first[acl] = f.ID
			continue
		}
		set := shared[acl]
		set.Add(first[acl])
		set.Add(f.ID)
		shared[acl] = set
	}
	for i := 0; len(shared) > 0 && i < len(s.Found); i++ {
		if acl := s.Found[i].ACL(s.Actor.AddressGroupsEnforced); shared[acl] != nil && wanted[s.Found[i].Rule] {
			sets = append(sets, shared[acl])
			delete(shared, acl)
		}
	}
	return sets, closed
}
