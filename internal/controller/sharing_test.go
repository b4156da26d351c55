package controller_test

import (
	"fmt"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
)

func TestAShareInUseSaysSoUntilItCanEnd(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	guest := r.Neighbour()
	r.Start()
	const blocked = "Ready=True Progressing=False SubResourcesReady=False/RevocationBlocked Synced=False"
	web, db, to := r.HandGroup("web").ID, r.HandGroup("db").ID, guest.Project.ProjectID
	spec := func(group, target string) string {
		return "securityGroupID: " + group + ", targetProjectID: '" + target + "'"
	}
	share := r.Object(v1alpha1.RBACPolicyKind, "share").Apply(spec(web, to)).Await(rig.Settled)
	first, port := share.ID(), guest.HandPort("vm", web)

	share.Apply(spec(web, partnerA)).Await(blocked, "stop using it")
	share.Apply(spec(web, "*")).Await(blocked, "only an admin")
	share.Apply(spec(db, to)).Await(blocked, "stop using it", first)
	wantHeld(t, sharesOf(t, r), web+" "+to, db+" "+to)
	if share.Apply(spec(web, to)).Await(rig.Settled); share.ID() != first {
		t.Errorf("want the undone edit to return to %s, got %s", first, share.ID())
	}
	wantHeld(t, sharesOf(t, r), web+" "+to)

	// An edit that makes it equal to another takes that one, unless it has an object.
	second := r.Object(v1alpha1.RBACPolicyKind, "second").Apply(spec(web, partnerA)).Await(rig.Settled)
	_, err := r.Project.Share(t.Context(), raw.TypeGroup, web, partnerB)
	r.Must(err)
	r.Neutron.Reset()
	second.Apply(spec(web, to)).Await(blocked, "/share already manages")
	second.Apply(spec(web, partnerB)).Await(rig.Settled)
	wantWrites(t, r, "DELETE")
	wantHeld(t, sharesOf(t, r), web+" "+to, web+" "+partnerB)

	share.Delete().Await("Progressing=True/Deleting", "stop using it")
	r.Must(guest.Project.DeletePort(t.Context(), port.ID))
	share.Patch("metadata: {labels: {retry: now}}").AwaitGone()
	wantHeld(t, sharesOf(t, r), web+" "+partnerB)

	r.Must(r.Project.DeleteGroup(t.Context(), web))
	second.Reconcile().Await("Ready=False SubResourcesReady=False/Rejected", "nothing to share", web).Delete().AwaitGone()
}

func TestAGuestCannotClaimWhatIsSharedWithIt(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	guest := r.Neighbour()
	// Behind its own proxies it would pass for another cloud, whose claims never count.
	guest.SetSecret("openstack", map[string][]byte{"clouds.yaml": guest.Project.CloudsYAML(r.Via())})
	r.Start()
	for kind, shared := range map[string]struct{ objectType, id string }{
		v1alpha1.SecurityGroupKind: {raw.TypeGroup, r.HandGroup("a").ID},
		v1alpha1.AddressGroupKind:  {raw.TypeAddressGroup, addressGroupKind(t, r).byHand()},
	} {
		_, err := r.Project.Share(t.Context(), shared.objectType, shared.id, guest.Project.ProjectID)
		r.Must(err)
		// It is the older object, and has the stronger claim on paper.
		guest.Object(kind, "forged").Metadata(fmt.Sprintf(`annotations: {%s: %s, %s: '{"id": "%[2]s", "claimed": true}'}`,
			meta.AnnotationKeyExternalName, shared.id, state.Annotation)).Apply("name: a, projectID: " + r.Project.ProjectID).Reconcile()
		r.Object(kind, "own").Adopting(shared.id).Apply("name: a, description: Ours").Await(rig.Settled).Reconcile().Await(rig.Settled)
	}
}

func TestSharesAndLogsFollowTheirReferents(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	r.SetCloud(r.AdminCloud)
	r.Start()
	const waiting = "SubResourcesReady=False/WaitingForReference Progressing=True Synced=True"
	in, ofWeb := "projectID: "+r.Project.ProjectID, "securityGroupRef: {name: web}"
	dependents := []*rig.Object{
		r.Object(v1alpha1.RBACPolicyKind, "web").Apply(in, ofWeb, "targetProjectID: "+partnerA),
		r.Object(v1alpha1.RBACPolicyKind, "office").Apply(in, "addressGroupRef: {name: office}, targetProjectID: "+partnerA),
		r.Object(v1alpha1.SecurityGroupLogKind, "enabled").Apply(in, ofWeb),
		// Neutron deletes only the enabled logs of a deleted group.
		r.Object(v1alpha1.SecurityGroupLogKind, "disabled").Apply(in, ofWeb, "enabled: false"),
	}
	for _, o := range dependents {
		o.Await("Ready=False " + waiting)
	}
	web, addresses := r.Group("web"), r.Object(v1alpha1.AddressGroupKind, "office")
	for range 2 {
		group, set := web.Apply(in).Await(rig.Settled).ID(), addresses.Apply(in, "addresses: ["+office+"]").Await(rig.Settled).ID()
		for _, o := range dependents {
			o.Await(rig.Settled)
		}
		wantHeld(t, sharesOf(t, r), group+" "+partnerA, set+" "+partnerA)
		wantHeld(t, logsOf(t, r), "enabled () "+group+" ALL true", "disabled () "+group+" ALL false")

		web.Delete().AwaitGone()
		addresses.Delete().AwaitGone()
		for _, o := range dependents {
			o.Await(waiting)
		}
	}
	for _, o := range dependents {
		o.Delete().AwaitGone()
	}
	wantHeld(t, logsOf(t, r))
}

func TestAMemberIsToldThatLogsNeedAnAdmin(t *testing.T) {
	r := rig.New(t)
	group := r.HandGroup("web").ID
	log, err := r.Admin.CreateLog(t.Context(), raw.Log{ProjectID: r.Project.ProjectID, Name: "web", ResourceID: group})
	r.Must(err)
	of := "securityGroupID: " + group
	r.Object(v1alpha1.SecurityGroupLogKind, "new").Apply(of).Await("Ready=False SubResourcesReady=False/Rejected Synced=False", "403", "have an admin allow it").Delete().AwaitGone()
	r.Object(v1alpha1.SecurityGroupLogKind, "by-name").Apply(of, "import: {name: web}").Await(notFound, "only admins see logs")
	r.Object(v1alpha1.SecurityGroupLogKind, "by-id").Adopting(log.ID).Apply(of).Await("Synced=False", "have an admin allow it")
}

func TestAnAddressGroupInUseKeepsItsAddresses(t *testing.T) {
	r := rig.New(t)
	k := addressGroupKind(t, r)
	id := k.byHand()
	rule := r.HandGroup("web", raw.Rule{Direction: "ingress", RemoteAddressGroupID: &id}).Rules[0]
	// A spec that has never listed an address says nothing of them.
	o := r.Object(k.name, "a").Adopting(id).Apply().Await(rig.Settled)
	o.Delete().Await("Progressing=True/Deleting", "once no rule has it")
	wantHeld(t, k.held(), k.versions[0].held)
	r.Must(r.Project.DeleteRule(t.Context(), rule.ID))
	o.Patch("metadata: {labels: {retry: now}}").AwaitGone()
	wantHeld(t, k.held())
}
