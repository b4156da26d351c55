package controller_test

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// Neutron shares with any id, whether or not a project has it.
const (
	partnerA = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
	partnerB = "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
)

// A resourceKind is an AddressGroup, an RBACPolicy or a SecurityGroupLog, in terms that let one test serve all.
type resourceKind struct {
	name string
	// versions are specs, each an edit of the one before. The last is far from the first.
	versions []resourceVersion
	// held describes each such resource of the project.
	held func() []string
	// byHand makes the first version.
	byHand func() (id string)
	path   string
}

type resourceVersion struct{ spec, held string }

var resourceKinds = map[string]func(*testing.T, *rig.Rig) resourceKind{
	v1alpha1.AddressGroupKind:     addressGroupKind,
	v1alpha1.RBACPolicyKind:       rbacPolicyKind,
	v1alpha1.SecurityGroupLogKind: logKind,
}

func describeEach[T any](r *rig.Rig, items []T, err error, describe func(T) string) []string {
	r.Must(err)
	var texts []string
	for _, item := range items {
		texts = append(texts, describe(item))
	}
	return slices.Sorted(slices.Values(texts))
}

func addressGroupKind(t *testing.T, r *rig.Rig) resourceKind {
	t.Helper()
	return resourceKind{
		name: v1alpha1.AddressGroupKind, path: "/address-groups/",
		versions: []resourceVersion{
			{"name: a, addresses: [10.0.0.5/24, 192.0.2.1]", "a () 10.0.0.0/24 192.0.2.1/32"},
			{"name: b, description: B, addresses: [10.0.0.0/16, '2001:DB8::1']", "b (B) 10.0.0.0/16 2001:db8::1/128"},
		},
		held: func() []string {
			groups, err := r.Project.ListAddressGroups(t.Context(), url.Values{"project_id": {r.Project.ProjectID}})
			return describeEach(r, groups, err, func(g raw.AddressGroup) string {
				return fmt.Sprintf("%s (%s) %s", g.Name, g.Description, strings.Join(slices.Sorted(slices.Values(g.Addresses)), " "))
			})
		},
		byHand: func() string {
			g, err := r.Project.CreateAddressGroup(t.Context(), raw.AddressGroup{Name: "a", Addresses: []string{"10.0.0.0/24", "192.0.2.1/32"}})
			r.Must(err)
			return g.ID
		},
	}
}

func sharesOf(t *testing.T, r *rig.Rig) []string {
	t.Helper()
	policies, err := r.Project.ListRBACPolicies(t.Context(), nil)
	return describeEach(r, policies, err, func(p raw.RBACPolicy) string { return p.ObjectID + " " + p.Target })
}

func rbacPolicyKind(t *testing.T, r *rig.Rig) resourceKind {
	t.Helper()
	group, err := r.Project.CreateGroup(t.Context(), raw.Group{Name: "shared"})
	r.Must(err)
	addresses := addressGroupKind(t, r).byHand()
	return resourceKind{
		name: v1alpha1.RBACPolicyKind, path: "/rbac-policies/",
		versions: []resourceVersion{
			{"securityGroupID: " + group.ID + ", targetProjectID: " + partnerA, group.ID + " " + partnerA},
			{"securityGroupID: " + group.ID + ", targetProjectID: " + partnerB, group.ID + " " + partnerB},
			{"addressGroupID: " + addresses + ", targetProjectID: " + partnerB, addresses + " " + partnerB},
		},
		held: func() []string { return sharesOf(t, r) },
		byHand: func() string {
			p, err := r.Project.Share(t.Context(), raw.TypeGroup, group.ID, partnerA)
			r.Must(err)
			return p.ID
		},
	}
}

func logsOf(t *testing.T, r *rig.Rig) []string {
	t.Helper()
	logs, err := r.Admin.ListLogs(t.Context(), url.Values{"project_id": {r.Project.ProjectID}})
	return describeEach(r, logs, err, func(l raw.Log) string {
		return fmt.Sprintf("%s (%s) %s %s %t", l.Name, l.Description, l.ResourceID, l.Event, *l.Enabled)
	})
}

// logKind gives the rig an admin's login.
func logKind(t *testing.T, r *rig.Rig) resourceKind {
	t.Helper()
	r.SetCloud(r.AdminCloud)
	group, err := r.Project.CreateGroup(t.Context(), raw.Group{Name: "logged"})
	r.Must(err)
	of := "projectID: " + r.Project.ProjectID + ", securityGroupID: " + group.ID
	return resourceKind{
		name: v1alpha1.SecurityGroupLogKind, path: "/log/logs/",
		versions: []resourceVersion{
			{of + ", name: a", "a () " + group.ID + " ALL true"},
			{of + ", name: b, description: B, enabled: false", "b (B) " + group.ID + " ALL false"},
			{of + ", name: b, event: Drop", "b () " + group.ID + " DROP true"},
		},
		held: func() []string { return logsOf(t, r) },
		byHand: func() string {
			l, err := r.Admin.CreateLog(t.Context(), raw.Log{ProjectID: r.Project.ProjectID, Name: "a", ResourceID: group.ID})
			r.Must(err)
			return l.ID
		},
	}
}

func wantHeld(t *testing.T, got []string, want ...string) {
	t.Helper()
	if slices.Sort(want); !slices.Equal(want, got) {
		t.Fatalf("want the cloud to hold %q, got %q", want, got)
	}
}

func forEachResourceKind(t *testing.T, test func(*testing.T, *rig.Rig, resourceKind)) {
	t.Helper()
	t.Parallel()
	for name, newKind := range resourceKinds {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, rig.Stopped())
			k := newKind(t, r)
			r.Start()
			test(t, r, k)
		})
	}
}

