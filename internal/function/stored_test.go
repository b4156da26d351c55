package function

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// These tests open what earlier releases stored. See docs/reference/compatibility.md.

// storedRequest returns the request that Crossplane makes of a file of objects.
func storedRequest(t *testing.T, file string) *fnv1.RunFunctionRequest {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	req := &fnv1.RunFunctionRequest{Observed: &fnv1.State{Resources: map[string]*fnv1.Resource{}}}
	for doc := range strings.SplitSeq(string(text), "\n---\n") {
		var o unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(doc), &o.Object); err != nil {
			t.Fatal(err)
		}
		s, err := structpb.NewStruct(o.Object)
		if err != nil {
			t.Fatal(err)
		}
		switch o.GetKind() {
		case "CloudNetworkPolicyClaim": // The function sees only its composite.
		case "CloudNetworkPolicy", "XCloudNetworkPolicy":
			req.Observed.Composite = &fnv1.Resource{Resource: s}
		case "Guardrails":
			req.Input = s
		default:
			req.Observed.Resources[o.GetAnnotations()["crossplane.io/composition-resource-name"]] = &fnv1.Resource{Resource: s}
		}
	}
	return req
}

// A composed is what must not change in a composed resource.
type composed struct {
	APIVersion, Kind, Namespace, Name string
	Labels                            map[string]string
	Spec                              any
}

// composedIn leaves out what only has the ports judged: the attachment's policy, and an attachment with no targets.
func composedIn(state *fnv1.State) map[string]composed {
	all := map[string]composed{}
	for key, r := range state.GetResources() {
		o := unstructured.Unstructured{Object: r.GetResource().AsMap()}
		unstructured.RemoveNestedField(o.Object, "spec", "forProvider", "policy")
		if targets, _, _ := unstructured.NestedSlice(o.Object, "spec", "forProvider", "targets"); o.GetKind() == neutron.PortAttachmentKind && targets == nil {
			continue
		}
		all[key] = composed{o.GetAPIVersion(), o.GetKind(), o.GetNamespace(), o.GetName(), o.GetLabels(), o.Object["spec"]}
	}
	return all
}

func storedStatus(state *fnv1.State) map[string]any {
	return state.GetComposite().GetResource().GetFields()["status"].GetStructValue().AsMap()
}

func eachStoredPolicy(t *testing.T, test func(t *testing.T, req *fnv1.RunFunctionRequest)) {
	t.Helper()
	files, err := filepath.Glob("../../apis/compat/stored/*/function/*/objects.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no fixture: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Dir(strings.TrimPrefix(file, "../../apis/compat/stored/")), func(t *testing.T) { test(t, storedRequest(t, file)) })
	}
}

// callValid fails for an invalid policy, which would get back what it has, too.
func callValid(t *testing.T, req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	t.Helper()
	rsp := call(t, req)
	if c := conditionOf(t, rsp, v1alpha1.TypePolicyValid); c.GetStatus() != fnv1.Status_STATUS_CONDITION_TRUE {
		t.Fatal(c.GetMessage())
	}
	return rsp
}

// The changelog tells how to write out the defaults that a stored policy had.
func TestStoredPoliciesWithTheirDefaultsDesireTheSameObjects(t *testing.T) {
	eachStoredPolicy(t, func(t *testing.T, req *fnv1.RunFunctionRequest) {
		t.Helper()
		spec := req.GetObserved().GetComposite().GetResource().GetFields()["spec"].GetStructValue().GetFields()
		if spec["attachmentMode"] == nil {
			spec["attachmentMode"] = structpb.NewStringValue(string(neutron.Additive))
		}
		for _, tier := range spec["tiers"].GetListValue().GetValues() {
			tier.GetStructValue().Fields["essentials"] = structpb.NewListValue(&structpb.ListValue{})
		}
		want, status := composedIn(req.GetObserved()), storedStatus(req.GetObserved())
		got := callValid(t, req).GetDesired()
		if diff := cmp.Diff(want, composedIn(got)) + cmp.Diff(status["tiers"], storedStatus(got)["tiers"]); diff != "" {
			t.Errorf("after an upgrade (-stored +desired):\n%s", diff)
		}
		// What an unfinished edit holds in place is known only from the objects.
		if _, finished := status["appliedRevision"]; finished {
			req.Observed.Resources = nil
			if diff := cmp.Diff(want, composedIn(callValid(t, req).GetDesired())); diff != "" {
				t.Errorf("when the policy is restored before its objects (-stored +desired):\n%s", diff)
			}
		}
	})
}

func TestAnUpgradeTakesNothingFromAStoredPolicy(t *testing.T) {
	eachStoredPolicy(t, func(t *testing.T, req *fnv1.RunFunctionRequest) {
		t.Helper()
		rsp := callValid(t, req)
		want, got := composedIn(req.GetObserved()), composedIn(rsp.GetDesired())
		for _, each := range got {
			if parameters := each.Spec.(map[string]any)["forProvider"].(map[string]any); parameters["rules"] != nil {
				parameters["rules"] = slices.DeleteFunc(parameters["rules"].([]any), func(r any) bool {
					return strings.HasPrefix(r.(map[string]any)["name"].(string), "Essential.")
				})
			}
		}
		// The mode is among these: default stays on the ports until the essentials are in place.
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the first step does more than add essentials (-stored +desired):\n%s", diff)
		}
		stored := storedStatus(req.GetObserved())
		if status := statusOf(t, rsp); isReady(rsp) || status.AppliedRevision != "" || status.AppliedSpecHash != stored["appliedSpecHash"] {
			t.Errorf("no port has been judged yet, but Ready is %t and the status %+v", isReady(rsp), status)
		}

		for step := 0; !isReady(rsp); step++ {
			if step == 6 {
				t.Fatalf("the upgrade never ends: %v", rsp.GetConditions())
			}
			req = settle(t, req, rsp, rulesApplied)
			rsp = callValid(t, req)
		}
		if mode := attachmentOf(t, rsp).Spec.ForProvider.Mode; mode == neutron.Additive {
			t.Error("the ports keep default")
		}
		if revision, finished := stored["appliedRevision"]; finished {
			if status := statusOf(t, rsp); status.AppliedRevision != revision || status.AppliedSpecHash != stored["appliedSpecHash"] {
				t.Errorf("the spec is the same, but the status went from %v to %+v", stored, status)
			}
		}
	})
}
