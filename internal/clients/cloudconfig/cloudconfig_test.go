package cloudconfig

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const password = "hunter2-hunter2"

// inFiles makes a new directory of these files the current one.
func inFiles(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func environment(assignments string) func(string) string {
	env := map[string]string{"HOME": "home"}
	for a := range strings.FieldsSeq(assignments) {
		name, value, _ := strings.Cut(a, "=")
		env[name] = value
	}
	return func(name string) string { return env[name] }
}

func cloudAt(host string) string {
	return "clouds: {a: {region_name: r1, interface: internal, auth: {auth_url: 'https://" + host + "', username: u, password: " + password + ", project_name: p}}}"
}

func TestPrecedence(t *testing.T) {
	const openrc = "OS_AUTH_URL=https://env OS_USERNAME=eu OS_PASSWORD=ep OS_PROJECT_NAME=eproj OS_REGION_NAME=r2 OS_INTERFACE=admin "
	const fromFile = "/v3/ u " + password + " p r1 internal"
	here := map[string]string{"clouds.yaml": cloudAt("here"), "named.yaml": cloudAt("named"), "home/.config/openstack/clouds.yaml": cloudAt("home")}
	for name, c := range map[string]struct {
		files  map[string]string
		env    string
		choice Choice
		want   string
	}{
		"variables alone":          {here, openrc, Choice{}, "https://env/v3/ eu ep eproj r2 admin"},
		"the current directory":    {here, "OS_CLOUD=a", Choice{}, "https://here" + fromFile},
		"the flag":                 {here, "OS_CLOUD=b", Choice{Cloud: "a"}, "https://here" + fromFile},
		"a named file":             {here, "OS_CLOUD=a OS_CLIENT_CONFIG_FILE=named.yaml", Choice{}, "https://named" + fromFile},
		"home":                     {map[string]string{"home/.config/openstack/clouds.yml": cloudAt("home")}, "OS_CLOUD=a", Choice{}, "https://home" + fromFile},
		"variables beside a cloud": {here, openrc, Choice{Cloud: "a"}, "https://env/v3/ eu ep p r2 admin"},
		"flags beat variables":     {here, openrc, Choice{Region: "r3", Interface: "public"}, "https://env/v3/ eu ep eproj r3 public"},
		"variables fill gaps": {
			map[string]string{"clouds.yaml": "clouds: {a: {auth: {auth_url: 'https://here', username: u}}}"},
			"OS_CLOUD=a OS_PASSWORD=0123 OS_PROJECT_NAME=eproj",
			Choice{},
			"https://here/v3/ u 0123 eproj  public",
		},
		"secure.yaml and a profile": {map[string]string{
			"clouds.yaml":                        "clouds: {a: {profile: pub, regions: [r5, r6], auth: {username: u, password: old}}}",
			"home/.config/openstack/secure.yaml": "clouds: {a: {auth: {password: new}}}",
			"clouds-public.yaml":                 "public-clouds: {pub: {interface: admin, auth: {auth_url: 'https://{region_name}.pub', username: x}}}",
		}, "OS_CLOUD=a", Choice{}, "https://r5.pub/v3/ u new  r5 admin"},
	} {
		t.Run(name, func(t *testing.T) {
			inFiles(t, c.files)
			got, err := Find(c.choice, environment(c.env))
			if text := fmt.Sprintf("%s %s %s %s %s %s", got.AuthURL, got.User.Name, string(got.Password), got.Project.Name, got.Region, got.Interface); err != nil || text != c.want {
				t.Errorf("got %q, %v, want %q", text, err, c.want)
			}
		})
	}
}

func TestCACertIsAFile(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	inFiles(t, map[string]string{"clouds.yaml": cloudAt("here"), "home/ca.pem": ca})
	if got, err := Find(Choice{Cloud: "a"}, environment("OS_CACERT=~/ca.pem")); err != nil || got.TLS.CA != ca {
		t.Errorf("got %q, %v", got.TLS.CA, err)
	}
}

func TestErrorsShowTheWayOutAndNoSecret(t *testing.T) {
	for _, c := range []struct{ clouds, env, want string }{
		{cloudAt("here"), "", "no cloud is chosen"},
		{cloudAt("here"), "OS_CLOUD=b", `clouds.yaml has no cloud "b": choose one of ["a"]`},
		{"clouds: {a: {}, " + password + ": }", "OS_CLOUD=b", `choose one of ["a"]`},
		{"clouds: {a: {auth: " + password + "}}", "OS_CLOUD=a", "not a valid clouds.yaml"},
		{"clouds: {a: {auth: {password: *" + password + "}}}", "OS_CLOUD=a", "not a valid clouds.yaml"},
		{"clouds: {a: {profile: ovh}}", "OS_CLOUD=a", `profile "ovh" is in no clouds-public.yaml: auth_url is missing`},
		{cloudAt("here"), "OS_CLOUD=a OS_KEY=" + password, "key: cannot read the file"},
		{"", "OS_AUTH_URL=https://env OS_PASSWORD=" + password, "the OS_* variables: the login has no user"},
	} {
		inFiles(t, map[string]string{"clouds.yaml": c.clouds})
		if _, err := Find(Choice{}, environment(c.env)); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), password) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
