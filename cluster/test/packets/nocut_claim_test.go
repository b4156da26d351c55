//go:build e2e

package packets

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// An editor takes a couple's claim from one version to the next.
type editor struct {
	*couple

	// cloud stands between the provider and Neutron.
	cloud  *proxy.Proxy
	now    edit
	status tenant.Status
}

// newEditor returns once the first version is in force. A host that no tier selects has
// a hand-made group, which allows its side of the load.
func newEditor(t *testing.T, families []v1alpha1.IPFamily, first edit) *editor {
	t.Helper()
	tn := shared.NewTenant(t)
	cloud, err := proxy.Start(tn.Project.NetworkURL)
	tn.Must(err)
	t.Cleanup(cloud.Close)
	tn.StoreLogin(tn.Project.Cloud.Via(raw.Endpoints{NetworkURL: cloud.URL}))

	own := handMadeGroup(tn, "own")
	e := &editor{couple: newCouple(tn, bothIfFull(families), own), cloud: cloud}
	e.admitClient(own, probedPort, streamedPort)
	e.perform(first)
	e.Must(ovn.Settle(t.Context()))
	return e
}

// perform makes an edit, and waits until it is live.
func (e *editor) perform(next edit) {
	e.Helper()
	if next.retag != "" {
		e.retag(next.retag)
		return
	}
	e.now = edit{tiers: cmp.Or(next.tiers, e.now.tiers), flows: cmp.Or(next.flows, e.now.flows), about: cmp.Or(next.about, e.now.about)}
	claim, revision := e.claim(), rand.Text()
	claim.SetAnnotations(map[string]string{v1alpha1.AnnotationRevision: revision})
	live := func(s tenant.Status) bool { return s.AppliedRevision == revision }

	if next.killAt == 0 {
		e.Apply(claim)
	} else {
		held := e.holdFrom(next.killAt)
		e.Apply(claim)
		if live(e.Await(claim, "half applied", func(s tenant.Status) bool { return held() || live(s) })) {
			e.Fatalf("%s: the edit was live before its write %d was made, so there is no middle to kill it in", next.name, next.killAt)
		}
		if out, err := exec.CommandContext(e.Context(), "lab", "kill", "provider").CombinedOutput(); err != nil {
			e.Fatalf("%s: lab kill provider: %v: %s", next.name, err, out)
		}
		e.cloud.Before(nil)
	}
	e.status = e.Await(claim, fmt.Sprintf("live after %q", next.name), live)
}

// holdFrom keeps the n-th write and all later ones from Neutron. It returns a function
// that tells whether that one has come, and an earlier one has been made.
func (e *editor) holdFrom(n int) func() bool {
	var writes atomic.Int64
	e.cloud.Reset()
	e.cloud.Before(func(r proxy.Request) proxy.Action {
		if r.IsWrite() && writes.Add(1) >= int64(n) {
			return proxy.Hang()
		}
		return proxy.Pass()
	})
	return func() bool {
		return writes.Load() >= int64(n) && slices.ContainsFunc(e.cloud.Writes(), func(r proxy.Request) bool { return r.Delivered })
	}
}

// retag waits until each port has only the group of the tier that selects its new tag, if one does.
func (e *editor) retag(pairs string) {
	e.Helper()
	for pair := range strings.FieldsSeq(pairs) {
		host, tag, _ := strings.Cut(pair, "=")
		port := e.host(host).PortID
		e.Must(e.Project.SetPortTags(e.Context(), port, tag))
		for _, tier := range e.status.Tiers {
			if !slices.Contains(strings.Fields(e.now.tiers), tier.Name+"=#"+tag) {
				continue
			}
			e.Eventually("the "+host+" to be in "+tier.Name, func() error {
				got, err := e.Project.GetPort(e.Context(), port)
				if err == nil && !slices.Equal(got.Groups, []string{tier.GroupID}) {
					err = fmt.Errorf("it has the groups %v", got.Groups)
				}
				return err
			})
		}
	}
}

func (e *editor) host(name string) *wire.Host {
	return map[string]*wire.Host{"client": e.client, "server": e.server}[name]
}

// claim spells the present version out. Tiers are Restricted and Exclusive, so their
// rules alone decide, at both ends.
func (e *editor) claim() *unstructured.Unstructured {
	e.Helper()
	spec := v1alpha1.PolicySpec{AttachmentMode: neutron.Exclusive, IPFamilies: e.families}
	e.Must(yaml.UnmarshalStrict([]byte(networks), &spec.Networks))
	for text := range strings.FieldsSeq(e.now.tiers) {
		spec.Tiers = append(spec.Tiers, e.tier(text))
	}
	for text := range strings.SplitSeq(e.now.flows, ";") {
		var name, from, to, services string
		if _, err := fmt.Sscanf(text, "%s %s > %s %s", &name, &from, &to, &services); err != nil {
			e.Fatalf("cannot read the flow %q: %v", text, err)
		}
		spec.Flows = append(spec.Flows, v1alpha1.Flow{
			Name: v1alpha1.Name(strings.TrimSuffix(name, ":")), IPFamilies: e.families,
			From: commaList[v1alpha1.Endpoint](from), To: commaList[v1alpha1.Endpoint](to), Services: commaList[v1alpha1.ServiceReference](services),
		})
	}
	text, err := json.Marshal(spec)
	e.Must(err)
	return e.PolicyOf(string(text))
}

func (e *editor) tier(text string) v1alpha1.Tier {
	name, members, _ := strings.Cut(text, "=")
	name, stateless := strings.CutSuffix(name, "!")
	tier := v1alpha1.Tier{Name: v1alpha1.Name(name), Egress: v1alpha1.EgressRestricted, Description: e.now.about, Stateful: new(!stateless)}
	if tag, tagged := strings.CutPrefix(members, "#"); tagged {
		tier.AttachTo = &neutron.PortSelector{PortTags: commaList[neutron.Tag](tag)}
	} else if members != "" {
		tier.AttachTo = &neutron.PortSelector{}
		for host := range strings.SplitSeq(members, ",") {
			tier.AttachTo.PortIDs = append(tier.AttachTo.PortIDs, neutron.ID(e.host(host).PortID))
		}
	}
	return tier
}

func commaList[T ~string](text string) []T {
	var list []T
	for item := range strings.SplitSeq(text, ",") {
		list = append(list, T(item))
	}
	return list
}

// underLoad makes an edit, and returns what it cost. It fails the test if anything opened.
func (e *editor) underLoad(l *load, next edit) toll {
	e.Helper()
	began := time.Now()
	e.perform(next)
	took := time.Since(began)
	got := l.take()
	e.Logf("%s: live in %.1f s; %s", next.name, took.Seconds(), got)
	if n := got.opened[next.opens]; n > 0 {
		e.Logf("%s: let %d attempts through from the %s", next.name, n, next.opens)
		delete(got.opened, next.opens)
	}
	if len(got.opened) > 0 {
		e.Errorf("%s: opened what no version allows, with these many answers: %v", next.name, got.opened)
	}
	l.reconnect(got.stalled)
	return got
}
