package status

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/provider-neutron/provider-neutron/internal/controller/index"
)

var (
	driftMended = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "provider_neutron_drift_mended_total",
		Help: "Passes that undid a change made in the cloud.",
	}, []string{"kind"})

	revocationsBlocked = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "provider_neutron_revocations_blocked",
		Help: "Unwanted rules, addresses or groups on ports that are still in force, for each object that has any.",
	}, []string{"kind", "namespace", "name"})
)

// CountDrift counts a pass that mended drift.
func CountDrift(mg index.Managed) { driftMended.WithLabelValues(index.KindOf(mg)).Inc() }

// CountBlocked sets how many of an object's revocations are blocked.
func CountBlocked(mg index.Managed, n int) {
	labels := []string{index.KindOf(mg), mg.GetNamespace(), mg.GetName()}
	if n == 0 {
		revocationsBlocked.DeleteLabelValues(labels...)
		return
	}
	revocationsBlocked.WithLabelValues(labels...).Set(float64(n))
}
