package rulesync

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// A Report is how an object's rules stand.
type Report struct { //nolint:errname // Only its Outcome can be an error.
	status.Outcome

	// Invalid is set if the spec is rejected whole.
	Invalid bool
	// Rules has one status for each rule of the spec.
	Rules []v1alpha1.RuleStatus
	// Unmanaged are the rules that no spec accounts for.
	Unmanaged []ruleplan.Found
	// Present is whether the group has a rule that the object wants.
	Present bool
	// Unwanted describes the rules that the object is to revoke.
	Unwanted []string
}

// Report judges the last read.
func (e *Edit) Report() Report {
	s := e.survey()
	r := Report{Outcome: e.outcome(s), Rules: s.rules, Unmanaged: e.plan.Unmanaged, Present: s.present, Unwanted: describeAll(e.unwanted())}
	if e.invalid != nil {
		r.Outcome, r.Invalid = status.Rejected(e.invalid), true
		if blocked := e.blocked(); e.input.Frozen && len(blocked) > 0 {
			r.Message = sentences(r.Message, textfmt.Summarize(blocked))
		}
	}
	return r
}

func describe(w ruleplan.Want) string { return fmt.Sprintf("rule %q (%s)", w.Entry.Marker, w.Rule) }

func describeFound(f ruleplan.Found) string {
	if f.Marker == "" {
		return fmt.Sprintf("rule %s (%s)", f.ID, f.Rule)
	}
	return fmt.Sprintf("rule %q (%s, id %s)", f.Marker, f.Rule, f.ID)
}

const bulkInFlight = "waiting, since a request to add rules got no answer, and Neutron lists rules before they are in force"

// A survey is how the actor's entries stand against the last read.
type survey struct {
	rules []v1alpha1.RuleStatus
	// Each of these has one line for an entry, however many rules it stands for.
	rejected, overQuota, waiting, missing, warnings []string
	// present is whether the group has any rule that the actor wants, and
	// bulkInFlight whether some entry lacks nothing but time.
	present, bulkInFlight bool
}

func (e *Edit) survey() survey {
	byRule := make(map[rule.Rule][]ruleplan.Found, len(e.input.Found))
	for _, f := range e.input.Found {
		byRule[f.Rule] = append(byRule[f.Rule], f)
	}
	blocking := map[ruleplan.Marker]bool{}
	for _, h := range e.plan.Held {
		if e.lasts(h) {
			blocking[h.For.Entry.Marker] = true
		}
	}
	var s survey
	for i := range e.plan.Carved {
		e.surveyEntry(&s, &e.plan.Carved[i], byRule)
	}
	for i := range e.plan.Entries {
		entry := &e.plan.Entries[i]
		st := e.surveyEntry(&s, entry, byRule)
		st.BlocksRevocation = blocking[entry.Marker]
		s.rules = append(s.rules, st)
	}
	return s
}

