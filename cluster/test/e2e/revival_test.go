//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/procfs"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// In a foreground deletion, a reconcile of Crossplane's can outlast the objects that it has
// read, and bring them back. Without Delete, any group that those created would leak.
func TestALatePassLeaksNoGroup(t *testing.T) {
	alone(t, func(tn *user) {
		// The finalizer keeps the garbage collector from removing the evidence.
		const witness, tiers = "example.org/witness", "  tiers:\n"
		xr := tn.Policy(shopXR, tiers, "  managementPolicies: [Observe, Create, Update]\n"+tiers)
		xr.SetFinalizers([]string{witness})
		tn.RollOut(xr)
		groups := tn.Groups()
		awaitFinalizers := func(what string, most int) {
			tn.Eventually(what, func() error {
				live := &unstructured.Unstructured{}
				live.SetGroupVersionKind(xr.GroupVersionKind())
				tn.Must(shared.Kube.Get(tn.Context(), client.ObjectKeyFromObject(xr), live))
				if left := slices.DeleteFunc(live.GetFinalizers(), func(f string) bool { return f == witness }); len(left) > most {
					return fmt.Errorf("the policy still has the finalizers %v", left)
				}
				return nil
			})
		}

		function := tn.pods("function")[0].PID
		resume := func() { tn.Must(syscall.Kill(function, syscall.SIGCONT)) }
		tn.Must(syscall.Kill(function, syscall.SIGSTOP))
		defer resume()
		tn.Kubectl("annotate", "cloudnetworkpolicy", xr.GetName(), "example.org/reconcile=now")
		// Only a reconcile that is inside its call has read the objects.
		tn.Eventually("Crossplane to call the function", func() error { return hasUnreadRequest(function) })
		tn.Kubectl("delete", "cloudnetworkpolicy", xr.GetName(), "--cascade=foreground", "--wait=false")
		awaitFinalizers("the composed objects to go", 1)
		resume()
		awaitFinalizers("Crossplane to finish", 0)

		tn.Eventually("the provider to look at what came back", func() error {
			for _, sg := range tn.SecurityGroups() {
				if sg.GetCondition(xpv2.TypeSynced).Status != corev1.ConditionTrue {
					return fmt.Errorf("it has not at %s", sg.Name)
				}
			}
			return nil
		})
		if len(tn.SecurityGroups()) == 0 {
			tn.Errorf("no object came back, so the race was not provoked")
		}
		tn.Kubectl("patch", "cloudnetworkpolicy", xr.GetName(), "--type=merge", "--patch", `{"metadata": {"finalizers": null}}`)
		if diff := cmp.Diff(groups, tn.Groups()); diff != "" {
			tn.Errorf("groups: -before, +after:\n%s", diff)
		}
	})
}

// hasUnreadRequest returns an error unless more than a ping waits on a TCP socket of a process.
func hasUnreadRequest(pid int) error {
	const ping = 1000
	p, err := procfs.NewProc(pid)
	if err != nil {
		return err
	}
	files, errFiles := p.FileDescriptorTargets()
	network, err := procfs.NewFS(fmt.Sprint("/proc/", pid))
	if err != nil {
		return err
	}
	v4, err := network.NetTCP() //nolint:staticcheck // netlink sees only the test's own namespace.
	v6, _ := network.NetTCP6()  //nolint:staticcheck // Likewise. A machine may have no IPv6.
	for _, s := range slices.Concat(v4, v6) {
		if s.RxQueue > ping && slices.Contains(files, fmt.Sprintf("socket:[%d]", s.Inode)) {
			return nil
		}
	}
	return errors.Join(errors.New("it has no unread request"), errFiles, err)
}
