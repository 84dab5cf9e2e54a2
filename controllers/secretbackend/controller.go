// Package secretbackend reconciles SecretBackends and ClusterSecretBackends.
package secretbackend

import (
	"context"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/broker/backends"
	"github.com/holdfast-dev/holdfast/internal/broker/pool"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/ratelimit"
	"github.com/holdfast-dev/holdfast/internal/kube/requeue"
	"github.com/holdfast-dev/holdfast/internal/kube/status"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// +kubebuilder:rbac:groups=holdfast.dev,resources=secretbackends/status;clustersecretbackends/status,verbs=patch

// Reconciler reports whether backends of both kinds work. Objects
// do not wait for its verdict: each learns of a failure from its own reads.
type Reconciler struct {
	Client   client.Client
	Events   *notify.Notifier
	Caches   *caches.Set
	Backends *backends.Connector
	// Shard selects the backends whose status this controller writes.
	Shard labels.Selector

	queue     workqueue.TypedRateLimitingInterface[ctrl.Request]
	arrivals  status.Arrivals
	revisions ratelimit.PerObject
}

// Reconcile handles a SecretBackend or, with no namespace, a ClusterSecretBackend.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var obj backends.Object = &v1alpha1.SecretBackend{}
	if req.Namespace == "" {
		obj = &v1alpha1.ClusterSecretBackend{}
	}
	if err := r.Client.Get(ctx, req.NamespacedName, obj); err != nil || !r.Shard.Matches(labels.Set(obj.GetLabels())) {
		r.arrivals.Forget(req.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	conn, problem := r.Backends.Connect(ctx, obj)
	if problem != nil {
		return r.report(ctx, obj, problem, 0)
	}

	_, current := obj.Backend()
	asker := pool.Asker{
		ID:     obj.GetUID(),
		Wake:   func() { r.queue.Add(req) },
		Since:  r.arrivals.Since(obj, current.ObservedGeneration, current.LastHandledReconcileAt),
		MaxAge: backends.CheckInterval,
	}
	if !conditions.IsReady(obj) {
		asker.MaxAge = backends.UnreadyInterval
	}
	answer := r.Backends.Pool.Ask(conn.Backend, pool.Check, asker)
	if answer.Pending {
		return ctrl.Result{RequeueAfter: answer.AskIn}, nil
	}
	if answer.Err != nil {
		problem = &unready.Problem{Reason: v1alpha1.BackendNotReadyReason, Message: answer.Err.Message}
		if answer.Err.Kind == backend.Denied {
			problem.Reason = v1alpha1.AccessDeniedReason
		}
	}
	return r.report(ctx, obj, problem, answer.AskIn)
}

func (r *Reconciler) report(ctx context.Context, before backends.Object, problem *unready.Problem, again time.Duration) (ctrl.Result, error) {
	obj := before.DeepCopyObject().(backends.Object)
	_, current := obj.Backend()
	current.ObservedGeneration = obj.GetGeneration()
	if token, ok := meta.ReconcileAnnotationValue(obj.GetAnnotations()); ok {
		current.LastHandledReconcileAt = token
	}
	status.MarkReady(obj, problem, "the backend can be reached and accepts the credential")
	_, old := before.Backend()
	if equality.Semantic.DeepEqual(current, old) {
		return ctrl.Result{RequeueAfter: again}, nil
	}
	// A second controller may have heard something else from the backend. A failure that is taken back too often is left standing.
	if !conditions.IsReady(before) && !status.Unanswered(before, old.ObservedGeneration, old.LastHandledReconcileAt) &&
		!r.revisions.Allow(client.ObjectKeyFromObject(obj), status.ReviseEvery) {
		return ctrl.Result{RequeueAfter: status.ReviseEvery}, nil
	}
	if err := r.Client.Status().Patch(ctx, obj, writer.LockedMerge(before), writer.FieldOwner); writer.LostRace(err) {
		return ctrl.Result{RequeueAfter: requeue.AfterRace}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}

	if problem != nil && !status.Reported(before, problem) {
		r.Events.Send(ctx, notify.Event{Object: obj, Type: corev1.EventTypeWarning, Reason: problem.Reason, Message: status.Clip(problem.Message), Source: r.Caches.Inventory.Source(backends.KindOf(obj), obj)})
	}
	return ctrl.Result{RequeueAfter: again}, nil
}
