package guard

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/cli-utils/pkg/object"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/holdfast-dev/holdfast/internal/inventory"
	rules "github.com/holdfast-dev/holdfast/internal/kube/guard"
	"github.com/holdfast-dev/holdfast/internal/kube/requeue"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
)

// byGuard finds the Secrets that concern the guard, under "true".
const byGuard = "guard"

// SetupWithManager starts the guard's watches.
func (g *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager, options controller.Options) error {
	if err := g.Secrets.Metadata.IndexField(ctx, secrets.Metadata(), byGuard, func(o client.Object) []string {
		if rules.Concerns(o) {
			return []string{"true"}
		}
		return nil
	}); err != nil {
		return err
	}
	g.owners = map[types.UID]cachedOwner{}
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	sweep := func(q queue, secrets ...client.Object) {
		if len(secrets) == 0 || slices.ContainsFunc(secrets, func(o client.Object) bool { return rules.Concerns(o) }) {
			q.AddAfter(ctrl.Request{}, sweepDelay)
		}
	}
	options.ReconciliationTimeout = requeue.ReconcileTimeout
	return ctrl.NewControllerManagedBy(mgr).Named("guard").
		WatchesRawSource(g.Secrets.Source(handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { sweep(q, e.Object) },
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { sweep(q, e.ObjectOld, e.ObjectNew) },
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { sweep(q, e.Object) },
		})).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			return g.Inventory.Watch(ctx, func(id object.ObjMetadata) {
				if id.GroupKind != inventory.NamespaceKind { // Those are announced after every apply.
					sweep(q)
				}
			})
		})).
		WithOptions(options).Complete(g)
}
