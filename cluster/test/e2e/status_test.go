//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// awaitFailure waits until a policy is not Ready and the given condition is False
// for the given reason, with a message that starts with prefix. It returns the message.
func (t *user) awaitFailure(policy *unstructured.Unstructured, typ xpv2.ConditionType, reason xpv2.ConditionReason, prefix string) string {
	t.Helper()
	got := t.Await(policy, fmt.Sprintf("%s, starting with %q", reason, prefix), func(s tenant.Status) bool {
		c := s.GetCondition(typ)
		return s.GetCondition(xpv2.TypeReady).Status == corev1.ConditionFalse &&
			c.Status == corev1.ConditionFalse && c.Reason == reason && strings.HasPrefix(c.Message, prefix)
	})
	message := got.GetCondition(typ).Message
	t.Logf("%s: %s", typ, message)
	return message
}

// wantOnce checks that a message has each phrase, and does not repeat itself.
func (t *user) wantOnce(message string, phrases ...string) {
	t.Helper()
	for _, p := range phrases {
		if n := strings.Count(message, p); n != 1 {
			t.Errorf("the message has %q %d times, want once: %s", p, n, message)
		}
	}
}
