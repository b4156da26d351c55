package function

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

func TestAnAdditionByHandIsNamed(t *testing.T) {
	type parameters = neutron.SecurityGroupParameters
	const (
		mine    = `"f:rules": {"k:{\"name\":\"mine\"}": {".": {}, "f:name": {}}}`
		sql     = `"f:rules": {"k:{\"name\":\"sql.from-web.tcp.v4\"}": {%s: {}}}`
		waiting = "Applying: tier db: waiting for the SecurityGroup to take the new spec"
	)
	addRule := func(p *parameters) { p.Rules = append(p.Rules, neutron.NamedRule{Name: "mine"}) }
	for name, tc := range map[string]struct {
		manager, fields string
		edit            func(*parameters)
		// added is the path that is reported, if any.
		added string
	}{
		"Rule":        {"kubectl-edit", mine, addRule, `rules["mine"]`},
		"Tag":         {"kubectl-edit", `"f:tags": {".": {}, "v:\"x\"": {}}`, func(p *parameters) { p.Tags = []neutron.Tag{"old", "x"} }, `tags["x"]`},
		"Setting":     {"kubectl-edit", `"f:unmanagedRules": {}`, func(p *parameters) { p.UnmanagedRules = "Report" }, "unmanagedRules"},
		"WithinARule": {"kubectl-edit", fmt.Sprintf(sql, `"f:icmp"`), func(p *parameters) { p.Rules[0].ICMP = &neutron.ICMP{} }, `rules["sql.from-web.tcp.v4"].icmp`},

		"OwnOldRule":       {crossplaneManager + "/1f", mine, addRule, ""},
		"ChangeIsUndone":   {"kubectl-edit", fmt.Sprintf(sql, `"f:ports"`), func(p *parameters) { p.Rules[0].Ports = nil }, ""},
		"NotThePolicysOwn": {"kubectl-edit", `"f:projectID": {}`, func(p *parameters) { addRule(p); p.ProjectID = "p" }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			req := claimed(t, valid)
			want := waiting
			rsp := call(t, settle(t, req, call(t, req), func(tier string, o object) {
				if tier != "db" {
					return
				}
				tc.edit(&o.(*neutron.SecurityGroup).Spec.ForProvider)
				o.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: tc.manager, FieldsV1: metav1.NewFieldsV1(`{"f:spec": {"f:forProvider": {` + tc.fields + `}}}`)}})
				if tc.added != "" {
					want = fmt.Sprintf(`GroupFailed: tier db: SecurityGroup %s has spec.forProvider.%s, added by "kubectl-edit", which`, o.GetName(), tc.added)
				}
			}))
			c := conditionOf(t, rsp, v1alpha1.TypePolicyApplied)
			if got := c.GetReason() + ": " + c.GetMessage(); !strings.HasPrefix(got, want) {
				t.Errorf("PolicyApplied is %q, want %q", got, want)
			}
		})
	}
}
