package scrape

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

const page = `# TYPE calls_total counter
calls_total{code="200",method="GET"} 3
calls_total{code="404",method="GET"} 1
# TYPE open gauge
open 7
# TYPE seconds histogram
seconds_bucket{le="+Inf"} 2
seconds_sum 0.5
seconds_count 2
`

func TestSum(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }))
	defer server.Close()
	m, err := Get(t.Context(), server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]struct {
		metric string
		labels []string
		want   float64
	}{
		"AllSeries":      {"calls_total", nil, 4},
		"EveryLabel":     {"calls_total", []string{"method=GET", "code=404"}, 1},
		"UnknownLabel":   {"calls_total", []string{"verb=GET"}, 0},
		"Gauge":          {"open", nil, 7},
		"HistogramCount": {"seconds", nil, 2},
		"UnknownMetric":  {"closed", nil, 0},
	}
	for name, tc := range cases {
		if got := m.Sum(tc.metric, tc.labels...); got != tc.want {
			t.Errorf("%s: want %v, got %v", name, tc.want, got)
		}
	}
}
