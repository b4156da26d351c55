package controller_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

const exclusiveMode = "mode: Exclusive"

// A portRig is a rig with a network to make ports on.
type portRig struct {
	*rig.Rig

	t       *testing.T
	network string
}

func withPorts(t *testing.T, r *rig.Rig) portRig {
	t.Helper()
	network, err := r.Project.CreateNetwork(t.Context(), "ports")
	r.Must(err)
	return portRig{Rig: r, t: t, network: network.ID}
}

func (r portRig) attachment(name string) *rig.Object {
	return r.Object(v1alpha1.PortAttachmentKind, name)
}

func (r portRig) port(p raw.Port, tags ...string) string {
	r.t.Helper()
	p.NetworkID = r.network
	made, err := r.Project.CreatePort(r.t.Context(), p)
	if r.Must(err); len(tags) > 0 {
		r.Must(r.Project.SetPortTags(r.t.Context(), made.ID, tags...))
	}
	return made.ID
}

func (r portRig) portWith(groups ...string) string {
	r.t.Helper()
	return r.port(raw.Port{Groups: append([]string{}, groups...)})
}

func (r portRig) plainGroup(name string) string {
	r.t.Helper()
	g, err := r.Project.CreateGroup(r.t.Context(), raw.Group{Name: name})
	r.Must(err)
	return g.ID
}

func (r portRig) defaultGroup() string {
	r.t.Helper()
	groups, err := r.Project.ListGroups(r.t.Context(), url.Values{"name": {"default"}})
	r.Must(err)
	return groups[0].ID
}

func (r portRig) setGroups(port string, groups ...string) {
	r.t.Helper()
	_, err := r.Project.SetPortGroups(r.t.Context(), port, groups...)
	r.Must(err)
}

func (r portRig) differs(port string, groups ...string) error {
	r.t.Helper()
	p, err := r.Project.GetPort(r.t.Context(), port)
	r.Must(err)
	if diff := cmp.Diff(groups, p.Groups, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		return fmt.Errorf("the groups of port %s (-want +got):\n%s", port, diff)
	}
	return nil
}

func (r portRig) carries(port string, groups ...string) {
	r.t.Helper()
	r.Must(r.differs(port, groups...))
}

func writesAPort(req proxy.Request) bool {
	return req.IsWrite() && strings.Contains(req.Path, "/ports")
}

// wrote checks that each of these ports, and no other, has had one write since the last check.
func (r portRig) wrote(ports ...string) {
	r.t.Helper()
	r.AwaitQuiet()
	r.wroteSoFar(ports...)
}

// wroteSoFar is for while a request is held, when the provider cannot be quiet.
func (r portRig) wroteSoFar(ports ...string) {
	r.t.Helper()
	var got []string
	for _, req := range r.Neutron.Requests() {
		if !writesAPort(req) {
			continue
		}
		if got = append(got, strings.TrimPrefix(req.Path, "/v2.0/ports/")); req.IfMatch == "" {
			r.t.Errorf("%s has no If-Match", req)
		}
	}
	if diff := cmp.Diff(ports, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		r.t.Fatalf("the ports written (-want +got):\n%s", diff)
	}
	r.Neutron.Reset()
}

// restore loses the objects, and brings them back one by one with new UIDs and no status.
func (r portRig) restore(order ...*rig.Object) {
	r.t.Helper()
	r.Stop()
	var backup []index.Managed
	for _, o := range order {
		backup = append(backup, o.Get())
		o.Vanish()
	}
	r.Start()
	for i, mg := range backup {
		mg.SetUID("")
		mg.SetResourceVersion("")
		r.Must(r.Kube.Create(r.t.Context(), mg))
		order[i].Reconcile()
	}
	for _, o := range order {
		o.Await(rig.Settled)
	}
}

func portTargets(each ...string) string { return "targets: [" + strings.Join(each, ", ") + "]" }

func refOnPorts(group string, ports ...string) string {
	return fmt.Sprintf("{name: %s, groupRefs: [{name: %[1]s}], portIDs: [%s]}", group, strings.Join(ports, ", "))
}

func idOnPorts(name, group string, ports ...string) string {
	return fmt.Sprintf("{name: %s, groupIDs: [%s], portIDs: [%s]}", name, group, strings.Join(ports, ", "))
}

func targetsOf(o *rig.Object) []v1alpha1.TargetStatus {
	return o.Get().(*v1alpha1.PortAttachment).Status.AtProvider.Targets
}
