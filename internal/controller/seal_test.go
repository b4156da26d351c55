package controller_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/seal"
)

const composedByShop = "ownerReferences: [{apiVersion: example.org/v1, kind: Policy, name: shop, uid: shop, controller: true}]"

// compose applies an object as Crossplane does for a policy, and returns its seal.
func compose(t *testing.T, o *rig.Object, forProvider ...string) string {
	t.Helper()
	typed := map[string]seal.Object{
		v1alpha1.SecurityGroupKind: &v1alpha1.SecurityGroup{}, v1alpha1.PortAttachmentKind: &v1alpha1.PortAttachment{}, v1alpha1.SecurityGroupLogKind: &v1alpha1.SecurityGroupLog{},
	}[o.Kind]
	if err := yaml.UnmarshalStrict([]byte("spec: {forProvider: {"+strings.Join(forProvider, ", ")+"}}"), typed); err != nil {
		t.Fatal(err)
	}
	o.Metadata(composedByShop, fmt.Sprintf("annotations: {%s: %q}", seal.Annotation, seal.Of(typed))).Apply(forProvider...)
	return seal.Of(typed)
}

func editByHand(o *rig.Object, forProvider ...string) *rig.Object {
	return o.Patch("spec: {forProvider: {" + strings.Join(forProvider, ", ") + "}}")
}

func neverSent(t *testing.T, r *rig.Rig, texts ...string) {
	t.Helper()
	r.AwaitQuiet()
	for _, req := range r.Neutron.Requests() {
		for _, text := range texts {
			if strings.Contains(string(req.Body), text) {
				t.Errorf("%s has %s: %s", req, text, req.Body)
			}
		}
	}
}

func TestWhatIsAddedToASealedGroupIsNeverSent(t *testing.T) {
	r := rig.New(t, rig.Poll(300*time.Millisecond))
	web, https, mine := r.Group("web"), rig.TCP("https", "443", lan), rig.TCP("mine", "3389", vpn)
	compose(t, web, rig.Rules(https))
	web.Await(rig.Settled)
	editByHand(web, "tags: [mine], unmanagedRules: Report", rig.Rules(mine, https)).Await(rig.Settled).Holds(rig.In(443, lan))

	t.Log("drift is still corrected, and the policy's edits and revocations go through")
	r.HandRule(web.ID(), rig.RawTCP(23, lan))
	web.AwaitRules(rig.In(443, lan))
	compose(t, web, rig.Rules(rig.TCP("http", "80", lan)))
	web.Await(rig.Settled).Holds(rig.In(80, lan))
	wantStates(t, web, v1alpha1.RuleApplied)
	if spec := web.Get().(*v1alpha1.SecurityGroup).Spec.ForProvider; len(spec.Rules) != 2 || len(spec.Tags) != 1 {
		t.Errorf("want the additions left for their author to remove, got %+v", spec)
	}
	neverSent(t, r, "mine", vpn)
	wantIdlePolls(r, 3)

	t.Log("with no policy to report them, the object does")
	web.Patch("metadata: {ownerReferences: null}").Reconcile().Await("SubResourcesReady=False/Rejected", "remove the annotation "+seal.Annotation)
	neverSent(t, r, "mine", vpn)
	web.Patch("metadata: {annotations: {"+seal.Annotation+": null}}").AwaitRules(rig.In(80, lan), rig.In(3389, vpn))
}

func TestAGroupWithABrokenSealStandsStill(t *testing.T) {
	r := rig.New(t)
	web, https := r.Group("web"), rig.TCP("https", "443", lan)
	for _, change := range []string{rig.Rules(rig.TCP("https", "443", vpn)), "rules: null", "name: mine"} {
		compose(t, web, "name: web", rig.Rules(https))
		web.Await(rig.Settled).Holds(rig.In(443, lan))
		r.Neutron.Reset()
		editByHand(web, change).Await("Ready=True SubResourcesReady=False/Rejected Synced=False", "changed by hand")
		r.NoWrites()
	}
	web.Delete().AwaitGone()
	if left := r.Groups(); len(left) != 0 {
		t.Errorf("groups left after deletion: %v", left)
	}
}

