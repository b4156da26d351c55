//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

const (
	sshOpen   = "web ingress IPv4 tcp 22-22 203.0.113.0/24"
	httpsOpen = "web ingress IPv4 tcp 443-443 203.0.113.0/24"
)

// A disaster is a live policy, whose ports are watched.
type disaster struct {
	*watcher

	kind   string
	groups map[string]string
}

// forBothKinds runs a test on a policy that lets SSH in to web, which may reach db.
func forBothKinds(t *testing.T, test func(disaster)) {
	t.Helper()
	t.Parallel()
	for _, kind := range []string{v1alpha1.ClaimKind, v1alpha1.Kind} {
		t.Run(kind, func(t *testing.T) {
			f := newFleet(t, "web", "db")
			d := disaster{watcher: &watcher{fleet: f}, kind: kind}
			f.RollOut(d.policy("ssh"))
			d.watcher, d.groups = f.watch(), d.groupIDs()
			f.proxy.Reset()
			test(d)
		})
	}
}

func (d disaster) policy(service string, moreTiers ...string) *unstructured.Unstructured {
	p := d.PolicyOf(fmt.Sprintf(`{tiers: [{name: web, attachTo: {portTags: [shop-web]}}, {name: db, attachTo: {portTags: [shop-db]}}, %s], flows: [
  {name: in, from: [203.0.113.0/24], to: [web], services: [%s]}, {name: sql, from: [web], to: [db], services: [postgres]}]}`, strings.Join(moreTiers, ", "), service))
	if d.kind == v1alpha1.Kind {
		p.SetAPIVersion(v1alpha1.Group + "/" + v1alpha1.Version)
		p.SetKind(d.kind)
	}
	return p
}

func (d disaster) groupIDs() map[string]string {
	ids := map[string]string{}
	for name, g := range d.Groups() {
		ids[name] = g.ID
	}
	return ids
}

// guide runs the block of the manual's guide that has some text. Its commands are narrowed to the tenant.
func (d disaster) guide(text string, replacements ...string) {
	d.Helper()
	page, err := os.ReadFile(filepath.Join(root, "docs/guides/recovery.md"))
	d.Must(err)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	i := slices.IndexFunc(blocks, func(b []string) bool { return strings.Contains(b[1], text) })
	if i < 0 {
		d.Fatalf("the guide has no command with %q", text)
	}
	script := strings.NewReplacer(append(replacements,
		"--all-namespaces", "--namespace "+d.Namespace, "backup.json", d.backupFile(), "get xcloudnetworkpolicies", "get xcloudnetworkpolicies -l crossplane.io/claim-namespace="+d.Namespace,
	)...).Replace(blocks[i][1])
	if out, err := exec.CommandContext(d.Context(), "sh", "-ec", script).CombinedOutput(); err != nil {
		d.Fatalf("%s: %v: %s", script, err, out)
	}
}

func (d disaster) backupFile() string { return filepath.Join(os.TempDir(), d.Namespace+".json") }

// backUp returns the policy's objects: the composed ones, and then their owners.
func (d disaster) backUp() (composed, owners []*unstructured.Unstructured) {
	d.Helper()
	d.guide("> backup.json")
	d.Cleanup(func() { _ = os.Remove(d.backupFile()) })
	text, err := os.ReadFile(d.backupFile())
	d.Must(err)
	for lists := json.NewDecoder(bytes.NewReader(text)); lists.More(); {
		var list unstructured.UnstructuredList
		d.Must(lists.Decode(&list))
		for _, o := range list.Items {
			if o.GroupVersionKind().Group == neutron.Group {
				composed = append(composed, &o)
			} else {
				owners = append(owners, &o)
			}
		}
	}
	return composed, owners
}

