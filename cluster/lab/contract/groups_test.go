//nolint:thelper // The functions of the suite are tests, and a failure should name their lines.
package contract

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func testNewGroup(t *testing.T, f fixture) {
	cases := map[string]struct {
		reason   string
		sent     raw.Group
		stateful bool
	}{
		"Bare":      {"A group needs no name, and is stateful.", raw.Group{}, true},
		"Stateless": {"A stateless group gets the same rules.", raw.Group{Name: "web", Stateful: new(false)}, false},
		"SameName":  {"Names are not unique.", raw.Group{Name: "web"}, true},
		"Spaces":    {"Text is kept as sent.", raw.Group{Name: " default", Description: " a\nb "}, true},
		"Longest":   {"The limit counts characters.", raw.Group{Name: strings.Repeat("é", 255), Description: strings.Repeat("語", 255)}, true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			made := must(f.CreateGroup(t.Context(), tc.sent))(t)
			for _, got := range []raw.Group{made, f.reread(t, made)} {
				same(t, "rules", defaultEgress, spell(got.Rules))
				for _, r := range got.Rules {
					same(t, "a default rule's description", nil, r.Description)
				}
				got.Rules = nil
				want := raw.Group{ID: made.ID, ProjectID: f.ProjectID, Name: tc.sent.Name, Description: tc.sent.Description, Stateful: &tc.stateful, Revision: 1}
				same(t, tc.reason, want, got)
			}
		})
	}

	var out struct {
		Groups []raw.Group `json:"security_groups"`
	}
	check(t, f.Neutron(t.Context(), http.MethodPost, "/security-groups", raw.Object{"security_groups": []raw.Group{{Name: "a"}, {Name: "b"}}}, &out))
	same(t, "several at once", []string{"a", "b"}, names(out.Groups))
}

func names(groups []raw.Group) []string {
	return sorted(groups, func(g raw.Group) string { return g.Name })
}

func testGroupRefusals(t *testing.T, f fixture) {
	ctx, g := t.Context(), f.group(t, "web")
	cases := map[string]struct {
		sent raw.Object
		want refusal
	}{
		"NamedDefault":    {raw.Object{"name": "DEFAULT"}, refusal{409, "SecurityGroupDefaultAlreadyExists", "Default security group already exists."}},
		"LongName":        {raw.Object{"name": strings.Repeat("x", 256)}, refusal{400, "HTTPBadRequest", "exceeds maximum length of 255"}},
		"LongDescription": {raw.Object{"description": strings.Repeat("x", 256)}, badRequest},
		"NullName":        {raw.Object{"name": nil}, badRequest},
		"FourByteName":    {raw.Object{"name": "\U0001F512"}, serverError},
		"NotABoolean":     {raw.Object{"stateful": "perhaps"}, refusal{status: 400, kind: "InvalidInput"}},
		"ID":              {raw.Object{"id": missingID}, badRequest},
		"Tags":            {raw.Object{"tags": []string{"a"}}, badRequest},
		"Shared":          {raw.Object{"shared": true}, badRequest},
		"Rules":           {raw.Object{"security_group_rules": []raw.Rule{}}, badRequest},
		"ForeignProject":  {raw.Object{"project_id": f.admin.ProjectID}, badRequest},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			body := raw.Object{"security_group": tc.sent}
			refused(t, "create", tc.want, f.Neutron(ctx, http.MethodPost, "/security-groups", body, nil))
			refused(t, "update", tc.want, f.Neutron(ctx, http.MethodPut, "/security-groups/"+g.ID, body, nil))
		})
	}
	same(t, "groups", []string{"default", "web"}, names(must(f.ListGroups(ctx, nil))(t)))
	same(t, "revision", 1, f.reread(t, g).Revision)

	refused(t, "get by name", noGroup("web"), errOf(f.GetGroup(ctx, "web")))
	check(t, f.DeleteGroup(ctx, g.ID))
	refused(t, "get after delete", noGroup(g.ID), errOf(f.GetGroup(ctx, g.ID)))
	refused(t, "update after delete", noGroup(g.ID), errOf(f.UpdateGroup(ctx, g.ID, raw.GroupUpdate{Name: new("x")})))
	refused(t, "delete twice", noGroup(g.ID), f.DeleteGroup(ctx, g.ID))
}

