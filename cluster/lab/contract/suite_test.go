package contract

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

const missingID = "00000000-0000-4000-8000-000000000000"

var suite = map[string]func(*testing.T, fixture){
	"Discovery":              testDiscovery,
	"Logins":                 testLogins,
	"RevokedTokens":          testRevokedTokens,
	"ApplicationCredentials": testApplicationCredentials,
	"AccountsThatGo":         testAccountsThatGo,
	"NewGroup":               testNewGroup,
	"GroupRefusals":          testGroupRefusals,
	"DefaultGroup":           testDefaultGroup,
	"Revisions":              testRevisions,
	"Cascade":                testCascade,
	"OtherProjects":          testOtherProjects,
	"AdminRules":             testAdminRules,
	"RuleRewriting":          testRuleRewriting,
	"RuleRefusals":           testRuleRefusals,
	"Duplicates":             testDuplicates,
	"Bulk":                   testBulk,
	"RuleLifecycle":          testRuleLifecycle,
	"Filters":                testFilters,
	"Paging":                 testPaging,
	"Tags":                   testTags,
	"Quotas":                 testQuotas,
	"Ports":                  testPorts,
	"PortRefusals":           testPortRefusals,
	"PortFilters":            testPortFilters,
	"PortAddresses":          testPortAddresses,
	"PortChanges":            testPortChanges,
	"HiddenGroups":           testHiddenGroups,
	"Subnets":                testSubnets,
	"Allocation":             testAllocation,
	"Trunks":                 testTrunks,
	"AddressGroups":          testAddressGroups,
	"RBACPolicies":           testRBACPolicies,
	"SharedGroups":           testSharedGroups,
	"SharedAddressGroups":    testSharedAddressGroups,
	"Logs":                   testLogs,
	"Managers":               testManagers,
	"RuleTemplate":           testRuleTemplate,
	"Servers":                testServers,
}

// A fixture is a member of a project that one test has to itself.
type fixture struct {
	*raw.Project

	admin *raw.Client
	// old is set for Neutron 21, and not for 26.
	old bool
}

// byRelease returns what holds on the fixture's Neutron.
func byRelease[T any](f fixture, on21, on26 T) T {
	if f.old {
		return on21
	}
	return on26
}

func runSuite(t *testing.T, admin *raw.Client, release int) {
	t.Helper()
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, admin)
			f.old = release == 21
			test(t, f)
		})
	}
}

func newFixture(t *testing.T, admin *raw.Client) fixture {
	t.Helper()
	p := must(admin.NewProject(t.Context()))(t)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		check(t, p.Delete(ctx))
		// A list would bring the default group back.
		same(t, "groups left behind", 0, must(admin.GetQuota(ctx, p.ProjectID))(t).Groups.Used)
	})
	return fixture{Project: p, admin: admin}
}

func (f fixture) group(t *testing.T, name string) raw.Group {
	t.Helper()
	return must(f.CreateGroup(t.Context(), raw.Group{Name: name}))(t)
}

func (f fixture) reread(t *testing.T, g raw.Group) raw.Group {
	t.Helper()
	return must(f.GetGroup(t.Context(), g.ID))(t)
}

func (f fixture) defaultGroup(t *testing.T) raw.Group {
	t.Helper()
	found := must(f.ListGroups(t.Context(), url.Values{"name": {"default"}}))(t)
	if len(found) != 1 {
		t.Fatalf("found %d default groups, want 1", len(found))
	}
	return found[0]
}

func tcp(g raw.Group, port int) raw.Rule {
	return raw.Rule{GroupID: g.ID, Direction: "ingress", Protocol: new("tcp"), PortMin: &port, PortMax: &port}
}

// spell returns the rules as sorted strings.
func spell(rules []raw.Rule) []string {
	return sorted(rules, raw.Rule.String)
}

func sorted[T any](items []T, key func(T) string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = key(item)
	}
	slices.Sort(out)
	return out
}

var defaultEgress = []string{"egress IPv4 * *-* *", "egress IPv6 * *-* *"}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return v
	}
}

func errOf[T any](_ T, err error) error { return err }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s: -want +got:\n%s", what, diff)
	}
}

// A refusal is an error's status and type, and a part of its message.
type refusal struct {
	status int
	kind   string
	says   string
}

var (
	badRequest   = refusal{status: 400, kind: "HTTPBadRequest"}
	unauthorized = refusal{status: 401}
	serverError  = refusal{status: 500, kind: "HTTPInternalServerError"}
	noResource   = refusal{status: 404, kind: "HTTPNotFound"}
	stale        = refusal{status: 412, kind: "RevisionNumberConstraintFailed"}
)

func noGroup(id string) refusal {
	return refusal{404, "SecurityGroupNotFound", "Security group " + id + " does not exist"}
}

func refused(t *testing.T, what string, want refusal, err error) {
	t.Helper()
	got, ok := errors.AsType[*raw.Error](err)
	if !ok || got.Status != want.status || got.Type != want.kind || !strings.Contains(got.Message, want.says) {
		t.Errorf("%s: want %d %s %q, got %v", what, want.status, want.kind, want.says, err)
	}
}
