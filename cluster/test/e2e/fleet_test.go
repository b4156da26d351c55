//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A fleet is a tenant with ports, whose provider reaches Neutron through a proxy.
type fleet struct {
	*user

	proxy     *proxy.Proxy
	networkID string
	// ports has ids by name.
	ports map[string]string
}

// newFleet makes a port for each name, with the default group and the tag shop-NAME.
func newFleet(t *testing.T, names ...string) fleet {
	t.Helper()
	f := fleet{user: newUser(t), ports: map[string]string{}}
	var err error
	f.proxy, err = proxy.Start(shared.Admin.NetworkURL)
	f.Must(err)
	t.Cleanup(f.proxy.Close)
	f.StoreLogin(f.Project.Cloud.Via(raw.Endpoints{NetworkURL: f.proxy.URL}))

	network, err := f.Project.CreateNetwork(t.Context(), "net")
	f.Must(err)
	_, err = f.Project.CreateSubnetWith(t.Context(), raw.Subnet{NetworkID: network.ID, CIDR: "10.0.0.0/24", Resolvers: []string{"192.0.2.53"}})
	f.Must(err)
	f.networkID = network.ID
	for _, name := range names {
		f.boot(name, "shop-"+name)
	}
	return f
}

// boot makes a port as Nova would, with the default group, and then tags it.
func (f fleet) boot(name, tag string) {
	f.Helper()
	port, err := f.Project.CreatePort(f.Context(), raw.Port{NetworkID: f.networkID, Name: name})
	f.Must(err)
	f.Must(f.Project.SetPortTags(f.Context(), port.ID, tag))
	f.ports[name] = port.ID
}

func (f fleet) readPorts() map[string]raw.Port {
	f.Helper()
	ports := map[string]raw.Port{}
	for name, id := range f.ports {
		port, err := f.Project.GetPort(f.Context(), id)
		f.Must(err)
		ports[name] = port
	}
	return ports
}

// groupNames returns a function that spells a list of group ids as sorted names.
func (f fleet) groupNames() func(ids []string) string {
	f.Helper()
	groups, err := f.Project.ListGroups(f.Context(), nil)
	f.Must(err)
	return func(ids []string) string {
		names := slices.Clone(ids)
		for _, g := range groups {
			if i := slices.Index(ids, g.ID); i >= 0 {
				names[i] = g.Name
			}
		}
		slices.Sort(names)
		return strings.Join(names, " ")
	}
}

// diffGroups compares the groups of all ports, each given as "PORT: GROUP...".
func (f fleet) diffGroups(want []string) error {
	f.Helper()
	var got []string
	ports, describe := f.readPorts(), f.groupNames()
	for name, port := range ports {
		got = append(got, name+": "+describe(port.Groups))
	}
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("the ports' groups: -want, +got:\n%s", diff)
	}
	return nil
}

func (f fleet) wantGroups(want ...string) {
	f.Helper()
	f.Must(f.diffGroups(want))
}

func (f fleet) awaitGroups(want ...string) {
	f.Helper()
	f.Eventually("the ports to be written", func() error { return f.diffGroups(want) })
}

// wantWrites checks every write to a port since the last call, each given as
// "PORT: GROUP...", and that the ports hold what was written.
func (f fleet) wantWrites(want ...string) {
	f.Helper()
	var got []string
	ports, describe := f.readPorts(), f.groupNames()
	for _, req := range f.proxy.Writes() {
		for name, port := range ports {
			if !strings.Contains(req.Path, "/ports/"+port.ID) {
				continue
			}
			var body struct{ Port raw.Port }
			f.Must(json.Unmarshal(req.Body, &body))
			written := describe(body.Port.Groups)
			if held := describe(port.Groups); held != written {
				f.Errorf("%s set the groups %q, and the port has %q", req, written, held)
			}
			got = append(got, name+": "+written)
		}
	}
	f.proxy.Reset()
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		f.Fatalf("writes to ports: -want, +got:\n%s", diff)
	}
}

// awaitNoGroup waits for a removed tier's group to go. Crossplane forgets a composed
// resource as soon as it has asked for its deletion, so the claim does not wait.
func (f fleet) awaitNoGroup(name string) {
	f.Helper()
	start := time.Now()
	f.Eventually(name+" to go", func() error {
		if _, ok := f.Groups()[name]; ok {
			return errors.New("it is still in Neutron")
		}
		return nil
	})
	f.Logf("%s went after %v.", name, time.Since(start).Round(time.Second))
}

// lessOwnerTags compares groups apart from what a change of their owner tags touches.
var lessOwnerTags = cmp.Transformer("", func(g raw.Group) []any {
	return []any{g.ID, g.Name, g.Description, secgroup.UserTags(g.Tags), g.Stateful, g.Rules}
})

func (f fleet) wantOnlyOwnerTagsWritten() {
	f.Helper()
	for _, req := range f.proxy.Writes() {
		if !strings.HasSuffix(req.Path, "/tags") || !strings.Contains(string(req.Body), "xp:policy=") {
			f.Errorf("want only owner tags written, got %v", req)
		}
	}
}
