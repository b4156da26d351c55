//go:build e2e

package packets

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
	"github.com/provider-neutron/provider-neutron/internal/netpol/cli"
	"github.com/provider-neutron/provider-neutron/internal/netpol/explain"
)

// A site is a tenant's network, with hosts that policies select by the tag shop-TIER.
type site struct {
	*tenant.Tenant

	network   *wire.Network
	residents []*resident
}

// A resident is a host, and the tiers that it is in, as in "app+base".
type resident struct {
	*wire.Host

	tiers string
}

// at spells the host at one of its addresses, as netpol takes it.
func (r *resident) at(a netip.Addr) string {
	if r.tiers == "" {
		return a.String()
	}
	return r.tiers + "@" + a.String()
}

// newSite makes each host, given as its tiers, or "outside", and then its addresses.
func newSite(t *tenant.Tenant, hosts ...string) *site {
	t.Helper()
	network, err := ovn.NewNetwork(t.Context(), t.Project, netip.MustParsePrefix("10.0.0.0/16"), netip.MustParsePrefix("2001:db8::/62"))
	t.Must(err)
	t.Cleanup(func() { t.Must(network.Close()) })
	s := &site{Tenant: t, network: network}
	for _, text := range hosts {
		s.plug(text)
	}
	return s
}

// plug makes one more host, which starts with the groups.
func (s *site) plug(text string, groupIDs ...string) *resident {
	s.Helper()
	words := strings.Fields(text)
	r, spec := &resident{}, wire.HostSpec{Name: text, Outside: words[0] == "outside", GroupIDs: groupIDs}
	for _, a := range words[1:] {
		spec.Addresses = append(spec.Addresses, netip.MustParseAddr(a))
	}
	if !spec.Outside {
		r.tiers = words[0]
		for tier := range strings.SplitSeq(r.tiers, "+") {
			spec.Tags = append(spec.Tags, "shop-"+tier)
		}
	}
	return s.add(r, spec)
}

func (s *site) add(r *resident, spec wire.HostSpec) *resident {
	s.Helper()
	var err error
	r.Host, err = s.network.NewHost(s.Context(), spec)
	s.Must(err)
	s.residents = append(s.residents, r)
	return r
}

// subnetID returns the id of the site's IPv4 subnet.
func (s *site) subnetID() string {
	s.Helper()
	found, err := s.Project.ListSubnets(s.Context(), url.Values{"network_id": {s.network.ID}, "ip_version": {"4"}})
	s.Must(err)
	return found[0].ID
}

func (s *site) changeSubnet(change raw.Subnet) {
	s.Helper()
	_, err := s.Project.UpdateSubnet(s.Context(), s.subnetID(), change)
	s.Must(err)
}

// enableDHCP has OVN itself serve the IPv4 subnet, which needs a gateway for that.
func (s *site) enableDHCP() {
	s.Helper()
	change := raw.Object{"enable_dhcp": true, "gateway_ip": "10.0.0.1", "allocation_pools": []raw.Object{{"start": "10.0.0.2", "end": "10.0.255.254"}}}
	s.Must(s.Project.Neutron(s.Context(), http.MethodPut, "/subnets/"+s.subnetID(), raw.Object{"subnet": change}, nil))
}

// install returns a file with the claim, once the switch acts on it.
func (s *site) install(claim *unstructured.Unstructured) string {
	s.Helper()
	s.RollOut(claim)
	s.awaitSwitch()
	return s.save(claim)
}

// force is install for a claim that may not hold on its hosts, and so never turn Ready.
func (s *site) force(claim *unstructured.Unstructured) string {
	s.Helper()
	s.Apply(claim)
	file := s.save(claim)
	s.Eventually("Neutron to have the claim", func() error {
		if code, stdout, stderr := s.netpol("plan", file, "--cloud", tenant.ConfigName); code != 0 {
			return errors.New(stdout + stderr)
		}
		return nil
	})
	s.Await(claim, "applied", func(got tenant.Status) bool {
		return got.GetCondition(v1alpha1.TypePolicyApplied).Reason == v1alpha1.ReasonApplied
	})
	s.awaitSwitch()
	return file
}

func (s *site) awaitSwitch() {
	s.Helper()
	// Neutron lists a rule before it hands it to OVN. That would pass for a wrong verdict.
	for name, g := range s.Groups() {
		acls, err := ovn.Run(s.Context(), "ovn-nbctl", "--bare", "--columns=acls", "list", "Port_Group", "pg_"+strings.ReplaceAll(g.ID, "-", "_"))
		s.Must(err)
		if n := len(strings.Fields(acls)); n != len(g.Rules) {
			s.Fatalf("the claim is live, and OVN has %d ACLs for the %d rules of %s", n, len(g.Rules), name)
		}
	}
	s.Must(ovn.Settle(s.Context()))
}

func (s *site) save(claim *unstructured.Unstructured) string {
	s.Helper()
	text, err := claim.MarshalJSON()
	s.Must(err)
	path := filepath.Join(s.TempDir(), "claim.json")
	s.Must(os.WriteFile(path, text, 0o600))
	return path
}

// A fate is what becomes of an attempt to connect.
type fate string

const (
	answered fate = "answered"
	oneWay   fate = "one-way"
	stopped  fate = "stopped"
)

// netpol runs the command line tool, with the project's login at hand.
func (s *site) netpol(args ...string) (code int, out, errs string) {
	s.Helper()
	var stdout, stderr strings.Builder
	env := cli.Env{Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string {
		if name != "OS_CLIENT_CONFIG_FILE" {
			return ""
		}
		path := filepath.Join(s.TempDir(), "clouds.yaml")
		s.Must(os.WriteFile(path, s.Project.Cloud.YAML(tenant.ConfigName), 0o600))
		return path
	}}
	code = cli.Run(s.Context(), args, env)
	return code, stdout.String(), stderr.String()
}

// explain runs netpol explain for a single connection. The source is a file or --cloud.
func (s *site) explain(source, from, to, service string) (fate, explain.Answer) {
	s.Helper()
	args := []string{"explain", source, "--from", from, "--to", to, "--service", service, "-o", "json"}
	code, stdout, stderr := s.netpol(args...)
	var a explain.Answer
	if err := json.Unmarshal([]byte(stdout), &a); err != nil || len(a.Cases) != 1 || a.Cases[0].Allowed != (code == 0) {
		s.Fatalf("netpol %s: want one case and its exit code, got %d:\n%s%s", args, code, stdout, stderr)
	}
	switch {
	case code == 0:
		return answered, a
	case a.Cases[0].OneWay:
		return oneWay, a
	}
	return stopped, a
}
