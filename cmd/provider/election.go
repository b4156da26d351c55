package main

import (
	"fmt"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"
)

const (
	leaseName = "crossplane-leader-election-provider-neutron"
	// renewDeadline is how long a leader may fail to renew before it exits.
	renewDeadline = 10 * time.Second
)

// elect turns leader election on. The lease is in the pod's namespace, or outside
// a cluster in that of the kubeconfig's context.
func elect(o *ctrl.Options, cfg *rest.Config, podName string) error {
	namespace, _, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}).Namespace()
	if err != nil {
		return fmt.Errorf("cannot tell which namespace the lease belongs in: %w", err)
	}
	o.LeaderElection, o.LeaderElectionReleaseOnCancel = true, true
	o.LeaderElectionID, o.LeaderElectionNamespace, o.RenewDeadline = leaseName, namespace, new(renewDeadline)
	if podName == "" {
		// The manager makes up an identity. The host's name alone would not do:
		// pods on a node's network share it, and would all lead.
		return nil
	}
	o.LeaderElectionResourceLockInterface, err = resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock,
		namespace, leaseName, resourcelock.ResourceLockConfig{Identity: podName}, cfg, renewDeadline)
	if err != nil {
		return fmt.Errorf("cannot create the lease's client: %w", err)
	}
	return nil
}
