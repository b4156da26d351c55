package rulesync

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
)

// maxInternalErrors is how many rules may meet a 500 of their own before the
// fault is taken to be the server's.
const maxInternalErrors = 3

// errNotOurs stands for a 404 to the deletion of a rule that its group still lists.
var errNotOurs = errors.New("it belongs to another project, as a rule that an admin adds does, so Neutron answered 404")

// revoke deletes rules, one request each. It is the only code that does.
func (e *Edit) revoke(ctx context.Context, rules []ruleplan.Found) {
	end := e.now().Add(e.phase)
	for _, f := range rules {
		if !e.revocable(f) || e.now().After(end) {
			continue
		}
		e.triedRevoke[f.ID], e.unread = true, true
		switch err := e.api.DeleteRule(ctx, f.ID); {
		case err == nil:
			e.revoked = append(e.revoked, f)
			delete(e.backoff.stuck, f.ID)
			e.freedQuota()
		case errors.Is(err, neutron.ErrNotFound): // If the next read lacks it, so does the backoff.
			e.backoff.stuck[f.ID] = e.backoff.stuck[f.ID].again(errNotOurs, e.now(), e.poll)
			e.freedQuota()
		case neutron.Refused(err):
			e.backoff.stuck[f.ID] = e.backoff.stuck[f.ID].again(err, e.now(), e.poll)
		default:
			e.failure = cmp.Or(e.failure, fmt.Errorf("cannot revoke %s: %w", describeFound(f), err))
			if !e.survives(err) {
				return
			}
		}
	}
}

// survives reports whether to go on with other rules after a failure.
func (e *Edit) survives(err error) bool {
	if !errors.Is(err, neutron.ErrInternal) {
		return false
	}
	e.internalErrors++
	return e.internalErrors < maxInternalErrors
}

// freedQuota makes due again the rules that had no room.
func (e *Edit) freedQuota() {
	for r, refused := range e.backoff.refused {
		if errors.Is(refused.err, neutron.ErrOverQuota) {
			delete(e.backoff.refused, r)
			delete(e.triedAdd, r)
		}
	}
}

func (e *Edit) revocable(f ruleplan.Found) bool {
	return !e.triedRevoke[f.ID] && !e.pointedAt[f.ID] && !e.now().Before(e.backoff.stuck[f.ID].retryAt)
}
