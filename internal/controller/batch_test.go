//go:build !e2e || lint

package controller_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

func TestANewRuleObjectCostsThreeWritesToTheAPIServer(t *testing.T) {
	const n = 30
	var before int64
	r, _, rules, _ := batchOf(t, n, func(r *rig.Rig) { before = r.KubeWrites() })
	for _, o := range rules {
		o.Await(rig.Settled)
	}
	r.AwaitQuiet()
	// Its finalizer and group, its first Ready, and its status. The host has a few more.
	if got := r.KubeWrites() - before; got > 3*n+10 {
		t.Errorf("want about %d writes, got %d", 3*n, got)
	}
}

func TestABatchIsNotSentAgainAfterACrashWhileItMayYetLand(t *testing.T) {
	var sent atomic.Bool
	land := make(chan struct{})
	r, g, rules, want := batchOf(t, 3, func(r *rig.Rig) {
		r.Neutron.Before(func(req proxy.Request) proxy.Action {
			if !rig.AddsRules(req) || !sent.CompareAndSwap(false, true) {
				return nil
			}
			r.Kill()
			return proxy.DeliverLate(land)
		})
	}, rig.Tune(func(s *reconciler.Settings) { s.SettleTime = 10 * time.Second }))
	awaitFlag(r, &sent, "a bulk of rules")
	r.Stop()
	// Only the host has a status. Its wait would hold the guests back, and hide whether they wait.
	applying := func(o *rig.Object) bool { return o.Check("SubResourcesReady=False/Applying") == nil }
	guests := slices.DeleteFunc(slices.Clone(rules), applying)
	hosts := slices.DeleteFunc(slices.Clone(rules), func(o *rig.Object) bool { return !applying(o) })
	for _, o := range hosts {
		o.Patch(`metadata: {annotations: {crossplane.io/paused: "true"}}`)
	}
	r.Start()
	// With that status, a guest has found its rule missing, and is about to send it.
	r.Await(func() error {
		if !slices.ContainsFunc(guests, applying) {
			return errors.New("want a guest to have planned")
		}
		return nil
	})
	close(land)
	for _, o := range hosts {
		o.Patch("metadata: {annotations: {crossplane.io/paused: null}}")
	}
	for _, o := range rules {
		o.Await(rig.Settled)
	}
	g.Holds(want...)
	wantWrites(t, r, "POST")
}

func TestOneRefusedRuleDoesNotBreakUpItsBatch(t *testing.T) {
	r, g, rules, want := batchOf(t, 32, func(r *rig.Rig) { r.Refuse(`"port_range_min":1020`) })
	rules[20].Await("Ready=False SubResourcesReady=False/Rejected", rig.Refusal)
	for _, o := range slices.Delete(rules, 20, 21) {
		o.Await(rig.Settled)
	}
	g.Holds(slices.Delete(want, 20, 21)...)
	// The whole bulk, five halvings, and the refused object's own try.
	if writes := r.Neutron.Writes(); len(writes) > 1+2*5+1 {
		t.Errorf("want at most 12 bulks, got %v", writes)
	}
}

func TestDeletionWaitsForAnotherObjectsBulkThatMayYetLand(t *testing.T) {
	var sent, landed atomic.Bool
	cut, land := make(chan struct{}), make(chan struct{})
	r, g, rules, _ := batchOf(t, 3, func(r *rig.Rig) {
		r.Neutron.Before(func(req proxy.Request) proxy.Action {
			if !rig.AddsRules(req) {
				return nil
			}
			sent.Store(true)
			select {
			case <-cut:
			case <-t.Context().Done():
			}
			return proxy.DeliverLate(land)
		})
	}, rig.Tune(func(s *reconciler.Settings) { s.SettleTime = 10 * time.Second }))
	awaitFlag(r, &sent, "a bulk of rules")
	for _, o := range rules {
		o.Delete()
	}
	// The pauses only give a deletion that does not wait its chance to overtake the bulk.
	time.Sleep(time.Second / 2)
	close(cut)
	time.Sleep(time.Second / 2)
	r.Neutron.After(func(req proxy.Request) {
		if rig.AddsRules(req) {
			landed.Store(true)
		}
	})
	close(land)
	awaitFlag(r, &landed, "the bulk to land")
	for _, o := range rules {
		o.AwaitGone()
	}
	g.Holds()
}
