package function

import (
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/seal"
)

var (
	openToAll = neutron.Remote{CIDRs: []neutron.CIDR{"0.0.0.0/0"}}
	backdoor  = neutron.NamedRule{Name: "mine", Rule: neutron.Rule{Direction: "ingress", Remote: openToAll}}
)

func desiredObject(t *testing.T, rsp *fnv1.RunFunctionResponse, key string) object {
	t.Helper()
	r := rsp.GetDesired().GetResources()[key].GetResource()
	at, ok := keyOf(key, r)
	if !ok {
		t.Fatalf("%s is not desired", key)
	}
	o := at.kind.empty()
	if err := decode(r, &o); err != nil {
		t.Fatal(err)
	}
	return o
}

// byHand returns the request for a spec, once rsp is in place with its seals and one object has been edited.
func byHand[T object](t *testing.T, spec string, rsp *fnv1.RunFunctionResponse, tier string, edit func(T)) *fnv1.RunFunctionRequest {
	t.Helper()
	return settle(t, namespaced(t, spec), rsp, func(at string, o object) {
		meta.AddAnnotations(o, map[string]string{seal.Annotation: seal.Of(o)})
		rulesApplied(at, o)
		if o, ok := o.(T); ok && at == tier {
			edit(o)
		}
	})
}

func wantSealed(t *testing.T, rsp *fnv1.RunFunctionResponse) {
	t.Helper()
	for key := range rsp.GetDesired().GetResources() {
		if o := desiredObject(t, rsp, key); o.GetAnnotations()[seal.Annotation] != seal.Of(o) {
			t.Errorf("%s has the annotations %v, want the seal %s", key, o.GetAnnotations(), seal.Of(o))
		}
	}
}

func wantSameResources(t *testing.T, want, got *fnv1.RunFunctionResponse) {
	t.Helper()
	if diff := cmp.Diff(want.GetDesired().GetResources(), got.GetDesired().GetResources(), protocmp.Transform(), protocmp.IgnoreFields(&fnv1.Resource{}, "ready")); diff != "" {
		t.Errorf("the edit by hand changes what is composed: -without, +with:\n%s", diff)
	}
}

func TestEachStepIsSealed(t *testing.T) {
	wantSealed(t, call(t, claimed(t, complete)))
	req := edited(t, beforeRename, afterRename)
	for range 3 {
		rsp := call(t, req)
		wantSealed(t, rsp)
		req = settle(t, req, rsp, rulesApplied)
	}
}

func TestAnAdditionByHandIsNamedAndNeverSealed(t *testing.T) {
	first := call(t, namespaced(t, complete))
	group := func(edit func(*neutron.SecurityGroupParameters)) *fnv1.RunFunctionRequest {
		return byHand(t, complete, first, "db", func(sg *neutron.SecurityGroup) { edit(&sg.Spec.ForProvider) })
	}
	ports := func(edit func(*neutron.PortAttachmentParameters)) *fnv1.RunFunctionRequest {
		return byHand(t, complete, first, "", func(a *neutron.PortAttachment) { edit(&a.Spec.ForProvider) })
	}
	for path, req := range map[string]*fnv1.RunFunctionRequest{
		`rules["mine"]`:  group(func(p *neutron.SecurityGroupParameters) { p.Rules = append(p.Rules, backdoor) }),
		"unmanagedRules": group(func(p *neutron.SecurityGroupParameters) { p.UnmanagedRules = neutron.UnmanagedRulesReport }),
		`targets["mine"]`: ports(func(p *neutron.PortAttachmentParameters) {
			p.Targets = append(p.Targets, neutron.AttachmentTarget{Name: "mine"})
		}),
		`targets["db"].groupIDs`: ports(func(p *neutron.PortAttachmentParameters) { p.Targets[0].GroupIDs = []neutron.ID{"open"} }),
		"keepGroups":             ports(func(p *neutron.PortAttachmentParameters) { p.KeepGroups = []neutron.GroupSelector{{Name: "*"}} }),
		"enabled":                byHand(t, complete, first, "db", func(l *neutron.SecurityGroupLog) { l.Spec.ForProvider.Enabled = new(false) }),
	} {
		t.Run(path, func(t *testing.T) {
			rsp := call(t, req)
			c := conditionOf(t, rsp, v1alpha1.TypePolicyApplied)
			if want := " has spec.forProvider." + path + ", added by hand and not applied"; !strings.HasSuffix(c.GetReason(), "Failed") || !strings.Contains(c.GetMessage(), want) {
				t.Errorf("PolicyApplied is %v, want a failure with %q", c, want)
			}
			wantSameResources(t, first, rsp)
		})
	}
}

// A step of an edit, and the answer to an invalid policy, both copy from the observed objects.
func TestWhatIsCopiedLeavesEditsByHandOut(t *testing.T) {
	first := call(t, namespaced(t, beforeRename))
	add := func(sg *neutron.SecurityGroup) {
		sg.Spec.ForProvider.Rules = append(sg.Spec.ForProvider.Rules, backdoor)
	}
	for _, spec := range []string{afterRename, faulty} {
		for _, tier := range []string{"web", "app"} {
			rsp := call(t, byHand(t, spec, first, tier, add))
			wantSealed(t, rsp)
			wantSameResources(t, call(t, byHand(t, spec, first, tier, func(*neutron.SecurityGroup) {})), rsp)
		}
	}
}

func TestAChangeByHandIsNeverSealed(t *testing.T) {
	first := call(t, namespaced(t, beforeRename))
	widen := func(sg *neutron.SecurityGroup) { sg.Spec.ForProvider.Rules[0].Ports = nil }
	wantSameResources(t, first, call(t, byHand(t, beforeRename, first, "web", widen)))
	wantSameResources(t, first, call(t, byHand(t, beforeRename, first, "", func(a *neutron.PortAttachment) {
		a.Spec.ForProvider.Mode, a.Spec.ForProvider.Targets[0].PortTags = neutron.Exclusive, []neutron.Tag{"other"}
	})))

	for _, tier := range []string{"web", "app"} {
		rsp := call(t, byHand(t, afterRename, first, tier, widen))
		wantSealed(t, rsp)
		rules := groupIn(t, rsp.GetDesired(), tier).Spec.ForProvider.Rules
		if slices.ContainsFunc(rules, func(r neutron.NamedRule) bool { return strings.Contains(r.Name, "call") && r.Ports == nil }) {
			t.Errorf("a step keeps the widened rule of %s: %+v", tier, rules)
		}
	}

	held := desiredObject(t, call(t, byHand(t, faulty, first, "web", widen)), "tier-web")
	if _, r := seal.Open(held); !r.Broken {
		t.Errorf("an invalid policy vouches for the change: %+v", held)
	}
}

func TestARuleThatCannotBeMergedComesBackUnderAnotherName(t *testing.T) {
	first := call(t, namespaced(t, valid))
	want := groupIn(t, first.GetDesired(), "db").Spec.ForProvider.Rules[0]
	rsp := call(t, byHand(t, valid, first, "db", func(sg *neutron.SecurityGroup) { sg.Spec.ForProvider.Rules[0].Remote = openToAll }))
	wantSealed(t, rsp)
	got := groupIn(t, rsp.GetDesired(), "db").Spec.ForProvider.Rules
	if len(got) != 1 || got[0].Name == want.Name || !cmp.Equal(got[0].Rule, want.Rule) {
		t.Errorf("want %+v under another name, got %+v", want, got)
	}
	wantSameResources(t, first, call(t, byHand(t, valid, rsp, "db", func(*neutron.SecurityGroup) {})))
}
