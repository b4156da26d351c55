package controller_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// withServers returns a rig whose network Nova can boot on.
func withServers(t *testing.T, with ...rig.Option) portRig {
	t.Helper()
	if rig.Real && raw.Release() == 21 {
		t.Skip("The lab has Nova only with Neutron 26.")
	}
	r := withPorts(t, rig.New(t, with...))
	_, err := r.Project.CreateSubnetWith(t.Context(), raw.Subnet{NetworkID: r.network, CIDR: "10.9.0.0/24", DHCP: new(false)})
	r.Must(err)
	return r
}

// boot returns the ids of a new server and its port.
func (r portRig) boot(s raw.Server) (server, port string) {
	r.t.Helper()
	s, err := r.Project.Boot(r.t.Context(), s, r.network)
	r.Must(err)
	ports, err := r.Project.ListPorts(r.t.Context(), url.Values{"device_id": {s.ID}})
	r.Must(err)
	return s.ID, ports[0].ID
}

func onServers(name, group, selector string) string {
	return fmt.Sprintf("{name: %s, groupIDs: [%s], %s}", name, group, selector)
}

// The poll is an hour away, so only the watch can find what changes.
func TestServersAreSelectedByNameTagsAndMetadata(t *testing.T) {
	r := withServers(t, watching())
	def, web, db, ops := r.defaultGroup(), r.plainGroup("web"), r.plainGroup("db"), r.plainGroup("ops")
	_, named := r.boot(raw.Server{Name: "web-1", Metadata: map[string]string{"team": "ops", "env": "prod"}})
	store, tagged := r.boot(raw.Server{Name: "store", Tags: []string{"db", "prod"}})
	_, near := r.boot(raw.Server{Name: "Web-2", Tags: []string{"db", "PROD"}, Metadata: map[string]string{"team": "ops"}})
	bare := r.port(raw.Port{Name: "web-3"})
	stray := r.port(raw.Port{DeviceID: "0b1f6c2e-5d3a-4e7b-9c8d-1a2b3c4d5e6f", DeviceOwner: "compute:nova"})

	r.attachment("plain").Apply(idOnTag(web, "nothing")).Await(rig.Settled)
	if asked := r.Nova.Requests(); len(asked) > 0 {
		t.Errorf("no selector needs Nova, which got %v", asked)
	}
	pa := r.attachment("shop").Apply(replaceDefault, portTargets(
		onServers("web", web, `serverNames: ["web-*"]`), onServers("db", db, "serverTags: [db, prod]"), onServers("ops", ops, "serverMetadata: {team: ops, env: prod}"),
	)).Await(rig.Settled)
	r.carries(named, web, ops)
	r.carries(tagged, db)
	for _, port := range []string{near, bare, stray} {
		r.carries(port, def)
	}

	_, added := r.boot(raw.Server{Name: "web-4"})
	r.Await(func() error { return r.differs(added, web) })
	r.Must(r.Project.SetServerTags(t.Context(), store, "db"))
	r.Await(func() error { return r.differs(tagged, def) })
	if gets := slices.DeleteFunc(r.Nova.Requests(), func(req proxy.Request) bool { return req.Path == "/servers/detail" }); len(gets) != 1 {
		t.Errorf("want lists, and one GET for the device that is no server, got %v", gets)
	}

	t.Log("a misspelt name releases nothing")
	pa.Apply(replaceDefault, portTargets(onServers("web", web, `serverNames: ["wbe-*"]`))).Await("SubResourcesReady=False/ReleaseHeld", `serverNames "wbe-*"`)
	r.carries(added, web)
	pa.Delete().AwaitGone()
	r.carries(added, def)
}

func TestAFailedOrPartialAnswerFromNovaTakesNoGroupOff(t *testing.T) {
	r := withServers(t)
	web := r.plainGroup("web")
	server, port := r.boot(raw.Server{Name: "store", Tags: []string{"web"}})
	pa := r.attachment("shop").Apply(replaceDefault, portTargets(onServers("web", web, "serverTags: [web]"))).Await(rig.Settled)
	listing := func(body string) func(proxy.Request) proxy.Action {
		return func(req proxy.Request) proxy.Action {
			if req.Path == "/servers/detail" {
				return proxy.Respond(http.StatusOK, nil, body)
			}
			return proxy.Respond(http.StatusInternalServerError, nil, "")
		}
	}
	always := func(status int) func(proxy.Request) proxy.Action {
		return func(proxy.Request) proxy.Action { return proxy.Respond(status, nil, "") }
	}
	const waits, fails = "SubResourcesReady=False/WaitingForReference", "Synced=False"
	for name, tc := range map[string]struct {
		nova       func(proxy.Request) proxy.Action
		conditions string
		says       string
	}{
		"Down":        {always(http.StatusServiceUnavailable), fails, "cannot list servers: Nova answered 503"},
		"NotAllowed":  {always(http.StatusUnauthorized), fails, "access rules"},
		"NoList":      {listing(`{}`), fails, "Nova's answer"},
		"CellLeftOut": {listing(`{"servers": []}`), waits, "until Nova tells of its server"},
		"CellDown":    {listing(`{"servers": [{"id": "` + server + `", "status": "UNKNOWN"}]}`), waits, port},
		"NoTags":      {listing(`{"servers": [{"id": "` + server + `", "name": "store", "metadata": {}}]}`), waits, port},
	} {
		t.Log(name)
		r.Neutron.Reset()
		r.Nova.Before(tc.nova)
		r.Start() // So nothing is remembered of the server.
		pa.Reconcile().Await(tc.conditions, tc.says)
		r.Nova.Before(nil)
		pa.Reconcile().Await(rig.Settled)
		r.NoWrites()
	}
	r.carries(port, web)
}

func TestAnAdminSelectsTheServersOfAnotherProject(t *testing.T) {
	r := withServers(t)
	web := r.plainGroup("web")
	_, port := r.boot(raw.Server{Name: "web-1"})
	r.SetCloud(r.AdminCloud)
	pa := r.attachment("shop").Apply("projectID: "+r.Project.ProjectID, replaceDefault, portTargets(onServers("web", web, `serverNames: ["*"]`))).Await(rig.Settled)
	r.carries(port, web)
	if asked := r.Nova.Requests(); slices.ContainsFunc(asked, func(req proxy.Request) bool { return req.Query.Get("project_id") != r.Project.ProjectID }) {
		t.Errorf("want only lists of the project, got %v", asked)
	}
	pa.Delete().AwaitGone()
}

func TestServersPastTheFirstPageAreSelected(t *testing.T) {
	r := withServers(t, rig.Simulated())
	web := r.plainGroup("web")
	for i := range 45 {
		r.boot(raw.Server{Name: fmt.Sprint("web-", i)})
	}
	pa := r.attachment("shop").Apply(portTargets(onServers("web", web, `serverNames: ["web-*"]`))).Await(rig.Settled)
	if n := targetsOf(pa)[0].PortCount; n != 45 || slices.ContainsFunc(r.Nova.Requests(), func(req proxy.Request) bool { return req.Path != "/servers/detail" }) {
		t.Errorf("want 45 ports from lists alone, got %d from %v", n, r.Nova.Requests())
	}
}
