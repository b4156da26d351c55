package contract

import (
	"net/http/httptest"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
)

func TestSimulator(t *testing.T) {
	cloud := sim.New()
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	runSuite(t, must(raw.Login(t.Context(), cloud.CloudsYAML(server.URL), "admin"))(t))
}