// lose takes the objects away as the loss of a cluster would, with no controller the wiser.
func (d disaster) lose() (composed, owners []*unstructured.Unstructured) {
	d.Helper()
	composed, owners = d.backUp()
	all := slices.Concat(owners, composed)
	patch := func(o *unstructured.Unstructured, text string) error {
		return client.IgnoreNotFound(shared.Kube.Patch(d.Context(), o.DeepCopy(), client.RawPatch("application/merge-patch+json", []byte(text))))
	}
	for _, o := range all {
		d.Must(patch(o, `{"metadata": {"annotations": {"crossplane.io/paused": "true", "`+portplan.Annotation+`": null}}}`))
		d.Await(o, "paused", func(s tenant.Status) bool { return s.GetCondition("Synced").Reason == "ReconcilePaused" })
	}
	for _, o := range all {
		d.Must(patch(o, `{"metadata": {"finalizers": null}}`))
	}
	for _, o := range all {
		d.Must(client.IgnoreNotFound(shared.Kube.Delete(d.Context(), o.DeepCopy())))
	}
	// Crossplane, which a real loss takes too, keeps each composite's circuit breaker by name. An
	// open one drops the creation of the next, and lets a later event through.
	ctx := d.Context()
	go wait.Until(func() {
		for _, o := range owners {
			live := o.DeepCopy()
			if shared.Kube.Get(ctx, client.ObjectKeyFromObject(o), live) == nil && live.Object["status"] == nil {
				_ = patch(o, fmt.Sprintf(`{"metadata": {"annotations": {"example.org/nudge": "%d"}}}`, time.Now().Unix()))
			}
		}
	}, 5*time.Second, ctx.Done())
	return composed, owners
}

func (d disaster) restore(objects []*unstructured.Unstructured) {
	d.Helper()
	for _, o := range objects {
		o.SetResourceVersion("")
		d.Must(client.IgnoreAlreadyExists(shared.Kube.Create(d.Context(), o.DeepCopy())))
	}
}

func (d disaster) awaitMessage(text string) {
	d.Helper()
	s := d.Await(d.policy("ssh"), "saying "+text, func(s tenant.Status) bool {
		return !s.Ready() && strings.Contains(s.GetCondition(v1alpha1.TypePolicyApplied).Message, text)
	})
	d.Log(s.GetCondition(v1alpha1.TypePolicyApplied).Message)
}

// recovered checks that the policy has its groups again with no write, and that they are really its own.
func (d disaster) recovered() {
	d.Helper()
	d.RollOut(d.policy("ssh"))
	if writes := d.proxy.Writes(); len(writes) > 0 {
		d.Errorf("the recovery wrote to Neutron: %v", writes)
	}
	d.edit([]string{sshOpen}, []string{httpsOpen}, func() { d.RollOut(d.policy("https")) })
	d.leavesNothing()
}

func (d disaster) leavesNothing() {
	d.Helper()
	if diff := cmp.Diff(d.groups, d.groupIDs()); diff != "" {
		d.Errorf("groups: -before, +after:\n%s", diff)
	}
	d.stop()
	d.Kubectl("delete", strings.ToLower(d.kind), "shop", "--timeout", tenant.Patience.String())
	d.awaitNoGroup("shop-web")
	d.awaitNoGroup("shop-db")
	d.wantGroups("db: default", "web: default")
}

func TestRecoveryFromAnExportWithOwnerReferences(t *testing.T) {
	forBothKinds(t, func(d disaster) {
		d.lose()
		d.guide("create -f backup.json")
		d.recovered()
	})
}

func TestRecoveryWhenThePolicyComesFirst(t *testing.T) {
	forBothKinds(t, func(d disaster) {
		composed, owners := d.lose()
		d.restore(owners)
		d.RollOut(d.policy("ssh"))
		d.restore(composed)
		d.recovered()
	})
}

// The backup is older than the policy in Git, and a tool such as Velero has taken the ownerReferences out.
func TestRecoveryWhenGitComesBeforeAnOldBackup(t *testing.T) {
	forBothKinds(t, func(d disaster) {
		composed, owners := d.lose()
		d.edit([]string{sshOpen}, []string{httpsOpen}, func() { d.RollOut(d.policy("https")) })
		for _, o := range composed {
			o.SetOwnerReferences(nil)
		}
		d.restore(slices.Concat(composed, owners))
		for _, o := range owners {
			if o.GetKind() == v1alpha1.LegacyKind {
				d.Await(o, "superseded", func(s tenant.Status) bool {
					return s.GetCondition(v1alpha1.TypePolicyApplied).Reason == v1alpha1.ReasonSuperseded
				})
			}
		}
		d.RollOut(d.policy("https"))
		d.check("after the restore")
		d.leavesNothing()
	})
}

