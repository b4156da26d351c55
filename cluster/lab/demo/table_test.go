package demo

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func TestChanges(t *testing.T) {
	fromApp := func(id string, low, high int) raw.Rule {
		return raw.Rule{ID: id, Direction: "ingress", Ethertype: "IPv4", Protocol: new("tcp"), PortMin: &low, PortMax: &high, RemoteGroupID: new("a")}
	}
	open := func(id string) raw.Rule { return raw.Rule{ID: id, Direction: "egress", Ethertype: "IPv6"} }
	cloud := func(rules ...raw.Rule) []row {
		return rows([]raw.Group{{ID: "d", Name: "db", Rules: rules}, {ID: "a", Name: "app"}})
	}

	changed, kept := changes(
		cloud(open("1"), fromApp("2", 22, 22), fromApp("3", 5432, 5432)),
		cloud(open("4"), fromApp("2", 22, 22), fromApp("5", 6000, 6100)))
	want := `   GROUP  DIRECTION  FAMILY  PROTOCOL  PORTS      REMOTE
-  db     ingress    IPv4    tcp       5432       group app
+  db     ingress    IPv4    tcp       6000-6100  group app
-  db     egress     IPv6    any       any        anywhere
+  db     egress     IPv6    any       any        anywhere`
	if diff := cmp.Diff(want, table(changed)); diff != "" || kept != 1 {
		t.Errorf("A rule that was made again is a change. Kept %d, want 1; -want +got:\n%s", kept, diff)
	}
}
