// Package controllers holds the reconcilers. Each gathers facts, asks package
// plan what to do, does it, and reports.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/discovery"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/broker/jobs"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

// +kubebuilder:rbac:groups=holdfast.dev,resources=generatedsecrets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=holdfast.dev,resources=generatedsecrets/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// problemRetry backs up the watches.
const problemRetry = time.Minute

// GeneratedSecretReconciler keeps the values of GeneratedSecrets.
type GeneratedSecretReconciler struct {
	// Client writes to the API server and reads from the cache.
	Client client.Client
	// Live has nothing to do with the cache.
	Live      client.Client
	Discovery discovery.ServerResourcesInterface
	Events    *notify.Notifier
	Inventory *inventory.Index
	Backends  *Backends
	Issuers   *Issuers
	Jobs      *jobs.Runner
	// Shard selects the objects to reconcile.
	Shard labels.Selector
	// DefaultGrace is the grace period of a value that sets none.
	DefaultGrace time.Duration
	// RecordLabels are set on every record.
	RecordLabels map[string]string
	// Wake asks for another pass. SetupWithManager sets it.
	Wake func(ctrl.Request)

	arrivals arrivals
	attempts attempts
	fights   fights
}

// Reconcile implements reconcile.Reconciler.
func (r *GeneratedSecretReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	return cachedThenLive(ctx, r.Client, r.Backends.Secrets, r.Live, func(v view) (ctrl.Result, error) { return r.pass(ctx, v, req) })
}

func (r *GeneratedSecretReconciler) pass(ctx context.Context, v view, req ctrl.Request) (ctrl.Result, error) {
	obj := &v1alpha1.GeneratedSecret{}
	if err := v.Get(ctx, req.NamespacedName, obj); err != nil || !r.inShard(obj) {
		r.arrivals.forget(req.NamespacedName)
		r.Jobs.Forget(req.NamespacedName)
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
	backends := r.consult(ctx, &facts)
	decision, err := r.decide(ctx, facts, backends)
	if err != nil {
		return ctrl.Result{}, err
	}
	if v.cached && !safeFromCache(facts, decision) {
		return ctrl.Result{}, writer.ErrStale
	}
	// The status is the last witness of a lost value. Read before a stall, it would vouch for copies that were restored during it.
	if !v.cached && decision.Writes() {
		if err := v.confirm(ctx, obj); err != nil {
			return ctrl.Result{}, err
		}
	}

	refusal := r.try(ctx, facts, decision)
	if errors.Is(refusal, writer.ErrStale) {
		return ctrl.Result{}, refusal
	} else if refusal != nil {
		facts.Refusal = &plan.Problem{Reason: meta.ReconciliationFailedReason, Message: refusal.Error()}
		if decision, err = r.decide(ctx, facts, backends); err != nil {
			return ctrl.Result{}, err
		}
	}

	backends.write(decision.Store)
	r.issue(ctx, obj, backends, decision.Issue)
	if r.fights.letsFailureStand(facts, decision) {
		return ctrl.Result{RequeueAfter: soonest(reviseEvery, nextLook(decision, backends.askIn))}, nil
	}
	if err := cmp.Or(r.act(ctx, facts, &decision), refusal); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: nextLook(decision, backends.askIn)}, nil
}

func (r *GeneratedSecretReconciler) inShard(obj client.Object) bool {
	return r.Shard.Matches(labels.Set(obj.GetLabels()))
}

// act makes a decision's writes in the cluster, and reports the outcome.
func (r *GeneratedSecretReconciler) act(ctx context.Context, facts plan.Facts, d *plan.Decision) error {
	*d = r.fights.limitRepair(facts, *d)
	err := r.write(ctx, facts, d)
	if err == nil {
		return r.report(ctx, facts, *d)
	}
	if !errors.Is(err, writer.ErrStale) {
		failure := plan.Decision{Problem: d.Failing(plan.Problem{Reason: meta.ReconciliationFailedReason, Message: err.Error()})}
		_ = r.report(ctx, facts, failure) // The retry reports again.
	}
	return err
}

func (r *GeneratedSecretReconciler) writer() writer.Writer {
	return writer.Writer{Records: r.Client, Others: r.Live, Cache: r.Backends.Secrets}
}

// try makes a decision's writes in a dry run, if it asks for that.
func (r *GeneratedSecretReconciler) try(ctx context.Context, facts plan.Facts, d plan.Decision) error {
	if !d.Trial {
		return nil
	}
	return r.writer().Try(ctx, facts.Object.Namespace, facts.Target, d)
}

func (r *GeneratedSecretReconciler) write(ctx context.Context, facts plan.Facts, d *plan.Decision) (err error) {
	w, place := r.writer(), cmp.Or(d.Former, &facts.Target)
	if d.Record != nil {
		err = w.Store(ctx, facts.Object.Namespace, place.Record, d.Record)
	}
	if err == nil && d.Secret != nil {
		d.Published.SecretUID, err = w.Publish(ctx, place.Secret, d.Secret)
	}
	if err == nil && d.Restart != nil {
		err = r.restart(ctx, facts.Object, d.Restart)
	}
	return err
}

// nextLook returns when to reconcile though no watch fires, or zero for never.
func nextLook(d plan.Decision, backendsDue time.Duration) time.Duration {
	next := soonest(backendsDue, until(d.WakeAt))
	switch {
	case d.Wait == plan.ForFlux:
		return raceRetry
	case d.Problem != nil && !d.Problem.Stalls():
		return soonest(next, problemRetry)
	}
	return next
}

// decide runs the planner until it has nothing more to ask.
func (r *GeneratedSecretReconciler) decide(ctx context.Context, facts plan.Facts, backends *consultation) (d plan.Decision, err error) {
	work := r.Jobs.For(client.ObjectKeyFromObject(facts.Object), facts.Object.UID, backends.asker.Wake)
	facts.Outcomes, facts.Answers, facts.Workloads = map[string]plan.Outcome{}, map[plan.Question]plan.Reading{}, map[v1alpha1.Workload]plan.WorkloadState{}
	for d = plan.Decide(facts); !d.Ask.Empty(); d = plan.Decide(facts) {
		for id, job := range d.Ask.Jobs {
			facts.Outcomes[id] = work.Ask(id, job)
		}
		for question, about := range d.Ask.Backends {
			facts.Answers[question] = backends.answer(ctx, &facts, question, about)
		}
		for _, workload := range d.Ask.Workloads {
			if facts.Workloads[workload], err = r.inspect(ctx, facts.Object, d.Ask.Secret, workload); err != nil {
				return d, fmt.Errorf("reading %s: %w", workload, err)
			}
		}
	}
	work.Keep(facts.Outcomes, d.Wait != 0)
	return d, nil
}

// safeFromCache reports whether acting on a decision is harmless even if the
// cache is behind. That holds when there is nothing new to do or to complain
// of, and for a first creation, whose writes fail if anything already exists,
// unless it copies from another Secret.
func safeFromCache(facts plan.Facts, d plan.Decision) bool {
	switch {
	case d.Store != nil, d.Record != nil && len(d.Record.Ledger) > 0:
		return false
	case d.Problem != nil:
		return !d.Writes() && reported(facts.Object, d.Problem)
	}
	first := facts.Target.Secret == nil && facts.Target.Record == nil && len(facts.Former) == 0 && len(facts.Object.Status.Values) == 0 &&
		len(facts.Neighbours.Secrets) == 0
	return first || !d.Writes()
}
