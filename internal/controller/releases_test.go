package controller_test

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

func TestAConfigSaysWhatItsCloudLacks(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		with []rig.Option
		want []v1alpha1.Feature
		says string
	}{
		"Nothing": {},
		"Everything": {
			[]rig.Option{rig.Simulated(sim.WithoutExtensions(sim.ExtensionTags, sim.ExtensionStateful, sim.ExtensionAddressGroups, sim.ExtensionLogging))},
			[]v1alpha1.Feature{"Tags", "StatelessGroups", "AddressGroups", "Logging"},
			"stateless groups (no stateful: false)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, config := rig.New(t, tc.with...), &v1alpha1.ProviderConfig{}
			r.Await(func() error {
				r.Must(r.Kube.Get(t.Context(), client.ObjectKey{Namespace: r.Namespace, Name: "default"}, config))
				return either(config.Status.ProjectID == "", errors.New("the config has not logged in"), nil)
			})
			ready := config.GetCondition(xpv2.TypeReady)
			if !slices.Equal(config.Status.MissingFeatures, tc.want) || !strings.Contains(ready.Message, tc.says) || ready.Reason != xpv2.ReasonAvailable {
				t.Errorf("want it Ready and lacking %v, got %+v", tc.want, config.Status)
			}
		})
	}
}

func TestPortTagsAreRefusedWherePortsHaveNone(t *testing.T) {
	r := withPorts(t, rig.New(t, rig.Simulated(sim.WithoutExtensions(sim.ExtensionTags))))
	r.port(raw.Port{})
	r.attachment("web").Apply(idOnTag(r.plainGroup("web"), "web")).Await("SubResourcesReady=False/Rejected", "ports have no tags", "serverNames")
}

func TestAManagerDoesNotPassForAnAdmin(t *testing.T) {
	if rig.Real && raw.Release() == 21 {
		t.Skip("Keystone 22 has no role manager.")
	}
	r := withPorts(t, rig.New(t, rig.Stopped()))
	r.Must(r.Project.Grant(t.Context(), "manager"))
	r.Start()
	r.attachment("web").Apply("projectID: "+r.Admin.ProjectID, idOnTag(r.plainGroup("web"), "web")).Await("Synced=False", "cannot act in project")
}

func TestAnAdminsRuleBlocksItsRevocationOnEitherRelease(t *testing.T) {
	t.Parallel()
	for _, release := range []int{21, 26} {
		t.Run(strconv.Itoa(release), func(t *testing.T) {
			r := rig.New(t, rig.Simulated(sim.WithRelease(release)))
			web, added := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled), rig.RawTCP(23, lan)
			added.GroupID = web.ID()
			added, err := r.Admin.CreateRule(t.Context(), added)
			r.Must(err)
			web.Reconcile().Await("SubResourcesReady=False/RevocationBlocked", added.ID, "admin")
		})
	}
}

func TestRulesFromTheCloudsTemplateGoEvenUnderReport(t *testing.T) {
	r := rig.New(t, rig.Simulated(sim.WithOpenPort(3389)))
	r.Group("web").Apply("unmanagedRules: Report", rig.Rules(ssh)).Await(rig.Settled).Holds(rig.In(22, office))
}

func TestACloudThatTakesOnlySingleRulesAndProtocolNumbers(t *testing.T) {
	r := rig.New(t)
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		if rig.AddsRules(req) && (bytes.Contains(req.Body, []byte("security_group_rules")) || bytes.Contains(req.Body, []byte(`"vrrp"`))) {
			return proxy.Respond(http.StatusBadRequest, nil, `{"NeutronError": {"type": "BadRequest", "message": "Invalid input"}}`)
		}
		return nil
	})
	r.Group("web").Apply(rig.Rules(ssh, rig.TCP("http", "80", lan), "{name: keepalived, direction: ingress, protocol: vrrp, remote: {cidrs: ["+lan+"]}}")).
		Await(rig.Settled).Holds(rig.In(22, office), rig.In(80, lan), "ingress IPv4 112 *-* "+lan)
}

func TestANewGroupWaitsForItsRulesAndHoldsNoWorker(t *testing.T) {
	r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.NewGroupDelay, s.ReconcilesPerCloud = time.Hour, 1 }))
	for i, name := range []string{"web", "db"} {
		r.Group(name).Apply(rig.Rules(ssh))
		r.Await(func() error { return either(len(r.Groups()) <= i, errors.New(name+" has no group"), nil) })
	}
	r.Group("adopted").Adopting(r.HandGroup("old", rig.RawTCP(22, office)).ID).Apply(rig.Rules(ssh)).Await(rig.Settled)
	if slices.ContainsFunc(r.Neutron.Requests(), rig.AddsRules) {
		t.Errorf("want no rule yet, got %v", r.Neutron.Writes())
	}
}

func TestAGroupIsNotDeletedWhileNeutronIsStillTakingItOffAPort(t *testing.T) {
	r := withPorts(t, rig.New(t))
	old, next, port := r.Group("old").Apply(rig.Rules(ssh)).Await(rig.Settled), r.plainGroup("next"), r.portWith()
	pa := r.attachment("web").Apply(portTargets(refOnPorts("old", port))).Await(rig.Settled)
	answer := make(chan struct{})
	r.Neutron.After(func(req proxy.Request) {
		if writesAPort(req) {
			select {
			case <-answer:
			case <-t.Context().Done():
			}
		}
	})
	pa.Apply(portTargets(idOnPorts("next", next, port)))
	r.Await(func() error { return r.differs(port, next) })
	old.Delete().Await("Synced=False", "being taken off a port").InCloud()
	close(answer)
	old.AwaitGone()
}
