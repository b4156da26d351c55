package credentials

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const keystone = "https://keystone.example.org:5000/v3/"

func sample(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

// cloud returns a clouds.yaml with these fields under auth, and more beside it.
func cloud(auth string, more ...string) string {
	return fmt.Sprintf("clouds: {a: {auth: {auth_url: %q, %s}, %s}}", keystone, auth, strings.Join(more, ", "))
}

const ana = "user_id: u, password: hunter2-hunter2"

func parse(doc string, src Source) (Credentials, error) {
	src.Key = "clouds.yaml"
	return Parse(map[string][]byte{src.Key: []byte(doc)}, src)
}

// with returns what cloud(ana) comes to, after a change.
func with(change func(*Credentials)) Credentials {
	c := Credentials{AuthURL: keystone, Interface: "public", User: Name{ID: "u"}, Password: "hunter2-hunter2"}
	change(&c)
	return c
}

func TestParse(t *testing.T) {
	horizon := Credentials{
		AuthURL: keystone, Password: "correct horse", Region: "RegionOne", Interface: "public",
		User: Name{Name: "ana", DomainName: "Staff"}, Project: Name{ID: "0123456789abcdef0123456789abcdef"},
	}
	contrib := Credentials{
		AuthURL: keystone, Password: "päss/🔥", Region: "RegionOne", Interface: "internal", TLS: TLS{Insecure: true},
		User: Name{Name: "ana", DomainName: "Staff"}, Project: Name{Name: "shop", DomainID: "default"},
		NetworkEndpoint: "https://neutron.example.org:9696/v2.0/",
	}
	windows := func(name string) string { return byteOrderMark + strings.ReplaceAll(sample(t, name), "\n", "\r\n") }
	cases := map[string]struct {
		reason, doc string
		src         Source
		want        Credentials
	}{
		"Horizon":          {reason: "A lone entry of regions is the region.", doc: sample(t, "horizon.yaml"), want: horizon},
		"HorizonOnWindows": {reason: "Line ends and a byte order mark mean nothing.", doc: windows("horizon.yaml"), want: horizon},
		"Contrib":          {reason: "JSON has tabs and escapes that YAML lacks.", doc: sample(t, "contrib.json"), want: contrib},
		"ContribOnWindows": {reason: "It is still JSON after a byte order mark.", doc: windows("contrib.json"), want: contrib},
		"ContribWithBareValues": {
			reason: "Numbers keep their digits, and empty keys are unset.",
			doc: `{"auth_url": "` + keystone + `", "user_id": "u", "password": 1.50e3, "tenant_id": "p", "token": "", "cert": null,
				"insecure": false, "endpoint_overrides": {"network": "http://n"}}`,
			want: with(func(c *Credentials) { c.Password, c.Project.ID, c.NetworkEndpoint = "1.50e3", "p", "http://n/v2.0/" }),
		},
		"ApplicationCredential": {
			reason: "A path before /v3 is kept.", doc: sample(t, "application-credential.yaml"),
			want: Credentials{
				AuthURL: "https://cloud.example.org/identity/v3/", Region: "RegionOne", Interface: "internal",
				ApplicationCredential: ApplicationCredential{ID: "21dced0fd20347869b93710d2b98aae0", Secret: "s3cr3t-_Value"},
			},
		},
		"ApplicationCredentialByName": {
			reason: "It needs its user, and Keystone refuses a project beside it.",
			doc:    cloud(ana + ", project_id: p, application_credential_name: ci, application_credential_secret: s"),
			want: with(func(c *Credentials) {
				c.Password, c.ApplicationCredential = "", ApplicationCredential{Name: "ci", Secret: "s"}
			}),
		},
		"Token": {
			reason: "A pasted token often ends in a line break.", doc: cloud(`username: ana, token: "gAAAA\n", project_id: p`),
			want: Credentials{AuthURL: keystone, Interface: "public", Token: "gAAAA", Project: Name{ID: "p"}},
		},
		"LoneDomain": {
			reason: "It stands for the user's and the project's.", doc: cloud(ana + ", project_name: shop, user_domain_id: staff"),
			want: with(func(c *Credentials) { c.Project = Name{Name: "shop", DomainID: "staff"} }),
		},
		"SeveralRegions": {reason: "The client takes the first.", doc: cloud(ana, "regions: [a, b]"), want: with(func(c *Credentials) { c.Region = "a" })},
		"NamedRegion":    {reason: "A name outranks a list.", doc: cloud(ana, "regions: [a, b], region_name: b"), want: with(func(c *Credentials) { c.Region = "b" })},
		"KeysBesideAuth": {
			reason: "Without its domain, the name may be that of another project.",
			doc:    cloud("username: ana, project_name: team", "password: hunter2-hunter2, user_domain_name: corp, project-domain-name: corp, project_name: team"),
			want: with(func(c *Credentials) {
				c.User, c.Project = Name{Name: "ana", DomainName: "corp"}, Name{Name: "team", DomainName: "corp"}
			}),
		},
		"KeysForNeutronAlone": {
			reason: "They outrank those for all services.",
			doc:    cloud(ana, "region_name: a, network_region_name: b, interface: admin, network_endpoint_type: internalURL, network_endpoint: 'http://{region_name}'"),
			want:   with(func(c *Credentials) { c.Region, c.Interface, c.NetworkEndpoint = "b", "internal", "http://a/v2.0/" }),
		},
		"RegionWithValues": {
			reason: "The spec's region wins, with its own settings.", src: Source{Region: "b"},
			doc:  cloud(ana, "region_name: a", "regions: [a, {name: b, values: {interface: admin, auth: {auth_url: 'http://b'}}}]"),
			want: with(func(c *Credentials) { c.Region, c.Interface, c.AuthURL = "b", "admin", "http://b/v3/" }),
		},
		"Anchors": {
			reason: "Clouds often share their settings.", src: Source{Cloud: "c"},
			doc:  "clouds: {a: &a {auth: {auth_url: '" + keystone + "', " + ana + "}}, b: &b {<<: *a, verify: no}, c: *b}",
			want: with(func(c *Credentials) { c.TLS.Insecure = true }),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := parse(tc.doc, tc.src)
			if diff := cmp.Diff(tc.want, got); err != nil || diff != "" {
				t.Errorf("%s\nerror %v, (-want +got):\n%s", tc.reason, err, diff)
			}
		})
	}
}

