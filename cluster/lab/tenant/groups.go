package tenant

import (
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

// Groups returns what Neutron holds for the project, by name, without the
// default group that every project has.
func (t *Tenant) Groups() map[string]raw.Group {
	t.Helper()
	list, err := t.Project.ListGroups(t.Context(), url.Values{"project_id": {t.Project.ProjectID}})
	if err != nil {
		t.Fatal(err)
	}
	groups := map[string]raw.Group{}
	for _, g := range list {
		if _, twice := groups[g.Name]; twice {
			t.Fatalf("Neutron has two groups named %s", g.Name)
		}
		slices.SortFunc(g.Rules, func(a, b raw.Rule) int { return strings.Compare(a.ID, b.ID) })
		groups[g.Name] = g
	}
	delete(groups, "default")
	return groups
}

// DefaultGroupID returns the id of the project's default group.
func (t *Tenant) DefaultGroupID() string {
	t.Helper()
	found, err := t.Project.ListGroups(t.Context(), url.Values{"name": {"default"}})
	if err != nil || len(found) != 1 {
		t.Fatalf("want one default group, got %d and the error %v", len(found), err)
	}
	return found[0].ID
}

// Rules holds each group's rules as raw.Rule prints them, with a remote group's
// name in place of its id.
type Rules map[string][]string

// WantRules checks at once, with no waiting, that the project holds exactly want.
func (t *Tenant) WantRules(want Rules) {
	t.Helper()
	groups := t.Groups()
	var names []string
	for name, g := range groups {
		names = append(names, "group:"+g.ID, name)
	}
	byName := strings.NewReplacer(names...)
	got := Rules{}
	for name, g := range groups {
		got[name] = nil
		for _, r := range g.Rules {
			got[name] = append(got[name], byName.Replace(r.String()))
		}
	}
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("Neutron's rules: -want, +got:\n%s", diff)
	}
}
