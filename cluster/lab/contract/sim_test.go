package contract

import (
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
)

func TestSimulator(t *testing.T) {
	for _, release := range []int{21, 26} {
		t.Run(strconv.Itoa(release), func(t *testing.T) {
			cloud := sim.New(sim.WithRelease(release))
			server := httptest.NewServer(cloud)
			t.Cleanup(server.Close)
			runSuite(t, must(raw.Login(t.Context(), cloud.CloudsYAML(server.URL), "admin"))(t), release)
		})
	}
}
