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

func testFilters(t *testing.T, f fixture) {
	ctx := t.Context()
	web, db := must(f.CreateGroup(ctx, raw.Group{Name: "web", Description: "Front [a/b]"}))(t), f.group(t, "db")
	f.group(t, "WEB ")
	check(t, f.SetGroupTags(ctx, web.ID, "Shop", "public", "x,y"))
	check(t, f.SetGroupTags(ctx, db.ID, "Shop"))

	cases := map[string]struct {
		query string
		want  []string
	}{
		"EitherID":         {"id=" + web.ID + "&id=" + db.ID + "&id=" + missingID, []string{"db", "web"}},
		"IDsWithComma":     {"id=" + web.ID + "," + db.ID, nil},
		"NameIsLoose":      {"name=web", []string{"WEB ", "web"}},
		"NameIsWhole":      {"name=we", nil},
		"Description":      {"description=Front+%5Ba%2Fb%5D", []string{"web"}},
		"WholeDescription": {"description=Front", nil},
		"Project":          {"project_id=" + f.ProjectID, []string{"WEB ", "db", "default", "web"}},
		"Revision":         {"revision_number=2", []string{"db", "web"}},
		"Shared":           {"shared=true", nil},
		"AllTags":          {"tags=Shop,public", []string{"web"}},
		"TagsAreLoose":     {"tags=SHOP", []string{"db", "web"}},
		"TagWithComma":     {"tags=x%2Cy", nil},
		"AnyTag":           {"tags-any=public,none", []string{"web"}},
		"NotAllTags":       {"not-tags=Shop,public", []string{"WEB ", "db", "default"}},
		"NoneOfTheTags":    {"not-tags-any=Shop,public", []string{"WEB ", "default"}},
		"NameAndTag":       {"name=web&tags=Shop", []string{"web"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			same(t, tc.query, tc.want, names(must(f.ListGroups(ctx, must(url.ParseQuery(tc.query))(t)))(t)))
		})
	}
	for _, query := range []string{"stateful=true", "changed_since=2020-01-01T00:00:00", "colour=red", "sort_key=id"} {
		refused(t, query, badRequest, f.Neutron(ctx, http.MethodGet, "/security-groups?"+query, nil, nil))
	}

	ids := func(n int) error {
		return errOf(f.ListGroups(ctx, url.Values{"id": slices.Repeat([]string{missingID}, n)}))
	}
	check(t, ids(203))
	refused(t, "a long query", refusal{status: 414}, ids(204))

	for fields, want := range map[string]raw.Object{
		"fields=id&fields=revision_number": {"id": db.ID, "revision_number": 2.0},
		"fields=id,name":                   {},
	} {
		var got map[string][]raw.Object
		check(t, f.Neutron(ctx, http.MethodGet, "/security-groups?name=db&"+fields, nil, &got))
		same(t, fields, []raw.Object{want}, got["security_groups"])
	}
}

func testPaging(t *testing.T, f fixture) {
	ctx := t.Context()
	ids := []string{f.defaultGroup(t).ID, f.group(t, "a").ID, f.group(t, "b").ID, f.group(t, "c").ID}
	slices.Sort(ids)

	walk := func(next string) (pages [][]string) {
		for next != "" && len(pages) < 5 {
			if !strings.HasPrefix(next, f.NetworkURL+"/v2.0/security-groups?") {
				t.Fatalf("the link %s leaves the collection", next)
			}
			var page struct {
				Groups []raw.Group `json:"security_groups"`
				Links  []raw.Link  `json:"security_groups_links"`
			}
			check(t, f.Get(ctx, next, &page))
			var found []string
			for _, g := range page.Groups {
				found = append(found, g.ID)
			}
			pages, next = append(pages, found), ""
			if i := slices.IndexFunc(page.Links, func(l raw.Link) bool { return l.Rel == "next" }); i >= 0 {
				next = page.Links[i].Href
			}
		}
		return pages
	}
	cases := map[string]struct {
		query string
		want  [][]string
	}{
		"NoLimit":       {"", [][]string{ids}},
		"ShortLastPage": {"limit=3", [][]string{ids[:3], ids[3:]}},
		"EmptyLastPage": {"limit=2", [][]string{ids[:2], ids[2:], nil}},
		"FieldsAreKept": {"limit=3&fields=id", [][]string{ids[:3], ids[3:]}},
		"UnknownMarker": {"limit=3&marker=" + missingID, [][]string{ids[:3], ids[3:]}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { same(t, "pages", tc.want, walk(f.NetworkURL+"/v2.0/security-groups?"+tc.query)) })
	}
	same(t, "rules, three at a time", 4+3*2, len(must(f.ListRules(ctx, url.Values{"project_id": {f.ProjectID}, "limit": {"3"}}))(t)))
}

var noTagged = refusal{status: 404, kind: "TagResourceNotFound"}

