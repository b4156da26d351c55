package neutron

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	upjet "github.com/crossplane/upjet/v2/pkg/metrics"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// requestDuration complements upjet's histogram, whose first bucket is a whole
// second and which does not say how a call ended.
var requestDuration = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
	Name:    "provider_neutron_request_duration_seconds",
	Help:    "Time that requests to OpenStack took, by HTTP status, or \"none\" if no whole answer came.",
	Buckets: []float64{.025, .1, .25, .5, 1, 2.5, 10, 30},
}, []string{"service", "operation", "code"})

var requestWait = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
	Name: "provider_neutron_request_wait_seconds_total",
	Help: "Time that requests to Neutron have waited for their turn under a request limit.",
})

type patternKey struct{}

// named gives a request a label with no id in it, through gophercloud to the transport.
func named(ctx context.Context, pattern string) context.Context {
	return context.WithValue(ctx, patternKey{}, pattern)
}

func observe(req *http.Request, s service, resp *http.Response, took time.Duration) {
	pattern, _ := req.Context().Value(patternKey{}).(string)
	name, operation, code := strings.ToLower(string(s)), req.Method+" "+pattern, "none"
	if resp != nil {
		code = strconv.Itoa(resp.StatusCode)
	}
	upjet.ExternalAPICalls.WithLabelValues(name, operation).Inc()
	upjet.ExternalAPITime.WithLabelValues(operation).Observe(took.Seconds())
	requestDuration.WithLabelValues(name, operation, code).Observe(took.Seconds())
}
