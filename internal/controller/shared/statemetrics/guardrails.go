package statemetrics

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

var (
	guardrailsDesc = prometheus.NewDesc("provider_neutron_guardrails_enforced",
		"1 if a ClusterGuardrails is in force in all that it binds, and 0 if not.", []string{"name"}, nil)
	gapsDesc = prometheus.NewDesc("provider_neutron_guardrails_gaps",
		"Places where a ClusterGuardrails is not in force.", []string{"name"}, nil)
)

// guardrailGauges reads the cache at each scrape, since there are few.
func guardrailGauges(ctx context.Context, x *index.Index) []prometheus.Metric {
	all, _ := index.Find[*guardrailsv1.ClusterGuardrails](ctx, x, guardrailsv1.Kind, index.All)
	var gauges []prometheus.Metric
	for _, g := range all {
		enforced := 0.0
		if c := g.Status.GetCondition(guardrailsv1.TypeEnforced); c.Status == corev1.ConditionTrue && c.ObservedGeneration == g.Generation {
			enforced = 1
		}
		gauges = append(gauges,
			prometheus.MustNewConstMetric(guardrailsDesc, prometheus.GaugeValue, enforced, g.Name),
			prometheus.MustNewConstMetric(gapsDesc, prometheus.GaugeValue, float64(g.Status.GapCount), g.Name))
	}
	return gauges
}
