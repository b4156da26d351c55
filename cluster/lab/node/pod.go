package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

const restartDelay = time.Second

var errStarting = errors.New("the process is starting")

// A pod keeps one replica's process running.
type pod struct {
	name string
	// role is "provider" or "function" for a package, else the Deployment's name.
	role     string
	log      string
	template corev1.PodTemplateSpec

	namespace string
	cancel    context.CancelFunc
	done      chan struct{}

	mu        sync.Mutex
	addresses Addresses
	problem   error // Nil while the process is ready.
}

func (n *Node) startPod(ctx context.Context, d *appsv1.Deployment, replica int32) *pod {
	ctx, cancel := context.WithCancel(ctx)
	p := &pod{
		name: fmt.Sprintf("%s-%d", d.Name, replica), namespace: d.Namespace, role: d.Name, template: d.Spec.Template,
		cancel: cancel, done: make(chan struct{}), problem: errStarting,
	}
	for _, role := range []string{"provider", "function"} {
		if _, ok := p.template.Labels["pkg.crossplane.io/"+role]; ok {
			p.role = role
		}
	}
	if p.log = p.role; replica > 0 {
		p.log = fmt.Sprintf("%s-%d", p.role, replica)
	}
	go func() {
		defer close(p.done)
		n.keepRunning(ctx, p)
	}()
	return p
}

func (n *Node) keepRunning(ctx context.Context, p *pod) {
	root := filepath.Join(n.opts.Dir, p.namespace+"_"+p.name)
	defer os.RemoveAll(root)

	// A restart keeps the files and the addresses, as a container's does.
	var c *container
	for {
		var err error
		if c == nil {
			c, err = n.createContainer(ctx, p, root)
		}
		if err == nil {
			err = n.runOnce(ctx, p, c)
		}
		if ctx.Err() != nil {
			return
		}
		slog.Info("Restarting a pod", "pod", p.name, "cause", err)
		p.setState(nil, err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(restartDelay):
		}
	}
}

// runOnce runs the process until it or the context ends, and says which did.
func (n *Node) runOnce(ctx context.Context, p *pod, c *container) error {
	process, err := n.procs.Start(c.command)
	if err != nil {
		return err
	}
	defer process.Stop()

	record := c.root + recordSuffix
	defer os.Remove(record)
	if err := writeRecord(record, Record{Name: p.name, Role: p.role, PID: process.PID(), Addresses: c.addresses}); err != nil {
		return err
	}
	if err := process.Await(ctx, proc.Listening("tcp", c.addresses.probe())); err != nil {
		return err
	}
	p.setState(c.addresses, nil)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-process.Done():
		return fmt.Errorf("the process ended: see %s", n.procs.LogPath(p.log))
	}
}

func (p *pod) stop() {
	p.cancel()
	<-p.done
}

// state returns the addresses of a ready pod, or why it is not ready.
func (p *pod) state() (Addresses, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.addresses, p.problem
}

func (p *pod) setState(a Addresses, problem error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.addresses, p.problem = a, problem
}
