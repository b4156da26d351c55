//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// A teardown is a tenant that deletes everything with one propagation policy.
type teardown struct {
	*user

	cascade        metav1.DeletionPropagation
	secret, config *unstructured.Unstructured
}

func TestDeletionInAnyOrder(t *testing.T) {
	t.Parallel()
	cases := map[string]func(teardown){
		"Namespace": func(t teardown) {
			claim := t.Policy(shopClaim)
			t.Apply(claim)
			t.create(t.resources()...)
			t.Await(claim, "Ready", tenant.Status.Ready)
			t.deleteNamespace(t.secret, t.config)
		},
		"NamespaceWithClusterConfig": func(t teardown) {
			config := t.clusterConfig()
			resources := t.resources()
			for _, o := range resources {
				t.Must(unstructured.SetNestedStringMap(o.Object, map[string]string{"kind": config.GetKind(), "name": config.GetName()}, "spec", "providerConfigRef"))
			}
			t.create(resources...)
			t.deleteNamespace(t.secret)
			t.delete(config)
			t.awaitGone(config)
		},
		"ConfigFirst": func(t teardown) { t.deleteInUse(t.config, t.secret) },
		"SecretFirst": func(t teardown) { t.deleteInUse(t.secret, t.config) },
		"Claim": func(t teardown) {
			claim := t.Policy(shopClaim)
			t.RollOut(claim)
			t.delete(claim)
			t.awaitGone(claim)
			// Once the claim is gone nothing may be left, so that a script can go on.
			t.WantRules(nil)
			t.delete(t.secret, t.config)
			t.awaitGone(t.secret, t.config)
		},
	}
	for name, run := range cases {
		for _, cascade := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground} {
			t.Run(name+string(cascade), func(t *testing.T) {
				tn := newUser(t)
				tn.StoreLogin(tn.Project.Cloud)
				run(teardown{user: tn, cascade: cascade, secret: tn.Example("provider/secret.yaml")[0], config: tn.Example("provider/providerconfig.yaml")[0]})
				tn.WantRules(nil)
				if left := tn.SecurityGroups(); len(left) > 0 {
					t.Errorf("SecurityGroup %s is still there", left[0].Name)
				}
			})
		}
	}
}

// deleteInUse deletes one half of the credentials, then the other, and only then
// the resources that need them.
func (t teardown) deleteInUse(first, second *unstructured.Unstructured) {
	resources := t.resources()
	t.create(resources...)
	t.delete(first)
	t.awaitHeld(first)
	t.delete(second)
	t.mendDrift("web")
	t.awaitHeld(first, second)

	t.delete(resources...)
	t.awaitGone(append(resources, first, second)...)
}

// deleteNamespace has a port hold up the deletion of one group, which gives time
// to see that the credentials are held for it.
func (t teardown) deleteNamespace(credentials ...*unstructured.Unstructured) {
	network, err := t.Project.CreateNetwork(t.Context(), "net")
	t.Must(err)
	port, err := t.Project.CreatePort(t.Context(), raw.Port{NetworkID: network.ID, Groups: []string{t.Groups()["db"].ID}})
	t.Must(err)

	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	namespace.SetName(t.Namespace)
	t.delete(namespace)
	t.Eventually("only db to be left, naming its port", func() error {
		left := t.SecurityGroups()
		if len(left) != 1 || !strings.Contains(left[0].GetCondition(neutron.TypeProgressing).Message, port.ID) {
			return fmt.Errorf("the SecurityGroups are %+v", left)
		}
		return nil
	})
	t.awaitHeld(credentials...)

	t.Must(t.Project.DeletePort(t.Context(), port.ID))
	t.awaitGone(namespace)
}

// clusterConfig creates a ClusterProviderConfig whose Secret is the tenant's.
func (t teardown) clusterConfig() *unstructured.Unstructured {
	config := t.config.DeepCopy()
	config.SetKind(neutron.ClusterProviderConfigKind)
	config.SetNamespace("")
	config.SetName(t.Namespace)
	t.Must(unstructured.SetNestedField(config.Object, t.Namespace, "spec", "credentials", "secretRef", "namespace"))
	t.Cleanup(func() { t.Must(client.IgnoreNotFound(shared.Kube.Delete(context.WithoutCancel(t.Context()), config))) })
	t.Apply(config)
	return config
}

func (t teardown) delete(objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, o := range objects {
		t.Must(shared.Kube.Delete(t.Context(), o.DeepCopy(), client.PropagationPolicy(t.cascade)))
	}
}

// awaitHeld waits until the objects are being deleted, and only the provider
// keeps them. It fails if one is gone.
func (t teardown) awaitHeld(objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, o := range objects {
		t.Eventually(o.GetKind()+" to be held", func() error {
			live := o.DeepCopy()
			t.Must(shared.Kube.Get(t.Context(), client.ObjectKeyFromObject(o), live))
			if f := live.GetFinalizers(); live.GetDeletionTimestamp() == nil || len(f) != 1 || !strings.Contains(f[0], "in-use") {
				return fmt.Errorf("its deletion time is %v, and its finalizers are %v", live.GetDeletionTimestamp(), f)
			}
			return nil
		})
	}
}

func (t teardown) awaitGone(objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, o := range objects {
		t.Eventually(o.GetKind()+" "+o.GetName()+" to go", func() error {
			live := o.DeepCopy()
			if err := shared.Kube.Get(t.Context(), client.ObjectKeyFromObject(o), live); !kerrors.IsNotFound(err) {
				return errors.Join(fmt.Errorf("it has finalizers %v and status %v", live.GetFinalizers(), live.Object["status"]), err)
			}
			return nil
		})
	}
}

// resources returns the examples' groups web and db, and a rule object for web.
func (t *user) resources() []*unstructured.Unstructured {
	t.Helper()
	return append(t.Example("provider/securitygroup.yaml"), t.Example("provider/securitygrouprule.yaml")...)
}

// create applies objects, and waits until they are Ready.
func (t *user) create(objects ...*unstructured.Unstructured) {
	t.Helper()
	t.Apply(objects...)
	for _, o := range objects {
		t.Await(o, "Ready", tenant.Status.Ready)
	}
}

// mendDrift adds a rule to a group by hand, and waits for the provider to revoke it.
func (t *user) mendDrift(group string) {
	t.Helper()
	rule, err := t.Project.CreateRule(t.Context(), raw.Rule{GroupID: t.Groups()[group].ID, Direction: "ingress", Protocol: new("udp")})
	t.Must(err)
	t.Eventually("a rule added by hand to go", func() error {
		if _, err := t.Project.GetRule(t.Context(), rule.ID); !raw.IsNotFound(err) {
			return errors.Join(errors.New("it is still there"), err)
		}
		return nil
	})
}
