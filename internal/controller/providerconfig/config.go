// Package providerconfig keeps provider configs and their Secrets for as long as
// resources use them, and reports whether each config's login works.
//
// Users are counted in the cache, and not through ProviderConfigUsage objects:
// those cannot be created in a namespace that is being deleted, and may be
// deleted before the resource that they stand for.
package providerconfig

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/errors"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/providerconfig"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

const (
	workers = 32
	// loginPatience frees the worker. The login goes on, for the next check to see.
	loginPatience = 10 * time.Second
	// After a new count the worker rests, longer for more users, while changes gather.
	// A flood of resources would otherwise cost a count of all, and a write, for each.
	restPerUser = 10 * time.Millisecond
	longestRest = 2 * time.Second
)

// Setup starts the controllers of both kinds of config, and that of their Secrets.
func Setup(o reconciler.Options) {
	o.WhenServed(func() error {
		for _, kind := range index.ConfigKinds() {
			if err := start(o, kind); err != nil {
				return fmt.Errorf("cannot start the %s controller: %w", kind, err)
			}
		}
		return startSecrets(o)
	}, index.ConfigKinds()...)
}

type configs struct {
	reconciler.Options

	kind string
	// retried has, by config, the last request to reconcile that was acted on.
	retried sync.Map
}

func start(o reconciler.Options, kind string) error {
	readers := func(ctx context.Context, secret client.Object) []reconcile.Request {
		return o.Index.Requests(ctx, kind, index.UsesSecret(secret.GetNamespace(), secret.GetName()))
	}
	c, err := ctrl.NewControllerManagedBy(o.Manager).
		Named("config/"+strings.ToLower(kind)).
		For(o.Index.Object(kind)).
		WatchesMetadata(cloud.SecretMetadata(), handler.EnqueueRequestsFromMapFunc(readers)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, NewQueue: o.NewQueue}).
		Build(errors.WithSilentRequeueOnConflict(&configs{Options: o, kind: kind}))
	if err != nil {
		return err
	}

	used := func(_ context.Context, obj client.Object) []reconcile.Request {
		ref := obj.(index.Managed).GetProviderConfigReference()
		if ref == nil || ref.Kind != kind {
			return nil
		}
		key := client.ObjectKey{Name: ref.Name}
		if kind == v1alpha1.ProviderConfigKind {
			key.Namespace = obj.GetNamespace()
		}
		return []reconcile.Request{{NamespacedName: key}}
	}
	for _, user := range index.ManagedKinds() {
		o.Watch(c, user, used, reconciler.OnUpdate(func(before, after index.Managed) bool {
			return len(before.GetFinalizers()) != len(after.GetFinalizers()) ||
				!equality.Semantic.DeepEqual(before.GetProviderConfigReference(), after.GetProviderConfigReference())
		}))
	}
	return nil
}

func (r *configs) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	kube := r.Manager.GetClient()
	cfg := r.Index.Object(r.kind).(index.Config)
	if err := kube.Get(ctx, req.NamespacedName, cfg); err != nil {
		if kerrors.IsNotFound(err) {
			r.Connector.Forget(req.NamespacedName)
			r.retried.Delete(req.NamespacedName)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	names, err := users(ctx, r.Index, cfg)
	if err != nil {
		return reconcile.Result{}, err
	}
	keep := !meta.WasDeleted(cfg) || len(names) > 0
	if err := cloud.ProtectConfig(ctx, kube, cfg, keep); err != nil || !keep {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}

	before := cfg.DeepCopyObject().(index.Config)
	if cfg.ConfigStatus().Installation, err = r.Index.Installation(ctx); err != nil {
		return reconcile.Result{}, err
	}
	cfg.SetUsers(int64(len(names)))
	cfg.SetConditions(r.login(ctx, cfg).WithObservedGeneration(cfg.GetGeneration()))
	if ctx.Err() != nil { // A shutdown says nothing about the login.
		return reconcile.Result{}, nil //nolint:nilerr // The next leader checks it again.
	}
	if meta.WasDeleted(cfg) {
		cfg.SetConditions(providerconfig.Terminating().WithMessage("still used by " + textfmt.Summarize(names)).WithObservedGeneration(cfg.GetGeneration()))
	}
	if !equality.Semantic.DeepEqual(before.ConfigStatus(), cfg.ConfigStatus()) {
		if err := kube.Status().Patch(ctx, cfg, client.MergeFrom(before)); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	if before.GetUsers() != cfg.GetUsers() {
		select {
		case <-time.After(min(time.Duration(len(names))*restPerUser, longestRest)):
		case <-ctx.Done():
		}
	}
	return reconcile.Result{RequeueAfter: r.PollInterval}, nil
}

// login shares the resources' session, so it seldom costs a request.
func (r *configs) login(ctx context.Context, cfg index.Config) xpv2.Condition {
	s := cfg.ConfigStatus()
	s.ProjectID, s.ProjectName, s.Endpoint = "", "", ""
	failed := func(reason xpv2.ConditionReason, err error) xpv2.Condition {
		c := xpv2.Unavailable().WithMessage(err.Error())
		c.Reason = reason
		return c
	}

	nc, err := r.Connector.Client(ctx, cfg)
	if err != nil {
		return failed(v1alpha1.ReasonInvalidCredentials, err)
	}
	token, _ := meta.GetReconcileRequest(cfg)
	if last, seen := r.retried.Swap(client.ObjectKeyFromObject(cfg), token); seen && last != token {
		nc.RetryLogin()
	}
	ctx, cancel := context.WithTimeout(ctx, loginPatience)
	defer cancel()
	session, err := nc.Login(ctx)
	if err != nil {
		return failed(v1alpha1.ReasonLoginFailed, err)
	}
	s.ProjectID, s.ProjectName, s.Endpoint = session.ProjectID, session.ProjectName, session.Endpoint
	// Whether Neutron answers is for the resources to say.
	if aliases, err := nc.Extensions(ctx); err == nil {
		s.MissingFeatures = missingFeatures(aliases)
	}
	return xpv2.Available().WithMessage(describeMissing(s.MissingFeatures))
}

// users names the resources that need a config. One that it never admitted does not.
func users(ctx context.Context, x *index.Index, cfg index.Config) ([]string, error) {
	var names []string
	for _, kind := range index.ManagedKinds() {
		found, err := index.Find[index.Managed](ctx, x, kind, index.UsesConfig(cfg))
		if err != nil {
			return nil, err
		}
		for _, mg := range found {
			if cfg.Admits(mg.GetNamespace()) || meta.FinalizerExists(mg, managed.FinalizerName) {
				names = append(names, kind+" "+client.ObjectKeyFromObject(mg).String())
			}
		}
	}
	return names, nil
}
