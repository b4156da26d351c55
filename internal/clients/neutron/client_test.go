package neutron

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
)

func TestNoBadAnswerPassesForGoneOrDone(t *testing.T) {
	cases := map[string]struct {
		answer proxy.Action
		fault  Fault
		words  string
	}{
		"Unauthorized":       {page(401), ErrUnauthorized, "refuses the token"},
		"Firewall":           {page(403), ErrRefused, "403 Forbidden"},
		"BareNotFound":       {page(404), ErrUnavailable, "check the URL"},
		"UnknownRoute":       {neutronError(404, "HTTPNotFound", "No route."), ErrRefused, "No route"},
		"SomethingElseLost":  {neutronError(404, "EndpointNotFound", "No backend."), ErrRefused, "No backend"},
		"Throttled":          {page(429), ErrUnavailable, "429 Too Many Requests"},
		"ThrottledByNeutron": {neutronError(429, "OverLimit", "Wait 3.2s"), ErrUnavailable, "429 Too Many Requests"},
		"Internal":           {neutronError(500, "HTTPInternalServerError", `Failed\n(req-`+someID+")"), ErrInternal, "500: Failed ()"},
		"Rambling":           {neutronError(400, "BadRequest", strings.Repeat("and ", 9999)), ErrRefused, "…"},
		"BadGateway":         {page(502), ErrUnanswered, "502 Bad Gateway"},
		"MaintenancePage":    {page(200), ErrUnanswered, "not what its API returns"},
		"EmptyObject":        {proxy.Respond(200, nil, "{}"), ErrUnanswered, "not what its API returns"},
		"Nulls":              {proxy.Respond(200, nil, `{"security_group": null, "security_groups": [null]}`), ErrUnanswered, "not what its API returns"},
		"RulesLeftOut":       {proxy.Respond(200, nil, `{"security_group": {"id": "`+someID+`", "project_id": "p"}}`), ErrUnanswered, "not what its API returns"},
		"Dropped":            {proxy.Drop(), ErrUnanswered, "was lost"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.neutron.Before(always(tc.answer))
			_, errGet := f.GetGroup(t.Context(), someID)
			_, errList := f.ListGroups(t.Context(), Query{ProjectID: "p"})
			wantFault(t, errGet, tc.fault, tc.words)
			for _, err := range []error{errList, f.DeleteGroup(t.Context(), someID), f.DeleteRule(t.Context(), someID)} {
				if diff := cmp.Diff(errGet, err, cmp.AllowUnexported(Error{})); diff != "" {
					t.Errorf("want the same error each time (-first +later):\n%s", diff)
				}
			}
		})
	}
}

func TestOnlyNeutronsOwnWordMeansGone(t *testing.T) {
	f := newFixture(t)
	_, err := f.GetGroup(t.Context(), someID)
	wantFault(t, err, ErrNotFound, someID)
	if err := f.DeleteGroup(t.Context(), someID); err != nil {
		t.Errorf("want no error from deleting what is gone, got %v", err)
	}
	wantFault(t, f.DeleteRule(t.Context(), someID), ErrNotFound, someID)
}

func TestACreateInDoubtIsNotRepeated(t *testing.T) {
	cases := map[string]struct {
		answer  proxy.Action
		timeout time.Duration
		words   string
	}{
		"Cut":  {proxy.CutBody(), time.Minute, "was lost"},
		"Lost": {proxy.LoseReply(), time.Minute, "was lost"},
		"Huge": {proxy.Respond(201, nil, strings.Repeat(" ", maxAnswer+1)), time.Minute, "larger than 32 MiB"},
		"Hung": {proxy.Hang(), 500 * time.Millisecond, "did not answer in time"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			must(f.Login(t.Context()))(t)
			f.Client.neutron.HTTPClient.Timeout = tc.timeout
			f.neutron.Before(always(tc.answer))
			_, err := f.CreateGroup(t.Context(), GroupFields{})
			wantFault(t, err, ErrUnanswered, tc.words)
			if got := f.neutron.Requests(); len(got) > 1 {
				t.Errorf("want no repeat, got %v", got)
			}
		})
	}
}

