// Package node stands in for a kubelet and the Deployment controller: it runs
// each replica of a Deployment as a process, straight from its image.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

const syncInterval = 500 * time.Millisecond

// Options say where and how a Node runs pods.
type Options struct {
	// Cluster gives the API server's address and CA, which pods are told.
	Cluster *rest.Config
	// Dir holds each pod's files and its Record.
	Dir string
	// Registry is the only one that images are pulled from.
	Registry string
	// Chroot confines a pod to its image. It needs root, if only in a user namespace.
	Chroot bool
	// SetUser runs a confined pod as the user that it asks for. It needs real root.
	SetUser bool
}

// A Node runs the Deployments of a cluster.
type Node struct {
	opts  Options
	kube  client.Client
	procs *proc.Group

	mu   sync.Mutex // Only Run's goroutine writes to pods.
	pods map[slot]*pod
}

// A slot is one replica of one Deployment.
type slot struct {
	deployment types.UID
	replica    int32
}

// New returns a Node that runs its pods in procs.
func New(kube client.Client, procs *proc.Group, o Options) *Node {
	return &Node{opts: o, kube: kube, procs: procs, pods: map[slot]*pod{}}
}

// Run runs pods until the context ends, and then stops them.
func (n *Node) Run(ctx context.Context) {
	defer n.retain(nil)
	for {
		if err := n.sync(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("Cannot sync Deployments", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(syncInterval):
		}
	}
}

func (n *Node) sync(ctx context.Context) error {
	list := &appsv1.DeploymentList{}
	if err := n.kube.List(ctx, list); err != nil {
		return err
	}
	wanted := map[slot]*appsv1.Deployment{}
	for _, d := range list.Items {
		for i := range replicas(&d) {
			wanted[slot{d.UID, i}] = &d
		}
	}

	n.retain(wanted)
	n.mu.Lock()
	for s, d := range wanted {
		if n.pods[s] == nil {
			n.pods[s] = n.startPod(ctx, d.DeepCopy(), s.replica)
		}
	}
	n.mu.Unlock()

	errs := []error{n.routeWebhooks(ctx)}
	for _, d := range list.Items {
		errs = append(errs, n.report(ctx, &d))
	}
	return errors.Join(errs...)
}

// retain stops each pod that is not wanted, or is wanted with another template.
func (n *Node) retain(wanted map[slot]*appsv1.Deployment) {
	for s, p := range n.pods {
		if d := wanted[s]; d != nil && equality.Semantic.DeepEqual(d.Spec.Template, p.template) {
			continue
		}
		n.mu.Lock()
		delete(n.pods, s)
		n.mu.Unlock()
		p.stop()
	}
}

func (n *Node) report(ctx context.Context, d *appsv1.Deployment) error {
	problems := make([]error, replicas(d))
	for i := range replicas(d) {
		_, problems[i] = n.pods[slot{d.UID, i}].state()
	}
	status := deploymentStatus(d, problems, metav1.Now())
	if equality.Semantic.DeepEqual(status, d.Status) {
		return nil
	}
	d.Status = status
	return n.kube.Status().Update(ctx, d)
}

// deploymentStatus describes a Deployment from each replica's problem, if any.
// As in a cluster, one that wants no replica is available.
func deploymentStatus(d *appsv1.Deployment, problems []error, now metav1.Time) appsv1.DeploymentStatus {
	s := appsv1.DeploymentStatus{ObservedGeneration: d.Generation}
	c := appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"}
	for i, problem := range problems {
		s.Replicas++
		s.UpdatedReplicas++
		if problem != nil {
			s.UnavailableReplicas++
			c.Status, c.Reason, c.Message = corev1.ConditionFalse, "MinimumReplicasUnavailable", fmt.Sprintf("replica %d: %v", i, problem)
			continue
		}
		s.ReadyReplicas++
		s.AvailableReplicas++
	}
	c.LastUpdateTime, c.LastTransitionTime = now, now
	for _, old := range d.Status.Conditions {
		if old.Type == c.Type && old.Status == c.Status && old.Message == c.Message {
			c = old
		}
	}
	s.Conditions = []appsv1.DeploymentCondition{c}
	return s
}

func replicas(d *appsv1.Deployment) int32 {
	if d.DeletionTimestamp != nil || d.Spec.Replicas == nil {
		return 0
	}
	return *d.Spec.Replicas
}