func TestAPasswordIsTakenAsTyped(t *testing.T) {
	for _, typed := range []string{"012345", "1e3", "0x1F", "1_000", "1.10", "no", "true", "2024-01-02", "12:30", "a#b", "$HOME", `" a "`} {
		got, err := parse(cloud("user_id: u, password: "+typed), Source{})
		if want := strings.Trim(typed, `"`); err != nil || string(got.Password) != want {
			t.Errorf("want %q, got %q and error %v", want, string(got.Password), err)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	var bomb, many strings.Builder
	bomb.WriteString("k0: &k0 {a: b}\n")
	for i := 1; i <= 30; i++ {
		fmt.Fprintf(&bomb, "k%d: &k%[1]d {<<: [*k%d, *k%[2]d, *k%[2]d]}\n", i, i-1)
	}
	for i := range 500 {
		fmt.Fprintf(&many, "c%d: {}, ", i)
	}
	cases := map[string]struct {
		doc  string
		src  Source
		want string
	}{
		"Empty":                {doc: "", want: "lists no cloud"},
		"OpenRC":               {doc: "export OS_PASSWORD=hunter2", want: "not a valid clouds.yaml"},
		"HorizonAsDownloaded":  {doc: cloud("username: ana"), want: "add password under auth"},
		"NoAuth":               {doc: "clouds: {a: {profile: vendor}}", want: `profile "vendor" is in no key clouds-public.yaml: auth_url is missing`},
		"SeveralClouds":        {doc: "clouds: {a: {}, b: {}, password:hunter2}", want: `["a" "b"]: choose one with spec.cloud`},
		"ManyClouds":           {doc: "clouds: {" + many.String() + "}", want: "and 490 more"},
		"UnknownCloud":         {doc: cloud(ana), src: Source{Cloud: "b"}, want: `one of ["a"]`},
		"WrongType":            {doc: "clouds:\n  a:\n    auth: hunter2", want: "near line 3"},
		"PasswordReadAsTag":    {doc: cloud("user_id: u, password: !hunter2 x"), want: "quote it"},
		"PasswordReadAsAlias":  {doc: cloud("user_id: u, password: *hunter2"), want: "quote the password"},
		"RepeatedKey":          {doc: cloud(ana + ", password: other"), want: "near line 1 is repeated"},
		"RepeatedKeyInJSON":    {doc: `{"password": "hunter2", "password": "b"}`, want: "is repeated"},
		"KeyRepeatedAtLength":  {doc: "{" + strings.Repeat("a,", 50_000) + "}", want: "is repeated"},
		"AliasBomb":            {doc: bomb.String() + cloud(ana, "regions: [*k30]"), want: "too large"},
		"AliasLoop":            {doc: "clouds: &a {a: *a}", want: "too large"},
		"PasswordInURL":        {doc: `{"auth_url": "https://ana:hunter2@k"}`, want: "must not hold a user"},
		"URLWithQuery":         {doc: `{"auth_url": "https://k/x?"}`, want: "a query"},
		"FileURL":              {doc: `{"auth_url": "file:///hunter2"}`, want: "starts with https://"},
		"KeystoneV2":           {doc: `{"auth_url": "https://k/v2.0/"}`, want: "end it with /v3"},
		"BadOverrides":         {doc: `{"auth_url": "https://k", "endpoint_overrides": "hunter2"}`, want: "endpoint_overrides must be"},
		"SingleSignOn":         {doc: cloud(ana, "auth_type: v3oidcpassword"), want: "create an application credential"},
		"TwoProjects":          {doc: cloud(ana+", project_id: p", "project_id: q"), want: "project_id has two values"},
		"TwoSpellings":         {doc: cloud(ana, "project_id: p, project-id: q"), want: "project_id has two values"},
		"Trust":                {doc: cloud(ana + ", trust_id: t"), want: "trust_id"},
		"TrustBesideAuth":      {doc: cloud(ana, "trust_id: t"), want: "trust_id"},
		"SystemScope":          {doc: cloud(ana + ", system_scope: all"), want: "system_scope"},
		"Federation":           {doc: cloud(ana, "service_provider: far"), want: "service_provider"},
		"OtherService":         {doc: cloud(ana, "network_service_type: vpc"), want: "network_service_type"},
		"Placeholder":          {doc: cloud(ana, "network_endpoint_override: 'https://n/{password}'"), want: "placeholder"},
		"DomainInDoubt":        {doc: cloud(ana+", project_name: p, user_domain_name: corp", "identity_api_version: 3"), want: "set project_domain_name"},
		"WrappedToken":         {doc: cloud("token: hunter2 more"), want: "on one line"},
		"CredentialLacksOwner": {doc: cloud("application_credential_name: ci, application_credential_secret: hunter2"), want: "with its user"},
		"BadInterface":         {doc: cloud(ana, "interface: hunter2"), want: "interface must be"},
		"BadVerify":            {doc: cloud(ana, "verify: hunter2"), want: "verify must be"},
		"MissingCABundle":      {doc: cloud(ana), src: Source{CABundleKey: "ca.crt"}, want: `spec.caBundleKey: there is no key "ca.crt", only ["clouds.yaml"]`},
		"CABundleIsNotPEM":     {doc: cloud(ana), src: Source{CABundleKey: "clouds.yaml"}, want: "no PEM certificate"},
		"BrokenKey":            {doc: cloud(ana, "key: -----BEGIN hunter2"), want: "cert and key"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := parse(tc.doc, tc.src)
			if got := fmt.Sprint(err); !strings.Contains(got, tc.want) || strings.Contains(got, "hunter2") || len(got) > 250 {
				t.Errorf("want a short error with %q and no secret, got: %s", tc.want, got)
			}
		})
	}
}

func TestNoFileOrVariableIsRead(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"clouds.yaml", "secure.yaml", "clouds-public.yaml", "ca.pem"} {
		if err := os.WriteFile(name, []byte(cloud(ana, "region_name: file")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"OS_CLIENT_CONFIG_FILE", "OS_CACERT", "OS_CERT", "OS_KEY", "OS_REGION_NAME", "OS_INTERFACE", "OS_PASSWORD", "OS_PROJECT_ID"} {
		t.Setenv(name, filepath.Join(dir, "clouds.yaml"))
	}

	got, err := parse(cloud("user_id: u, password: '${OS_PASSWORD}'", "profile: a"), Source{})
	if diff := cmp.Diff(with(func(c *Credentials) { c.Password = "${OS_PASSWORD}" }), got); err != nil || diff != "" {
		t.Errorf("error %v, (-want +got):\n%s", err, diff)
	}
	if _, err := parse(cloud("user_id: u"), Source{}); err == nil {
		t.Error("want no password to be found")
	}
	for _, field := range []string{"cacert", "cert", "key"} {
		if _, err := parse(cloud(ana, field+": "+filepath.Join(dir, "ca.pem")), Source{}); !strings.Contains(fmt.Sprint(err), field+" names a file") {
			t.Errorf("%s: want the path refused, got %v", field, err)
		}
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	const s = "hunter2-hunter2"
	c := Credentials{Password: s, Token: s, ApplicationCredential: ApplicationCredential{Secret: s}, TLS: TLS{Cert: s, Key: s}}
	logged, err := json.Marshal(c)
	if text := fmt.Sprintf("%v %+[1]v %#[1]v %s %s", c, logged, c.Redact("got "+s+" and a-token-id", "a-token-id")); err != nil ||
		strings.Contains(text, s) || strings.Contains(text, "a-token-id") {
		t.Errorf("want no secret, got error %v and %s", err, text)
	}
	const id = "rule 1234abcd exists"
	if got := (Credentials{Password: "1234"}).Redact(id); got != id {
		t.Errorf("want an id left whole, got %q", got)
	}
}
