package neutron

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/internal/lab/proxy"
)

func TestListPortsSendsFewAndShortRequests(t *testing.T) {
	var ids []string
	var longTags [][]string
	for i := range 300 {
		ids = append(ids, fmt.Sprintf("%08d%s", i, someID[8:]))
	}
	for i := range 4 {
		longTags = append(longTags, []string{fmt.Sprint(i, strings.Repeat("語", 254))})
	}
	cases := map[string]struct {
		reason   string
		filter   PortFilter
		requests int
		key      string
	}{
		"Nothing":      {"An empty filter would list every port.", PortFilter{IDs: []string{"", "web"}, TagSets: [][]string{nil}}, 0, ""},
		"ManyPorts":    {"Ids are sent in chunks.", PortFilter{IDs: ids}, 3, "id"},
		"ManyServers":  {"So are servers.", PortFilter{DeviceIDs: ids}, 3, "device_id"},
		"SeveralTags":  {"Targets share a list.", PortFilter{TagSets: [][]string{{"a"}, {"b", "c,d"}}}, 1, "tags-any"},
		"LongTags":     {"A tag grows when it is escaped.", PortFilter{TagSets: longTags}, 2, "tags-any"},
		"TagWithComma": {"Neutron cannot filter by it.", PortFilter{TagSets: [][]string{{"a"}, {"c,d"}}}, 1, "project_id"},
	}
	f := newFixture(t)
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f.neutron.Reset()
			tc.filter.ProjectID = "p"
			must(f.ListPorts(t.Context(), tc.filter))(t)
			requests := f.neutron.Requests()
			if len(requests) != tc.requests {
				t.Errorf("%s Want %d requests, got %d", tc.reason, tc.requests, len(requests))
			}
			for _, r := range requests {
				if r.Query.Get(tc.key) == "" || len(r.Query.Encode()) > 8000 {
					t.Errorf("%s Want a short query with %s, got %s", tc.reason, tc.key, r)
				}
			}
		})
	}
}

func TestListPortsTrustsNoAnswer(t *testing.T) {
	f := newFixture(t)
	answer := func(fields string) (map[string]Port, error) {
		f.neutron.Before(always(proxy.Respond(http.StatusOK, nil, `{"ports": [{"id": "`+someID+`", `+fields+`}]}`)))
		return f.ListPorts(t.Context(), PortFilter{ProjectID: "p", IDs: []string{someID}})
	}
	if ports := must(answer(`"tenant_id": "p", "security_groups": []`))(t); len(ports) != 1 {
		t.Errorf("want the project's port, got %v", ports)
	}
	if ports := must(answer(`"project_id": "q", "security_groups": []`))(t); len(ports) != 0 {
		t.Errorf("want no port of another project, got %v", ports)
	}
	_, err := answer(`"project_id": "p"`)
	wantFault(t, err, ErrUnanswered, "not what its API returns")
}