func TestRecoveryFromGit(t *testing.T) {
	forBothKinds(t, func(d disaster) {
		d.lose()
		d.recovered()
	})
}

func TestRecoveryTellsOfATierThatGitHasLost(t *testing.T) {
	f := newFleet(t, "web", "db", "old")
	d := disaster{watcher: &watcher{fleet: f}, kind: v1alpha1.Kind}
	f.RollOut(d.policy("ssh", "{name: old, attachTo: {portTags: [shop-old]}}"))
	d.lose()
	f.Apply(d.policy("ssh"))
	f.AwaitViolation(d.policy("ssh"), "of the policy's former tier old")
	_, err := f.Project.SetPortGroups(t.Context(), f.ports["old"], f.DefaultGroupID())
	f.Must(err)
	f.Await(d.policy("ssh"), "Ready", tenant.Status.Ready)
}

func TestRecoveryFromKubectlReplace(t *testing.T) {
	forBothKinds(t, func(d disaster) {
		d.RollOut(d.policy("ssh", "{name: spare}"))
		file := filepath.Join(d.TempDir(), "policy.json")
		replaced := d.policy("https")
		replaced.SetAnnotations(map[string]string{v1alpha1.AnnotationRevision: "replaced"})
		text, err := replaced.MarshalJSON()
		d.Must(err)
		d.Must(os.WriteFile(file, text, 0o600))
		d.edit([]string{sshOpen}, []string{httpsOpen}, func() {
			d.Kubectl("replace", "-f", file)
			d.Await(replaced, "live", func(s tenant.Status) bool { return s.AppliedRevision == "replaced" })
		})
		d.awaitNoGroup("shop-spare")
		d.Eventually("the objects of the composite before to go", func() error {
			if left := d.SecurityGroups(); len(left) != len(d.groups) {
				return fmt.Errorf("there are %d SecurityGroups", len(left))
			}
			return nil
		})
		d.guide("Superseded")
		d.leavesNothing()
	})
}

func TestRecoveryFromDeletingGroupsThatAreOnPorts(t *testing.T) {
	forBothKinds(t, func(d disaster) {
		d.Log("Web keeps its rule for db meanwhile.")
		d.Kubectl("delete", "nsg", "--selector", v1alpha1.LabelTier+"=db", "--wait=false")
		d.awaitMessage("is being deleted")
		d.RollOut(d.policy("ssh"))

		d.Kubectl("delete", "nsg", "--all", "--wait=false")
		d.awaitMessage("is being deleted")
		d.edit([]string{sshOpen}, []string{httpsOpen}, func() { d.RollOut(d.policy("https")) })
		d.leavesNothing()
	})
}

func TestRecoveryOfATierThatIsAddedAgainBeforeItsGroupHasGone(t *testing.T) {
	f := newFleet(t, "web", "db", "old", "stray")
	d := disaster{watcher: &watcher{fleet: f}, kind: v1alpha1.Kind}
	whole := d.policy("ssh", "{name: old, attachTo: {portTags: [shop-old]}}")
	f.RollOut(whole)
	groups := d.groupIDs()
	_, err := f.Project.SetPortGroups(t.Context(), f.ports["stray"], groups["shop-old"])
	f.Must(err)

	f.Apply(d.policy("ssh"))
	f.Eventually("the removed tier's deletion to be blocked", func() error {
		if left := f.SecurityGroups(); !slices.ContainsFunc(left, func(sg neutron.SecurityGroup) bool {
			return sg.GetCondition(neutron.TypeSubResourcesReady).Reason == neutron.ReasonDeletionBlocked
		}) {
			return fmt.Errorf("the SecurityGroups are %+v", left)
		}
		return nil
	})
	f.RollOut(whole)
	f.wantGroups("db: shop-db", "old: shop-old", "stray: shop-old", "web: shop-web")
	if diff := cmp.Diff(groups, d.groupIDs()); diff != "" {
		t.Errorf("groups: -before, +after:\n%s", diff)
	}

	f.Must(f.Project.DeletePort(t.Context(), f.ports["stray"]))
	f.RollOut(d.policy("ssh"))
	f.awaitNoGroup("shop-old")
}

