package controllers

import (
	"context"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/cli-utils/pkg/object"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/broker/pool"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

// +kubebuilder:rbac:groups=holdfast.dev,resources=secretbackends/status;clustersecretbackends/status,verbs=patch

const checkInterval = 5 * time.Minute

// SecretBackendReconciler reports whether backends of both kinds work. Objects
// do not wait for its verdict: each learns of a failure from its own reads.
type SecretBackendReconciler struct {
	Client    client.Client
	Events    *notify.Notifier
	Inventory *inventory.Index
	Backends  *Backends
	// Shard selects the backends whose status this controller writes.
	Shard labels.Selector

	queue     workqueue.TypedRateLimitingInterface[ctrl.Request]
	arrivals  arrivals
	revisions limiters
}

// Reconcile handles a SecretBackend or, with no namespace, a ClusterSecretBackend.
func (r *SecretBackendReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var obj backendObject = &v1alpha1.SecretBackend{}
	if req.Namespace == "" {
		obj = &v1alpha1.ClusterSecretBackend{}
	}
	if err := r.Client.Get(ctx, req.NamespacedName, obj); err != nil || !r.Shard.Matches(labels.Set(obj.GetLabels())) {
		r.arrivals.forget(req.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	conn, problem := r.Backends.connect(ctx, obj)
	if problem != nil {
		return r.report(ctx, obj, problem, 0)
	}

	_, status := obj.Backend()
	asker := pool.Asker{
		ID:     obj.GetUID(),
		Wake:   func() { r.queue.Add(req) },
		Since:  r.arrivals.since(obj, status.ObservedGeneration, status.LastHandledReconcileAt),
		MaxAge: checkInterval,
	}
	if !conditions.IsReady(obj) {
		asker.MaxAge = unreadyInterval
	}
	answer := r.Backends.Pool.Ask(conn.Backend, pool.Check, asker)
	if answer.Pending {
		return ctrl.Result{RequeueAfter: answer.AskIn}, nil
	}
	if answer.Err != nil {
		problem = &plan.Problem{Reason: v1alpha1.BackendNotReadyReason, Message: answer.Err.Message}
		if answer.Err.Kind == backend.Denied {
			problem.Reason = v1alpha1.AccessDeniedReason
		}
	}
	return r.report(ctx, obj, problem, answer.AskIn)
}

func (r *SecretBackendReconciler) report(ctx context.Context, before backendObject, problem *plan.Problem, again time.Duration) (ctrl.Result, error) {
	obj := before.DeepCopyObject().(backendObject)
	_, status := obj.Backend()
	status.ObservedGeneration = obj.GetGeneration()
	if token, ok := meta.ReconcileAnnotationValue(obj.GetAnnotations()); ok {
		status.LastHandledReconcileAt = token
	}
	markReady(obj, problem, "the backend can be reached and accepts the credential")
	_, old := before.Backend()
	if equality.Semantic.DeepEqual(status, old) {
		return ctrl.Result{RequeueAfter: again}, nil
	}
	// As fights.letsFailureStand does.
	if !conditions.IsReady(before) && !unanswered(before, old.ObservedGeneration, old.LastHandledReconcileAt) &&
		!r.revisions.allow(client.ObjectKeyFromObject(obj), reviseEvery) {
		return ctrl.Result{RequeueAfter: reviseEvery}, nil
	}
	if err := r.Client.Status().Patch(ctx, obj, writer.LockedMerge(before), writer.FieldOwner); writer.LostRace(err) {
		return ctrl.Result{RequeueAfter: raceRetry}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}

	if problem != nil && !reported(before, problem) {
		r.Events.Send(ctx, notify.Event{Object: obj, Type: corev1.EventTypeWarning, Reason: problem.Reason, Message: clip(problem.Message), Source: r.Inventory.Source(backendKind(obj), obj)})
	}
	return ctrl.Result{RequeueAfter: again}, nil
}

// SetupWithManager starts the reconciler's watches.
func (r *SecretBackendReconciler) SetupWithManager(mgr ctrl.Manager) error {
	users := func(kind string) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, credential client.Object) (requests []ctrl.Request) {
			for _, obj := range r.Backends.using(ctx, kind, credential) {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
			}
			return requests
		})
	}
	b := ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.SecretBackend{}).
		WatchesRawSource(r.Backends.Secrets.Source(users("Secret"))).
		Watches(serviceAccountMetadata(), users("ServiceAccount")).
		WatchesRawSource(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			r.queue = queue
			return r.Inventory.Watch(ctx, func(object.ObjMetadata) {}) // For the revision in events.
		}))
	if r.Backends.ClusterScoped {
		b = b.Watches(&v1alpha1.ClusterSecretBackend{}, &handler.EnqueueRequestForObject{})
	}
	return b.Complete(r)
}
