package tenant

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// A Status is what a user reads on a claim or a composite.
type Status struct {
	xpv2.ConditionedStatus `json:",inline"`
	v1alpha1.PolicyStatus  `json:",inline"`
}

// Ready reports whether the condition Ready is True.
func (s Status) Ready() bool { return s.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue }

// Enforced returns the condition PolicyEnforced.
func (s Status) Enforced() xpv2.Condition { return s.GetCondition(v1alpha1.TypePolicyEnforced) }

// AwaitViolation waits until a policy is neither Ready nor enforced, for a cause whose
// message has the text, and returns the condition.
func (t *Tenant) AwaitViolation(policy *unstructured.Unstructured, text string) xpv2.Condition {
	t.Helper()
	c := t.Await(policy, fmt.Sprintf("not enforced because of %q", text), func(s Status) bool {
		return !s.Ready() && s.AppliedRevision == "" && s.Enforced().Status == corev1.ConditionFalse && strings.Contains(s.Enforced().Message, text)
	}).Enforced()
	t.Logf("%s: %s", c.Reason, c.Message)
	return c
}

// Await returns the first status of o that is as wanted.
func (t *Tenant) Await(o *unstructured.Unstructured, what string, wanted func(Status) bool) Status {
	t.Helper()
	var got struct {
		Status Status `json:"status"`
	}
	t.Eventually(fmt.Sprintf("%s %s to be %s", o.GetKind(), o.GetName(), what), func() error {
		live := o.DeepCopy()
		if err := t.lab.Kube.Get(t.Context(), client.ObjectKeyFromObject(o), live); err != nil {
			return err
		}
		got.Status = Status{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &got); err != nil {
			return err
		}
		if !wanted(got.Status) {
			return fmt.Errorf("its status is %+v", got.Status)
		}
		return nil
	})
	return got.Status
}

// RollOut applies a policy and waits until it is live, with the manual's commands.
func (t *Tenant) RollOut(policy *unstructured.Unstructured) Status {
	t.Helper()
	t.Apply(policy)
	name, revision := strings.ToLower(policy.GetKind())+"/"+policy.GetName(), rand.Text()
	t.Kubectl("annotate", "--overwrite", name, v1alpha1.AnnotationRevision+"="+revision)
	t.Kubectl("wait", name, "--timeout", Patience.String(), "--for", "jsonpath={.status.appliedRevision}="+revision)
	return t.Await(policy, "Ready", Status.Ready)
}

// Kubectl runs kubectl in the tenant's namespace.
func (t *Tenant) Kubectl(args ...string) {
	t.Helper()
	run := func(args ...string) ([]byte, error) {
		return exec.CommandContext(t.Context(), "kubectl", append([]string{"--namespace", t.Namespace}, args...)...).CombinedOutput()
	}
	if out, err := run(args...); err != nil {
		state, _ := run("get", "cloudnetworkpolicies,cloudnetworkpolicyclaims", "-o", "wide")
		t.Fatalf("kubectl %s: %v: %s%s", args[0], err, out, state)
	}
}
