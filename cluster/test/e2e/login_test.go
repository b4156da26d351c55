//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/internal/clients/cloudconfig"
	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
)

// namesakes are a user and a project of one name, in the default domain and in another. The
// users have one password and a role on both projects, so a wrong domain logs in somewhere else.
type namesakes struct {
	name, domainID, projectID, userID string
}

const namesakesPassword = "the same in both domains"

func newNamesakes(t *testing.T) namesakes {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	call := func(method, path string, in, out any) {
		if err := shared.Admin.Keystone(ctx, method, path, in, out); err != nil {
			t.Fatal(err)
		}
	}
	n := namesakes{name: fmt.Sprint("login-", time.Now().UnixNano())}
	create := func(kind string, fields raw.Object) string {
		var made map[string]struct{ ID string }
		fields["name"] = n.name
		call(http.MethodPost, "/"+kind+"s", raw.Object{kind: fields}, &made)
		t.Cleanup(func() {
			call(http.MethodPatch, "/"+kind+"s/"+made[kind].ID, raw.Object{kind: raw.Object{"enabled": false}}, nil)
			call(http.MethodDelete, "/"+kind+"s/"+made[kind].ID, nil, nil)
		})
		return made[kind].ID
	}
	var member struct{ Roles []struct{ ID string } }
	call(http.MethodGet, "/roles?name=member", nil, &member)
	n.domainID = create("domain", raw.Object{})
	var projects, users []string
	for _, domain := range []string{"default", n.domainID} {
		n.projectID, n.userID = create("project", raw.Object{"domain_id": domain}), create("user", raw.Object{"domain_id": domain, "password": namesakesPassword})
		projects, users = append(projects, n.projectID), append(users, n.userID)
	}
	for i := range 4 {
		call(http.MethodPut, "/projects/"+projects[i/2]+"/users/"+users[i%2]+"/roles/"+member.Roles[0].ID, nil, nil)
	}
	return n
}

// layOut spreads one login over the three files, in spellings and places that the openstack client takes.
func (n namesakes) layOut(r *rand.Rand, authURL string) map[string][]byte {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	layers := []raw.Object{{"auth": raw.Object{}}, {"auth": raw.Object{}, "profile": "vendor"}, {"auth": raw.Object{}}}
	put := func(key, value string, underAuth bool) {
		layer := layers[r.IntN(len(layers))]
		if underAuth {
			layer = layer["auth"].(raw.Object)
		} else if r.IntN(4) == 0 {
			key = strings.ReplaceAll(key, "_", "-")
		}
		layer[key] = value
	}
	login := func(key, value string) { put(key, value, r.IntN(2) == 0) }
	domain := func(of string) {
		switch r.IntN(6) {
		case 0, 1:
			login(of+"domain_id", n.domainID)
		case 2, 3:
			login(of+"domain_name", n.name)
		case 4: // The two places disagree.
			put(of+"domain_name", pick(n.name, "Default"), true)
			put(of+"domain_name", pick(n.name, "Default"), false)
		}
	}
	login("auth_url", strings.TrimSuffix(authURL, pick("/v3/", "/v3", "/")))
	login("password", namesakesPassword)
	login(pick("username", "username", "user_name"), n.name)
	if login(pick("project_name", "tenant_name"), n.name); r.IntN(6) == 0 {
		login(pick("project_id", "tenant_id"), n.projectID)
	}
	domain("user_")
	if domain("project_"); r.IntN(3) == 0 {
		domain("")
	}
	for _, setting := range [][]string{
		{"identity_api_version", "3"},
		{"auth_type", "password", "v3password"},
		{"region_name", "RegionOne"},
		{"interface", "public", "internal"},
		{"endpoint_type", "public", "internal"},
		{"network_interface", "public", "internal"},
	} {
		if r.IntN(2) == 0 {
			layers[r.IntN(len(layers))][setting[0]] = pick(setting[1:]...)
		}
	}
	switch r.IntN(4) {
	case 0:
		layers[0]["regions"], layers[1]["region_name"] = []string{"north", "RegionOne"}, "RegionOne"
	case 1:
		layers[1]["regions"] = []any{raw.Object{"name": "RegionOne", "values": raw.Object{"auth": raw.Object{"project_domain_id": n.domainID}}}, "south"}
	}
	file := func(section, name string, layer raw.Object) []byte {
		text, _ := json.Marshal(raw.Object{section: raw.Object{name: layer}})
		return text
	}
	return map[string][]byte{
		"clouds-public.yaml": file("public-clouds", "vendor", layers[0]), "clouds.yaml": file("clouds", "c", layers[1]), "secure.yaml": file("clouds", "c", layers[2]),
	}
}

