package generatedsecret

import (
	"context"
	"slices"

	"github.com/fluxcd/pkg/runtime/predicates"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/cli-utils/pkg/object"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/requeue"
	"github.com/holdfast-dev/holdfast/internal/kube/status"
)

// SetupWithManager starts the reconciler's watches. The manager needs caches.Options.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, options controller.Options) error {
	w := waker{mgr.GetCache(), r.Backends, r.Backups}
	options.ReconciliationTimeout = requeue.ReconcileTimeout

	changedShard := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return r.inShard(e.ObjectOld) != r.inShard(e.ObjectNew) }}
	b := ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.GeneratedSecret{}, builder.WithPredicates(predicate.Or[client.Object](
			predicate.GenerationChangedPredicate{}, predicates.ReconcileRequestedPredicate{}, bookkeepingChanged, changedShard))).
		Watches(&v1alpha1.GeneratedSecret{}, handler.EnqueueRequestsFromMapFunc(w.neighbours), builder.WithPredicates(predicate.Or[client.Object](
			predicate.GenerationChangedPredicate{}, bookkeepingChanged))).
		Watches(&v1alpha1.GeneratedSecret{}, handler.EnqueueRequestsFromMapFunc(w.sharers), builder.WithPredicates(slotsMayDiffer)).
		Watches(&v1alpha1.GeneratedSecret{}, unansweredFirst).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(w.stored)).
		WatchesRawSource(r.Caches.Secrets.Source(handler.EnqueueRequestsFromMapFunc(w.readers))).
		Watches(&v1alpha1.IssuedCredential{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []ctrl.Request {
			return w.reading(ctx, o.GetNamespace(), o.(*v1alpha1.IssuedCredential).Spec.SecretName)
		}), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(caches.ServiceAccountMetadata(), handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, account client.Object) []ctrl.Request {
			return w.loggingInWith(ctx, "ServiceAccount", account)
		})).
		WatchesRawSource(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			r.Wake = queue.Add
			if err := r.Caches.Secrets.Fill(ctx, r.Caches.Namespace); err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "each Secret will be read by itself")
			}
			return r.Caches.Inventory.Watch(ctx, func(id object.ObjMetadata) {
				for _, request := range w.listed(ctx, id) {
					queue.Add(request)
				}
			})
		}))
	for _, kind := range r.Backends.Kinds() {
		b = b.Watches(kind, handler.EnqueueRequestsFromMapFunc(w.using), builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	}
	if !r.Caches.Confined() {
		b = b.Watches(caches.NamespaceMetadata(), handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, namespace client.Object) []ctrl.Request {
			return w.find(ctx, namespace.GetName(), client.MatchingFields{caches.BySource: caches.AnySource})
		}), builder.WithPredicates(predicate.LabelChangedPredicate{}))
	}
	return b.WithOptions(options).Complete(r)
}

// unansweredFirst keeps what was declared or asked while the controller was down from
// waiting behind all the objects that a start finds, which are queued at a low priority.
var unansweredFirst = handler.Funcs{CreateFunc: func(_ context.Context, e event.CreateEvent, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) {
	if obj := e.Object.(*v1alpha1.GeneratedSecret); e.IsInInitialList && status.Unanswered(obj, obj.Status.ObservedGeneration, obj.Status.LastHandledReconcileAt) {
		queue.(priorityqueue.PriorityQueue[ctrl.Request]).AddWithOpts(priorityqueue.AddOpts{Priority: new(0)}, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
	}
}}

// bookkeepingChanged passes a lost status or finalizer, a claim or an order, and an object that
// was replaced while the watch was down. Other metadata wakes nothing.
var bookkeepingChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	old, now := e.ObjectOld.(*v1alpha1.GeneratedSecret), e.ObjectNew.(*v1alpha1.GeneratedSecret)
	changed := func(key string) bool { return old.Annotations[key] != now.Annotations[key] }
	return changed(v1alpha1.ClaimAnnotation) || changed(v1alpha1.OrderAnnotation) ||
		old.UID != now.UID || !slices.Equal(old.Finalizers, now.Finalizers) || !equality.Semantic.DeepEqual(old.Status, now.Status)
}}

// slotsMayDiffer passes what can change the slots of an object. A start reconciles every object anyway.
var slotsMayDiffer = predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList },
	UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || e.ObjectOld.GetUID() != e.ObjectNew.GetUID()
	},
}
