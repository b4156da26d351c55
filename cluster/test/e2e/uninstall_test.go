//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/uninstall"
)

// Each deletion is a dry run, which passes through admission and leaves the lab as it is.
func TestUninstallWaitsForPolicies(t *testing.T) {
	const (
		configuration = "configuration.pkg/provider-neutron-configuration-network-policy"
		provider      = "provider.pkg/provider-neutron-provider-neutron"
		claimXRD      = "xrd/xcloudnetworkpolicies.policy.neutron.crossplane.io"
		namespacedXRD = "xrd/cloudnetworkpolicies.policy.neutron.m.crossplane.io"
	)
	alone(t, func(tn *user) {
		tryDelete := func(object string) error {
			if out, err := exec.CommandContext(tn.Context(), "kubectl", "delete", "--dry-run=server", object).CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
			return nil
		}
		wantRefused := func(advice string, objects ...string) {
			tn.Helper()
			for _, object := range objects {
				if err := tryDelete(object); err == nil || !strings.Contains(err.Error(), advice) {
					tn.Errorf("want the deletion of %s refused with %q, got %v", object, advice, err)
				}
			}
		}

		for xrd, policy := range map[string]*unstructured.Unstructured{claimXRD: tn.Policy(shopClaim), namespacedXRD: tn.Policy("shop/xr.yaml")} {
			tn.RollOut(policy)
			wantRefused("Delete the policies first", configuration, xrd)
			wantRefused("SecurityGroup objects still exist", provider)

			tn.Kubectl("label", configuration, uninstall.LabelAllowDeletion+"=true")
			err := tryDelete(configuration)
			tn.Kubectl("label", configuration, uninstall.LabelAllowDeletion+"-")
			tn.Must(err)
			tn.Remove(policy)
		}
		for _, object := range []string{configuration, claimXRD, namespacedXRD} {
			tn.Eventually("the deletion of "+object+" to be allowed", func() error { return tryDelete(object) })
		}
		wantRefused("ProviderConfig objects still exist", provider)

		t.Log("While the provider does not answer, only the label lets anything go.")
		webhooks := "validatingwebhookconfiguration/crossplane-provider-provider-neutron-provider-neutron"
		tn.Kubectl("patch", webhooks, "--type=json", "--patch", `[{"op": "replace", "path": "/webhooks/0/timeoutSeconds", "value": 1}]`)
		defer tn.Kubectl("patch", webhooks, "--type=json", "--patch", `[{"op": "replace", "path": "/webhooks/0/timeoutSeconds", "value": 30}]`)
		pid := tn.pods("provider")[0].PID
		tn.Must(syscall.Kill(pid, syscall.SIGSTOP))
		defer func() { tn.Must(syscall.Kill(pid, syscall.SIGCONT)) }()
		wantRefused("allow-deletion", configuration, claimXRD, provider)
		tn.Kubectl("label", provider, uninstall.LabelAllowDeletion+"=true")
		defer tn.Kubectl("label", provider, uninstall.LabelAllowDeletion+"-")
		tn.Must(tryDelete(provider))
	})
}
