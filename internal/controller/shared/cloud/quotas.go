package cloud

import (
	"context"
	"sync"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
)

// quotas has the last answer for each project of a login.
type quotas struct {
	mu   sync.Mutex
	read map[string]quotaRead
}

type quotaRead struct {
	began time.Time
	rules *neutron.Usage
}

// RuleQuota returns a project's quota of rules as it was at some time after since, or nil if
// the cloud does not tell. The objects of one poll share a request.
func (c *Conn) RuleQuota(ctx context.Context, project string, since time.Time) *neutron.Usage {
	q := &c.Reads.quotas
	q.mu.Lock()
	defer q.mu.Unlock()
	if last, ok := q.read[project]; ok && !last.began.Before(since) {
		return last.rules
	}
	if q.read == nil {
		q.read = map[string]quotaRead{}
	}
	began := time.Now()
	found, _ := c.GetQuotas(ctx, project) // Then only a write can tell.
	q.read[project] = quotaRead{began, found.Rules}
	return found.Rules
}
