//go:build e2e

package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crossplane/function-sdk-go/logging"

	"github.com/provider-neutron/provider-neutron/cluster/lab"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/internal/function"
)

// The commands are those of docs/guides/composition.md.
func TestRenderAndValidate(t *testing.T) {
	t.Parallel()
	tn := &user{&tenant.Tenant{T: t}}
	checkout, err := lab.Current()
	tn.Must(err)
	core, err := checkout.Cache().Core(t.Context(), filepath.Join(checkout.Root, "cluster", "tools"))
	tn.Must(err)
	crossplane := func(stdin []byte, args ...string) ([]byte, error) {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "crossplane", args...)
		cmd.Dir, cmd.Stdin, cmd.Stderr = checkout.Root, bytes.NewReader(stdin), &stderr
		out, err := cmd.Output()
		if err != nil {
			out = append(out, stderr.Bytes()...)
		}
		return out, err
	}
	functions := tn.serveFunction()

	examples, err := filepath.Glob(filepath.Join(checkout.Root, "examples", "*", "policy.yaml"))
	if err != nil || len(examples) == 0 {
		t.Fatalf("found no examples: %v", err)
	}
	compositions := map[string]string{"examples/" + shopXR: "examples/guardrails/composition-namespaced.yaml"}
	for _, path := range examples {
		compositions[path] = "package/configuration/composition-namespaced.yaml"
	}
	all, err := os.ReadFile(filepath.Join(root, "examples", shopClaim))
	tn.Must(err)
	for path, composition := range compositions {
		out, err := crossplane(nil, "composition", "render", "--crossplane-binary", core.Program, "--include-full-xr", path, composition, functions)
		if err != nil || !bytes.Contains(out, []byte("reason: Compiled")) || !bytes.Contains(out, []byte("kind: SecurityGroup\n")) {
			t.Fatalf("rendering %s: %v:\n%s", path, err, out)
		}
		all = append(all, out...)
	}

	validate := func(resources []byte) ([]byte, error) {
		return crossplane(resources, "resource", "validate", "--crossplane-image", "", "--error-on-missing-schemas", "--skip-success-results",
			"package/provider/crds,package/configuration/xrd-namespaced.yaml,package/configuration/xrd-claim.yaml,package/function/input", "-")
	}
	guardrails, err := os.ReadFile(filepath.Join(root, "examples", "guardrails", "guardrails.yaml"))
	tn.Must(err)
	if out, err := validate(bytes.Join([][]byte{all, guardrails}, []byte("---\n"))); err != nil {
		t.Errorf("validating: %v:\n%s", err, out)
	}
	if out, err := validate(bytes.Replace(guardrails, []byte("maxRules"), []byte("mostRules"), 1)); err == nil || !bytes.Contains(out, []byte("mostRules")) {
		t.Errorf("validating an unknown field: %v:\n%s", err, out)
	}
}

// serveFunction runs the function without TLS, and returns a file that points at it.
func (t *user) serveFunction() string {
	t.Helper()
	port, err := proc.FreePort()
	t.Must(err)
	address, stopped := proc.Loopback(port), make(chan error, 1)
	go func() {
		stopped <- function.Server{Address: address, Insecure: true, MaxRequestBytes: 4 << 20}.Serve(t.Context(), function.New(logging.NewNopLogger()))
	}()
	t.Cleanup(func() { t.Must(<-stopped) })
	t.Eventually("the function", func() error { return proc.Listening("tcp", address)(t.Context()) })

	text, err := os.ReadFile(filepath.Join(root, "examples", "functions.yaml"))
	t.Must(err)
	path := filepath.Join(t.TempDir(), "functions.yaml")
	t.Must(os.WriteFile(path, []byte(strings.Replace(string(text), "127.0.0.1:9443", address, 1)), 0o600))
	return path
}