func (e *Edit) surveyEntry(s *survey, entry *ruleplan.Entry, byRule map[rule.Rule][]ruleplan.Found) v1alpha1.RuleStatus {
	st := v1alpha1.RuleStatus{State: v1alpha1.RuleApplied}
	text, _ := ruleplan.SplitDescription(entry.Marker.Describe(entry.Description))
	var missing []ruleplan.Want
	for _, r := range entry.Rules {
		if len(byRule[r]) == 0 && !r.IsPlaceholder() {
			missing = append(missing, ruleplan.Want{Rule: r, Entry: entry})
		}
		for _, f := range byRule[r] {
			st.IDs, s.present = append(st.IDs, f.ID), true
			if f.Description != text && st.Message == "" {
				st.Message = fmt.Sprintf("Neutron cannot edit a description, and still has %q", f.Description)
			}
		}
	}

	refused := slices.IndexFunc(missing, func(m ruleplan.Want) bool { return e.backoff.refused[m.Rule].err != nil })
	forbidden := slices.IndexFunc(missing, func(m ruleplan.Want) bool { return e.plan.Forbidden[m.Rule] != "" })
	switch {
	case entry.Err != nil:
		st.State, st.Reason, st.Message = v1alpha1.RuleRejected, v1alpha1.ReasonRejected, entry.Err.Error()
	case entry.Oversized:
		st.State, st.Reason, st.Message = v1alpha1.RuleRejected, v1alpha1.ReasonQuotaExceeded, entry.Refusal
		s.overQuota = append(s.overQuota, about(entry, entry.Refusal))
	case forbidden >= 0:
		want := missing[forbidden]
		st.State, st.Reason, st.Message = v1alpha1.RuleRejected, v1alpha1.ReasonRejected, fmt.Sprintf("%s: %s", want.Rule, e.whyMissing(want))
		s.rejected = append(s.rejected, fmt.Sprintf("%s: %s", describe(want), e.whyMissing(want)))
	case entry.Refusal != "":
		st.State, st.Reason, st.Message = v1alpha1.RuleRejected, v1alpha1.ReasonRejected, entry.Refusal
		s.rejected = append(s.rejected, about(entry, entry.Refusal))
	case refused >= 0:
		want, list, reason := missing[refused], &s.rejected, v1alpha1.ReasonRejected
		if errors.Is(e.backoff.refused[want.Rule].err, neutron.ErrOverQuota) {
			list, reason = &s.overQuota, v1alpha1.ReasonQuotaExceeded
		}
		st.State, st.Reason, st.Message = v1alpha1.RuleRejected, reason, fmt.Sprintf("%s: %s", want.Rule, e.whyMissing(want))
		*list = append(*list, fmt.Sprintf("%s: %s", describe(want), e.whyMissing(want)))
	case len(missing) > 0:
		st.State, st.Message = v1alpha1.RulePending, fmt.Sprintf("Neutron lacks %d of its %d rules", len(missing), len(entry.Rules))
		if st.Reason = v1alpha1.ReasonApplying; e.input.Actor.Mode == ruleplan.ReadOnly {
			st.Reason = v1alpha1.ReasonDrifted
		}
		s.missing = append(s.missing, describe(missing[0]))
	case slices.ContainsFunc(entry.Rules, func(r rule.Rule) bool { return ruleplan.Want{Rule: r}.Filling() }):
		st.State, st.Reason, st.Message = v1alpha1.RulePending, v1alpha1.ReasonApplying, "waiting for the address group of what blocks leave"
	case entry.Awaits != "":
		st.State, st.Reason, st.Message = v1alpha1.RulePending, v1alpha1.ReasonWaitingForReference, ""
		s.waiting = append(s.waiting, about(entry, entry.Awaits))
	case e.input.Actor.InFlight:
		st.State, st.Reason, st.Message, s.bulkInFlight = v1alpha1.RulePending, v1alpha1.ReasonApplying, bulkInFlight, true
	case entry.Note != "":
		st.Reason = cmp.Or(entry.Lapse, v1alpha1.ReasonBlocked)
	}
	if entry.Warning != "" {
		s.warnings = append(s.warnings, about(entry, entry.Warning))
	}
	st.Message = sentences(st.Message, entry.Awaits, entry.Warning, entry.Note)
	return st
}

func about(entry *ruleplan.Entry, text string) string {
	return fmt.Sprintf("rule %q: %s", entry.Marker, text)
}

// sentences joins the texts that are not empty.
func sentences(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(t string) bool { return t == "" }), ". Also ")
}

func (e *Edit) whyMissing(want ruleplan.Want) string {
	err := e.backoff.refused[want.Rule].err
	switch {
	case want.Filling():
		return fmt.Sprint(e.remainderFailure())
	case e.plan.Forbidden[want.Rule] != "":
		return e.plan.Forbidden[want.Rule]
	case errors.As(err, &cutError{}):
		return err.Error()
	case want.Rule.IsPlaceholder():
		return cmp.Or(want.Entry.Awaits, want.Entry.Refusal)
	case errors.Is(err, neutron.ErrOverQuota) && len(e.plan.Held) > 0:
		return fmt.Sprintf("%v: raise the quota, or set updateStrategy: RevokeFirst on the group and accept a short cut in traffic", err)
	case errors.Is(err, neutron.ErrOverQuota):
		return fmt.Sprintf("%v: raise the project's quota, or remove rules", err)
	case err != nil:
		return err.Error()
	case e.postponed[want.Rule]:
		return e.failure.Error()
	}
	return "its own object has yet to add it"
}

// lasts reports whether a hold needs more than time to end.
func (e *Edit) lasts(h ruleplan.Hold) bool {
	if h.For.Filling() {
		return e.remainderFailure() != nil
	}
	return h.Until == ruleplan.Added || h.Until == ruleplan.Stateful && e.whyStateless != nil
}

