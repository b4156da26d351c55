package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// awaitLogin waits for the default config's Ready to have a reason and words.
func awaitLogin(t *testing.T, r *rig.Rig, reason xpv2.ConditionReason, words string) *v1alpha1.ProviderConfig {
	t.Helper()
	var cfg *v1alpha1.ProviderConfig
	r.Await(func() error {
		cfg = &v1alpha1.ProviderConfig{}
		r.Must(r.Kube.Get(t.Context(), client.ObjectKey{Namespace: r.Namespace, Name: "default"}, cfg))
		if c := cfg.GetCondition(xpv2.TypeReady); c.Reason != reason || !strings.Contains(c.Message, words) {
			return fmt.Errorf("want the config %s with %q, got %+v", reason, words, c)
		}
		return nil
	})
	return cfg
}

func setCloudsYAML(r *rig.Rig, format string, args ...any) {
	r.SetSecret("openstack", map[string][]byte{"clouds.yaml": fmt.Appendf(nil, format, args...)})
}

func TestEachFormOfCredentialsTakesEffectWithNoRestart(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply().Await(rig.Settled)
	p, v3 := r.Project, r.Keystone.URL
	bare := strings.TrimSuffix(v3, "/v3")

	app, err := p.CreateCredential(t.Context(), "ci")
	r.Must(err)
	noScope := p.Cloud
	noScope.Auth.ProjectName = ""
	unscoped, err := noScope.Login(t.Context())
	r.Must(err)
	// With no endpoint, Neutron is found in the catalog.
	entry := func(url, auth string, args ...any) string {
		return fmt.Sprintf("clouds: {a: {regions: [RegionOne], auth: {auth_url: %q, %s}}}", url, fmt.Sprintf(auth, args...))
	}

	for i, doc := range []string{
		entry(bare, "username: %s, password: %s, project_id: %s, user_domain_name: Default", p.Name, p.Cloud.Auth.Password, p.ProjectID),
		entry(v3+"/", "application_credential_id: %s, application_credential_secret: %q", app.Auth.CredentialID, app.Auth.CredentialSecret),
		entry(bare+"/", "application_credential_name: ci, username: %s, application_credential_secret: %q", p.Name, app.Auth.CredentialSecret),
		entry(v3, "token: %s", p.Token()),
		entry(v3, "token: %s, project_name: %s", unscoped.Token(), p.Name),
		fmt.Sprintf("{\n\t\"auth_url\": \"%s\", \"region\": \"RegionOne\", \"user_name\": %q, \"password\": %q, \"tenant_name\": %[2]q, \"insecure\": \"false\"\n}",
			strings.ReplaceAll(v3, "/", `\/`), p.Name, p.Cloud.Auth.Password),
	} {
		r.Keystone.Reset()
		setCloudsYAML(r, "%s", doc)
		r.Await(func() error {
			if seen := r.Keystone.Requests(); !slices.ContainsFunc(seen, func(req proxy.Request) bool { return req.Status/100 == 2 }) {
				return fmt.Errorf("form %d: want a login, got %v", i, seen)
			}
			return nil
		})
		web.Apply(fmt.Sprint("description: form-", i)).Await(rig.Settled)
		r.AwaitQuiet()
		if s := awaitLogin(t, r, xpv2.ReasonAvailable, "").Status; s.ProjectID != p.ProjectID || s.ProjectName != p.Name || !strings.HasSuffix(s.Endpoint, "/v2.0/") || s.Users != 1 {
			t.Errorf("form %d: want project %s, an endpoint and one user, got %+v", i, p.Name, s)
		}
	}

	r.Must(p.DeleteCredential(t.Context(), app.Auth.CredentialID))
	for words, doc := range map[string]string{
		"the login is for no project":        entry(v3, "token: %s", unscoped.Token()),
		"refused the token":                  entry(v3, "token: gAAAAAnonsense"),
		"refused the application credential": string(app.Via(r.Via()).YAML("a")),
		"set spec.region":                    strings.Replace(entry(v3, "token: %s", p.Token()), "RegionOne", "Elsewhere", 1),
	} {
		setCloudsYAML(r, "%s", doc)
		r.AwaitQuiet()
		if s := awaitLogin(t, r, v1alpha1.ReasonLoginFailed, words).Status; s.ProjectID != "" {
			t.Errorf("want no project while the login fails, got %+v", s)
		}
		web.Await("Ready=True Synced=False", words)
	}
	r.SetCloud(p.Cloud)
	web.Await(rig.Settled)
}

func TestAWrongPasswordIsTriedOnceUntilTheConfigAsksAgain(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	early := r.Project.Cloud
	early.Auth.Password = "not-set-yet"
	r.SetCloud(early)
	r.Apply(`{kind: ProviderConfig, metadata: {name: second}, spec: {credentials: {secretRef: {name: openstack, key: clouds.yaml}}}}`)
	web, db := r.Group("web").Apply(), r.Group("db").Spec("providerConfigRef: {kind: ProviderConfig, name: second}").Apply()
	r.Start()
	for _, group := range []*rig.Object{web, db} {
		group.Await("Synced=False", "the password is wrong").Reconcile().Reconcile()
	}
	cfg := awaitLogin(t, r, v1alpha1.ReasonLoginFailed, "the password is wrong")
	if got := r.Keystone.Requests(); len(got) != 1 {
		t.Fatalf("want one login, got %v", got)
	}

	// With a poll of an hour, only the annotation makes the config look again.
	r.Must(r.Project.SetPassword(t.Context(), early.Auth.Password))
	patch := client.MergeFrom(cfg.DeepCopy())
	meta.AddAnnotations(cfg, map[string]string{meta.AnnotationKeyReconcileRequestedAt: "now"})
	r.Must(r.Kube.Patch(t.Context(), cfg, patch))
	awaitLogin(t, r, xpv2.ReasonAvailable, "")
	web.Await(rig.Settled)
}

func TestADeletionWhoseUserOrProjectIsGoneNamesTheWayOut(t *testing.T) {
	noUser := rig.New(t, rig.Stopped())
	noProject := noUser.Neighbour()
	noUser.Start()
	rigs := []*rig.Rig{noUser, noProject}
	for _, r := range rigs {
		r.Group("web").Apply().Await(rig.Settled)
	}
	// A new provider has no token, which Neutron would go on taking for some minutes.
	noUser.Stop()
	noUser.Must(noUser.Project.DeleteUser(t.Context()))
	noUser.Must(noProject.Project.Abandon(t.Context()))
	noUser.Start()

	for _, r := range rigs {
		web := r.Group("web")
		id := web.Delete().Await("Synced=False", "disabled or deleted", "set spec.managementPolicies to [Observe]").ID()
		web.Patch("spec: {managementPolicies: [Observe]}").AwaitGone()
		if _, err := r.Admin.GetGroup(t.Context(), id); err != nil {
			t.Errorf("want the group left in the cloud: %v", err)
		}
	}
}
