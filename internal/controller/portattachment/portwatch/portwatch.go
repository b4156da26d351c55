// Package portwatch finds new and changed ports between polls. It sends one small list for each
// login and project, however many attachments they have, and asks for a reconcile of those concerned.
package portwatch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// duty is how many times longer than a list of all of a project's ports the pause before the
// next must be. Neutron works for each port that it lists, however little it says of it.
const duty = 10

// An Interest is what one attachment has seen of a project's ports, and which of them matter to it.
type Interest struct {
	Generation int64
	Seen       []secgroup.Port
	Concerns   func(secgroup.Port) bool
	// TagSets are those by which it selects. An empty one stands for any other way of selecting.
	TagSets [][]string
	// Servers is set if it selects by what Nova knows.
	Servers bool
}

// A Watch is safe for concurrent use.
type Watch struct {
	// Interval is the pause between lists, and Patience the longest after failures. With no
	// Interval nothing is watched.
	Interval, Patience time.Duration
	// Active reports whether an attachment is still to be watched for.
	Active func(context.Context, types.NamespacedName) bool
	Logger logging.Logger

	mu       sync.Mutex
	life     context.Context
	queue    workqueue.TypedInterface[reconcile.Request]
	projects map[key]*project
	members  map[types.NamespacedName]*project
}

type key struct {
	client  *neutron.Client
	project string
}

type project struct {
	*neutron.Project

	key key
	// interests has nil for a member that is in a reconcile, or has nothing to watch for.
	interests map[types.NamespacedName]*Interest
	// failing is set while the last list has failed.
	failing bool
	stop    context.CancelFunc
}

// Start makes a Watch a controller's source. That is called before the first reconcile.
func (w *Watch) Start(life context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.life, w.queue, w.projects, w.members = life, q, map[key]*project{}, map[types.NamespacedName]*project{}
	return nil
}

// Join begins an attachment's reconcile, and returns what its login has read of the project. It
// also reports whether the ports have been watched for this generation since its last reconcile.
func (w *Watch) Join(name types.NamespacedName, generation int64, client *neutron.Client, id string) (_ *neutron.Project, watched bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	k := key{client, id}
	if p := w.members[name]; p != nil && p.key != k {
		w.leave(name)
	}
	p := w.projects[k]
	if p == nil {
		p = &project{Project: client.Project(id), key: k, interests: map[types.NamespacedName]*Interest{}}
		var ctx context.Context
		ctx, p.stop = context.WithCancel(w.life)
		if w.projects[k] = p; w.Interval > 0 {
			go w.run(ctx, p)
		}
	}
	last := p.interests[name]
	w.members[name], p.interests[name] = p, nil
	return p.Project, last != nil && last.Generation == generation && !p.failing
}

// Follow ends a reconcile. The attachment gets another when a port that concerns it differs from what it has seen.
func (w *Watch) Follow(name types.NamespacedName, i Interest) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if p := w.members[name]; p != nil && w.Interval > 0 {
		p.interests[name] = &i
	}
}

// Leave forgets an attachment, and with the last of them its project.
func (w *Watch) Leave(name types.NamespacedName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.leave(name)
}

func (w *Watch) leave(name types.NamespacedName) {
	p := w.members[name]
	if p == nil {
		return
	}
	delete(w.members, name)
	if delete(p.interests, name); len(p.interests) == 0 {
		p.stop()
		delete(w.projects, p.key)
	}
}

func (w *Watch) run(ctx context.Context, p *project) {
	var nextWhole time.Time
	for pause := w.Interval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		tagSets, servers := w.wanted(ctx, p)
		if len(tagSets) == 0 {
			continue
		}
		var err error
		var since time.Time // Between whole lists, only a new server's port is a reason to ask Nova.
		if began := time.Now(); began.Before(nextWhole) {
			err = p.ReadArrivals(ctx, tagSets)
		} else {
			since, err = began, p.ReadChanges(ctx)
		}
		if servers && err == nil {
			err = p.ReadServers(ctx, since)
		}
		if !since.IsZero() {
			nextWhole = time.Now().Add(duty * time.Since(since))
		}
		if pause = min(2*pause, max(w.Patience, w.Interval)); err == nil {
			pause = w.Interval
		} else {
			w.Logger.Debug("Cannot watch ports", "project", p.ID, "error", err)
		}
		w.notify(p, err != nil)
	}
}

// wanted returns the tag sets of all that are still to be watched for, and whether any needs Nova.
func (w *Watch) wanted(ctx context.Context, p *project) (tagSets [][]string, servers bool) {
	w.mu.Lock()
	interests := maps.Clone(p.interests)
	w.mu.Unlock()
	for name, i := range interests {
		switch {
		case i == nil:
		case w.Active(ctx, name):
			tagSets, servers = append(tagSets, i.TagSets...), servers || i.Servers
		default:
			w.mu.Lock()
			if p.interests[name] == i {
				p.interests[name] = nil
			}
			w.mu.Unlock()
		}
	}
	return tagSets, servers
}

func (w *Watch) notify(p *project, failed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p.failing = failed
	ports := p.Ports()
	for name, i := range p.interests {
		if i == nil {
			continue
		}
		if slices.ContainsFunc(secgroup.Changed(i.Seen, ports), i.Concerns) {
			w.queue.Add(reconcile.Request{NamespacedName: name})
		}
		i.Seen = ports
	}
}
