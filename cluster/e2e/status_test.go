//go:build e2e

package e2e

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

// A status is what a user reads on a claim or a composite.
type status struct {
	xpv2.ConditionedStatus `json:",inline"`
	v1alpha1.PolicyStatus  `json:",inline"`
}

func (s status) ready() bool { return s.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue }

// await returns the first status of o that is as wanted.
func (t *tenant) await(o *unstructured.Unstructured, what string, wanted func(status) bool) status {
	t.Helper()
	var got struct {
		Status status `json:"status"`
	}
	t.eventually(fmt.Sprintf("%s %s to be %s", o.GetKind(), o.GetName(), what), func() error {
		live := o.DeepCopy()
		if err := kube.Get(t.Context(), client.ObjectKeyFromObject(o), live); err != nil {
			return err
		}
		got.Status = status{}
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

// rollOut applies a policy and waits until it is live, with the manual's commands.
func (t *tenant) rollOut(policy *unstructured.Unstructured) status {
	t.Helper()
	t.apply(policy)
	name, revision := strings.ToLower(policy.GetKind())+"/"+policy.GetName(), rand.Text()
	t.kubectl("annotate", "--overwrite", name, v1alpha1.AnnotationRevision+"="+revision)
	t.kubectl("wait", name, "--timeout", patience.String(), "--for", "jsonpath={.status.appliedRevision}="+revision)
	return t.await(policy, "Ready", status.ready)
}

func (t *tenant) kubectl(args ...string) {
	t.Helper()
	run := func(args ...string) ([]byte, error) {
		return exec.CommandContext(t.Context(), "kubectl", append([]string{"--namespace", t.namespace}, args...)...).CombinedOutput()
	}
	if out, err := run(args...); err != nil {
		state, _ := run("get", "cloudnetworkpolicies,cloudnetworkpolicyclaims", "-o", "wide")
		t.Fatalf("kubectl %s: %v: %s%s", args[0], err, out, state)
	}
}

// awaitFailure waits until a policy is not Ready and the given condition is False
// for the given reason, with a message that starts with prefix. It returns the message.
func (t *tenant) awaitFailure(policy *unstructured.Unstructured, typ xpv2.ConditionType, reason xpv2.ConditionReason, prefix string) string {
	t.Helper()
	got := t.await(policy, fmt.Sprintf("%s, starting with %q", reason, prefix), func(s status) bool {
		c := s.GetCondition(typ)
		return s.GetCondition(xpv2.TypeReady).Status == corev1.ConditionFalse &&
			c.Status == corev1.ConditionFalse && c.Reason == reason && strings.HasPrefix(c.Message, prefix)
	})
	message := got.GetCondition(typ).Message
	t.Logf("%s: %s", typ, message)
	return message
}

// wantOnce checks that a message has each phrase, and does not repeat itself.
func (t *tenant) wantOnce(message string, phrases ...string) {
	t.Helper()
	for _, p := range phrases {
		if n := strings.Count(message, p); n != 1 {
			t.Errorf("the message has %q %d times, want once: %s", p, n, message)
		}
	}
}
