package rulesync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A room is what a poll has learnt of the quota that refused some rules.
type room int

const (
	roomUnknown room = iota
	noRoom
	someRoom
)

// lookForRoom spares a poll a write for each group, which would only be refused again.
func (e *Edit) lookForRoom(ctx context.Context) {
	if !e.Request.Resync || !e.backoff.overQuota() {
		return
	}
	switch q := e.Conn.Quotas(ctx, e.group.ProjectID, e.Request.Since).Rules; {
	case q == nil:
	case q.Lacks(1):
		e.room = noRoom
	default:
		e.room = someRoom
	}
}

// waits reports whether a refused rule is not to be sent yet. Neutron's count of what is used can be
// out of date, so even a full quota is tried now and then.
func (e *Edit) waits(r refusal, now time.Time) bool {
	switch {
	case e.room == roomUnknown || !errors.Is(r.err, neutron.ErrOverQuota):
		return now.Before(r.retryAt)
	case e.room == noRoom:
		return now.Before(r.retryAt.Add(SlowestRetry * e.poll))
	}
	return false
}

// A cutError says what quota the pieces of a blocked rule need.
type cutError struct {
	cut           ruleplan.Cut
	needed, limit int
}

func (e cutError) Error() string {
	return fmt.Sprintf("%s cuts %s into %d rules, which needs a quota of %d security group rules where the project has %d: raise the quota, or %s",
		e.cut.Cause(), e.cut.Whole, len(e.cut.Rules), e.needed, e.limit, ruleplan.UseAddressGroups)
}

func (cutError) Unwrap() error { return neutron.ErrOverQuota }

// refuseCuts refuses all the pieces of each blocked rule that has no room for them. Some would
// close nothing, and would take the room that other groups' blocks need.
func (e *Edit) refuseCuts(ctx context.Context, wants []ruleplan.Want) {
	missing := map[rule.Rule]bool{}
	var cuts []ruleplan.Cut
	for i, w := range wants {
		missing[w.Rule] = !e.triedAdd[w.Rule]
		if i == 0 || w.Entry != wants[i-1].Entry {
			cuts = append(cuts, w.Entry.Cuts...)
		}
	}
	if len(cuts) == 0 {
		return
	}
	quotas, err := e.api.GetQuotas(ctx, e.group.ProjectID)
	if err != nil || quotas.Rules == nil || quotas.Rules.Limit < 0 {
		return // Then only Neutron can tell.
	}
	used := quotas.Rules.Used + quotas.Rules.Reserved
	needed := used + len(slices.DeleteFunc(slices.Clone(wants), func(w ruleplan.Want) bool { return !missing[w.Rule] }))
	slices.SortStableFunc(cuts, func(a, b ruleplan.Cut) int { return len(a.Rules) - len(b.Rules) })
	for _, cut := range cuts {
		pieces := map[rule.Rule]bool{}
		for _, r := range cut.Rules {
			if missing[r] {
				pieces[r], missing[r] = true, false
			}
		}
		if used+len(pieces) <= quotas.Rules.Limit {
			used += len(pieces)
			continue
		}
		e.refuse(cutError{cut, needed, quotas.Rules.Limit}, wants, func(w ruleplan.Want) bool { return pieces[w.Rule] })
	}
}
