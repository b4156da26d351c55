package ruleset

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/index"
)

var (
	driftMended = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "provider_neutron_drift_mended_total",
		Help: "Passes that undid a change made in the cloud.",
	}, []string{"kind"})

	revocationsBlocked = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "provider_neutron_revocations_blocked",
		Help: "Unwanted rules that are still in force, for each object that has any.",
	}, []string{"kind", "namespace", "name"})
)

func kindOf(mg index.Managed) string {
	if _, ok := mg.(*v1alpha1.SecurityGroupRule); ok {
		return v1alpha1.SecurityGroupRuleKind
	}
	return v1alpha1.SecurityGroupKind
}

func objectLabels(mg index.Managed) prometheus.Labels {
	return prometheus.Labels{"kind": kindOf(mg), "namespace": mg.GetNamespace(), "name": mg.GetName()}
}
