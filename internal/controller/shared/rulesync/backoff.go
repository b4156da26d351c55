package rulesync

import (
	"errors"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// SlowestRetry is the most polls between two tries of a refused request.
const SlowestRetry = 10

// A refusal is Neutron's answer to a request that is not to be repeated soon.
type refusal struct {
	err     error
	wait    time.Duration
	retryAt time.Time
}

// A backoff is what one object's reconciles hand on to each other. It only paces
// requests: a restart that loses it causes one early retry and a longer grace.
type backoff struct {
	// epoch changes with the spec and the guardrails, and when a user asks for a reconcile.
	epoch      string
	refused    map[rule.Rule]refusal
	stuck      map[string]refusal
	orphanedAt map[string]time.Time
	// had is ruleplan.State.Had.
	had map[rule.Rule]bool
}

func newBackoff() *backoff {
	return &backoff{refused: map[rule.Rule]refusal{}, stuck: map[string]refusal{}, orphanedAt: map[string]time.Time{}}
}

func (b *backoff) empty() bool { return len(b.refused)+len(b.stuck)+len(b.orphanedAt)+len(b.had) == 0 }

// enter makes every refused request due, if the epoch is a new one.
func (b *backoff) enter(epoch string) {
	if b.epoch != epoch {
		b.epoch = epoch
		clear(b.refused)
		clear(b.stuck)
	}
}

// again returns the refusal that follows r. Its wait doubles, except for a quota,
// which others free at any time.
func (r refusal) again(err error, now time.Time, poll time.Duration) refusal {
	wait := min(max(2*r.wait, poll), SlowestRetry*poll)
	if errors.Is(err, neutron.ErrOverQuota) {
		wait = poll / 2 // Due by the next poll, whatever its jitter.
	}
	return refusal{err: err, wait: wait, retryAt: now.Add(wait)}
}

// overQuota reports whether some rule waits for room.
func (b *backoff) overQuota() bool {
	for _, r := range b.refused {
		if errors.Is(r.err, neutron.ErrOverQuota) {
			return true
		}
	}
	return false
}

// keepWanted forgets the refusals of rules that are no longer wanted, which would
// pile up under a name whose addresses keep changing.
func (b *backoff) keepWanted(entries []ruleplan.Entry) {
	refused := map[rule.Rule]refusal{}
	for _, e := range entries {
		for _, r := range e.Rules {
			if was, ok := b.refused[r]; ok {
				refused[r] = was
			}
		}
	}
	b.refused = refused
}

// keepOnly forgets what is about rules that are now in place or gone, and starts
// the grace of newly orphaned ones.
func (b *backoff) keepOnly(found []ruleplan.Found, orphaned []ruleplan.Found, now time.Time) {
	stuck := map[string]refusal{}
	for _, f := range found {
		delete(b.refused, f.Rule)
		if r, ok := b.stuck[f.ID]; ok {
			stuck[f.ID] = r
		}
	}
	since := map[string]time.Time{}
	for _, f := range orphaned {
		if since[f.ID] = b.orphanedAt[f.ID]; since[f.ID].IsZero() {
			since[f.ID] = now
		}
	}
	b.stuck, b.orphanedAt = stuck, since
}
