package monitoring

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
)

// The end-to-end tests check the real queries against real scrapes. This shows that they can fail.
func TestCheck(t *testing.T) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	metrics, err := parser.TextToMetricFamilies(strings.NewReader(`# TYPE runs counter
runs{reason="Applied"} 1
# TYPE took histogram
took_bucket{op="get",le="+Inf"} 1
took_count{op="get"} 1
took_sum{op="get"} 1
`))
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]struct{ expr, legend, want string }{
		"Sound":           {`sum by (le, op) (rate(took_bucket{job="a"}[5m])) or 0 * runs{job="a", reason=~"App.*"}`, "{{op}}", ""},
		"NoMetric":        {`run{job="a"}`, "", "no metric run"},
		"OtherJob":        {`runs{job="b"}`, "", "no metric runs"},
		"NoJob":           {`runs{reason="Applied"}`, "", "names no job"},
		"BareSelector":    {`runs{job="a"} - walks`, "", `cannot check "walks"`},
		"BareHistogram":   {`took{job="a"}`, "", "no metric took"},
		"NoBuckets":       {`runs_bucket{job="a"}`, "", "no metric runs_bucket"},
		"NoLabel":         {`runs{job="a", code="500"}`, "", `no series with code="500"`},
		"NoValue":         {`runs{job="a", reason=~"Applied|Failed"}`, "", `no series with reason="Failed"`},
		"NoLabelToGroup":  {`sum by (le) (took_count{job="a"})`, "", `no label "le" to group by`},
		"LabelSummedAway": {`sum by (job) (runs{job="a"})`, "{{ $labels.reason }}", `no label "reason" to show`},
	}
	for name, tc := range cases {
		err := Query{name, tc.expr, shown(tc.legend)}.Check(map[string]scrape.Metrics{"a": metrics})
		if (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: want an error with %q, got %v", name, tc.want, err)
		}
	}
}

func TestEachAlertIsTestedFiringAndQuiet(t *testing.T) {
	var file struct {
		Tests []struct {
			Cases []struct {
				Alertname string
				Alerts    []struct{} `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	text, err := os.ReadFile("testdata/alerts_test.yaml")
	alerts, errAlerts := Alerts()
	if err := errors.Join(err, errAlerts, yaml.Unmarshal(text, &file)); err != nil || len(alerts) == 0 {
		t.Fatalf("found %d alerts: %v", len(alerts), err)
	}
	fires, quiet := map[string]bool{}, map[string]bool{}
	for _, test := range file.Tests {
		for _, c := range test.Cases {
			if len(c.Alerts) > 0 {
				fires[c.Alertname] = true
			} else {
				quiet[c.Alertname] = true
			}
		}
	}
	for _, a := range alerts {
		if !fires[a.Source] || !quiet[a.Source] {
			t.Errorf("%s: tested firing: %t, tested quiet: %t", a.Source, fires[a.Source], quiet[a.Source])
		}
	}
}

func TestJobs(t *testing.T) {
	cases := map[string]struct{ kind, name, port, want string }{
		"Provider":            {"provider", "team-provider-neutron", "metrics", "provider-neutron"},
		"Function":            {"function", "provider-neutron-function-network-policy", "metrics", "function-network-policy"},
		"OtherPort":           {"function", "function-network-policy", "grpc", ""},
		"OtherPackage":        {"provider", "provider-helm", "metrics", ""},
		"OtherOfTheSameOwner": {"function", "provider-neutron-function-auto-ready", "metrics", ""},
	}
	for name, tc := range cases {
		operator, plain, err := Jobs(map[string]string{"pkg.crossplane.io/revision": "r", "pkg.crossplane.io/" + tc.kind: tc.name}, tc.port)
		if err != nil || operator != tc.want || plain != tc.want {
			t.Errorf("%s: want the job %q, got %q from the PodMonitor and %q without, and the error %v", name, tc.want, operator, plain, err)
		}
	}
}
