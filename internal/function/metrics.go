package function

import (
	"context"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// reasonFatal counts a run that ended before it could judge the policy.
const reasonFatal = "Fatal"

// A counter counts a function's runs by how the policy stands. Nothing else can tell
// Prometheus of an invalid policy: its call succeeds, and its groups stay Ready.
type counter struct {
	fnv1.FunctionRunnerServiceServer

	runs *prometheus.CounterVec
}

func newCounter(fn fnv1.FunctionRunnerServiceServer) counter {
	runs := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "function_network_policy_runs_total",
		Help: "Runs of the function, by the reason of PolicyApplied, or Fatal.",
	}, []string{"reason"})
	// Prometheus sees no increase in a series' first sample.
	for _, reason := range []string{
		v1alpha1.ReasonApplied, v1alpha1.ReasonApplying, v1alpha1.ReasonGroupFailed, v1alpha1.ReasonAttachmentFailed,
		v1alpha1.ReasonLogFailed, v1alpha1.ReasonInvalid, v1alpha1.ReasonInvalidComposition, v1alpha1.ReasonEditNotOrdered,
		v1alpha1.ReasonSuperseded, v1alpha1.ReasonInvalidGuardrails, v1alpha1.ReasonShareFailed, reasonFatal,
	} {
		runs.WithLabelValues(reason)
	}
	return counter{fn, runs}
}

func (c counter) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp, err := c.FunctionRunnerServiceServer.RunFunction(ctx, req)
	if !discarded(req, rsp) || len(rsp.GetResults()) > 0 {
		c.runs.WithLabelValues(reasonOf(rsp)).Inc()
	}
	return rsp, err
}

func reasonOf(rsp *fnv1.RunFunctionResponse) string {
	for _, r := range rsp.GetResults() {
		if r.GetSeverity() == fnv1.Severity_SEVERITY_FATAL {
			return reasonFatal
		}
	}
	for _, c := range rsp.GetConditions() {
		if c.GetType() == v1alpha1.TypePolicyApplied {
			return c.GetReason()
		}
	}
	return reasonFatal
}