func TestAResourceIsCreatedEditedMendedAndDeleted(t *testing.T) {
	writes := map[string][][]string{
		v1alpha1.AddressGroupKind:     {{"POST", "PUT", "PUT"}, {"PUT", "PUT", "PUT"}},
		v1alpha1.RBACPolicyKind:       {{"POST"}, {"PUT"}, {"POST", "DELETE"}},
		v1alpha1.SecurityGroupLogKind: {{"POST", "PUT"}, {"PUT"}, {"POST", "PUT", "DELETE"}},
	}
	forEachResourceKind(t, func(t *testing.T, r *rig.Rig, k resourceKind) { //nolint:thelper // It is the test.
		o, last := r.Object(k.name, "x"), k.versions[len(k.versions)-1]
		for i, v := range k.versions {
			o.Apply(v.spec).Await(rig.Settled)
			wantHeld(t, k.held(), v.held)
			if w := r.Neutron.Writes(); k.name == v1alpha1.AddressGroupKind && i > 0 && path.Base(w[0].Path)+" "+path.Base(w[1].Path) != "add_addresses remove_addresses" {
				t.Errorf("want addresses added, then removed, got %v", w)
			}
			wantWrites(t, r, writes[k.name][i]...)
		}
		wantIdlePass(t, r, o)

		id := o.ID()
		switch k.name {
		case v1alpha1.AddressGroupKind:
			r.Must(cmp.Or(r.Project.AddAddresses(t.Context(), id, "0.0.0.0/0"), r.Project.RemoveAddresses(t.Context(), id, "10.0.0.0/16")))
		case v1alpha1.RBACPolicyKind:
			_, err := r.Admin.SetRBACTarget(t.Context(), id, partnerA)
			r.Must(err)
		default:
			_, err := r.Admin.UpdateLog(t.Context(), id, raw.Log{Enabled: new(false)})
			r.Must(err)
		}
		o.Reconcile().AwaitEvent("DriftMended")
		o.Await(rig.Settled)
		wantHeld(t, k.held(), last.held)

		r.AwaitQuiet()
		r.Must(r.Admin.Neutron(t.Context(), "DELETE", k.path+id, nil, nil))
		o.Reconcile().AwaitEvent("DriftMended", "in place of "+id)
		o.Await(rig.Settled)
		wantHeld(t, k.held(), last.held)

		o.Delete().AwaitGone()
		wantHeld(t, k.held())
	})
}

func TestAResourceIsAdoptedByOneObjectAndWithinItsPolicies(t *testing.T) {
	forEachResourceKind(t, func(t *testing.T, r *rig.Rig, k resourceKind) { //nolint:thelper // It is the test.
		id, first, last := k.byHand(), k.versions[0], k.versions[len(k.versions)-1]
		const drifted = "Ready=True SubResourcesReady=False/Drifted Synced=True"
		byName, byID := first.spec+", import: {name: a}", first.spec+", import: {id: "+id+"}"
		if k.name == v1alpha1.RBACPolicyKind { // Its content is its name.
			byName, byID = first.spec, first.spec
		}

		watcher := r.Object(k.name, "watcher").Spec(observeOnly).Apply(byName).Await(rig.Settled)
		owner := r.Object(k.name, "owner").Spec("managementPolicies: [Observe, Create]").Apply(byID).Await(rig.Settled)
		if watcher.ID() != id || owner.ID() != id {
			t.Fatalf("want both to adopt %s, got %s and %s", id, watcher.ID(), owner.ID())
		}
		r.Object(k.name, "rival").Adopting(id).Apply(last.spec).Await("Ready=False SubResourcesReady=False/Conflict", "owner").Delete().AwaitGone()
		r.Object(k.name, "equal").Apply(byName).Await("SubResourcesReady=False/Conflict", "owner").Delete().AwaitGone()
		r.Object(k.name, "typo").Adopting("00000000-0000-4000-8000-000000000000").Apply(first.spec).Await(notFound).Delete().AwaitGone()
		owner.Apply(k.versions[1].spec).Await(drifted)
		if k.name != v1alpha1.AddressGroupKind {
			owner.Spec("managementPolicies: [Observe, Create, Update]").Apply(last.spec).Await(drifted, "takes Create, Update and Delete")
		}
		owner.Delete().AwaitGone()
		r.NoWrites()

		// That another object observes it does not keep what is replaced.
		nextOwner := r.Object(k.name, "heir").Adopting(id).Apply(first.spec).Await(rig.Settled)
		r.NoWrites()
		nextOwner.Apply(last.spec).Await(rig.Settled)
		wantHeld(t, k.held(), last.held)
		nextOwner.Delete().AwaitGone()
		watcher.Reconcile().Await(notFound).Delete().AwaitGone()
		wantHeld(t, k.held())
	})
}

// Each round is a whole life, with the mishap at the same request of each phase.
func TestAResourceHealsAfterAMishapAtEveryRequest(t *testing.T) {
	t.Parallel()
	for name, m := range mishaps() {
		t.Run(name, func(t *testing.T) {
			forEachResourceKind(t, func(t *testing.T, r *rig.Rig, k resourceKind) { //nolint:thelper // It is the test.
				everyRequest(t, 4, func(n int64) bool {
					o, struck := r.Object(k.name, fmt.Sprint("x", n)), false
					for _, v := range k.versions {
						struck = strike(r, m, n, func() { o.Apply(v.spec) }, func() error { return o.Check(rig.Settled) }) || struck
						wantHeld(t, k.held(), v.held)
					}
					struck = strike(r, m, n, func() { o.Delete() }, o.Gone) || struck
					wantHeld(t, k.held())
					return struck
				})
			})
		})
	}
}
