//nolint:thelper // The functions of the suite are tests, and a failure should name their lines.
package contract

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func testServers(t *testing.T, f fixture) {
	if f.ComputeURL == "" && f.old {
		t.Skip("The lab has Nova only with Neutron 26.")
	}
	ctx, network := t.Context(), must(f.CreateNetwork(t.Context(), "net"))(t)
	must(f.CreateSubnetWith(ctx, raw.Subnet{NetworkID: network.ID, CIDR: "10.77.0.0/24", DHCP: new(false)}))(t)
	sent := raw.Server{Name: "Web 1", Tags: []string{"Front"}, Metadata: map[string]string{"Role": "web", "empty": ""}}
	made := must(f.Boot(ctx, sent, network.ID))(t)
	sent.ID, sent.Status = made.ID, "ACTIVE"
	same(t, "a new server", sent, made)

	p := must(f.ListPorts(ctx, url.Values{"device_id": {made.ID}}))(t)[0]
	same(t, "its port's owner", "compute:nova", p.DeviceOwner)
	same(t, "its port's tags", nil, p.Tags)
	same(t, "its port's groups", []string{f.defaultGroup(t).ID}, p.Groups)

	list := func(c *raw.Client, query string) ([]raw.Server, error) {
		var out struct{ Servers []raw.Server }
		err := c.Nova(ctx, http.MethodGet, "/servers/detail?"+query, nil, &out)
		return out.Servers, err
	}
	same(t, "listed", []raw.Server{made}, must(list(f.Client, ""))(t))
	same(t, "an admin's list of the project", []raw.Server{made}, must(list(f.admin, "all_tenants=1&project_id="+f.ProjectID))(t))
	same(t, "the same without all_tenants", nil, must(list(f.admin, "project_id="+f.ProjectID))(t))
	same(t, "a member asks for all", 403, raw.Status(errOf(list(f.Client, "all_tenants=1"))))

	check(t, f.SetServerTags(ctx, made.ID, "back"))
	same(t, "its new tags", []string{"back"}, must(f.GetServer(ctx, made.ID))(t).Tags)
	same(t, "its port's revision", p.Revision, must(f.GetPort(ctx, p.ID))(t).Revision)

	noServer := refusal{status: 404, says: "itemNotFound"}
	refused(t, "another project reads it", noServer, errOf(newFixture(t, f.admin).GetServer(ctx, made.ID)))
	check(t, f.DeleteServer(ctx, made.ID))
	refused(t, "once it is deleted", noServer, errOf(f.GetServer(ctx, made.ID)))
	same(t, "its ports", nil, must(f.ListPorts(ctx, url.Values{"device_id": {made.ID}}))(t))
}