// The function relies on this of server-side apply.
func TestAnEntryThatCannotBePutBackGoesWithItsName(t *testing.T) {
	r := rig.New(t)
	web, entry := r.Group("web"), func(name string) string { return "{name: " + name + ", " + rig.AllowTCP("443", "self: true") + "}" }
	compose(t, web, rig.Rules(entry("https")))
	web.Await(rig.Settled)
	r.Neutron.Reset()
	editByHand(web, rig.Rules(rig.TCP("https", "443", vpn))).Await("SubResourcesReady=False/Rejected")
	for _, name := range []string{"restored_.1", "https"} {
		compose(t, web, rig.Rules(entry(name)))
		if _, report := seal.Open(web.Await(rig.Settled).Get()); !report.Intact() {
			t.Errorf("as %s: %+v", name, report)
		}
	}
	r.NoWrites()
}

func TestWhatIsAddedToASealedAttachmentOrLogIsNeverSent(t *testing.T) {
	r := withPorts(t, rig.New(t))
	r.SetCloud(r.AdminCloud)
	project := "projectID: " + r.Project.ProjectID
	ours, open := r.plainGroup("ours"), r.plainGroup("open")
	one, two, other := r.portWith(), r.portWith(), r.portWith()

	pa, log := r.attachment("shop"), r.Object(v1alpha1.SecurityGroupLogKind, "web")
	compose(t, pa, project, portTargets(idOnPorts("web", ours, one)))
	compose(t, log, project, "securityGroupID: "+ours)
	pa.Await(rig.Settled)
	log.Await(rig.Settled)
	r.wrote(one)

	r.Must(r.Project.SetPortTags(t.Context(), other, "mine"))
	widened := strings.Replace(idOnPorts("web", ours, one), "portIDs", "portTags: [mine], portIDs", 1)
	editByHand(pa, portTargets(widened, idOnPorts("mine", open, one))).Await(rig.Settled)
	editByHand(log, "enabled: false").Await(rig.Settled)
	r.NoWrites()

	compose(t, pa, project, portTargets(idOnPorts("web", ours, two)))
	pa.Await(rig.Settled)
	r.wrote(one, two)
	r.carries(one)
	r.carries(two, ours)
}

func TestARuleObjectAddsNothingToASealedGroup(t *testing.T) {
	r := rig.New(t)
	web, https := r.Group("web"), rig.TCP("https", "443", lan)
	web.Apply(rig.Rules(https)).Await(rig.Settled)
	earlier := r.Rule("earlier").Apply(inWeb, fromLAN("80")).Await(rig.Settled)
	compose(t, web, rig.Rules(https))
	r.AwaitQuiet()

	r.Rule("composed").Metadata(composedByShop).Apply(inWeb, fromLAN("8080"))
	byRef := r.Rule("by-ref").Apply(inWeb, fromLAN("'440-450'"))
	twin := r.Rule("twin").Apply("securityGroupID: "+web.ID(), fromLAN("443"))
	mail := r.Rule("mail").Apply(inWeb, fromLAN("25"))
	for _, o := range []*rig.Object{byRef, twin, mail} {
		o.Await(conflict, "write this rule as a flow")
	}
	r.Rule("watching").Spec("managementPolicies: [Observe]").Apply(inWeb, fromLAN("443")).Await(rig.Settled)
	earlier.Reconcile().Await(rig.Settled)
	web.AwaitRules(rig.In(80, lan), rig.In(443, lan), rig.In(8080, lan))

	t.Log("none of them holds a revocation back")
	compose(t, web)
	web.Await(rig.Settled).Holds(rig.In(80, lan), rig.In(8080, lan))
	for _, o := range []*rig.Object{byRef, twin, earlier} {
		o.Delete().AwaitGone()
	}

	compose(t, web, "unmanagedRules: Report")
	web.Await(rig.Settled)
	mail.Reconcile().Await(rig.Settled)
	web.Holds(rig.In(25, lan), rig.In(8080, lan))
}

func TestASealIsNotUndoneByTheCreateThatItOvertakes(t *testing.T) {
	r := rig.New(t)
	creating := make(chan struct{}, 1)
	release := hold(r, func(req proxy.Request) bool {
		creates := req.Method == http.MethodPost && strings.HasSuffix(req.Path, "/security-groups")
		if creates {
			creating <- struct{}{}
		}
		return creates
	})
	web, https := r.Group("web"), rig.TCP("https", "443", lan)
	compose(t, web, rig.Rules(https))
	<-creating
	want := compose(t, web, rig.Rules(https, rig.TCP("http", "80", lan)))
	release()
	if got := web.Await(rig.Settled).Get().GetAnnotations()[seal.Annotation]; got != want {
		t.Fatalf("the seal is %s, want %s", got, want)
	}
	web.Holds(rig.In(443, lan), rig.In(80, lan))
}
