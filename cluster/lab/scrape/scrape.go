// Package scrape reads a running program's metrics, profiles and memory, for tests.
package scrape

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics are one scrape, by name.
type Metrics map[string]*dto.MetricFamily

// Get reads /metrics at a host and port.
func Get(ctx context.Context, address string) (Metrics, error) {
	return Server{URL: "http://" + address}.Metrics(ctx)
}

// A Server is a Go program's HTTP server.
type Server struct {
	URL string
	// Client may be nil.
	Client *http.Client
}

// Metrics reads /metrics.
func (s Server) Metrics(ctx context.Context) (Metrics, error) {
	page, err := s.get(ctx, "/metrics")
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(bytes.NewReader(page))
}

// SaveProfile writes one of Go's profiles, such as "heap?gc=1", to a file.
func (s Server) SaveProfile(ctx context.Context, profile, path string) error {
	data, err := s.get(ctx, "/debug/pprof/"+profile)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func (s Server) get(ctx context.Context, path string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(s.URL, "/")+path, http.NoBody)
	if err != nil {
		return nil, err
	}
	req.Close = true
	resp, err := cmp.Or(s.Client, http.DefaultClient).Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("cannot read %s: %s", req.URL, resp.Status)
	}
	return io.ReadAll(resp.Body)
}

// Sum adds up the series of a metric that have all of the labels, each written as
// name=value. A histogram gives the number of its observations.
func (m Metrics) Sum(name string, labels ...string) float64 {
	var sum float64
	for _, series := range m[name].GetMetric() {
		missing := slices.Clone(labels)
		for _, l := range series.GetLabel() {
			missing = slices.DeleteFunc(missing, func(want string) bool { return want == l.GetName()+"="+l.GetValue() })
		}
		if len(missing) == 0 {
			sum += series.GetCounter().GetValue() + series.GetGauge().GetValue() + float64(series.GetHistogram().GetSampleCount())
		}
	}
	return sum
}
