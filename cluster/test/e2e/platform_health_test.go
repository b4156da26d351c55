//go:build e2e

package e2e

import (
	"slices"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

const (
	pausePatch  = `{metadata: {annotations: {crossplane.io/paused: "true"}}}`
	resumePatch = `{metadata: {annotations: {crossplane.io/paused: null}}}`
	noSuchID    = "6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0"
)

// merge applies a merge patch, given as YAML, and returns the object's new generation.
func (t *user) merge(o *unstructured.Unstructured, patch string) int64 {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(patch))
	t.Must(err)
	live := o.DeepCopy()
	t.Must(shared.Kube.Patch(t.Context(), live, client.RawPatch(types.MergePatchType, text)))
	return live.GetGeneration()
}

// bareGroup returns a SecurityGroup of the tenant's project, with more of its spec given as YAML.
func (t *user) bareGroup(name, spec string) *unstructured.Unstructured {
	t.Helper()
	sg := t.Example("provider/securitygroup.yaml")[0]
	sg.SetName(name)
	fields := map[string]any{"providerConfigRef": sg.Object["spec"].(map[string]any)["providerConfigRef"]}
	t.Must(yaml.Unmarshal([]byte(spec), &fields))
	sg.Object["spec"] = fields
	return sg
}

// driftedGroup observes a group, and wants a rule that it lacks.
func (t *user) driftedGroup(id string) *unstructured.Unstructured {
	t.Helper()
	return t.bareGroup("drifted", `{managementPolicies: [Observe], forProvider: {import: {id: `+id+`},
 rules: [{name: gre, direction: ingress, protocol: gre, remote: {self: true}}]}}`)
}

func isNew(v version) bool      { return len(v.Conditions) == 0 }
func isDeleting(v version) bool { return v.GetDeletionTimestamp() != nil }
func isPaused(v version) bool   { return v.says(xpv2.TypeSynced, xpv2.ReasonReconcilePaused) }

func TestHealthOfManagedResources(t *testing.T) {
	tn := newUser(t)
	config, groups := tn.Example("provider/providerconfig.yaml")[0], tn.Example("provider/securitygroup.yaml")
	web, db, log := groups[0], groups[1], tn.Example("provider/securitygrouplog.yaml")[0]
	others := slices.Concat(tn.Example("provider/securitygrouprule.yaml"), tn.Example("provider/portattachment.yaml"),
		tn.Example("provider/addressgroup.yaml"), tn.Example("provider/rbacpolicy.yaml"))
	h := tn.record(append(others, config, web, log)...)
	wantReason := func(o *unstructured.Unstructured, want health, reason xpv2.ConditionReason) {
		t.Helper()
		// An earlier error stays in Synced until the pass ends.
		h.want(o, want, string(reason), func(v version) bool {
			return v.says(neutron.TypeSubResourcesReady, reason) && !isDeleting(v) && (want == degraded || v.says(xpv2.TypeSynced, xpv2.ReasonReconcileSuccess))
		})
	}
	wantSettled := func(o *unstructured.Unstructured) {
		t.Helper()
		h.want(o, healthy, "settled", func(v version) bool {
			return v.Ready() && v.says(neutron.TypeProgressing, neutron.ReasonSettled) && v.says(xpv2.TypeSynced, xpv2.ReasonReconcileSuccess)
		})
	}

	tn.Apply(web)
	h.want(web, progressing, "new", isNew)
	h.want(config, degraded, "without its Secret", func(v version) bool { return v.says(xpv2.TypeReady, neutron.ReasonInvalidCredentials) })
	wantReason(web, degraded, neutron.ReasonUnreachable)

	tn.StoreLogin(tn.Project.Cloud)
	h.want(config, healthy, "logged in", func(v version) bool { return v.says(xpv2.TypeReady, xpv2.ReasonAvailable) })
	wantReason(web, progressing, neutron.ReasonWaitingForReference)

	tn.Apply(append(others, db, log)...)
	for _, o := range append(others, web, db) {
		wantSettled(o)
	}
	wantReason(log, degraded, neutron.ReasonRejected) // A member may not log.

	edit := tn.merge(db, `{spec: {forProvider: {rules: [{name: sql, direction: ingress, protocol: tcp, ports: [3306], remote: {self: true}}]}}}`)
	h.want(db, progressing, "Ready, with an edit that is unseen", func(v version) bool {
		return v.GetGeneration() == edit && v.Ready() && v.GetCondition(xpv2.TypeReady).ObservedGeneration < edit
	})
	h.want(db, progressing, "Ready, with an edit under way", func(v version) bool {
		return v.GetGeneration() == edit && v.Ready() && v.says(neutron.TypeSubResourcesReady, neutron.ReasonApplying)
	})
	tn.merge(web, `{spec: {forProvider: {tags: [edited]}}}`)
	h.want(web, progressing, "getting a tag", func(v version) bool { return v.says(neutron.TypeProgressing, neutron.ReasonUpdating) })

	id := tn.Groups()["db"].ID
	drifted, twin, lost := tn.driftedGroup(id), tn.bareGroup("twin", `forProvider: {import: {id: `+id+`}}`), tn.bareGroup("lost", `forProvider: {import: {id: `+noSuchID+`}}`)
	tn.Apply(drifted, twin, lost)
	wantReason(drifted, degraded, neutron.ReasonDrifted)
	wantReason(twin, degraded, neutron.ReasonConflict)
	wantReason(lost, degraded, neutron.ReasonNotFound)
	tn.merge(lost, pausePatch)
	tn.merge(others[2], pausePatch)
	h.want(others[2], suspended, "paused", isPaused)
	h.want(lost, suspended, "paused while failing", isPaused)

	tn.Must(shared.Admin.SetQuota(t.Context(), tn.Project.ProjectID, raw.Quota{Rules: new(1)}))
	tn.merge(db, `{spec: {forProvider: {rules: [{name: sql, direction: ingress, protocol: tcp, ports: ["3306-3307"], remote: {self: true}}]}}}`)
	tn.merge(others[0], `{spec: {forProvider: {ports: [22, 2222]}}}`)
	wantReason(db, degraded, neutron.ReasonRevocationBlocked)
	wantReason(others[0], degraded, neutron.ReasonQuotaExceeded)

	// A deletion that meets a retry of the refused create would wait for minutes in case it lands.
	tn.merge(log, `{spec: {managementPolicies: [Observe]}}`)
	tn.merge(lost, resumePatch)
	tn.merge(others[2], resumePatch)
	for _, o := range append(others, log) {
		tn.Must(shared.Kube.Delete(t.Context(), o.DeepCopy()))
	}
	h.want(others[2], progressing, "being deleted", isDeleting)
	tn.Remove(twin, drifted, lost, web, db)
	h.wantAgreement()
}

