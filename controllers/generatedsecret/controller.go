// Package generatedsecret reconciles GeneratedSecrets. It gathers facts, asks package plan what to do, does it, and reports.
package generatedsecret

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/discovery"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/broker/backends"
	"github.com/holdfast-dev/holdfast/internal/broker/issuers"
	"github.com/holdfast-dev/holdfast/internal/broker/jobs"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/kube/backups"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/pruned"
	"github.com/holdfast-dev/holdfast/internal/kube/requeue"
	"github.com/holdfast-dev/holdfast/internal/kube/status"
	"github.com/holdfast-dev/holdfast/internal/kube/view"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// +kubebuilder:rbac:groups=holdfast.dev,resources=generatedsecrets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=holdfast.dev,resources=generatedsecrets/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=create

// Reconciler keeps the values of GeneratedSecrets.
type Reconciler struct {
	// Client writes to the API server and reads from the cache.
	Client client.Client
	// Live has nothing to do with the cache.
	Live      client.Client
	Discovery discovery.ServerResourcesInterface
	Events    *notify.Notifier
	Caches    *caches.Set
	Backends  *backends.Connector
	Issuers   *issuers.Settings
	Jobs      *jobs.Runner
	Backups   *backups.Keeper
	Pruned    *pruned.Finder
	// Shard selects the objects to reconcile.
	Shard labels.Selector
	// DefaultGrace is the grace period of a value that sets none.
	DefaultGrace time.Duration
	// RecordLabels are set on every record.
	RecordLabels map[string]string
	// Wake asks for another reconcile. SetupWithManager sets it.
	Wake func(ctrl.Request)

	arrivals status.Arrivals
	attempts attempts
	fights   fights
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	return view.CachedThenLive(ctx, r.Caches, r.Client, r.Live, func(v view.View) (ctrl.Result, error) { return r.reconcile(ctx, v, req) })
}

func (r *Reconciler) reconcile(ctx context.Context, v view.View, req ctrl.Request) (ctrl.Result, error) {
	obj := &v1alpha1.GeneratedSecret{}
	if err := v.Get(ctx, req.NamespacedName, obj); err != nil || !r.inShard(obj) {
		r.arrivals.Forget(req.NamespacedName)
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
		if !errors.Is(err, writer.ErrStale) && ctx.Err() == nil { // Ready must not stand for a Secret that cannot be looked at.
			_ = r.report(ctx, plan.Facts{Object: obj}, plan.Decision{Action: plan.Fail{Problem: unready.Because(meta.ReconciliationFailedReason, "%s", err)}}) // The retry reports again.
		}
		return ctrl.Result{}, err
	}
	consulted := r.consult(ctx, &facts)
	decision, err := r.decide(ctx, facts, consulted)
	if err != nil {
		return ctrl.Result{}, err
	}
	if v.Cached && !safeFromCache(facts, decision) {
		return ctrl.Result{}, writer.ErrStale
	}
	if decision.Writes() {
		if err := r.confirm(ctx, v, facts); err != nil {
			return ctrl.Result{}, err
		}
	}

	refusal := r.try(ctx, facts, decision)
	if errors.Is(refusal, writer.ErrStale) {
		return ctrl.Result{}, refusal
	} else if refusal != nil {
		facts.Denial = &unready.Problem{Reason: meta.ReconciliationFailedReason, Message: refusal.Error()}
		if decision, err = r.decide(ctx, facts, consulted); err != nil {
			return ctrl.Result{}, err
		}
	}

	if action, writes := decision.Action.(plan.WriteStore); writes {
		consulted.write(action.Write)
	}
	r.issue(ctx, obj, consulted, decision.Issue)
	if r.fights.letsFailureStand(facts, decision) {
		return ctrl.Result{RequeueAfter: requeue.Soonest(status.ReviseEvery, nextLook(decision, consulted.askIn))}, nil
	}
	decision = r.fights.limitRepair(facts, decision)
	if err := cmp.Or(r.act(ctx, facts, decision), refusal); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: nextLook(decision, consulted.askIn)}, nil
}

// confirm checks the facts that no write can be made conditional on.
func (r *Reconciler) confirm(ctx context.Context, v view.View, facts plan.Facts) error {
	if err := r.Backups.Confirm(ctx, facts.Object, facts.Backups); err != nil || v.Cached {
		return err
	}
	// The status is the last witness of a lost value. Read before a stall, it would vouch for copies that were restored during it.
	return v.Confirm(ctx, facts.Object)
}

func (r *Reconciler) inShard(obj client.Object) bool {
	return r.Shard.Matches(labels.Set(obj.GetLabels()))
}

// nextLook returns when to reconcile though no watch fires, or zero for never.
func nextLook(d plan.Decision, backendsDue time.Duration) time.Duration {
	next := requeue.Soonest(backendsDue, requeue.Until(d.WakeAt))
	if wait, waits := d.Action.(plan.Wait); waits && wait.For == plan.Flux {
		return requeue.AfterRace
	}
	if problem := d.Problem(); problem != nil && !problem.Stalls() || d.Backup.Problem != nil {
		return requeue.Soonest(next, requeue.AfterProblem)
	}
	return next
}

// safeFromCache reports whether acting on a decision is harmless even if the
// cache is behind. That holds when there is nothing new to do or to complain
// of, and for a first creation, whose writes fail if anything already exists,
// unless it copies from another Secret.
func safeFromCache(facts plan.Facts, d plan.Decision) bool {
	_, writesStore := d.Action.(plan.WriteStore)
	writes := d.Writes() || !d.Backup.Empty()
	switch next := d.Save().Record; {
	case writesStore, next != nil && len(next.Ledger) > 0:
		return false
	case d.Problem() != nil:
		return !writes && status.Reported(facts.Object, d.Problem())
	}
	first := facts.Target.Secret == nil && facts.Target.Record == nil && len(facts.Former) == 0 && len(facts.Object.Status.Values) == 0 &&
		len(facts.Neighbours.Secrets) == 0 && facts.Backups.Empty()
	return first || !writes
}
