package neutron

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

func TestTagFilterMissesNoPort(t *testing.T) {
	var longTags [][]string
	for i := range 4 {
		longTags = append(longTags, []string{fmt.Sprint(i, strings.Repeat("語", 254))})
	}
	cases := map[string]struct {
		reason  string
		tagSets [][]string
		want    string
	}{
		"SeveralTags":  {"Targets share a list.", [][]string{{"a", "long"}, {"b", "c,d"}, {"b"}}, "b,long"},
		"NoTags":       {"A target that selects in another way may want any port.", [][]string{{"a"}, nil}, ""},
		"LongTags":     {"A tag grows when it is escaped.", longTags, ""},
		"TagWithComma": {"Neutron cannot filter by it.", [][]string{{"a"}, {"c,d"}}, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := tagFilter(tc.tagSets).Get("tags-any"); got != tc.want {
				t.Errorf("%s Want %q, got %q", tc.reason, tc.want, got)
			}
		})
	}
}

func TestReadPortsTrustsNoAnswer(t *testing.T) {
	f := newFixture(t)
	answer := func(fields string) ([]secgroup.Port, error) {
		f.neutron.Before(always(proxy.Respond(http.StatusOK, nil, `{"ports": [{"id": "`+someID+`", `+fields+`}]}`)))
		p := f.Project("p")
		_, err := p.ReadPorts(t.Context(), time.Now())
		return p.Ports(), err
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

func TestWatchReadsOnlyWhatChanged(t *testing.T) {
	f := newFixture(t)
	p := f.Project("p")
	watch := func(revision int) int {
		port := fmt.Sprintf(`{"ports": [{"id": %q, "project_id": "p", "security_groups": [], "revision_number": %d}]}`, someID, revision)
		f.neutron.Reset()
		f.neutron.Before(always(proxy.Respond(http.StatusOK, nil, port)))
		if err := p.ReadChanges(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got := p.Ports(); len(got) != 1 || *got[0].Revision != revision {
			t.Errorf("want the port at revision %d, got %v", revision, got)
		}
		return len(f.neutron.Requests())
	}
	if first, same, changed := watch(1), watch(1), watch(2); first != 2 || same != 1 || changed != 2 {
		t.Errorf("want 2, 1 and 2 requests for a new, an unchanged and a changed port, got %d, %d and %d", first, same, changed)
	}
}
