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
	found neutron.Quotas
}

// Quotas returns a project's quotas as they were at some time after since, as far as
// the cloud tells them. The objects of one poll share a request.
func (c *Conn) Quotas(ctx context.Context, project string, since time.Time) neutron.Quotas {
	q := &c.Reads.quotas
	q.mu.Lock()
	defer q.mu.Unlock()
	if last, ok := q.read[project]; ok && !last.began.Before(since) {
		return last.found
	}
	if q.read == nil {
		q.read = map[string]quotaRead{}
	}
	began := time.Now()
	found, _ := c.GetQuotas(ctx, project) // Then only a write can tell.
	q.read[project] = quotaRead{began, found}
	return found
}
