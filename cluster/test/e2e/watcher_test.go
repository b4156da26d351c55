//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
)

// A watcher checks, after each write of the provider's, what the fleet's ports allow.
type watcher struct {
	fleet

	mu sync.Mutex
	// least and most have "PORT RULE" for each rule of a port's groups.
	least, most sets.Set[string]
}

// watch starts with the ports held to just what they allow now.
func (f fleet) watch() *watcher {
	f.Helper()
	w := &watcher{fleet: f}
	w.settle()
	f.proxy.After(func(req proxy.Request) {
		if req.IsWrite() {
			w.check("after " + req.String())
		}
	})
	f.Cleanup(w.stop)
	return w
}

func (w *watcher) stop() {
	w.proxy.After(nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.most = nil
}

func (w *watcher) allowed(ctx context.Context) (sets.Set[string], error) {
	rules := sets.New[string]()
	for name, id := range w.ports {
		port, err := w.Project.GetPort(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, id := range port.Groups {
			g, err := w.Project.GetGroup(ctx, id)
			if err != nil {
				return nil, err
			}
			for _, r := range g.Rules {
				rules.Insert(fmt.Sprint(name, " ", r))
			}
		}
	}
	return rules, nil
}

func (w *watcher) check(when string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.most == nil {
		return
	}
	now, err := w.allowed(w.Context())
	if err != nil { // A group went between the two reads, and its deletion is checked too.
		return
	}
	if lost, gained := w.least.Difference(now), now.Difference(w.most); len(lost)+len(gained) > 0 {
		w.Errorf("%s, the ports lack %q and allow %q", when, sets.List(lost), sets.List(gained))
	}
}

// settle holds the ports to what they allow now.
func (w *watcher) settle() {
	w.Helper()
	now, err := w.allowed(w.Context())
	w.Must(err)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.least, w.most = now, now.Clone()
}

// edit lets some rules go and others come while it runs, and then holds the ports to that.
func (w *watcher) edit(going, coming []string, run func()) {
	w.Helper()
	w.mu.Lock()
	w.least.Delete(going...)
	w.most.Insert(coming...)
	w.mu.Unlock()
	run()
	w.mu.Lock()
	w.most.Delete(going...)
	w.least.Insert(coming...)
	w.mu.Unlock()
	w.check("after the edit")
}
