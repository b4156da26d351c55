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
