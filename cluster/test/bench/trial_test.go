//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

const patience = 15 * time.Minute

type object = standalone.Object

// A load is so many groups. Each entry of a group opens one port to so many CIDRs.
type load struct{ groups, entries, cidrs int }

type entry struct {
	port  int
	cidrs []string
}

type group struct {
	name    string
	entries []entry
}

func (l load) spell() []group {
	groups := make([]group, l.groups)
	for g := range groups {
		groups[g].name = fmt.Sprint("group-", g)
		for i := range l.entries {
			e := entry{port: 1000 + 2*i}
			for c := range l.cidrs {
				e.cidrs = append(e.cidrs, fmt.Sprintf("10.%d.%d.%d/31", g, i, 4*c))
			}
			groups[g].entries = append(groups[g].entries, e)
		}
	}
	return groups
}

func (g group) rules(id string) []raw.Rule {
	var rules []raw.Rule
	for _, e := range g.entries {
		for _, cidr := range e.cidrs {
			r := rig.RawTCP(e.port, cidr)
			r.GroupID, r.Ethertype = id, "IPv4"
			rules = append(rules, r)
		}
	}
	return rules
}

// A trial is one contender's run, in a project of its own behind counting proxies.
type trial struct {
	t                 *testing.T
	want              []group
	project           *raw.Project
	neutron, keystone *proxy.Proxy
	// program is the provider's.
	program string

	lastAdded atomic.Pointer[time.Time]
	result    result
}

// The project is never deleted: that takes long, and the cloud is thrown away.
func newTrial(t *testing.T, admin *raw.Client, l load) *trial {
	t.Helper()
	tr := &trial{t: t, want: l.spell()}
	var err error
	tr.project, err = admin.NewProject(t.Context())
	tr.must(err)
	tr.neutron, err = proxy.Start(admin.NetworkURL)
	tr.must(err)
	t.Cleanup(tr.neutron.Close)
	tr.keystone, err = proxy.Start(admin.AuthURL)
	tr.must(err)
	t.Cleanup(tr.keystone.Close)
	tr.neutron.After(func(req proxy.Request) {
		if rig.AddsRules(req) && req.Status == http.StatusCreated {
			tr.lastAdded.Store(new(time.Now()))
		}
	})
	return tr
}

func (tr *trial) must(err error) {
	tr.t.Helper()
	must(tr.t, err)
}

// cloud returns the project's login, by way of the proxies.
func (tr *trial) cloud() raw.Cloud {
	return tr.project.Cloud.Via(raw.Endpoints{AuthURL: tr.keystone.URL, NetworkURL: tr.neutron.URL})
}

// time runs work that adds rules, and ends when the contender says that it is done.
func (tr *trial) time(work func()) timing {
	tr.t.Helper()
	tr.lastAdded.Store(nil)
	cpu, began := cpuByProgram(), time.Now()
	work()
	out := timing{ready: time.Since(began), cpu: cpuByProgram()}
	for name, before := range cpu {
		out.cpu[name] -= before
	}
	last := tr.lastAdded.Load()
	if last == nil {
		tr.t.Fatal("no rule was added through the proxy")
	}
	out.exist = last.Sub(began)
	return out
}

// count returns the requests since the last count.
func (tr *trial) count() cost {
	c := cost{byMethod: map[string]int{}}
	for _, req := range tr.neutron.Requests() {
		c.requests++
		c.byMethod[req.Method]++
	}
	c.logins = len(tr.keystone.Writes())
	tr.neutron.Reset()
	tr.keystone.Reset()
	return c
}

// verify checks that the project has the wanted groups and rules, and no others.
func (tr *trial) verify() {
	tr.t.Helper()
	groups, err := tr.project.ListGroups(tr.t.Context(), nil)
	tr.must(err)
	spell := func(name string, rules []raw.Rule) []string {
		lines := []string{name}
		for _, r := range rules {
			lines = append(lines, name+": "+r.String())
		}
		return lines
	}
	var want, got []string
	for _, g := range tr.want {
		want = append(want, spell(g.name, g.rules(""))...)
	}
	for _, g := range groups {
		if g.Name != "default" {
			got = append(got, spell(g.Name, g.Rules)...)
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		tr.t.Fatalf("the groups in Neutron (-want +got):\n%s", diff)
	}
}