func TestRetryAfterPausesAllRequests(t *testing.T) {
	cases := map[string]struct {
		status int
		after  string
		want   int
	}{
		"Seconds":     {429, "3600", 1},
		"Date":        {503, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), 1},
		"AlreadyOver": {429, "0", 3},
		"PlainOutage": {503, "", 3},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.neutron.Before(always(proxy.Respond(tc.status, http.Header{"Retry-After": {tc.after}}, "")))
			for range 3 {
				if _, err := f.GetGroup(t.Context(), someID); fmt.Sprint(err) != statusFailure(network, tc.status).Message {
					t.Errorf("want the status named, got %v", err)
				}
			}
			if got := f.neutron.Requests(); len(got) != tc.want {
				t.Errorf("want %d requests, got %v", tc.want, got)
			}
			if until := f.Client.neutron.HTTPClient.Transport.(*transport).pausedUntil; time.Until(until) > maxPause {
				t.Errorf("want a pause of at most %s, got one until %s", maxPause, until)
			}
		})
	}
}

func TestPaging(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another origin got %s", r.URL) }))
	defer elsewhere.Close()
	list := func(items, marker string) proxy.Action {
		return proxy.Respond(200, nil, fmt.Sprintf(`{"security_groups": [%s], "security_groups_links": [{"rel": "next", "href": "%s/?marker=%s"}]}`, items, elsewhere.URL, marker))
	}
	const item = `{"id": "` + someID + `", "project_id": "p", "security_group_rules": []}`
	cases := map[string]struct {
		second proxy.Action
		fault  Fault
	}{
		"EmptyLastPage":         {second: proxy.Respond(200, nil, `{"security_groups": []}`)},
		"EmptyLastPageWithLink": {second: list("", "a")},
		"Loop":                  {second: list(item, "a"), fault: ErrUnanswered},
		"SecondPageFails":       {second: page(502), fault: ErrUnanswered},
		"MarkerDeleted":         {second: neutronError(404, "SecurityGroupNotFound", "Gone"), fault: ErrUnavailable},
		"Redirect":              {second: proxy.Respond(307, http.Header{"Location": {elsewhere.URL}}, ""), fault: ErrUnavailable},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.neutron.Before(func(r proxy.Request) proxy.Action {
				if r.Query.Get("marker") == "a" && r.Query.Get("project_id") == "p" {
					return tc.second
				}
				return list(item, "a")
			})
			got, err := f.ListGroups(t.Context(), Query{ProjectID: "p"})
			if tc.fault != "" {
				wantFault(t, err, tc.fault, "Neutron")
			} else if err != nil || len(got) != 1 {
				t.Errorf("want one group, got %v and error %v", got, err)
			}
		})
	}
}

func TestAListHasAllOfItsPages(t *testing.T) {
	f := newFixture(t, sim.WithMaxPageSize(2))
	var project string
	for range 4 {
		project = f.group(t).ProjectID
	}
	if got := must(f.ListGroups(t.Context(), Query{ProjectID: project, Name: "web"}))(t); len(got) != 4 {
		t.Errorf("want 4 groups, got %d", len(got))
	}
}

func TestAnEndlessListEnds(t *testing.T) {
	for words, padding := range map[string]string{"not what its API returns": "", "larger than 64 MiB": strings.Repeat(" ", 1<<20)} {
		f := newFixture(t)
		var n atomic.Int64
		f.neutron.Before(func(proxy.Request) proxy.Action {
			return proxy.Respond(200, nil, fmt.Sprintf(`{"ports": [%s], "ports_links": [{"rel": "next", "href": "?marker=%d"}]}`, padding, n.Add(1)))
		})
		_, err := f.PortsUsing(t.Context(), someID)
		wantFault(t, err, ErrUnanswered, words)
	}
}

