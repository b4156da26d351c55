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
	"github.com/provider-neutron/provider-neutron/internal/lab/contract/raw"
)

// A teardown is a tenant that deletes everything with one propagation policy.
type teardown struct {
	*tenant

	cascade        metav1.DeletionPropagation
	secret, config *unstructured.Unstructured
}

func TestDeletionInAnyOrder(t *testing.T) {
	t.Parallel()
	cases := map[string]func(teardown){
		"Namespace": func(t teardown) {
			claim := t.policy(shopClaim)
			t.apply(claim)
			t.create(t.resources()...)
			t.await(claim, "Ready", status.ready)
			t.deleteNamespace(t.secret, t.config)
		},
		"NamespaceWithClusterConfig": func(t teardown) {
			config := t.clusterConfig()
			resources := t.resources()
			for _, o := range resources {
				t.must(unstructured.SetNestedStringMap(o.Object, map[string]string{"kind": config.GetKind(), "name": config.GetName()}, "spec", "providerConfigRef"))
			}
			t.create(resources...)
			t.deleteNamespace(t.secret)
			t.delete(config)
			t.awaitGone(config)
		},
		"ConfigFirst": func(t teardown) { t.deleteInUse(t.config, t.secret) },
		"SecretFirst": func(t teardown) { t.deleteInUse(t.secret, t.config) },
		"Claim": func(t teardown) {
			claim := t.policy(shopClaim)
			t.rollOut(claim)
			t.delete(claim)
			t.awaitGone(claim)
			// Once the claim is gone nothing may be left, so that a script can go on.
			t.wantRules(nil)
			t.delete(t.secret, t.config)
			t.awaitGone(t.secret, t.config)
		},
	}
	for name, run := range cases {
		for _, cascade := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground} {
			t.Run(name+string(cascade), func(t *testing.T) {
				tn := newTenant(t)
				tn.storeLogin(tn.project.Cloud)
				run(teardown{tenant: tn, cascade: cascade, secret: tn.example("provider/secret.yaml")[0], config: tn.example("provider/providerconfig.yaml")[0]})
				tn.wantRules(nil)
				if left := tn.securityGroups(); len(left) > 0 {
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
	network, err := t.project.CreateNetwork(t.Context(), "net")
	t.must(err)
	port, err := t.project.CreatePort(t.Context(), raw.Port{NetworkID: network.ID, Groups: []string{t.groups()["db"].ID}})
	t.must(err)

	namespace := &unstructured.Unstructured{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	namespace.SetName(t.namespace)
	t.delete(namespace)
	t.eventually("only db to be left, naming its port", func() error {
		left := t.securityGroups()
		if len(left) != 1 || !strings.Contains(left[0].GetCondition(neutron.TypeProgressing).Message, port.ID) {
			return fmt.Errorf("the SecurityGroups are %+v", left)
		}
		return nil
	})
	t.awaitHeld(credentials...)

	t.must(t.project.DeletePort(t.Context(), port.ID))
	t.awaitGone(namespace)
}

// clusterConfig creates a ClusterProviderConfig whose Secret is the tenant's.
func (t teardown) clusterConfig() *unstructured.Unstructured {
	config := t.config.DeepCopy()
	config.SetKind(neutron.ClusterProviderConfigKind)
	config.SetNamespace("")
	config.SetName(t.namespace)
	t.must(unstructured.SetNestedField(config.Object, t.namespace, "spec", "credentials", "secretRef", "namespace"))
	t.Cleanup(func() { t.must(client.IgnoreNotFound(kube.Delete(context.WithoutCancel(t.Context()), config))) })
	t.apply(config)
	return config
}

func (t teardown) delete(objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, o := range objects {
		t.must(kube.Delete(t.Context(), o.DeepCopy(), client.PropagationPolicy(t.cascade)))
	}
}

// awaitHeld waits until the objects are being deleted, and only the provider
// keeps them. It fails if one is gone.
func (t teardown) awaitHeld(objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, o := range objects {
		t.eventually(o.GetKind()+" to be held", func() error {
			live := o.DeepCopy()
			t.must(kube.Get(t.Context(), client.ObjectKeyFromObject(o), live))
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
		t.eventually(o.GetKind()+" "+o.GetName()+" to go", func() error {
			live := o.DeepCopy()
			if err := kube.Get(t.Context(), client.ObjectKeyFromObject(o), live); !kerrors.IsNotFound(err) {
				return errors.Join(fmt.Errorf("it has finalizers %v and status %v", live.GetFinalizers(), live.Object["status"]), err)
			}
			return nil
		})
	}
}

// resources returns the examples' groups web and db, and a rule object for web.
func (t *tenant) resources() []*unstructured.Unstructured {
	t.Helper()
	return append(t.example("provider/securitygroup.yaml"), t.example("provider/securitygrouprule.yaml")...)
}

// create applies objects, and waits until they are Ready.
func (t *tenant) create(objects ...*unstructured.Unstructured) {
	t.Helper()
	t.apply(objects...)
	for _, o := range objects {
		t.await(o, "Ready", status.ready)
	}
}

// mendDrift adds a rule to a group by hand, and waits for the provider to revoke it.
func (t *tenant) mendDrift(group string) {
	t.Helper()
	rule, err := t.project.CreateRule(t.Context(), raw.Rule{GroupID: t.groups()[group].ID, Direction: "ingress", Protocol: new("udp")})
	t.must(err)
	t.eventually("a rule added by hand to go", func() error {
		if _, err := t.project.GetRule(t.Context(), rule.ID); !raw.IsNotFound(err) {
			return errors.Join(errors.New("it is still there"), err)
		}
		return nil
	})
}

func (t *tenant) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
