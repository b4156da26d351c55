//go:build !e2e || lint

package controller_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// An outage answers every request to one server in one way.
type outage struct {
	server *proxy.Proxy
	answer proxy.Action
	words  string
}

func errorPage(status int) proxy.Action {
	return proxy.Respond(status, http.Header{"Content-Type": {"text/html"}}, "<html>"+strings.Repeat("<p>Sorry</p>\n", 100))
}

// otherOrigin returns the URL of a server that must get no request.
func otherOrigin(t *testing.T) string {
	t.Helper()
	s := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another origin got %s %s", r.Method, r.URL) }))
	t.Cleanup(s.Close)
	return s.URL
}

// revokeTokens revokes the tokens of the project's user, by setting the same password.
func revokeTokens(t *testing.T, r *rig.Rig) {
	t.Helper()
	r.Must(r.Project.SetPassword(t.Context(), r.Project.Cloud.Auth.Password))
}

// weather takes three groups through each outage: one that stays, one that is
// being deleted, and a new one, which is the next to be deleted.
func weather(t *testing.T, r *rig.Rig, outages ...outage) {
	t.Helper()
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	id, old := web.ID(), r.Group("first").Apply().Await(rig.Settled)
	for i, o := range outages {
		o.server.Before(func(proxy.Request) proxy.Action { return o.answer })
		r.Neutron.Reset()
		if o.server == r.Keystone {
			revokeTokens(t, r)
			web.Reconcile()
		}
		old.Delete()
		fresh := r.Group(fmt.Sprint("new-", i)).Apply()

		web.Reconcile().Await("Ready=True SubResourcesReady=Unknown/Unreachable Synced=False", o.words)
		message := web.Get().GetCondition(xpv2.TypeSynced).Message
		if next := web.Reconcile().Get().GetCondition(xpv2.TypeSynced).Message; next != message || len(message) > 200 || strings.Contains(message, "<") {
			t.Errorf("want one short message, got %q and then %q", message, next)
		}
		fresh.Await("Ready=False Synced=False", o.words)
		if len(old.Await("Synced=False", o.words).Get().GetFinalizers()) == 0 {
			t.Errorf("%s: want the finalizer kept", o.words)
		}
		r.NoWrites()

		o.server.Before(nil)
		web.Await(rig.Settled).Holds(rig.In(22, office))
		old.AwaitGone()
		old = fresh.Await(rig.Settled)
		if groups := r.Groups(); len(groups) != 2 || web.ID() != id {
			t.Fatalf("%s: want group %s and one more, got %+v", o.words, id, groups)
		}
	}
}

func TestABadNeutronIsNeverReadAsGone(t *testing.T) {
	r := rig.New(t, rig.Poll(time.Second))
	weather(t, r,
		outage{r.Neutron, errorPage(http.StatusUnauthorized), "refuses the token"},
		outage{r.Neutron, errorPage(http.StatusNotFound), "404 Not Found"},
		outage{r.Neutron, errorPage(http.StatusBadGateway), "502 Bad Gateway"},
		outage{r.Neutron, errorPage(http.StatusOK), "not what its API returns"},
		outage{r.Neutron, proxy.Respond(http.StatusInternalServerError, nil, `{"NeutronError": {"type": "HTTPInternalServerError", "message": "Failed."}}`), "500: Failed"},
		outage{r.Neutron, proxy.CutBody(), "was lost"},
		outage{r.Neutron, proxy.Respond(http.StatusTemporaryRedirect, http.Header{"Location": {otherOrigin(t)}}, ""), "307 Temporary Redirect"},
		outage{r.Neutron, proxy.Respond(http.StatusOK, nil, strings.Repeat(" ", 33<<20)), "larger than 32 MiB"},
		outage{r.Neutron, proxy.Respond(http.StatusTooManyRequests, http.Header{"Retry-After": {"1"}}, ""), "429 Too Many Requests"},
	)
}

func TestAHungNeutronIsNeverReadAsGone(t *testing.T) {
	r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.RequestTimeout = 2 * time.Second }))
	weather(t, r, outage{r.Neutron, proxy.Hang(), "did not answer in time"})
}

