package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	checkHeader = "apiVersion: policy.neutron.m.crossplane.io/v1alpha1\nkind: CloudNetworkPolicy\nmetadata: {name: p, namespace: ns}\nspec:\n"
	// checkPolicy has seven lines, and ends in its list of tests.
	checkPolicy = checkHeader + `  tiers: [{name: web, egress: Open}]
  flows: [{name: admin, from: [10.0.0.0/8], to: [web], services: [ssh]}]
  tests:
`
	checkPassing = "  - {from: 10.0.0.1, to: web, service: ssh, expect: Allow}\n"
	checkFailing = "  - {from: 10.0.0.1, to: web, service: ssh, expect: Deny}\n"
	checkUnused  = "  services: [{name: api, ports: [tcp/1]}]\n"
)

// wantLines compares the start of each line, which leaves the compiler's wording to its own tests.
func wantLines(t *testing.T, text string, starts ...string) {
	t.Helper()
	var got []string
	for line := range strings.Lines(text) {
		if i := len(got); i < len(starts) && strings.HasPrefix(line, starts[i]) {
			line = starts[i]
		}
		got = append(got, line)
	}
	if diff := cmp.Diff(starts, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestCheck(t *testing.T) {
	const ok = "ok   ns/p (<stdin>): 1 tier, 2 rules, no tests\n"
	for name, c := range map[string]struct {
		stdin, flag    string
		code           int
		stdout, stderr []string
	}{
		"Passes": {stdin: "kind: Namespace\n---\n" + checkPolicy + checkPassing, stdout: []string{"ok   ns/p (<stdin>): 1 tier, 2 rules, 1 of 1 test passed\n"}},
		"FailedTest": {stdin: checkPolicy + checkPassing + checkFailing, code: 2, stdout: []string{
			"<stdin>:9:5: error: spec.tests[1]: the test expects Deny", "FAIL ns/p (<stdin>): 1 of 2 tests passed\n", "1 error, 0 warnings\n",
		}},
		"TestsNotRun": {stdin: checkPolicy + checkPassing + "  flow: []\n", code: 2, stdout: []string{
			"<stdin>:9:3: error: spec.flow: unknown field", "FAIL ns/p (<stdin>): 1 test not run\n", "1 error",
		}},
		"RepeatedKey": {stdin: checkPolicy + "  tests:\n", code: 2, stdout: []string{`<stdin>:8:3: error: key "tests"`, "FAIL ns/p", "1 error"}},
		"Warning":     {stdin: checkPolicy + checkUnused, stdout: []string{"<stdin>:8:14: warning: spec.services[0]", ok, "0 errors, 1 warning\n"}},
		"Strict": {stdin: checkPolicy + checkUnused, flag: "--strict", code: 2, stdout: []string{
			"<stdin>:8:14: warning:", ok, "0 errors, 1 warning: failed because of --strict\n",
		}},
		"Twice": {stdin: checkPolicy + "---\n" + checkPolicy, stdout: []string{
			"<stdin>:11:18: warning: metadata.name: this replaces the CloudNetworkPolicy ns/p in line 1", ok, ok, "0 errors",
		}},
		"NoPolicy":    {stdin: "kind: Namespace\n", code: 2, stderr: []string{"netpol: there is no policy in <stdin>"}},
		"OtherPolicy": {stdin: checkPolicy, flag: "--policy=q", code: 2, stderr: []string{`netpol: there is no policy "q" in <stdin>: choose one of ns/p` + "\n"}},
		"NearMiss": {stdin: checkPolicy + "---\nkind: CloudNetworkPolicy\n", code: 2, stdout: []string{
			"<stdin>:9:1: error: apiVersion: there is no kind", ok, "1 error",
		}},
		"ManagedResource": {stdin: checkPolicy + "---\n{apiVersion: neutron.m.crossplane.io/v1alpha1, kind: SecurityGroup, metadata: {name: g}}", code: 2, stdout: []string{
			"<stdin>:9:1: error: spec: is missing", ok, "Also checked 1 resource of the provider.\n", "1 error",
		}},
		"ControlCharacters": {stdin: checkPolicy + `  "\e[2J\n": 1`, code: 2, stdout: []string{`<stdin>:8:3: error: spec.\x1b[2J\n: unknown field`, "FAIL", "1 error"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := shell{stdin: c.stdin}.run(t, strings.Fields("check - "+c.flag)...)
			if got.Code != c.code {
				t.Errorf("exit code %d, want %d", got.Code, c.code)
			}
			wantLines(t, got.Stdout, c.stdout...)
			wantLines(t, got.Stderr, c.stderr...)
		})
	}
}

func TestCheckPlacesGuardrailFindings(t *testing.T) {
	const composition = `apiVersion: apiextensions.crossplane.io/v1
kind: Composition
spec:
  pipeline:
  - step: other
  - input:
      apiVersion: policy.neutron.fn.crossplane.io/v1alpha1
      kind: Guardrails
      `
	for name, c := range map[string]struct{ guardrails, want string }{
		"Broken":   {composition + "exposure: [{name: login, services: [ssh], widestIPv4: 24}]", "<stdin>:6:"},
		"Misspelt": {composition + "maxrule: 5", `g.yaml:9:7: error: maxrule: unknown field: did you mean "maxRules"?`},
		"Null":     {composition + "exposure:", "g.yaml:9:7: error: exposure: has no value"},
		"Wrong":    {composition + "exposure: [{name: login, services: [shh]}]", "g.yaml:9:43: error: exposure[0].services[0]:"},
		"NearMiss": {strings.Replace(composition, "Guardrails", "Guardrail", 1), "g.yaml:8:13: error: kind:"},
		"None":     {"kind: Namespace", "g.yaml: error: has no ClusterGuardrails, no Guardrails"},
		"TwoSets":  {composition + "maxRules: 5\n---\n" + composition + "maxRules: 6", "g.yaml:17:7: error: these Guardrails differ from those in line 7"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(filepath.Dir(file(t, "g.yaml", c.guardrails)))
			got := shell{stdin: checkPolicy}.run(t, "check", "-", "--guardrails", "g.yaml")
			if wantLines(t, got.Stdout, c.want, "FAIL ns/p", "1 error, 0 warnings"); got.Code != 2 {
				t.Errorf("exit code %d, want 2", got.Code)
			}
		})
	}
}

func TestCheckDirectoryAsJSON(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{"a/b.yml": checkPolicy + checkPassing + checkUnused, "a/.c/d.yaml": "[", "a/e.txt": "["} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out := shell{}.run(t, "check", "-o", "json", "a", "a/b.yml", "gone.yaml")
	var got, want map[string]any
	if err := json.Unmarshal([]byte(out.Stdout), &got); err != nil || out.Code != 2 {
		t.Fatal(out, err)
	}
	if err := json.Unmarshal([]byte(`{"ok": false, "resources": 0,
		"policies": [{"file": "a/b.yml", "line": 1, "column": 1, "kind": "CloudNetworkPolicy", "namespace": "ns", "name": "p",
			"valid": true, "tiers": 1, "rules": 2, "tests": 1, "testsPassed": 1}],
		"problems": [
			{"file": "a/b.yml", "line": 9, "column": 14, "severity": "Warning", "path": "spec.services[0]", "message": "no flow or test names service \"api\": use it, or remove it"},
			{"file": "gone.yaml", "severity": "Error", "message": "no such file or directory"}]}`), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestLoadModelBearsOnlyFailedTests(t *testing.T) {
	for text, want := range map[string]bool{
		checkPolicy + checkFailing:                           true,
		strings.Replace(checkPolicy, "[web]", "[db]", 1):     false,
		strings.Replace(checkPolicy, "egress:", "egres:", 1): false,
	} {
		var stderr strings.Builder
		env := &Env{Stdin: strings.NewReader(text), Stderr: &stderr}
		got, err := (&explainCmd{Files: []string{"-"}}).load(env)
		if (err == nil) != want || (got.Model != nil) != want || !strings.Contains(stderr.String(), "error:") {
			t.Errorf("%s\nwant a model: %t; got %v, and printed %q", text, want, err, stderr.String())
		}
	}
}

func TestRoot(t *testing.T) {
	if got := (shell{}).run(t); got.Code != 0 || !strings.HasPrefix(got.Stdout, "Usage: netpol <command>") {
		t.Errorf("with no arguments: %+v", got)
	}
	for _, command := range []string{"check", "render", "explain", "plan", "graph", "import", "completion"} {
		if got := (shell{}).run(t, command, "--help"); got.Code != 0 || got.Stderr != "" || !strings.Contains(got.Stdout, "Example") {
			t.Errorf("%s --help has no example: %+v", command, got)
		}
	}
	for args, want := range map[string]outcome{
		"--version":   {Stdout: "netpol v0.0.0-dev\n"},
		"render":      {Code: 2, Stderr: "netpol: expected \"<file>\"\nSee \"netpol render --help\".\n"},
		"render gone": {Code: 2, Stderr: "gone: error: no such file or directory\n"},
	} {
		if diff := cmp.Diff(want, shell{}.run(t, strings.Fields(args)...)); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", args, diff)
		}
	}
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{"netpol ren": "render\n", "netpol check --str": "--strict\n", "netpol render -o y": "yaml\n"} {
		t.Setenv(completionLine, line)
		if diff := cmp.Diff(outcome{Stdout: want}, shell{env: map[string]string{completionLine: line}}.run(t)); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", line, diff)
		}
	}
}