// whoIs logs in with what was read, and returns the ids of the user and the project.
func (n namesakes) whoIs(ctx context.Context, creds credentials.Credentials) (string, error) {
	client, err := neutron.New(creds, time.Minute)
	if err != nil {
		return "", err
	}
	session, err := client.Login(ctx)
	return fmt.Sprint(creds.User.DomainID == n.domainID || creds.User.DomainName == n.name, " ", session.ProjectID), err
}

func TestALoginLeadsWhereTheOpenStackClientGoes(t *testing.T) {
	t.Parallel()
	layouts := 12
	if os.Getenv("E2E_FULL") != "" {
		layouts = 200
	}
	n, agreed := newNamesakes(t), 0
	for seed := range uint64(layouts) {
		dir := t.TempDir()
		files, home := n.layOut(rand.New(rand.NewPCG(seed, 17)), shared.Admin.AuthURL), filepath.Join(dir, ".config", "openstack")
		if err := os.MkdirAll(home, 0o700); err != nil {
			t.Fatal(err)
		}
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(home, name), text, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		provider, errProvider := credentials.Parse(files, credentials.Source{Key: "clouds.yaml"})
		netpol, errNetpol := cloudconfig.Find(cloudconfig.Choice{Cloud: "c"}, func(name string) string { return map[string]string{"HOME": dir}[name] })
		if provider != netpol || (errProvider == nil) != (errNetpol == nil) {
			t.Errorf("seed %d: the provider reads %+v, %v, and netpol %+v, %v", seed, provider, errProvider, netpol, errNetpol)
		}

		openstack := func(args string) ([]byte, error) {
			cmd := exec.CommandContext(t.Context(), "openstack", strings.Fields("--os-cloud c "+args)...)
			cmd.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
			return cmd.Output()
		}
		out, err := openstack("token issue --format json")
		var token struct {
			Project string `json:"project_id"`
			User    string `json:"user_id"`
		}
		if _, failed := errors.AsType[*exec.ExitError](err); failed {
			continue // Some files that it refuses leave no doubt, and are taken.
		} else if err = cmp.Or(err, json.Unmarshal(out, &token)); err != nil {
			t.Fatalf("cannot run the openstack client: %v", err)
		}
		if text := fmt.Sprint(errProvider); strings.Contains(text, "_domain_name") || strings.Contains(text, "two values") {
			continue
		}
		// The lab's Neutron has only a public endpoint.
		if _, err := openstack("extension show security-group"); (err == nil) != (provider.Interface == "public") {
			t.Errorf("seed %d: the provider takes the interface %s, and the client's call ends with %v:\n%s", seed, provider.Interface, err, files)
		}
		provider.Interface = "public"
		if got, err := n.whoIs(t.Context(), provider); got != fmt.Sprint(token.User == n.userID, " ", token.Project) {
			t.Errorf("seed %d: the client logs in as %+v, of %+v, and the provider as %s, %v, %v:\n%s", seed, token, n, got, errProvider, err, files)
		}
		agreed++
	}
	if t.Logf("They agree on %d of %d layouts.", agreed, layouts); agreed < layouts/2 {
		t.Error("too few layouts are taken for the test to show much")
	}
}

func TestALoginThatNeedsASecondFactorSaysSo(t *testing.T) {
	tn := newUser(t)
	options := raw.Object{"multi_factor_auth_enabled": true, "multi_factor_auth_rules": [][]string{{"password", "token"}}}
	tn.Must(shared.Admin.Keystone(t.Context(), http.MethodPatch, "/users/"+tn.Project.UserID, raw.Object{"user": raw.Object{"options": options}}, nil))
	creds, err := credentials.Parse(map[string][]byte{"k": tn.Project.Cloud.YAML("c")}, credentials.Source{Key: "k"})
	tn.Must(err)
	if _, err := (namesakes{}).whoIs(t.Context(), creds); !strings.Contains(fmt.Sprint(err), "second factor, which no program can give: create an application credential") {
		t.Errorf("got %v", err)
	}
}
