package rulesync

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

// New rule objects of one group are added in one bulk. Each first saves its
// finalizer and its group, so that it can clean up whatever happens, and waits for
// more to come. The first whose wait is over is the leader, and adds the others'
// rules with their markers. Those members then find their rules in place. It is
// only a saving: a member whose rule is not there adds it as if there were no batch.
const (
	// A batch closes once no object has joined it for a window, or after mostWindows windows.
	mostWindows = 12
	// slowestLook spaces out the reconciles of an object that waits.
	slowestLook = time.Second
)

// A batchKey keeps apart objects that may differ in what they are allowed.
type batchKey struct{ namespace, groupID, configKind, configName string }

// A member is one version of an object's spec.
type member struct {
	name       string
	uid        types.UID
	generation int64
}

func memberOf(mg index.Managed) member { return member{mg.GetName(), mg.GetUID(), mg.GetGeneration()} }

type batch struct {
	key         batchKey
	members     []member
	first, last time.Time
	led         bool
}

// batches is safe for concurrent use. The zero value is empty.
type batches struct {
	mu sync.Mutex
	// open has the batches that objects may still join.
	open     map[batchKey]*batch
	byMember map[types.UID]*batch
}

func (bs *batches) join(key batchKey, m member, now time.Time) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if bs.open == nil {
		bs.open, bs.byMember = map[batchKey]*batch{}, map[types.UID]*batch{}
	}
	b := bs.open[key]
	if b == nil {
		b = &batch{key: key, first: now}
		bs.open[key] = b
	}
	b.members, b.last, bs.byMember[m.uid] = append(b.members, m), now, b
}

// poll says how long an object has yet to wait, or else which batch it now leads, if any.
func (bs *batches) poll(uid types.UID, now time.Time, window time.Duration) (time.Duration, *batch) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	switch b := bs.byMember[uid]; {
	case b == nil:
		return 0, nil
	case b.led, now.Sub(b.last) < window && now.Sub(b.first) < mostWindows*window:
		return min(max(now.Sub(b.first), window), slowestLook), nil
	default:
		b.led = true
		bs.close(b)
		return 0, b
	}
}

// close keeps more objects from joining a batch.
func (bs *batches) close(b *batch) {
	if bs.open[b.key] == b {
		delete(bs.open, b.key)
	}
}

// resign lets another member lead, for a leader that was postponed.
func (bs *batches) resign(b *batch) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	b.led = false
}

// end lets the members go on.
func (bs *batches) end(b *batch) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	for _, m := range b.members {
		if bs.byMember[m.uid] == b {
			delete(bs.byMember, m.uid)
		}
	}
}

func (bs *batches) forget(uid types.UID) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	b := bs.byMember[uid]
	if delete(bs.byMember, uid); b == nil || b.led {
		return
	}
	if b.members = slices.DeleteFunc(b.members, func(m member) bool { return m.uid == uid }); len(b.members) == 0 {
		bs.close(b)
	}
}
