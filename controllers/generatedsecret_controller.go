// Package controllers holds the reconcilers. Each gathers facts, asks package
// plan what to do, does it, and reports.
package controllers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

// +kubebuilder:rbac:groups=holdfast.dev,resources=generatedsecrets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=holdfast.dev,resources=generatedsecrets/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch

const (
	// raceRetry is the pause after giving way to another writer.
	raceRetry = 250 * time.Millisecond

	// problemRetry backs up the watches, which do not see another shard's objects.
	problemRetry = time.Minute
)

// errStale means that the facts of a pass were, or may have been, out of date.
var errStale = errors.New("the cluster changed since it was read")

// GeneratedSecretReconciler keeps the values of GeneratedSecrets.
type GeneratedSecretReconciler struct {
	// Client writes to the API server and reads from the cache.
	Client client.Client
	// APIReader reads from the API server.
	APIReader client.Reader
	Events    events.Recorder
	Inventory *inventory.Index
	Backends  *Backends

	queue    workqueue.TypedRateLimitingInterface[ctrl.Request]
	arrivals arrivals
	repairs  repairLimiter
}

// Reconcile tries a pass on the cache, which costs no request when all is well,
// and another on live data if the cache cannot be trusted with the outcome.
func (r *GeneratedSecretReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	result, err := r.pass(ctx, view{Reader: r.Client, cached: true}, req)
	if errors.Is(err, errStale) {
		ctrl.LoggerFrom(ctx).V(1).Info("reading live state", "because", err.Error())
		result, err = r.pass(ctx, view{Reader: r.APIReader}, req)
	}
	if errors.Is(err, errStale) {
		return ctrl.Result{RequeueAfter: raceRetry}, nil
	}
	return result, err
}

func (r *GeneratedSecretReconciler) pass(ctx context.Context, v view, req ctrl.Request) (ctrl.Result, error) {
	obj := &v1alpha1.GeneratedSecret{}
	if err := v.Get(ctx, req.NamespacedName, obj); err != nil {
		r.arrivals.forget(req.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !obj.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.finalize(ctx, v, obj)
	}
	if err := r.setFinalizer(ctx, obj, wantsFinalizer(obj)); err != nil {
		return ctrl.Result{}, err
	}

	facts, err := r.gather(ctx, v, obj)
	if err != nil {
		return ctrl.Result{}, err
	}
	stores := r.consult(ctx, &facts)
	decision, err := decide(facts)
	if err != nil {
		return ctrl.Result{}, err
	}
	if v.cached && !safeFromCache(facts, decision) {
		return ctrl.Result{}, errStale
	}

	stores.write(decision.Store)
	if err := r.act(ctx, facts, &decision); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: nextLook(decision, stores.askIn)}, nil
}

// act makes a decision's writes in the cluster, and reports the outcome.
func (r *GeneratedSecretReconciler) act(ctx context.Context, facts plan.Facts, d *plan.Decision) error {
	*d = r.repairs.limit(client.ObjectKeyFromObject(facts.Object), facts, *d)
	err := r.write(ctx, facts, d)
	if err == nil {
		return r.report(ctx, facts, *d)
	}
	if !errors.Is(err, errStale) {
		failure := plan.Decision{Problem: &plan.Problem{Reason: meta.ReconciliationFailedReason, Message: err.Error()}}
		_ = r.report(ctx, facts, failure) // The retry reports again.
	}
	return err
}

// nextLook returns when to reconcile though no watch fires, or zero for never.
func nextLook(d plan.Decision, storesDue time.Duration) time.Duration {
	switch {
	case d.Wait == plan.ForFlux:
		return raceRetry
	case d.Problem != nil && !d.Problem.Stalls():
		return min(problemRetry, cmp.Or(storesDue, problemRetry))
	}
	return storesDue
}

// decide runs the planner, and the generators that it asks for.
func decide(facts plan.Facts) (plan.Decision, error) {
	decision := plan.Decide(facts)
	if len(decision.Generate) == 0 {
		return decision, nil
	}
	facts.Fresh = make(map[string][]byte, len(decision.Generate))
	for name, generator := range decision.Generate {
		value, err := generator.Generate(rand.Reader)
		if err != nil {
			return plan.Decision{}, fmt.Errorf("generating %q: %w", name, err)
		}
		facts.Fresh[name] = value
	}
	return plan.Decide(facts), nil
}

// safeFromCache reports whether acting on a decision is harmless even if the
// cache is behind. That holds when there is nothing new to do or to complain
// of, and for a first creation, whose writes fail if anything already exists.
func safeFromCache(facts plan.Facts, d plan.Decision) bool {
	switch {
	case d.Store != nil:
		return false
	case d.Problem != nil:
		return !d.Writes() && reported(facts.Object, d.Problem)
	}
	first := facts.Target.Secret == nil && facts.Target.Record == nil && len(facts.Former) == 0 && len(facts.Object.Status.Values) == 0
	return first || !d.Writes()
}
