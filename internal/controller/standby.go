package controller

import (
	"context"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// warmInterval is how soon a standby notices a kind that has got its CRD.
const warmInterval = 5 * time.Second

// A standby fills the cache while another replica leads. Reading thousands of
// objects would otherwise add to the time that a takeover takes.
type standby struct{ reconciler.Options }

func (standby) NeedLeaderElection() bool { return false }

func (s standby) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.Manager.Elected():
			return nil
		case <-time.After(warmInterval):
		}
		if err := s.Index.Warm(ctx); err != nil {
			s.Logger.Debug("Cannot fill the cache while standing by", "error", err)
		}
	}
}
