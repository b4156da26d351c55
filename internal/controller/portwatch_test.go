package controller_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

const (
	replaceDefault = "mode: ReplaceDefault"
	watchInterval  = 100 * time.Millisecond
)

func watching() rig.Option {
	return rig.Tune(func(s *reconciler.Settings) { s.PortWatchInterval = watchInterval })
}

func idOnTag(group, tag string) string {
	return portTargets(fmt.Sprintf("{name: t, groupIDs: [%s], portTags: [%s]}", group, tag))
}

// nextRequests returns at least so many, from now on.
func (r portRig) nextRequests(n int) []proxy.Request {
	r.Neutron.Reset()
	r.Await(func() error { return passes(r.Rig, n) })
	return r.Neutron.Requests()
}

// The poll is an hour away, so only the watch can find these ports.
func TestOneSmallListWatchesAProject(t *testing.T) {
	r := withPorts(t, rig.New(t, watching()))
	def, web := r.defaultGroup(), r.plainGroup("web")
	var all []*rig.Object
	for i := range 4 {
		all = append(all, r.attachment(fmt.Sprint("team-", i)).Apply(replaceDefault, idOnTag(web, fmt.Sprint("team-", i))).Await(rig.Settled))
	}

	port := r.port(raw.Port{}, "team-2")
	r.Await(func() error { return r.differs(port, web) })
	r.setGroups(port, def, web)
	r.Await(func() error { return r.differs(port, web) })
	r.Must(r.Project.SetPortTags(t.Context(), port))
	r.Await(func() error { return r.differs(port, def) })

	t.Log("idle, the attachments share each list")
	r.AwaitQuiet()
	began, requests := time.Now(), r.nextRequests(5)
	// After a slow list, the watch asks only for ports with the default group, which it looks up once.
	if i := slices.IndexFunc(requests, func(req proxy.Request) bool { return req.Query.Get("name") == "default" }); i >= 0 {
		requests = slices.Delete(requests, i, i+1)
	}
	for _, req := range requests {
		if !slices.Equal(req.Query["fields"], []string{"id", "revision_number"}) {
			t.Errorf("want only lists of revisions, got %s", req)
		}
	}
	if most := int(time.Since(began)/watchInterval) + 2; len(requests) > most {
		t.Errorf("want at most %d lists, got %d", most, len(requests))
	}

	t.Log("with none left to act, nothing is watched")
	all[0].Patch(`metadata: {annotations: {crossplane.io/paused: "true"}}`).Await("Synced=False/ReconcilePaused")
	for _, pa := range all[1:] {
		pa.Delete().AwaitGone()
	}
	r.Await(func() error {
		r.Neutron.Reset()
		time.Sleep(10 * watchInterval)
		return either(len(r.Neutron.Requests()) > 0, fmt.Errorf("still sending %v", r.Neutron.Requests()), nil)
	})
}

func TestAttachmentsShareAPoll(t *testing.T) {
	const attachments, polls, poll = 6, 3, time.Second
	r := withPorts(t, rig.New(t, rig.Poll(poll)))
	web := r.plainGroup("web")
	for i := range attachments {
		tag := fmt.Sprint("team-", i)
		r.port(raw.Port{}, tag)
		r.attachment(tag).Apply(replaceDefault, idOnTag(web, tag)).Await(rig.Settled)
	}
	r.AwaitQuiet()
	began, requests := time.Now(), r.nextRequests(2*polls)
	// One list of ports and one of groups, with a poll in progress at either end.
	if most := 2 * (int(time.Since(began)/poll) + 2); len(requests) > most || time.Since(began) < poll {
		t.Errorf("want at most %d requests in %v, got %v", most, time.Since(began), requests)
	}
}

func TestAServersSubportsAreItsPorts(t *testing.T) {
	r := withPorts(t, rig.New(t, watching()))
	const server = "0b1f6c2e-5d3a-4e7b-9c8d-1a2b3c4d5e6f"
	def, web := r.defaultGroup(), r.plainGroup("web")
	parent, first, second := r.port(raw.Port{}), r.port(raw.Port{}), r.port(raw.Port{})
	trunk, err := r.Project.CreateTrunk(t.Context(), parent, first)
	r.Must(err)
	_, err = r.Project.UpdatePort(t.Context(), parent, raw.Port{DeviceID: server, DeviceOwner: "compute:nova"})
	r.Must(err)
	// A backend sets a subport's owner when it binds the port, and the lab has none.
	bind := func(id, owner string) {
		r.Must(r.Project.Neutron(t.Context(), http.MethodPut, "/ports/"+id, map[string]map[string]string{"port": {"device_owner": owner}}, nil))
	}
	bind(first, "trunk:subport")
	r.attachment("vm").Apply(replaceDefault, portTargets("{name: vm, groupIDs: ["+web+"], serverIDs: ["+server+"]}")).Await(rig.Settled)
	r.carries(first, web)
	r.carries(second, def)

	r.Must(r.Project.AddSubport(t.Context(), trunk.ID, second, 200))
	bind(second, "trunk:subport")
	r.Await(func() error { return r.differs(second, web) })
	r.Must(r.Project.RemoveSubport(t.Context(), trunk.ID, first))
	bind(first, "")
	r.Await(func() error { return r.differs(first, def) })
}
