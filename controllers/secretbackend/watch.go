package secretbackend

import (
	"context"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/cli-utils/pkg/object"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
)

// SetupWithManager starts the reconciler's watches.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	users := func(kind string) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, credential client.Object) (requests []ctrl.Request) {
			for _, obj := range r.Backends.Using(ctx, kind, credential) {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
			}
			return requests
		})
	}
	b := ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.SecretBackend{}).
		WatchesRawSource(r.Caches.Secrets.Source(users("Secret"))).
		Watches(caches.ServiceAccountMetadata(), users("ServiceAccount")).
		WatchesRawSource(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			r.queue = queue
			return r.Caches.Inventory.Watch(ctx, func(object.ObjMetadata) {}) // For the revision in events.
		}))
	if !r.Caches.Confined() {
		b = b.Watches(&v1alpha1.ClusterSecretBackend{}, &handler.EnqueueRequestForObject{})
	}
	return b.Complete(r)
}
