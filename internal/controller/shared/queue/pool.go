package queue

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// smallestWithSpare is the size from which a pool can afford to keep a slot back.
const smallestWithSpare = 4

// A pool shares its slots among namespaces. The one that holds fewest goes next, and equals
// take turns. The last slot is only for one that holds none, so that a revocation need
// not wait for another team's bulks to end.
type pool struct {
	size, busy int
	held       map[string]int
	// lines has the waiting requests of each namespace that has any, in order of turn.
	lines [][]reconcile.Request
}

func newPool(size int) *pool { return &pool{size: size, held: map[string]int{}} }

func (p *pool) admits(namespace string) bool {
	if p.size >= smallestWithSpare && p.held[namespace] > 0 {
		return p.busy < p.size-1
	}
	return p.busy < p.size
}

func (p *pool) take(req reconcile.Request) {
	p.busy++
	p.held[req.Namespace]++
}

func (p *pool) lineOf(req reconcile.Request) int {
	return slices.IndexFunc(p.lines, func(line []reconcile.Request) bool { return line[0].Namespace == req.Namespace })
}

// takeOrWait gives a request a slot, or else a place in its namespace's line.
func (p *pool) takeOrWait(req reconcile.Request) (taken bool) {
	if p.admits(req.Namespace) {
		p.take(req)
		return true
	}
	if i := p.lineOf(req); i >= 0 {
		p.lines[i] = append(p.lines[i], req)
	} else {
		p.lines = append(p.lines, []reconcile.Request{req})
	}
	return false
}

// withdraw takes a waiting request out of its line.
func (p *pool) withdraw(req reconcile.Request) {
	i := p.lineOf(req)
	if p.lines[i] = slices.DeleteFunc(p.lines[i], func(r reconcile.Request) bool { return r == req }); len(p.lines[i]) == 0 {
		p.lines = slices.Delete(p.lines, i, i+1)
	}
}

// release frees a request's slot, and returns the waiting request that has it now, if any.
func (p *pool) release(req reconcile.Request) (next reconcile.Request, ok bool) {
	p.busy--
	if p.held[req.Namespace]--; p.held[req.Namespace] == 0 {
		delete(p.held, req.Namespace)
	}
	if len(p.lines) == 0 {
		return next, false
	}
	line := slices.MinFunc(p.lines, func(a, b []reconcile.Request) int { return p.held[a[0].Namespace] - p.held[b[0].Namespace] })
	if !p.admits(line[0].Namespace) {
		return next, false
	}
	i := p.lineOf(line[0])
	if p.lines = slices.Delete(p.lines, i, i+1); len(line) > 1 {
		p.lines = append(p.lines, line[1:])
	}
	p.take(line[0])
	return line[0], true
}
