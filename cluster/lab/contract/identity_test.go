//nolint:thelper // The functions of the suite are tests, and a failure should name their lines.
package contract

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func testDiscovery(t *testing.T, f fixture) {
	type version struct {
		ID, Status string
		Links      []raw.Link
	}
	ctx, anonymous := t.Context(), f.WithToken("")
	v3 := version{"v3.14", "stable", []raw.Link{{Rel: "self", Href: f.AuthURL + "/"}}}

	var root struct{ Versions struct{ Values []version } }
	check(t, anonymous.Get(ctx, strings.TrimSuffix(f.AuthURL, "v3"), &root))
	same(t, "Keystone's versions", []version{v3}, root.Versions.Values)

	var one struct{ Version version }
	check(t, anonymous.Get(ctx, f.AuthURL, &one))
	same(t, "Keystone's v3", v3, one.Version)

	var network struct{ Versions []version }
	check(t, anonymous.Get(ctx, f.NetworkURL+"/", &network))
	same(t, "Neutron's versions", []version{{"v2.0", "CURRENT", []raw.Link{{Rel: "self", Href: f.NetworkURL + "/v2.0/"}}}}, network.Versions)

	aliases := must(f.Extensions(ctx))(t)
	for _, want := range []string{
		"security-group", "stateful-security-group", "security-groups-normalized-cidr", "security-groups-shared-filtering",
		"standard-attr-tag", "standard-attr-revisions", "standard-attr-timestamp", "standard-attr-description",
		"revision-if-match", "quotas", "quota_details", "pagination", "port-security", "project-id",
	} {
		if !slices.Contains(aliases, want) {
			t.Errorf("the extension %s is missing", want)
		}
	}
	check(t, f.Neutron(ctx, http.MethodGet, "/extensions/security-group", nil, nil))
	refused(t, "unknown extension, in plain text", refusal{status: 404, says: "Extension with alias nothing does not exist"}, f.Neutron(ctx, http.MethodGet, "/extensions/nothing", nil, nil))
	refused(t, "unknown collection", noResource, f.Neutron(ctx, http.MethodGet, "/nothings", nil, nil))
}

func testLogins(t *testing.T, f fixture) {
	cases := map[string]struct {
		reason string
		edit   func(*raw.Auth)
		want   refusal // zero for a token that works
	}{
		"ProjectID":      {"A project may be named by id.", func(a *raw.Auth) { a.ProjectID = f.ProjectID }, refusal{}},
		"Token":          {"A token buys another.", func(a *raw.Auth) { a.Token = f.Token() }, refusal{}},
		"BadToken":       {"A bad token is not found, not unauthorized.", func(a *raw.Auth) { a.Token = "nonsense" }, refusal{status: 404}},
		"WrongPassword":  {"The password is checked.", func(a *raw.Auth) { a.Password = "wrong" }, unauthorized},
		"UnknownUser":    {"An unknown user looks like a wrong password.", func(a *raw.Auth) { a.Username = "nobody" }, unauthorized},
		"UnknownDomain":  {"So does an unknown domain.", func(a *raw.Auth) { a.UserDomain = "nowhere" }, unauthorized},
		"UnknownProject": {"So does an unknown project.", func(a *raw.Auth) { a.ProjectName = "nothing" }, unauthorized},
		"ForeignProject": {"A user needs a role in the project.", func(a *raw.Auth) { a.ProjectID = f.admin.ProjectID }, unauthorized},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			cloud := f.Cloud
			tc.edit(&cloud.Auth)
			client, err := cloud.Login(t.Context())
			if tc.want != (refusal{}) {
				refused(t, tc.reason, tc.want, err)
				return
			}
			check(t, err)
			same(t, tc.reason, f.ProjectID, must(client.CreateGroup(t.Context(), raw.Group{}))(t).ProjectID)
		})
	}

	unscoped := f.Cloud
	unscoped.Auth.ProjectName = ""
	same(t, "Neutron in an unscoped catalog", "", must(unscoped.Login(t.Context()))(t).NetworkURL)
	refused(t, "no token", unauthorized, errOf(f.WithToken("").ListGroups(t.Context(), nil)))
	refused(t, "bad token", unauthorized, errOf(f.WithToken("nonsense").ListGroups(t.Context(), nil)))
	refused(t, "a member makes a project", refusal{status: 403}, errOf(f.NewProject(t.Context())))
}

func testRevokedTokens(t *testing.T, f fixture) {
	ctx := t.Context()
	seen, unseen := must(f.Cloud.Login(ctx))(t), must(f.Cloud.Login(ctx))(t)
	must(seen.ListGroups(ctx, nil))(t)
	check(t, seen.RevokeToken(ctx))
	check(t, unseen.RevokeToken(ctx))

	refused(t, "a token that Neutron has not seen", unauthorized, errOf(unseen.ListGroups(ctx, nil)))
	same(t, "a token that Neutron has cached", nil, errOf(seen.ListGroups(ctx, nil)))
	refused(t, "the same at Keystone", unauthorized, seen.Keystone(ctx, http.MethodGet, "/auth/catalog", nil, nil))
}

func testApplicationCredentials(t *testing.T, f fixture) {
	ctx := t.Context()
	cloud := must(f.CreateCredential(ctx, "provider"))(t)
	client := must(raw.Login(ctx, cloud.YAML("x"), "x"))(t)
	same(t, "owner of a new group", f.ProjectID, must(client.CreateGroup(ctx, raw.Group{}))(t).ProjectID)

	scoped, wrong := cloud, cloud
	scoped.Auth.ProjectID, wrong.Auth.CredentialSecret = f.ProjectID, "wrong"
	refused(t, "with a scope", refusal{status: 401, says: "cannot request a scope"}, errOf(scoped.Login(ctx)))
	refused(t, "wrong secret", unauthorized, errOf(wrong.Login(ctx)))

	check(t, f.DeleteCredential(ctx, cloud.Auth.CredentialID))
	refused(t, "deleted", refusal{status: 404, says: "Could not find Application Credential"}, errOf(cloud.Login(ctx)))
}

func testAccountsThatGo(t *testing.T, f fixture) {
	cases := map[string]func(fixture) error{
		"UserDisabled":    func(f fixture) error { return f.SetUserEnabled(t.Context(), false) },
		"UserDeleted":     func(f fixture) error { return f.DeleteUser(t.Context()) },
		"ProjectDisabled": func(f fixture) error { return f.SetEnabled(t.Context(), false) },
		"ProjectDeleted":  func(f fixture) error { return f.Abandon(t.Context()) },
		"PasswordChanged": func(f fixture) error { return f.SetPassword(t.Context(), "another") },
	}
	for name, change := range cases {
		t.Run(name, func(t *testing.T) {
			ctx, f := t.Context(), newFixture(t, f.admin)
			g, cloud, unseen := f.group(t, "web"), f.Cloud, must(f.Cloud.Login(ctx))(t)
			check(t, change(f))
			refused(t, "login", unauthorized, errOf(cloud.Login(ctx)))
			refused(t, "an earlier token", unauthorized, errOf(unseen.ListGroups(ctx, nil)))
			same(t, "the group outlives the account", "web", must(f.admin.GetGroup(ctx, g.ID))(t).Name)
		})
	}

	check(t, f.SetPassword(t.Context(), "another"))
	same(t, "a token for the new password", nil, errOf(f.ListGroups(t.Context(), nil)))
}
