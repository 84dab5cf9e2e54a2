package issuedcredential

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/requeue"
)

// SetupWithManager starts the reconciler's watches.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, options controller.Options) error {
	requests := func(ctx context.Context, namespace, secret string, ids []string) (requests []ctrl.Request) {
		var list v1alpha1.IssuedCredentialList
		// Listing an index of a started cache fails only on shutdown.
		_ = r.Caches.Objects.List(ctx, &list, client.InNamespace(namespace), caches.InPlace(secret), client.UnsafeDisableDeepCopy)
		for i := range list.Items {
			ids = append(ids, list.Items[i].Name)
		}
		for _, id := range ids {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: id}})
		}
		return requests
	}
	mentioned := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []ctrl.Request {
		return requests(ctx, o.GetNamespace(), o.GetName(), caches.CredentialIDs(o))
	})
	moved := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*v1alpha1.GeneratedSecret).Status.Published.SecretName != e.ObjectNew.(*v1alpha1.GeneratedSecret).Status.Published.SecretName
	}}
	options.ReconciliationTimeout = requeue.ReconcileTimeout
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.IssuedCredential{}).
		Watches(&corev1.Secret{}, mentioned).
		WatchesRawSource(r.Caches.Secrets.Source(mentioned)).
		Watches(&v1alpha1.GeneratedSecret{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []ctrl.Request {
			obj := o.(*v1alpha1.GeneratedSecret)
			return slices.Concat(requests(ctx, obj.Namespace, obj.SecretName(), nil), requests(ctx, obj.Namespace, obj.Status.Published.SecretName, nil),
				requests(ctx, obj.Namespace, obj.Spec.RenamedFrom, nil))
		}), builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, moved))).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			r.Wake = queue.Add
			return nil
		})).
		WithOptions(options).
		Complete(r)
}
