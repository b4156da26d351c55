package xpkg

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

var mirror = Release{Registry: "mirror.example.com:8443/team/net.work", Version: "v1.2.3"}

func TestValidate(t *testing.T) {
	cases := map[string]struct {
		release Release
		// want is the field that the error names, if there is an error.
		want string
	}{
		"Path":          {mirror, ""},
		"BareHost":      {Release{"example.com", "v0.0.0-dev"}, ""},
		"NoVersion":     {Release{"example.com", ""}, "version"},
		"NoV":           {Release{"example.com", "1.2.3"}, "version"},
		"ShortVersion":  {Release{"example.com", "v1.2"}, "version"},
		"BuildMetadata": {Release{"example.com", "v1.2.3+abc"}, "version"},
		"NoRegistry":    {Release{"", "v1.2.3"}, "registry"},
		"NoHost":        {Release{"team", "v1.2.3"}, "registry"},
		"Scheme":        {Release{"https://example.com", "v1.2.3"}, "registry"},
		"TrailingSlash": {Release{"example.com/team/", "v1.2.3"}, "registry"},
		"UpperCase":     {Release{"example.com/Team", "v1.2.3"}, "registry"},
		"LeadingDigit":  {Release{"example.com/1team", "v1.2.3"}, "registry"},
		"TooLong":       {Release{"example.com/" + strings.Repeat("a", 63), "v1.2.3"}, "registry"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			err := tc.release.Validate()
			if (err != nil) != (tc.want != "") || err != nil && !strings.Contains(err.Error(), tc.want+` "`) {
				t.Errorf("got %v, want an error that names %q", err, tc.want)
			}
		})
	}
}

func TestValidatePublic(t *testing.T) {
	for r, want := range map[Release]string{
		mirror:                                  "<nil>",
		{SourceRegistry, "v1.2.3"}:              "set REGISTRY",
		{"registry.example.org/team", "v1.2.3"}: "set REGISTRY",
		{mirror.Registry, "v0.0.0-dev"}:         "set VERSION",
		{mirror.Registry, "latest"}:             "semantic version",
	} {
		if got := fmt.Sprint(r.ValidatePublic()); !strings.Contains(got, want) {
			t.Errorf("%v: got %s, want %s", r, got, want)
		}
	}
}

func TestArchitectures(t *testing.T) {
	for list, valid := range map[string]bool{"arm64 amd64": true, "arm64": true, "": false, "x86_64": false, "amd64 amd64": false} {
		if err := (Output{Architectures: strings.Fields(list)}).Validate(); (err == nil) != valid {
			t.Errorf("%q: got %v, want valid to be %t", list, err, valid)
		}
	}
}

func TestObjectName(t *testing.T) {
	for registry, want := range map[string]string{
		SourceRegistry:                           "provider-neutron-function-network-policy",
		"127.0.0.1:5000":                         "function-network-policy",
		"example.com/my_team/a.b":                "myteam-a-b-function-network-policy",
		"example.com/" + strings.Repeat("a", 53): strings.Repeat("a", 53) + "-function",
	} {
		if got := (Release{Registry: registry}).ObjectName(Function); got != want {
			t.Errorf("%s: got %s, want %s", registry, got, want)
		}
	}
}

func TestRewrite(t *testing.T) {
	const (
		dependency = "kind: Configuration\nspec:\n  dependsOn:\n    - "
		step       = "kind: Composition\nspec:\n  pipeline:\n    - "
	)
	cases := map[string]struct{ reason, in, want, wantErr string }{
		"Dependency": {
			reason: "It moves to the release's registry, and needs at least its version.",
			in:     dependency + "package: " + SourceRegistry + "/provider-neutron\n      version: \">=v0.0.0-0\"\n",
			want:   dependency + "package: mirror.example.com:8443/team/net.work/provider-neutron\n      version: \">=v1.2.3\"\n",
		},
		"FunctionInSecondDocument": {
			reason: "The name follows the repository path, and other kinds stay as they are.",
			in:     "kind: Other\nname: provider-neutron-function-network-policy\n---\n" + step + "functionRef: {name: provider-neutron-function-network-policy}\n",
			want:   "kind: Other\nname: provider-neutron-function-network-policy\n---\n" + step + "functionRef: {name: team-net-work-function-network-policy}\n",
		},
		"UnknownDependency": {reason: "It would be pulled from the placeholder.", in: dependency + "{package: example.com/x, version: v1}", wantErr: "example.com/x"},
		"NoVersion":         {reason: "There is nothing to rewrite.", in: dependency + "{package: " + SourceRegistry + "/provider-neutron}", wantErr: "with a version"},
		"UnknownFunction":   {reason: "Nothing would install it.", in: step + "functionRef: {name: typo}", wantErr: "typo"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := rewrite([]byte(tc.in), mirror)
			if (err != nil) != (tc.wantErr != "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
				t.Fatalf("%s\ngot the error %v, want %q", tc.reason, err, tc.wantErr)
			}
			if diff := cmp.Diff(tc.want, string(got)); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestShippedConfigurationKeepsNoPlaceholder(t *testing.T) {
	dir := t.TempDir()
	if err := rewriteConfiguration(os.DirFS("../../../package/configuration"), dir, mirror); err != nil {
		t.Fatal(err)
	}
	var content strings.Builder
	files, _ := fs.Glob(os.DirFS(dir), "*.yaml")
	for _, f := range files {
		b, err := os.ReadFile(filepath.Join(dir, f))
		if err != nil {
			t.Fatal(err)
		}
		content.Write(b)
	}
	for text, want := range map[string]bool{
		mirror.Repository(Provider):                            true,
		mirror.Repository(Function):                            true,
		mirror.ObjectName(Function):                            true,
		SourceRegistry:                                         false,
		Release{Registry: SourceRegistry}.ObjectName(Function): false,
	} {
		if strings.Contains(content.String(), text) != want {
			t.Errorf("holding %q should be %t", text, want)
		}
	}
}

func TestATagThatCannotBeReadIsNotTakenForFree(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	for status, free := range map[int]bool{http.StatusNotFound: true, http.StatusForbidden: true, http.StatusInsufficientStorage: false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v2/" {
				w.WriteHeader(status)
			}
		}))
		if err := checkTag(t.Context(), server.Listener.Addr().String()+"/team/name:v1.2.3", nil); (err == nil) != free {
			t.Errorf("on a %d, the tag should be free: %t, got the error %v", status, free, err)
		}
		server.Close()
	}
}

func TestImage(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "provider")
	if err := os.WriteFile(program, []byte("program"), 0o600); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "image.tar")
	if err := writeImage(path, program, v1.Platform{OS: "linux", Architecture: "arm64"}, nil); err != nil {
		t.Fatal(err)
	}
	img, err := tarball.ImageFromPath(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	got, err := img.ConfigFile()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(v1.Config{Entrypoint: []string{"/provider"}, User: "65532"}, got.Config); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if platform := got.Platform().String(); platform != "linux/arm64" || len(got.RootFS.DiffIDs) != 1 {
		t.Errorf("got %d layers for %s, want one for linux/arm64", len(got.RootFS.DiffIDs), platform)
	}
}
