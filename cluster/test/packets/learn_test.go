//go:build e2e

package packets

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// TestFromAnOpenProjectToLeastPrivilege follows the manual's guide, under traffic.
func TestFromAnOpenProjectToLeastPrivilege(t *testing.T) {
	t.Parallel()
	s := newSite(newTenant(t))
	open, err := s.Project.CreateGroup(t.Context(), raw.Group{Name: "open"})
	s.Must(err)
	_, err = s.Project.CreateRule(t.Context(), raw.Rule{GroupID: open.ID, Direction: "ingress"})
	s.Must(err)
	web, app, db := s.plug("web 10.0.1.10", open.ID), s.plug("app 10.0.2.10", open.ID), s.plug("db 10.0.3.10", open.ID)
	customer, stranger := s.plug("outside 198.51.100.1"), s.plug("outside 203.0.113.66")
	// The application's port is above those of its clients.
	const api = 64000
	m := newMatrix(s, []uint16{22, 443, 5432, api}, []uint16{api})
	unseen := []cell{overTCP(stranger, db, 5432), overTCP(web, db, 5432), overTCP(customer, web, 22), overTCP(app, web, api), overUDP(app, web, api)}
	m.expect("at first", answered, unseen...)
	run := func(code int, want string, args ...string) string {
		t.Helper()
		got, stdout, stderr := s.netpol(append(args, "--cloud", tenant.ConfigName)...)
		if t.Logf("netpol %s\n%s%s", args[0], stderr, stdout); got != code || !strings.Contains(stdout, want) {
			t.Fatalf("want the exit code %d and %q, got %d", code, want, got)
		}
		return stdout
	}
	run(1, "it admits every service", "audit")

	_, err = shared.Admin.CreateLog(t.Context(), raw.Log{ProjectID: s.Project.ProjectID, ResourceID: open.ID, Event: "ACCEPT"})
	s.Must(err)
	s.Must(ovn.Settle(t.Context()))
	used := []cell{overTCP(customer, web, 443), overTCP(web, app, api), overTCP(app, db, 5432)}
	var probers []*wire.Prober
	for _, c := range used {
		// OVN logs 100 lines a second.
		probers = append(probers, c.from.StartProber(t.Context(), wire.Probing{To: []netip.AddrPort{netip.AddrPortFrom(c.to.Address(false), c.service.Port)}, Every: time.Second}))
	}
	used = append(used, overUDP(web, app, api))
	log := filepath.Join(os.Getenv("LAB_ROOT"), ".lab", os.Getenv("LAB_NAME"), "logs", "ovn-controller.log")
	s.Eventually("the log to have each connection", func() error {
		m.expect("while it is logged", answered, used[3])
		if _, stdout, stderr := s.netpol("learn", "--log", log, "--cloud", tenant.ConfigName); strings.Count(stdout, "services:") < 3 || !strings.Contains(stdout, "udp/") || !strings.Contains(stdout, "tcp/") {
			return errors.New(stdout + stderr)
		}
		return nil
	})
	learned := run(0, "services: [tcp/64000, udp/64000]", "learn", "--name", "shop", "--log", log)
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "policy.yaml")
		s.Must(os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	run(1, "tcp/5432", "replay", write(strings.ReplaceAll(learned, "[postgres]", "[mysql]")), "--log", log)
	run(0, "would drop none", "replay", write(learned), "--log", log)

	_, spec, _ := strings.Cut(learned, "\nspec:\n")
	s.install(s.PolicyOf(spec))
	m.expect("once it is applied", answered, used...)
	m.expect("once it is applied", stopped, unseen...)
	for _, p := range probers {
		tally, err := p.Take(t.Context())
		if s.Must(err); tally.Answered == 0 || tally.Answered != tally.Attempts() {
			t.Errorf("the traffic failed on the way: %+v", tally)
		}
	}
	// The two hosts that stand for the Internet have no port security.
	if report := run(1, "3 findings", "audit"); strings.Contains(report, "OpenToInternet") {
		t.Error("the audit still finds the project open")
	}
}