func testDefaultGroup(t *testing.T, f fixture) {
	ctx := t.Context()
	listed := must(f.ListRules(ctx, nil))(t)
	g := f.defaultGroup(t)
	want := append(slices.Clone(defaultEgress), "ingress IPv4 * *-* group:"+g.ID, "ingress IPv6 * *-* group:"+g.ID)
	same(t, "rules", want, spell(g.Rules))
	same(t, "a list of rules is enough to make it", want, spell(listed))

	refused(t, "rename", refusal{status: 409, kind: "SecurityGroupCannotUpdateDefault"}, errOf(f.UpdateGroup(ctx, g.ID, raw.GroupUpdate{Name: new("x")})))
	refused(t, "its own name", refusal{status: 409, kind: "SecurityGroupDefaultAlreadyExists"}, errOf(f.UpdateGroup(ctx, g.ID, raw.GroupUpdate{Name: new("default")})))
	same(t, "description", "ours", must(f.UpdateGroup(ctx, g.ID, raw.GroupUpdate{Description: new("ours")}))(t).Description)

	refused(t, "a member deletes it", refusal{status: 409, kind: "SecurityGroupCannotRemoveDefault"}, f.DeleteGroup(ctx, g.ID))
	check(t, f.admin.DeleteGroup(ctx, g.ID))
	if f.defaultGroup(t).ID == g.ID {
		t.Error("the default group came back with its old id")
	}
}

func testRevisions(t *testing.T, f fixture) {
	ctx, g := t.Context(), f.group(t, "web")
	update := func(c *raw.Client, u raw.GroupUpdate) error { return errOf(c.UpdateGroup(ctx, g.ID, u)) }
	revision := g.Revision
	step := func(what string, by int, err error) {
		t.Helper()
		check(t, err)
		got := f.reread(t, g).Revision
		same(t, what, by, got-revision)
		revision = got
	}
	step("a rule", 1, errOf(f.CreateRule(ctx, tcp(g, 1))))
	// Neutron counts a bulk's rule only if Python has collected the group's object since the last.
	check(t, errOf(f.CreateRules(ctx, tcp(g, 2), tcp(g, 3), tcp(g, 4))))
	by := f.reread(t, g).Revision - revision
	if by < 1 || by > 3 {
		t.Errorf("a bulk of three: want 1 to 3 revisions, got %d", by)
	}
	revision += by
	step("a rule deleted", 1, f.DeleteRule(ctx, g.Rules[0].ID))
	step("a new name", 1, update(f.Client, raw.GroupUpdate{Name: new("www")}))
	step("the same name", byRelease(f, 1, 0), update(f.Client, raw.GroupUpdate{Name: new("www")}))
	step("stateless", 1, update(f.Client, raw.GroupUpdate{Stateful: new(false)}))
	step("an empty update", 0, update(f.Client, raw.GroupUpdate{}))
	step("two tags", 1, f.SetGroupTags(ctx, g.ID, "a", "b"))
	step("the same tags", 0, f.SetGroupTags(ctx, g.ID, "b", "a"))
	step("a current If-Match", 1, update(f.IfMatch(revision), raw.GroupUpdate{Description: new("new")}))

	refused(t, "stale update", stale, update(f.IfMatch(1), raw.GroupUpdate{Name: new("lost")}))
	refused(t, "stale delete", stale, f.IfMatch(1).DeleteGroup(ctx, g.ID))
	refused(t, "If-Match on a new rule", serverError, errOf(f.IfMatch(revision).CreateRule(ctx, tcp(g, 5))))
	refused(t, "If-Match on tags", serverError, f.IfMatch(revision).SetGroupTags(ctx, g.ID, "c"))
	refused(t, "the group's revision on a rule", stale, f.IfMatch(revision).DeleteRule(ctx, g.Rules[1].ID))
	step("refusals", 0, nil)
	step("the rule's own revision", 1, f.IfMatch(0).DeleteRule(ctx, g.Rules[1].ID))

	got := f.reread(t, g)
	got.Rules = nil
	same(t, "the group", raw.Group{ID: g.ID, ProjectID: f.ProjectID, Name: "www", Description: "new", Stateful: new(false), Tags: []string{"a", "b"}, Revision: revision}, got)
}

