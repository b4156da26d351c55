// Package tenant gives an end-to-end test a namespace and a Neutron project of its
// own in a running lab, and applies policies there as a user would.
package tenant

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

// A Lab is a running lab with the packages installed. Tests may share it.
type Lab struct {
	Kube  client.Client
	Admin *raw.Client

	root string
}

// Connect reaches the lab that the environment names. root is the checkout, whose
// examples the tenants read.
func Connect(ctx context.Context, root string) (*Lab, error) {
	for _, name := range []string{"KUBECONFIG", "OS_CLIENT_CONFIG_FILE", "OS_CLOUD"} {
		if os.Getenv(name) == "" {
			return nil, fmt.Errorf("%s is not set", name)
		}
	}
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return nil, fmt.Errorf("cannot read KUBECONFIG: %w", err)
	}
	config.QPS, config.Timeout = -1, time.Minute
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), neutron.AddToScheme(scheme), guardrailsv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	log.SetLogger(logr.Discard())
	l := &Lab{root: root}
	if l.Kube, err = client.New(config, client.Options{Scheme: scheme}); err != nil {
		return nil, fmt.Errorf("cannot reach Kubernetes: %w", err)
	}
	for _, kind := range []schema.GroupKind{
		{Group: neutron.Group, Kind: neutron.SecurityGroupKind},
		{Group: v1alpha1.Group, Kind: v1alpha1.Kind},
		{Group: v1alpha1.LegacyGroup, Kind: v1alpha1.ClaimKind},
	} {
		if _, err := l.Kube.RESTMapper().RESTMapping(kind); err != nil {
			return nil, fmt.Errorf("cannot find the kind %s: %w", kind, err)
		}
	}
	if l.Admin, err = raw.LoginFromEnv(ctx, "admin"); err != nil {
		return nil, fmt.Errorf("cannot log in to the cloud \"admin\", which makes a project for each test: %w", err)
	}
	return l, nil
}