func TestALostTokenIsReplacedOnceKeystoneAnswers(t *testing.T) {
	r := rig.New(t, rig.Simulated(sim.WithTokenCache(0)))
	weather(t, r,
		outage{r.Keystone, errorPage(http.StatusServiceUnavailable), "Keystone answered 503"},
		outage{r.Keystone, proxy.Respond(http.StatusTemporaryRedirect, http.Header{"Location": {otherOrigin(t)}}, ""), "Keystone answered 307"},
	)

	for _, lose := range []func(){func() { revokeTokens(t, r) }, r.Sim.ExpireTokens} {
		r.AwaitQuiet()
		r.Keystone.Reset()
		lose()
		if c := r.Group("web").Reconcile().Get().GetCondition(xpv2.TypeSynced); c.Reason != xpv2.ReasonReconcileSuccess || len(r.Keystone.Requests()) != 1 {
			t.Errorf("want one login and no failed pass, got %v and %+v", r.Keystone.Requests(), c)
		}
	}
	// The rig cleans up as the admin, whose token has expired too.
	admin, err := r.AdminCloud.Login(t.Context())
	r.Must(err)
	*r.Admin = *admin
}

func TestAnOldCloudThatPagesItsLists(t *testing.T) {
	r := rig.New(t, rig.Simulated(sim.WithoutExtensions(sim.ExtensionTags, sim.ExtensionStateful), sim.WithMaxPageSize(1)))
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	r.Neutron.Reset()
	web.Apply("tags: [a]", rig.Rules(ssh)).Await("Ready=True Progressing=False Synced=False", "lacks the standard-attr-tag extension")
	web.Apply("stateful: false", rig.Rules(ssh)).Await("Ready=True Progressing=False Synced=False", "lacks the stateful-security-group extension")
	stateless := r.Group("stateless").Apply("stateful: false").Await("Ready=False Progressing=False Synced=False", "lacks the stateful-security-group extension")
	r.Group("tagged").Apply("import: {tags: [a]}").Await("Ready=False Synced=False", "import")
	r.NoWrites()
	web.Apply(rig.Rules(ssh)).Await(rig.Settled)
	stateless.Apply().Await(rig.Settled)

	// The twin is on the second page, and the third is empty.
	first, second := r.HandGroup("twin"), r.HandGroup("twin")
	twin := r.Group("twin").Spec("managementPolicies: [Observe]").Apply("import: {name: twin}").Await("Ready=False Synced=False", first.ID, second.ID)

	elsewhere := otherOrigin(t)
	r.Must(r.Project.DeleteGroup(t.Context(), max(first.ID, second.ID)))
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		if req.Query.Get("name") != "twin" || req.Query.Has("marker") {
			return nil
		}
		return proxy.Respond(http.StatusOK, nil, fmt.Sprintf(`{"security_groups": [{"id": %q, "name": "twin", "project_id": %q, "security_group_rules": []}],
			"security_groups_links": [{"rel": "next", "href": "%s/v2.0/security-groups?marker=%[1]s"}]}`, min(first.ID, second.ID), r.Project.ProjectID, elsewhere))
	})
	if got := twin.Reconcile().Await("Ready=True Synced=True").ID(); got != min(first.ID, second.ID) {
		t.Errorf("want the twin that is left, got %s", got)
	}

	r.Group("odd").Adopting("../ports").Apply().Await("Ready=False Synced=False", "must be a Neutron id")
	for _, req := range r.Neutron.Requests() {
		if strings.Contains(req.Path, "ports") {
			t.Errorf("want no request with the external name, got %s", req)
		}
	}
	if groups := r.Groups(); len(groups) != 3 {
		t.Errorf("want web, stateless and twin, got %+v", groups)
	}
}

func TestAHungCloudDoesNotHoldUpAnother(t *testing.T) {
	hung := rig.New(t, rig.Stopped(), rig.Tune(func(s *reconciler.Settings) { s.ReconcilesPerCloud, s.RequestTimeout = 1, time.Hour }))
	well := hung.Neighbour()
	// They share a Keystone, as two regions do.
	shared := well.Project.Cloud.Via(raw.Endpoints{AuthURL: hung.Keystone.URL, NetworkURL: well.Neutron.URL})
	well.SetSecret("openstack", map[string][]byte{"clouds.yaml": shared.YAML("test")})

	gate := make(chan struct{})
	hung.Neutron.Before(func(proxy.Request) proxy.Action { return proxy.Hold(gate) })
	stuck := make([]*rig.Object, 18) // More than the controller has workers.
	for i := range stuck {
		stuck[i] = hung.Group(fmt.Sprint("stuck-", i)).Apply()
	}
	hung.Start()
	hung.Await(func() error {
		if len(hung.Neutron.Requests()) == 0 {
			return errors.New("no request hangs yet")
		}
		return nil
	})

	well.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	if got := hung.Neutron.Requests(); len(got) != 1 || got[0].Status != 0 {
		t.Errorf("want one request, still hanging; got %v", got)
	}
	close(gate)
	for _, group := range stuck {
		group.Await(rig.Settled)
	}
}
