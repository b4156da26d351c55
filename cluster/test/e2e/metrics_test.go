//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/node"
	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
	"github.com/provider-neutron/provider-neutron/cluster/monitoring"
)

const unappliedMetric = "provider_neutron_resources_unapplied"

func TestProbesAndMetrics(t *testing.T) {
	tn := newUser(t)
	tn.StoreLogin(tn.Project.Cloud)
	claim := tn.Policy(shopClaim)
	tn.RollOut(claim)
	provider, function := tn.pods("provider")[0], tn.pods("function")[0]
	tn.wantHealthy(provider)
	tn.wantHealthy(function)

	awaitMetric := func(p node.Record, wanted func(float64) bool, name string, labels ...string) {
		t.Helper()
		tn.Eventually(fmt.Sprint(name, labels), func() error {
			if got := tn.metrics(p).Sum(name, labels...); !wanted(got) {
				return fmt.Errorf("it is %v", got)
			}
			return nil
		})
	}
	above := func(n float64) func(float64) bool { return func(got float64) bool { return got > n } }
	is := func(n float64) func(float64) bool { return func(got float64) bool { return got == n } }
	const create = "operation=POST security-groups"
	awaitMetric(function, above(0), "grpc_server_handled_total", "grpc_method=RunFunction", "grpc_code=OK")
	awaitMetric(provider, above(2), requestsMetric, "service=neutron", create, "code=201")
	awaitMetric(provider, above(2), "upjet_resource_external_api_calls_total", "service=neutron", create)

	awaitMetric(provider, is(1), "provider_neutron_policy_enforced", "namespace="+tn.Namespace, "policy="+claim.GetName())

	rails := tn.Guard(tn.GuardrailsOf("g", "maxRules: 1000"))
	awaitMetric(provider, is(1), "provider_neutron_guardrails_enforced", "name="+rails.GetName())

	fixed := tn.metrics(provider).Sum(driftMetric, "kind=SecurityGroup")
	tn.mendDrift("shop-db")
	awaitMetric(provider, above(fixed), driftMetric, "kind=SecurityGroup")

	// A rule that an admin adds belongs to the admin's project, so the provider cannot revoke it.
	rule, err := shared.Admin.CreateRule(t.Context(), raw.Rule{GroupID: tn.Groups()["shop-db"].ID, Direction: "ingress", Protocol: new("udp")})
	tn.Must(err)
	awaitMetric(provider, is(1), blockedMetric, "kind=SecurityGroup", "namespace="+tn.Namespace)

	// With these, every series that an alert selects is there.
	drifted, waiting := tn.driftedGroup(tn.Groups()["shop-web"].ID), tn.Example("provider/securitygroup.yaml")[0]
	tn.Apply(drifted, waiting)
	for _, reason := range []string{"RevocationBlocked", "Drifted", "WaitingForReference"} {
		awaitMetric(provider, is(1), unappliedMetric, "kind=SecurityGroup", "namespace="+tn.Namespace, "reason="+reason)
	}
	const groups = "gvk=neutron.m.crossplane.io/v1alpha1, Kind=SecurityGroup"
	awaitMetric(provider, above(4), "crossplane_managed_resource_exists", groups)
	awaitMetric(provider, above(3), "crossplane_managed_resource_ready", groups)
	awaitMetric(provider, above(3), "crossplane_managed_resource_synced", groups)
	awaitMetric(function, above(0), "function_network_policy_runs_total", "reason=Applied")
	tn.wantMonitored()

	tn.Must(shared.Admin.DeleteRule(t.Context(), rule.ID))
	awaitMetric(provider, is(0), blockedMetric, "namespace="+tn.Namespace)
	tn.Remove(claim, drifted, waiting)
	awaitMetric(provider, is(0), unappliedMetric, "namespace="+tn.Namespace)
}

// wantMonitored scrapes both programs under the jobs that the scrape configurations
// give their pods, and checks that every alert and panel finds what it uses.
func (t *user) wantMonitored() {
	t.Helper()
	scrapes := map[string]scrape.Metrics{}
	for _, d := range t.deployments() {
		for _, port := range d.Spec.Template.Spec.Containers[0].Ports {
			job, plain, err := monitoring.Jobs(d.Spec.Template.Labels, port.Name)
			if err != nil || job != plain {
				t.Fatalf("%s, port %s: the PodMonitor gives the job %q, and the plain configuration %q: %v", d.Name, port.Name, job, plain, err)
			}
			if job != "" {
				scrapes[job], err = scrape.Get(t.Context(), t.pods(roleOf(d))[0].Addresses[port.Name])
				t.Must(err)
			}
		}
	}
	alerts, errAlerts := monitoring.Alerts()
	panels, errPanels := monitoring.Panels()
	if err := errors.Join(errAlerts, errPanels); err != nil || len(alerts) == 0 || len(panels) == 0 {
		t.Fatalf("found %d alerts and %d panels: %v", len(alerts), len(panels), err)
	}
	for _, q := range slices.Concat(alerts, panels) {
		if err := q.Check(scrapes); err != nil {
			t.Error(err)
		}
	}
}
