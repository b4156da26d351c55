// Package function is the composition function: it reads a policy out of
// Crossplane's request, has internal/policy compile it, and answers with the
// managed resources that it calls for and a status that tells how far they are.
package function

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// A Function composes network policies. Only the TTL of a response depends on
// earlier requests.
type Function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer

	log        logging.Logger
	ttlLimiter ttlLimiter
	now        func() time.Time
}

// New returns a Function.
func New(log logging.Logger) *Function {
	return &Function{log: log, ttlLimiter: newTTLLimiter(), now: time.Now}
}

// RunFunction runs one step of a Composition's pipeline. It reports what lasts
// through conditions, since Crossplane turns a result into an event on every run.
func (f *Function) RunFunction(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	f.log.Debug("Running function", "tag", req.GetMeta().GetTag())
	rsp := response.To(req, response.DefaultTTL)
	switch err := f.run(ctx, req, rsp); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		// Crossplane applies nothing after a fatal result, but leaves a claim
		// Ready. So this is for faults that no policy can cause.
		response.Fatal(rsp, err)
	}
	return rsp, nil
}

func (f *Function) run(ctx context.Context, req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) error {
	if req.GetObserved().GetComposite().GetResource() == nil {
		return errors.New("the request has no composite resource")
	}
	xr, err := readComposite(req.GetObserved().GetComposite().GetResource())
	if err != nil {
		return fmt.Errorf("cannot read the composite resource: %w", err)
	}
	observed, err := readChildren(req)
	if err != nil {
		return err
	}
	forgot := false
	if len(observed) == 0 {
		if observed, err = xr.forgotten(req, rsp); err != nil {
			return err
		}
		forgot = len(observed) > 0
	}
	bound, err := xr.bind(req, rsp)
	if err != nil {
		return err
	}
	now := f.now()
	c := composer{xr: xr, observed: observed, edits: unseal(observed), subnets: readSubnets(observed), guardrails: bound.guardrails, now: now}
	succession, err := c.superseded(req, rsp)
	if err != nil || discarded(req, rsp) {
		return err
	}
	var findings policy.Findings
	c.spec, findings = xr.policy()

	polled := true
	switch {
	case succession != nil:
		err = c.retire(rsp, succession)
	case forgot: // Crossplane deletes only what it refers to, so the edit waits for the next run.
		err = c.hold(rsp, v1alpha1.ReasonApplying, "finding the policy's objects again", "they are found")
	case c.spec == nil || len(bound.faults) > 0:
		polled, err = false, c.refuse(rsp, bound.faults, findings)
	case bound.awaited != "":
		err = c.hold(rsp, v1alpha1.ReasonApplying, bound.awaited, "the guardrails are known")
	default:
		polled, err = c.answer(ctx, req, rsp, findings)
	}
	// No event matters to a superseded composite that has nothing left.
	if children := len(rsp.GetDesired().GetResources()); children > 0 || succession == nil {
		rsp.Meta.Ttl = durationpb.New(c.untilExpiry(f.ttlLimiter.ttl(now, xr, req.GetMeta().GetTag(), children, polled)))
	}
	return err
}

// answer composes the policy, and reports whether news is to be expected soon. findings are those of reading it.
func (c composer) answer(ctx context.Context, req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse, findings policy.Findings) (polled bool, _ error) {
	out, err := c.evaluateOnSubnets(ctx, req)
	if err != nil {
		return false, err
	}
	findings = slices.Concat(findings, out.findings)
	if errs := findings.Of(policy.Error); len(out.faults)+len(errs) > 0 {
		return false, c.refuse(rsp, out.faults, errs)
	}
	setValid(rsp, findings)
	if leaving := c.leaving(); len(leaving) > 0 {
		return true, c.move(rsp, leaving)
	}
	before := c
	before.observed = maps.Clone(c.observed)
	c.withhold(out.children)
	switch obstacle, err := c.stage(ctx, req, &out); {
	case err != nil:
		return false, err
	case obstacle != "":
		return false, before.hold(rsp, v1alpha1.ReasonEditNotOrdered, describeUnordered(obstacle), "the edit fits")
	}
	if err := c.takeBack(out.children); err != nil {
		return false, err
	}
	polled = c.conclude(&out, c.now)
	return polled, c.apply(rsp, out)
}

// conclude works out a composition's status, and reports whether news is to be expected soon.
func (c composer) conclude(out *composition, now time.Time) (polled bool) {
	c.assessAll(out.children)
	out.tiers = c.tiers(out.children)
	out.reason, out.message = summarize(out.children)
	// No wait will end this hold.
	if len(out.unreleased) > 0 && out.reason == v1alpha1.ReasonApplying {
		out.reason, out.message = v1alpha1.ReasonAttachmentFailed, describeUnreleased(out.unreleased)
	}
	if len(out.subnetErrors) > 0 && (out.reason == v1alpha1.ReasonApplied || out.reason == v1alpha1.ReasonApplying) {
		out.reason, out.message = v1alpha1.ReasonGroupFailed, "the essentials of new or changed subnets are left out: "+describeFindings(out.subnetErrors)
	}
	busy, stalled := out.reason == v1alpha1.ReasonApplying, c.xr.stalled(now)
	// What a network names may never come, so that wait is told at once, and not polled.
	polled = busy && !slices.ContainsFunc(out.children, func(each composedResource) bool { return each.external })
	if polled && (len(out.holds) == 0 || !stalled) {
		out.message, out.tiers = c.xr.debounce(now, out.message, out.tiers)
	} else {
		out.message = describeStall(out.message, out.holds)
	}

	trouble := ""
	switch done := out.reason == v1alpha1.ReasonApplied; {
	case done && c.xr.unanswered(now):
		trouble = fmt.Sprintf("the provider has not judged PortAttachment %s: check that it runs, and is as new as the function", c.name(resourceKey{kind: attachmentKind}))
	case !done && (!busy || stalled):
		trouble = cmp.Or(out.message, out.reason)
	}
	out.enforced = c.enforcement(out.children, trouble)
	return polled || out.reason == v1alpha1.ReasonApplied && !out.enforced.fresh
}

// evaluate compiles a policy, composes it, and makes every check.
func (c composer) evaluate(req *fnv1.RunFunctionRequest) (composition, error) {
	result := policy.Compile(c.xr.policyName(), c.spec, c.env())
	if faults := ownFaults(c.guardrails, result.Findings); len(faults) > 0 {
		return composition{faults: faults}, nil
	}
	// Advice on guardrails is for their own status.
	result.Findings = slices.DeleteFunc(result.Findings, func(f policy.Finding) bool { return f.Severity == policy.Warning && f.InGuardrails() })
	out, err := c.compose(result)
	if err != nil {
		return out, err
	}
	sizes, err := c.checkSize(req, out.children)
	out.result, out.faults = result, checkKeys(req, out.children)
	out.findings = slices.Concat(result.Findings, out.findings, c.checkNetworks(), sizes)
	return out, err
}

func (c composer) env() policy.Env {
	return policy.Env{Namespace: c.xr.groupNamespace(), Guardrails: c.guardrails, Subnets: c.subnets, Now: c.now}
}
