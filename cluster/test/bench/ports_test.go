//go:build bench

package bench

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

var portCount = flag.Int("ports", 2000, "How many ports the project grows to.")

const (
	teams    = 50
	arrivals = 21
	// idleWindow is two of the provider's default polls.
	idleWindow = 2 * time.Minute
)

// A fleet is one project, in which each team has a group, an attachment with a policy, and ports.
type fleet struct {
	*plane

	network string
	groups  []string
	ports   int
}

func team(i int) string { return fmt.Sprint("team-", i%teams) }

func TestPorts(t *testing.T) {
	program := standalone.Build(t)
	tr := newTrial(t, logIn(t), load{groups: teams, entries: 5, cidrs: 1})
	tr.program = program
	f := &fleet{plane: newPlane(tr)}
	f.settle(inlineGroups(tr.want))
	network, err := tr.project.CreateNetwork(t.Context(), "servers")
	f.must(err)
	_, err = tr.project.CreateSubnetWith(t.Context(), raw.Subnet{NetworkID: network.ID, CIDR: "10.128.0.0/16"})
	f.must(err)
	f.network = network.ID
	for i, g := range tr.want {
		var sg v1alpha1.SecurityGroup
		f.must(f.Kube.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: g.name}, &sg))
		f.groups = append(f.groups, sg.Status.AtProvider.ID)
		f.apply(attachment(team(i), g.name))
	}

	fmt.Println("| Ports | A new port has its group: median, slowest | Idle, a minute: small lists, other requests | Idle: cores of OpenStack, provider | Peak memory |")
	for _, size := range []int{teams, *portCount} {
		f.provider.Stop()
		f.grow(size)
		f.start()
		f.awaitJudged()
		idle, waits := f.idle(), f.arrive()
		fmt.Printf("| %d | %.1f s, %.1f s | %s | %.0f MB |\n", size, waits[len(waits)/2].Seconds(), waits[len(waits)-1].Seconds(), idle, f.provider.Memory().PeakMB)
	}
}

func attachment(name, group string) *unstructured.Unstructured {
	ref := object{"name": group}
	return resource(v1alpha1.PortAttachmentKind, name, object{
		"mode":    v1alpha1.ReplaceDefault,
		"targets": []object{{"name": "all", "groupRefs": []object{ref}, "portTags": []string{name}}},
		"policy":  object{"tiers": []object{{"name": "all", "groupRef": ref}}},
	})
}

// grow adds ports that have their groups already, which spares a write for each.
func (f *fleet) grow(size int) {
	const perRequest = 50
	for f.ports < size {
		var ports []raw.Port
		for i := f.ports; i < size && len(ports) < perRequest; i++ {
			ports = append(ports, raw.Port{NetworkID: f.network, Groups: []string{f.groups[i%teams]}})
		}
		var made struct{ Ports []raw.Port }
		f.must(f.project.Neutron(f.t.Context(), http.MethodPost, "/ports", object{"ports": ports}, &made))
		for _, p := range made.Ports { // Neutron ignores the tags of a bulk.
			f.must(f.project.SetPortTags(f.t.Context(), p.ID, team(slices.Index(f.groups, p.Groups[0]))))
			f.ports++
		}
	}
}

func (f *fleet) awaitJudged() {
	f.await("the policies to hold on all ports", func() bool {
		time.Sleep(time.Second)
		var list v1alpha1.PortAttachmentList
		f.must(f.Kube.List(f.t.Context(), &list))
		ports := 0
		for _, pa := range list.Items {
			if p := pa.Status.AtProvider.Policy; status.Settled(&pa) && p != nil && p.Enforcement != nil && len(p.Enforcement.Violations) == 0 {
				ports += *pa.Status.AtProvider.PortCount
			}
		}
		return ports == f.ports
	})
}

// idle returns the table's cells for the cost of watching and polling.
func (f *fleet) idle() string {
	f.count()
	before := cpuByProgram()
	time.Sleep(idleWindow)
	after, requests := cpuByProgram(), f.neutron.Requests()
	if writes := len(f.neutron.Writes()) + f.count().kube.writes; writes > 0 {
		f.t.Errorf("%d writes while nothing changed", writes)
	}
	other := slices.DeleteFunc(slices.Clone(requests), func(r proxy.Request) bool { return len(r.Query["fields"]) == 2 })
	cores := func(program string) float64 { return float64(after[program]-before[program]) / float64(idleWindow) }
	minutes := idleWindow.Minutes()
	return fmt.Sprintf("%.0f, %.0f | %.2f, %.2f", float64(len(requests)-len(other))/minutes, float64(len(other))/minutes, cores("OpenStack"), cores("provider"))
}

// arrive boots ports at random moments, and returns, sorted, the time from the tagging of each to Neutron's answer to its write.
func (f *fleet) arrive() []time.Duration {
	var waits []time.Duration
	r := rand.New(rand.NewPCG(1, 0))
	for range arrivals {
		time.Sleep(time.Duration(r.Int64N(int64(3 * time.Second))))
		port, err := f.project.CreatePort(f.t.Context(), raw.Port{NetworkID: f.network})
		f.must(err)
		f.must(f.project.SetPortTags(f.t.Context(), port.ID, team(f.ports)))
		began := time.Now()
		f.await("a new port's write", func() bool {
			return slices.ContainsFunc(f.neutron.Writes(), func(w proxy.Request) bool { return strings.HasSuffix(w.Path, port.ID) && w.Status == http.StatusOK })
		})
		waits = append(waits, time.Since(began))
		port, err = f.project.GetPort(f.t.Context(), port.ID)
		if f.must(err); !slices.Equal(port.Groups, []string{f.groups[f.ports%teams]}) {
			f.t.Errorf("port %s has the groups %v", port.ID, port.Groups)
		}
		f.ports++
	}
	slices.Sort(waits)
	return waits
}