func TestOnlyAnIDEntersAURL(t *testing.T) {
	f := newFixture(t)
	for _, id := range []string{"", "web", "../ports", someID + "/tags", someID + "?a=b", someID + "\n", "/" + someID} {
		_, errGet := f.GetGroup(t.Context(), id)
		_, errUpdate := f.UpdateGroup(t.Context(), id, GroupFields{})
		_, errTags := f.ReplaceTags(t.Context(), id, nil)
		_, errPorts := f.PortsUsing(t.Context(), id)
		for _, err := range []error{errGet, errUpdate, errTags, errPorts, f.DeleteGroup(t.Context(), id), f.DeleteRule(t.Context(), id)} {
			wantFault(t, err, ErrRefused, "not a Neutron id")
		}
	}
	if got := f.neutron.Requests(); len(got) > 0 {
		t.Errorf("want no request, got %v", got)
	}
}

func TestAnEchoedTokenIsRedacted(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"NeutronError": {"type": "BadRequest", "message": "bad token %s"}}`, r.Header.Get("X-Auth-Token"))
	}))
	defer echo.Close()
	f := newFixture(t)
	f.use(t, time.Minute, func(c *credentials.Credentials) { c.NetworkEndpoint = echo.URL + "/v2.0/" })
	_, err := f.GetGroup(t.Context(), someID)
	wantFault(t, err, ErrRefused, "bad token [redacted]")
}

// counted returns how often each series of a metric has been counted, by its labels' values.
func counted(t *testing.T, suffix string) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for _, family := range must(metrics.Registry.Gather())(t) {
		for _, m := range family.GetMetric() {
			var values []string
			for _, l := range m.GetLabel() {
				values = append(values, l.GetValue())
			}
			if strings.HasSuffix(family.GetName(), suffix) {
				counts[strings.Join(values, " ")] = int(m.GetCounter().GetValue()) + int(m.GetHistogram().GetSampleCount())
			}
		}
	}
	return counts
}

func TestMetricsCountWhatTheCloudSaw(t *testing.T) {
	wants := map[string]map[string]int{
		"provider_neutron_request_duration_seconds": {
			"201 POST auth/tokens keystone": 2, "201 POST security-groups neutron": 1,
			"401 GET security-groups/{id} neutron": 1, "200 GET security-groups/{id} neutron": 1,
			"none DELETE security-groups/{id} neutron": 1, "429 DELETE security-groups/{id} neutron": 1,
		},
		"external_api_calls_total": {
			"POST auth/tokens keystone": 2, "POST security-groups neutron": 1,
			"GET security-groups/{id} neutron": 2, "DELETE security-groups/{id} neutron": 2,
		},
	}
	before := map[string]map[string]int{}
	for name := range wants {
		before[name] = counted(t, name)
	}

	f := newFixture(t)
	g := f.group(t)
	f.sim.ExpireTokens()
	must(f.GetGroup(t.Context(), g.ID))(t)
	// The last is held back by the pause, so it is no call.
	for _, answer := range []proxy.Action{proxy.Drop(), proxy.Respond(429, http.Header{"Retry-After": {"600"}}, ""), proxy.Pass()} {
		f.neutron.Before(always(answer))
		if f.DeleteGroup(t.Context(), g.ID) == nil {
			t.Fatal("want the deletion to fail")
		}
	}

	for name, want := range wants {
		got, total := map[string]int{}, 0
		for series, n := range counted(t, name) {
			if n -= before[name][series]; n > 0 {
				got[series], total = n, total+n
			}
		}
		if diff, seen := cmp.Diff(want, got), len(f.keystone.Requests())+len(f.neutron.Requests()); diff != "" || total != seen {
			t.Errorf("%s counts %d of %d requests (-want +got):\n%s", name, total, seen, diff)
		}
	}
}
