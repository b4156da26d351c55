package status

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

var driftCorrected = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "provider_neutron_drift_mended_total",
	Help: "Reconciles that undid a change made in the cloud.",
}, []string{"kind"})

// blocked has a count, by UID, for each object with blocked revocations.
var blocked sync.Map

// ExportDrift starts a kind's count at zero, since Prometheus sees no increase in a first sample.
func ExportDrift(kind string) { driftCorrected.WithLabelValues(kind) }

// CountDrift counts a reconcile that corrected drift.
func CountDrift(mg index.Managed) { driftCorrected.WithLabelValues(index.KindOf(mg)).Inc() }

// Forget drops the count of an object that is gone.
func Forget(uid types.UID) { blocked.Delete(uid) }

func countBlocked(uid types.UID, n int) {
	if n == 0 {
		Forget(uid)
		return
	}
	blocked.Store(uid, n)
}

// Blocked returns an object's last count.
func Blocked(uid types.UID) int {
	v, _ := blocked.Load(uid)
	n, _ := v.(int)
	return n
}