func TestHealthOfPolicies(t *testing.T) {
	tn := newUser(t)
	tn.StoreLogin(tn.Project.Cloud)
	claim := tn.PolicyOf(`{tiers: [{name: web}], networks: [{name: peer, groupRef: {name: peer}}], flows: [{name: in, from: [peer], to: [web], services: [https]}]}`)
	xr, peer := claim.DeepCopy(), tn.bareGroup("peer", `forProvider: {}`)
	xr.SetGroupVersionKind(tn.Policy(shopXR).GroupVersionKind())
	xr.SetName("direct")
	policies := []*unstructured.Unstructured{claim, xr}
	h := tn.record(policies...)
	says := func(reason xpv2.ConditionReason) func(version) bool {
		return func(v version) bool {
			return v.GetCondition(v1alpha1.TypePolicyApplied).Reason == reason && v.says(xpv2.TypeSynced, xpv2.ReasonReconcileSuccess)
		}
	}
	edit := func(o *unstructured.Unstructured, revision, spec string) int64 {
		return tn.merge(o, `{metadata: {annotations: {`+v1alpha1.AnnotationRevision+`: `+revision+`}}, spec: `+spec+`}`)
	}
	live := func(v version) bool {
		return says(v1alpha1.ReasonApplied)(v) && v.says(xpv2.TypeReady, xpv2.ReasonAvailable)
	}
	// Flux is given no `failed` for a claim, whose failure may be that of the spec before.
	failed := map[*unstructured.Unstructured]health{claim: {degraded.argo, progressing.flux}, xr: degraded}

	tn.Apply(policies...)
	for _, o := range policies {
		h.want(o, progressing, "new", isNew)
		h.want(o, progressing, "waiting for its peer", says(v1alpha1.ReasonApplying))
	}
	tn.Apply(peer)
	before := h.want(claim, healthy, "live", live)
	h.want(xr, healthy, "live", live)

	t.Log("With its composite paused, a claim stays in the state that otherwise lasts a moment after each edit.")
	composite := &unstructured.Unstructured{}
	composite.SetGroupVersionKind(claim.GroupVersionKind().GroupVersion().WithKind(v1alpha1.LegacyKind))
	name, _, _ := unstructured.NestedString(before.Object, "spec", "resourceRef", "name")
	composite.SetName(name)
	tn.merge(composite, pausePatch)
	tn.merge(xr, pausePatch)
	h.want(xr, suspended, "paused", isPaused)
	const http = `{flows: [{name: in, from: [peer], to: [web], services: [http]}]}`
	generation := edit(claim, "two", http)
	h.want(claim, progressing, "Ready for an edit that is unseen", func(v version) bool {
		return v.GetGeneration() >= generation && live(v) && v.AppliedSpecHash == before.AppliedSpecHash
	})
	edit(xr, "two", http)
	tn.merge(composite, resumePatch)
	tn.merge(xr, resumePatch)
	for _, o := range policies {
		h.want(o, healthy, "live with the edit", func(v version) bool { return live(v) && v.AppliedRevision == "two" })
		edit(o, "three", `{tiers: [{name: misspelt}]}`)
	}
	h.want(xr, progressing, "Ready, with an edit that is unseen", func(v version) bool {
		return v.Ready() && v.GetCondition(xpv2.TypeSynced).ObservedGeneration < v.GetGeneration()
	})
	for _, o := range policies {
		h.want(o, failed[o], "invalid", says(v1alpha1.ReasonInvalid))
		edit(o, "four", `{tiers: [{name: web}, {name: lost, import: {id: `+noSuchID+`}}]}`)
	}
	for _, o := range policies {
		h.want(o, failed[o], "failing", says(v1alpha1.ReasonGroupFailed))
	}

	tn.Remove(claim, xr, peer)
	h.want(claim, progressing, "being deleted", isDeleting)
	h.wantAgreement()
	for _, v := range h.all() {
		if revision := v.GetAnnotations()[v1alpha1.AnnotationRevision]; h.judge(v) == healthy && revision != "" && (revision != "two" || v.AppliedSpecHash == before.AppliedSpecHash) {
			t.Errorf("%s is healthy before revision %s is live: %+v", v.GetKind(), revision, v.Status)
		}
	}
}
