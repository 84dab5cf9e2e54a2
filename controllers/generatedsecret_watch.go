package controllers

import (
	"context"
	"slices"

	"github.com/fluxcd/pkg/runtime/predicates"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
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
	"github.com/holdfast-dev/holdfast/internal/inventory"
)

// SetupWithManager starts the reconciler's watches. The manager needs CacheOptions.
func (r *GeneratedSecretReconciler) SetupWithManager(mgr ctrl.Manager, options controller.Options) error {
	w := waker{mgr.GetCache(), r.Backends}
	options.ReconciliationTimeout = reconcileTimeout

	changedShard := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return r.inShard(e.ObjectOld) != r.inShard(e.ObjectNew) }}
	b := ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.GeneratedSecret{}, builder.WithPredicates(predicate.Or[client.Object](
			predicate.GenerationChangedPredicate{}, predicates.ReconcileRequestedPredicate{}, bookkeepingChanged, changedShard))).
		Watches(&v1alpha1.GeneratedSecret{}, handler.EnqueueRequestsFromMapFunc(w.neighbours), builder.WithPredicates(predicate.Or[client.Object](
			predicate.GenerationChangedPredicate{}, bookkeepingChanged))).
		Watches(&v1alpha1.GeneratedSecret{}, handler.EnqueueRequestsFromMapFunc(w.sharers), builder.WithPredicates(slotsMayDiffer)).
		Watches(&v1alpha1.GeneratedSecret{}, unansweredFirst).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(w.readers)).
		WatchesRawSource(r.Backends.Secrets.Source(handler.EnqueueRequestsFromMapFunc(w.readers))).
		Watches(&v1alpha1.IssuedCredential{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []ctrl.Request {
			return w.reading(ctx, o.GetNamespace(), o.(*v1alpha1.IssuedCredential).Spec.SecretName)
		}), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(serviceAccountMetadata(), handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, account client.Object) []ctrl.Request {
			return w.loggingInWith(ctx, "ServiceAccount", account)
		})).
		WatchesRawSource(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			r.Wake = queue.Add
			if err := r.Backends.Secrets.Fill(ctx, r.Backends.watched()); err != nil {
				ctrl.LoggerFrom(ctx).Error(err, "each Secret will be read by itself")
			}
			return r.Inventory.Watch(ctx, func(id object.ObjMetadata) {
				for _, request := range w.listed(ctx, id) {
					queue.Add(request)
				}
			})
		}))
	for _, kind := range r.Backends.kinds() {
		b = b.Watches(kind, handler.EnqueueRequestsFromMapFunc(w.using), builder.WithPredicates(predicate.GenerationChangedPredicate{}))
	}
	if r.Backends.ClusterScoped {
		b = b.Watches(namespaceMetadata(), handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, namespace client.Object) []ctrl.Request {
			return w.find(ctx, namespace.GetName(), client.MatchingFields{bySource: anySource})
		}), builder.WithPredicates(predicate.LabelChangedPredicate{}))
	}
	return b.WithOptions(options).Complete(r)
}

// unansweredFirst keeps what was declared or asked while the controller was down from
// waiting behind all the objects that a start finds, which are queued at a low priority.
var unansweredFirst = handler.Funcs{CreateFunc: func(_ context.Context, e event.CreateEvent, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) {
	if obj := e.Object.(*v1alpha1.GeneratedSecret); e.IsInInitialList && unanswered(obj, obj.Status.ObservedGeneration, obj.Status.LastHandledReconcileAt) {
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

// waker maps a change to the objects that it concerns.
type waker struct {
	cache    client.Reader
	backends *Backends
}

// neighbours wakes those that wait for an object to give up its Secret, or that read it.
func (w waker) neighbours(ctx context.Context, o client.Object) (requests []ctrl.Request) {
	obj := o.(*v1alpha1.GeneratedSecret)
	for name := range sets.New(obj.Name, obj.SecretName(), obj.Status.Published.SecretName) {
		requests = slices.Concat(requests, w.reading(ctx, obj.Namespace, name), w.copying(ctx, obj.Namespace, name))
	}
	return requests
}

// sharers wakes those whose SharedEntry condition may be about an object. After an edit, it is called with both versions.
func (w waker) sharers(ctx context.Context, o client.Object) (requests []ctrl.Request) {
	obj := o.(*v1alpha1.GeneratedSecret).DeepCopy()
	obj.DeletionTimestamp = nil // It is about the slots that the object had.
	others, err := possibleSharers(ctx, w.cache, obj)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "cannot look up the objects to wake", "namespace", obj.Namespace)
	}
	for _, other := range others {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(other)})
	}
	return requests
}

func (w waker) readers(ctx context.Context, secret client.Object) []ctrl.Request {
	namespace, name := secret.GetNamespace(), secret.GetName()
	return slices.Concat(w.reading(ctx, namespace, name), w.copying(ctx, namespace, name), w.loggingInWith(ctx, "Secret", secret))
}

func (w waker) copying(ctx context.Context, namespace, secret string) []ctrl.Request {
	return w.find(ctx, "", client.MatchingFields{bySource: client.ObjectKey{Namespace: namespace, Name: secret}.String()})
}

func (w waker) loggingInWith(ctx context.Context, kind string, credential client.Object) (requests []ctrl.Request) {
	for _, backend := range w.backends.using(ctx, kind, credential) {
		requests = append(requests, w.using(ctx, backend)...)
	}
	return requests
}

func (w waker) using(ctx context.Context, backend client.Object) []ctrl.Request {
	ref := v1alpha1.BackendRef{Kind: backendKind(backend), Name: backend.GetName()}
	return w.find(ctx, backend.GetNamespace(), client.MatchingFields{byBackend: ref.String()})
}

func (w waker) listed(ctx context.Context, id object.ObjMetadata) []ctrl.Request {
	switch id.GroupKind {
	case inventory.SecretKind:
		return w.reading(ctx, id.Namespace, id.Name)
	case inventory.GeneratedSecretKind:
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: id.Namespace, Name: id.Name}}}
	}
	return nil
}

func (w waker) reading(ctx context.Context, namespace, secret string) []ctrl.Request {
	return w.find(ctx, namespace, inPlace(secret))
}

func (w waker) find(ctx context.Context, namespace string, match client.MatchingFields) []ctrl.Request {
	var list v1alpha1.GeneratedSecretList
	if err := w.cache.List(ctx, &list, client.InNamespace(namespace), match, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "cannot look up the objects to wake", "namespace", namespace, "match", match)
	}
	requests := make([]ctrl.Request, len(list.Items))
	for i := range list.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
	}
	return requests
}