func testTags(t *testing.T, f fixture) {
	ctx, g := t.Context(), f.group(t, "web")
	path, longest := "/security-groups/"+g.ID+"/tags", strings.Repeat("t", 255)
	step := func(what string, err error, want ...string) {
		t.Helper()
		check(t, err)
		same(t, what, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(f.reread(t, g).Tags)))
	}
	step("odd ones", f.SetGroupTags(ctx, g.ID, longest, "_", "k=v", "a b", "Z", "a/b"), "a b", "a/b", "k=v", longest, "Z", "_")
	step("replaced", f.SetGroupTags(ctx, g.ID, "b", "a"), "a", "b")
	step("case changed", f.SetGroupTags(ctx, g.ID, "b", "A"), "A", "b")
	step("one added", f.Neutron(ctx, http.MethodPut, path+"/c.json", nil, nil), "A", "b", "c")
	step("one removed", f.Neutron(ctx, http.MethodDelete, path+"/A", nil, nil), "b", "c")

	invalid := refusal{status: 400, kind: "InvalidInput"}
	refused(t, "too long", invalid, f.SetGroupTags(ctx, g.ID, longest+"t"))
	refused(t, "repeated", invalid, f.SetGroupTags(ctx, g.ID, "a", "a"))
	refused(t, "null", invalid, f.Neutron(ctx, http.MethodPut, path, raw.Object{"tags": nil}, nil))
	refused(t, "four bytes", serverError, f.SetGroupTags(ctx, g.ID, "\U0001F680"))
	refused(t, "missing tag", refusal{status: 404, kind: "TagNotFound"}, f.Neutron(ctx, http.MethodDelete, path+"/none", nil, nil))
	refused(t, "missing group", byRelease(f, noTagged, serverError), f.SetGroupTags(ctx, missingID, "a"))
	step("after refusals", nil, "b", "c")
	many := strings.Split("0123456789abcdefghijklmnopqrstuvwxyz!#$%&()*+-.:;<=", "")
	step("fifty", f.SetGroupTags(ctx, g.ID, many[:50]...), many[:50]...)
	same(t, "one more", byRelease(f, 0, 400), raw.Status(f.SetGroupTags(ctx, g.ID, many...)))
	step("emptied", f.SetGroupTags(ctx, g.ID))
}

func testQuotas(t *testing.T, f fixture) {
	ctx := t.Context()
	over := func(resource string) refusal {
		return refusal{409, "OverQuota", "Quota exceeded for resources: ['" + resource + "']."}
	}
	details := func() raw.QuotaDetails { return must(f.GetQuota(ctx, f.ProjectID))(t) }

	check(t, f.admin.SetQuota(ctx, f.ProjectID, raw.Quota{Rules: new(3)}))
	refused(t, "a first list, with no room for the default group", over("security_group_rule"), errOf(f.ListGroups(ctx, nil)))

	check(t, f.admin.ResetQuota(ctx, f.ProjectID))
	g := f.group(t, "web")
	same(t, "defaults", raw.QuotaDetails{Groups: raw.Usage{Limit: 10, Used: 2}, Rules: raw.Usage{Limit: 100, Used: 6}}, details())
	same(t, "a member sets its own", 403, raw.Status(f.LiftQuota(ctx, f.ProjectID)))
	same(t, "a member reads another's", 403, raw.Status(errOf(f.GetQuota(ctx, f.admin.ProjectID))))

	check(t, f.admin.SetQuota(ctx, f.ProjectID, raw.Quota{Rules: new(7)}))
	refused(t, "a bulk of two with room for one", over("security_group_rule"), errOf(f.CreateRules(ctx, tcp(g, 1), tcp(g, 2))))
	refused(t, "a group with room for one rule", over("security_group_rule"), errOf(f.CreateGroup(ctx, raw.Group{})))
	last := must(f.CreateRule(ctx, tcp(g, 1)))(t)
	refused(t, "a duplicate at the limit", over("security_group_rule"), errOf(f.CreateRule(ctx, tcp(g, 1))))
	check(t, f.DeleteRule(ctx, last.ID))
	must(f.CreateRule(ctx, tcp(g, 2)))(t)

	check(t, f.admin.SetQuota(ctx, f.ProjectID, raw.Quota{Groups: new(2), Rules: new(raw.Unlimited)}))
	refused(t, "a third group", over("security_group"), errOf(f.CreateGroup(ctx, raw.Group{})))
	same(t, "details", raw.QuotaDetails{Groups: raw.Usage{Limit: 2, Used: 2}, Rules: raw.Usage{Limit: -1, Used: 7}}, details())
}

func testManagers(t *testing.T, f fixture) {
	if f.old {
		t.Skip("Keystone 22 has no role manager.")
	}
	ctx, web := t.Context(), f.group(t, "web")
	check(t, f.Grant(ctx, "manager"))
	manager := must(f.Cloud.Login(ctx))(t)
	check(t, manager.Neutron(ctx, http.MethodGet, "/quotas/"+f.admin.ProjectID, nil, nil))
	refused(t, "the details of another's quota", refusal{status: 403, kind: "AdminRequired"}, errOf(manager.GetQuota(ctx, f.admin.ProjectID)))
	log := must(manager.CreateLog(ctx, raw.Log{ResourceID: web.ID}))(t)
	same(t, "its logs", []raw.Log{log}, must(manager.ListLogs(ctx, nil))(t))
	check(t, manager.DeleteLog(ctx, log.ID))
}
