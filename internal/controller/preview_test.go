package controller_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	policyapi "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/netpol/cli"
	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// previewed returns the steps of netpol plan for one policy, or between two.
func previewed(t *testing.T, r *rig.Rig, specs ...string) []preview.Step {
	t.Helper()
	dir, args := t.TempDir(), []string{"plan", "-o", "json"}
	env := map[string]string{"OS_CLOUD": "test", "OS_CLIENT_CONFIG_FILE": filepath.Join(dir, "clouds.yaml")}
	r.Must(os.WriteFile(env["OS_CLIENT_CONFIG_FILE"], r.Project.Cloud.Via(r.Via()).YAML("test"), 0o600))
	for i, spec := range specs {
		args = append(args, filepath.Join(dir, fmt.Sprint(i, ".yaml")))
		r.Must(os.WriteFile(args[len(args)-1], fmt.Appendf(nil, "apiVersion: %s/%s\nkind: %s\nmetadata: {name: shop, namespace: %s}\nspec: %s\n",
			policyapi.Group, policyapi.Version, policyapi.Kind, r.Namespace, spec), 0o600))
	}
	var stdout, stderr strings.Builder
	code := cli.Run(t.Context(), args, cli.Env{Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return env[name] }})
	var out struct{ Policies []preview.Report }
	if err := json.Unmarshal([]byte(stdout.String()), &out); err != nil {
		t.Fatalf("exit code %d: %s", code, &stderr)
	}
	return out.Policies[0].Steps
}

func added(f rule.Fields) string {
	text, _ := json.Marshal(f)
	return "add " + string(text)
}

// foreseen spells steps as sent does requests. A new group's own rules have no ids yet.
func foreseen(steps []preview.Step, self string) []string {
	var out []string
	for _, s := range steps {
		switch s.Action {
		case preview.AddRule:
			if s.Rule.RemoteTier != "" {
				s.Rule.RemoteGroupID = self
			}
			out = append(out, added(s.Rule.Fields))
		case preview.RevokeRule:
			out = append(out, "revoke "+s.ID)
		case preview.UpdateGroup:
			out = append(out, "set "+strings.Fields(s.Text)[1])
		default:
			out = append(out, string(s.Action))
		}
	}
	return out
}

func sent(r *rig.Rig, requests []proxy.Request, known []string) []string {
	var out []string
	for _, req := range requests {
		var body struct {
			Rules []rule.Fields              `json:"security_group_rules"`
			Rule  *rule.Fields               `json:"security_group_rule"`
			Group map[string]json.RawMessage `json:"security_group"`
		}
		if len(req.Body) > 0 {
			r.Must(json.Unmarshal(req.Body, &body))
		}
		switch id := path.Base(req.Path); {
		case body.Rule != nil:
			out = append(out, added(*body.Rule))
		case rig.AddsRules(req):
			for _, f := range body.Rules {
				out = append(out, added(f))
			}
		case req.Method == http.MethodPost:
			out = append(out, string(preview.CreateGroup))
		case req.Method == http.MethodDelete && slices.Contains(known, id):
			out = append(out, "revoke "+id)
		case req.Method == http.MethodDelete:
			out = append(out, "revoke ")
		case id == "tags":
			out = append(out, "set tags")
		case body.Group["stateful"] != nil:
			out = append(out, "set stateful")
		default:
			out = append(out, "set description")
		}
	}
	return out
}

func TestThePreviewIsWhatTheProviderSends(t *testing.T) {
	r := rig.New(t)
	web, old := r.Group("web"), ""
	for i, v := range []struct{ tier, from, services string }{
		{"description: One, egress: Open, tags: [a]", office + ", web", "ssh, tcp/80"},
		{"description: Two, tags: [a, b]", office + ", web", "tcp/80-81, dns"},
		{"description: Two, updateStrategy: RevokeFirst", vpn, "tcp/80-81, ping"},
		{"description: Three, stateful: false", vpn, "https"},
		{"description: Three", vpn, "https, ssh"},
	} {
		spec := fmt.Sprintf("{tiers: [{name: web, %s}], flows: [{name: f, from: [%s], to: [web], services: [%s]}]}", v.tier, v.from, v.services)
		var known []string
		if i > 0 {
			r.HandRule(web.ID(), rig.RawTCP(23, lan))
			for _, each := range web.InCloud().Rules {
				known = append(known, each.ID)
			}
		}
		r.Neutron.Reset()
		steps := previewed(t, r, spec)
		r.NoWrites()

		var parsed policyapi.PolicySpec
		r.Must(yaml.Unmarshal([]byte(spec), &parsed))
		fields, err := json.Marshal(policy.Compile("shop", &parsed, policy.Env{}).Groups[0].Parameters(func(tier string) string { return tier }))
		r.Must(err)
		web.Apply(string(fields[1 : len(fields)-1])).Await(rig.Settled)
		r.AwaitQuiet()
		if diff := cmp.Diff(foreseen(steps, web.ID()), sent(r, r.Neutron.Writes(), known)); diff != "" {
			t.Errorf("version %d (-previewed +sent):\n%s", i, diff)
		}
		if left := previewed(t, r, spec); len(left) > 0 {
			t.Errorf("version %d is in place, and still has the steps %+v", i, left)
		}
		if i > 0 {
			// Two files know nothing of the rule that was added by hand, nor of the order of ids.
			want := slices.DeleteFunc(requestKinds(steps), func(s string) bool { return strings.Contains(s, `"port_range_min":23`) })
			if diff := cmp.Diff(want, requestKinds(previewed(t, r, old, spec))); diff != "" {
				t.Errorf("version %d (-against the cloud +between files):\n%s", i, diff)
			}
		}
		old = spec
	}
}

// requestKinds returns, sorted and without ids, the steps that send a request.
func requestKinds(steps []preview.Step) []string {
	var out []string
	for _, s := range steps {
		switch {
		case s.Rule != nil:
			s.Rule.RemoteGroupID = ""
			out = append(out, string(s.Action)+" "+added(s.Rule.Fields))
		case s.Action != preview.Configure:
			out = append(out, s.Text)
		}
	}
	slices.Sort(out)
	return out
}