// The other cluster is played by its tag: only that tells one from another.
func TestRecoveryInANewCluster(t *testing.T) {
	forBothKinds(t, func(d disaster) {
		giveTo := func(installation string) {
			for _, g := range d.Groups() {
				owner := secgroup.OwnerOf(g.Tags)
				owner.Installation = installation
				d.Must(d.Project.SetGroupTags(d.Context(), g.ID, owner.Tags()...))
			}
		}
		awaitFence := func(installation string) {
			d.awaitMessage("takeOverFrom: [" + installation + "]")
		}
		d.lose()
		giveTo("old")
		if d.kind == v1alpha1.Kind {
			d.guide("create -f backup.json")
		}
		d.Apply(d.policy("ssh"))
		if awaitFence("old"); len(d.proxy.Writes()) > 0 {
			d.Errorf("before the hand-over it wrote %v", d.proxy.Writes())
		}
		d.guide("takeOverFrom", "clusterproviderconfig", "--namespace "+d.Namespace+" providerconfig", " default ", " "+tenant.ConfigName+" ", "OLD-INSTALLATION", "old")
		d.RollOut(d.policy("ssh"))
		if writes := d.proxy.Writes(); len(writes) != len(d.groups) || !strings.HasSuffix(writes[0].Path, "/tags") {
			d.Errorf("want the hand-over to write each group's tags and no more, got %v", writes)
		}

		d.Log("Once a later cluster has taken them, this one lets go, even of a policy that it deletes.")
		giveTo("later")
		d.proxy.Reset()
		awaitFence("later")
		d.Kubectl("delete", strings.ToLower(d.kind), "shop", "--cascade=foreground", "--timeout", tenant.Patience.String())
		if diff := cmp.Diff(d.groups, d.groupIDs()); diff != "" || len(d.proxy.Writes()) > 0 {
			d.Errorf("it wrote %v, and the groups differ by\n%s", d.proxy.Writes(), diff)
		}
	})
}

func TestRecoveryFromAForgottenConfig(t *testing.T) {
	forBothKinds(t, func(d disaster) {
		// The first project stands for that of the default config, which other tests share.
		first, err := shared.Admin.NewProject(d.Context())
		d.Must(err)
		d.Cleanup(func() { d.Must(first.Delete(context.WithoutCancel(d.Context()))) })
		secret, config := d.Example("provider/secret.yaml")[0], d.Example("provider/providerconfig.yaml", "name: openstack, key", "name: first, key")[0]
		secret.Object["stringData"] = map[string]any{"clouds.yaml": string(first.Cloud.YAML(tenant.ConfigName))}
		secret.SetName("first")
		config.SetName("first")
		d.Apply(secret, config)
		const blocked = "put providerConfigRef back to ProviderConfig openstack"
		astray := d.policy("ssh")
		d.Must(unstructured.SetNestedField(astray.Object, "first", "spec", "providerConfigRef", "name"))

		d.Log("A slip takes no group from the hosts that have it.")
		d.Apply(astray)
		d.awaitMessage(blocked)
		d.RollOut(d.policy("ssh"))
		d.Apply(astray)
		d.awaitMessage(blocked)
		if len(d.proxy.Writes()) > 0 {
			d.Errorf("the slip wrote %v", d.proxy.Writes())
		}
		d.Log("Deleting it cleans up where it was.")
		d.leavesNothing()
		d.Remove()

		d.RollOut(astray)
		d.RollOut(d.policy("ssh"))
		d.wantGroups("db: shop-db", "web: shop-web")
		if left, err := first.ListGroups(d.Context(), nil); err != nil || len(left) != 1 {
			d.Errorf("want only the default group in the first project, got %+v and %v", left, err)
		}
	})
}