// blocked describes each unwanted rule that is still in force for a lasting reason.
func (e *Edit) blocked() []string {
	var lines []string
	for _, h := range e.plan.Held {
		switch {
		case !e.lasts(h):
		case h.Until == ruleplan.Added:
			lines = append(lines, fmt.Sprintf("%s stays in force until %s is in place: %s", describeFound(h.Found), describe(h.For), e.whyMissing(h.For)))
		default:
			lines = append(lines, fmt.Sprintf("%s stays in force, for the replies to %s, until the group is stateful: %v", describeFound(h.Found), describe(h.For), e.whyStateless))
		}
	}
	for _, f := range slices.Concat(e.plan.Before, e.plan.After) {
		if err := e.backoff.stuck[f.ID].err; err != nil {
			lines = append(lines, fmt.Sprintf("%s cannot be revoked: %v: if another project added it, have an admin delete it", describeFound(f), err))
		}
	}
	return lines
}

// unwanted returns the rules that the actor is yet to revoke.
func (e *Edit) unwanted() []ruleplan.Found {
	rules := slices.Concat(e.plan.Before, e.plan.After)
	for _, h := range e.plan.Held {
		rules = append(rules, h.Found)
	}
	return rules
}

// outcome sums a survey up. Whatever its reason, it tells of addresses that may be stale.
func (e *Edit) outcome(s survey) status.Outcome {
	o := e.worst(s)
	o.Message = sentences(o.Message, textfmt.Summarize(s.warnings))
	return o
}

// worst picks the reason: an open port that should be closed matters more than a
// closed one that should be open.
func (e *Edit) worst(s survey) status.Outcome {
	unwanted := e.unwanted()
	if e.input.Actor.Mode == ruleplan.ReadOnly && len(s.missing)+len(unwanted) > 0 {
		return status.Is(v1alpha1.ReasonDrifted, "the management policies forbid correcting this: %s", differences(s.missing, unwanted))
	}
	switch blocked := e.blocked(); {
	case len(blocked) > 0:
		return status.StillInForce(len(blocked), "%s", textfmt.Summarize(blocked))
	case e.input.Actor.Mode == ruleplan.Deleting:
		return status.Is(v1alpha1.ReasonApplying, "%s", differences(nil, unwanted))
	case len(s.rejected) > 0:
		return status.Is(v1alpha1.ReasonRejected, "%s", textfmt.Summarize(slices.Concat(s.rejected, s.overQuota)))
	case len(s.overQuota) > 0:
		return status.Is(v1alpha1.ReasonQuotaExceeded, "%s", withCount(s.overQuota))
	case s.bulkInFlight && len(s.missing) == 0:
		return status.Is(v1alpha1.ReasonApplying, bulkInFlight)
	case len(s.missing)+len(unwanted) > 0:
		return status.Is(v1alpha1.ReasonApplying, "%s", differences(s.missing, unwanted))
	case e.Writes() && neutron.Refused(e.remainderFailure()):
		return status.StillInForce(1, "%v", e.remainderFailure())
	case e.Writes() && len(e.remainderWork()) > 0:
		return status.Is(v1alpha1.ReasonApplying, "%s", textfmt.Summarize(e.remainderWork()))
	case len(s.waiting) > 0:
		return status.Is(v1alpha1.ReasonWaitingForReference, "%s", textfmt.Summarize(s.waiting))
	case len(e.plan.Unmanaged) > 0:
		return status.Is(v1alpha1.ReasonApplied, "left in place, though no spec accounts for them: %s", textfmt.Each(e.plan.Unmanaged, describeFound))
	}
	return status.Outcome{Reason: v1alpha1.ReasonApplied}
}

// withCount gives the first of several lines that all have the same cause.
func withCount(lines []string) string {
	if len(lines) == 1 {
		return lines[0]
	}
	return fmt.Sprintf("%s (%d entries have no room)", lines[0], len(lines))
}

func differences(missing []string, unwanted []ruleplan.Found) string {
	return cmp.Or(textfmt.Differences(missing, describeAll(unwanted)), "nothing is left to revoke")
}

func describeAll(rules []ruleplan.Found) []string {
	texts := make([]string, len(rules))
	for i, f := range rules {
		texts[i] = describeFound(f)
	}
	return texts
}