func testCascade(t *testing.T, f fixture) {
	ctx, web, db := t.Context(), f.group(t, "web"), f.group(t, "db")
	for _, r := range []raw.Rule{tcp(db, 5432), tcp(web, 80)} {
		r.RemoteGroupID = &web.ID
		must(f.CreateRule(ctx, r))(t)
	}
	before := f.reread(t, db)
	check(t, f.DeleteGroup(ctx, web.ID))

	after := f.reread(t, db)
	same(t, "rules of the group that named it", defaultEgress, spell(after.Rules))
	same(t, "its revision", before.Revision+1, after.Revision)
	same(t, "rules in use", 4+2, must(f.GetQuota(ctx, f.ProjectID))(t).Rules.Used)
}

func testOtherProjects(t *testing.T, f fixture) {
	ctx, g, other := t.Context(), f.group(t, "web"), newFixture(t, f.admin)
	asRemote := tcp(other.group(t, "theirs"), 22)
	asRemote.RemoteGroupID = &g.ID

	refused(t, "get", noGroup(g.ID), errOf(other.GetGroup(ctx, g.ID)))
	refused(t, "update", noGroup(g.ID), errOf(other.UpdateGroup(ctx, g.ID, raw.GroupUpdate{Name: new("x")})))
	refused(t, "delete", noGroup(g.ID), other.DeleteGroup(ctx, g.ID))
	refused(t, "add a rule", byRelease(f, noGroup(g.ID), notAllowed), errOf(other.CreateRule(ctx, tcp(g, 22))))
	refused(t, "name as a remote", noGroup(g.ID), errOf(other.CreateRule(ctx, asRemote)))
	refused(t, "get a rule", noResource, errOf(other.GetRule(ctx, g.Rules[0].ID)))
	refused(t, "delete a rule", noResource, other.DeleteRule(ctx, g.Rules[0].ID))
	refused(t, "tag", byRelease(f, noTagged, notAllowed), other.SetGroupTags(ctx, g.ID, "a"))
	same(t, "list", []string{"default", "theirs"}, names(must(other.ListGroups(ctx, nil))(t)))
	same(t, "list by project", nil, must(other.ListGroups(ctx, url.Values{"project_id": {f.ProjectID}}))(t))
	same(t, "list rules", nil, must(other.ListRules(ctx, url.Values{"security_group_id": {g.ID}}))(t))

	must(f.admin.CreateGroup(ctx, raw.Group{Name: "gift", ProjectID: f.ProjectID}))(t)
	same(t, "an admin's list by project", []string{"default", "gift", "web"}, names(must(f.admin.ListGroups(ctx, url.Values{"project_id": {f.ProjectID}}))(t)))
	same(t, "an admin's list across projects", []string{"theirs", "web"}, names(must(f.admin.ListGroups(ctx, url.Values{"id": {g.ID, asRemote.GroupID}}))(t)))
}

func testAdminRules(t *testing.T, f fixture) {
	ctx, g := t.Context(), f.group(t, "web")
	onBehalf := tcp(g, 23)
	onBehalf.ProjectID = f.ProjectID
	check(t, f.DeleteRule(ctx, must(f.admin.CreateRule(ctx, onBehalf))(t).ID))

	r := must(f.admin.CreateRule(ctx, tcp(g, 22)))(t)
	same(t, "owner", f.admin.ProjectID, must(f.GetRule(ctx, r.ID))(t).ProjectID)
	same(t, "embedded", append(slices.Clone(defaultEgress), r.String()), spell(f.reread(t, g).Rules))
	// On 26 only a read tells that the rule has not gone.
	refused(t, "delete", byRelease(f, notAllowed, refusal{status: 404, kind: "SecurityGroupRuleNotFound"}), f.DeleteRule(ctx, r.ID))
	must(f.GetRule(ctx, r.ID))(t)

	check(t, f.DeleteGroup(ctx, g.ID))
	refused(t, "after its group", refusal{status: 404, kind: "SecurityGroupRuleNotFound"}, errOf(f.admin.GetRule(ctx, r.ID)))
}

func testRuleTemplate(t *testing.T, f fixture) {
	var out struct {
		Rules []raw.Rule `json:"default_security_group_rules"`
	}
	err := f.Neutron(t.Context(), http.MethodGet, "/default-security-group-rules?used_in_non_default_sg=true", nil, &out)
	if f.old {
		refused(t, "list", noResource, err)
		return
	}
	check(t, err)
	same(t, "the template", defaultEgress, spell(out.Rules))
}
