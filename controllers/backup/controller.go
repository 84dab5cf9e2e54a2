// Package backup looks after the backup namespace where no GeneratedSecret does. It copies the records of
// released Secrets, notes the sponsors of each namespace, and deletes the copies whose retention is over.
package backup

import (
	"context"
	"sync"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/holdfast-dev/holdfast/internal/kube/backups"
	"github.com/holdfast-dev/holdfast/internal/kube/view"
)

// Reconciler does that. A request names a Secret or, with no name, a namespace.
type Reconciler struct {
	Keeper *backups.Keeper
	// Retention is how long a copy outlives its namespace.
	Retention time.Duration

	// sizes maps a namespace to how many copies it last had.
	sizes sync.Map
}

// Reconcile tries the cache first. Every write is decided on live data.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	k := r.Keeper
	return view.CachedThenLive(ctx, k.Caches, k.Client, k.Live, func(v view.View) (ctrl.Result, error) {
		if req.Name == "" {
			return r.reconcileNamespace(ctx, v, req.Namespace)
		}
		return r.reconcileSecret(ctx, v, req.NamespacedName)
	})
}
