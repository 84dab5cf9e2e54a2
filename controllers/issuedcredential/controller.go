// Package issuedcredential reconciles IssuedCredentials, and revokes the credentials that they stand for.
package issuedcredential

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/broker/backends"
	"github.com/holdfast-dev/holdfast/internal/broker/issuers"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/kube/backups"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/ratelimit"
	"github.com/holdfast-dev/holdfast/internal/kube/requeue"
	"github.com/holdfast-dev/holdfast/internal/kube/status"
	"github.com/holdfast-dev/holdfast/internal/kube/view"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// +kubebuilder:rbac:groups=holdfast.dev,resources=issuedcredentials,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=holdfast.dev,resources=issuedcredentials/status,verbs=patch

// Reconciler keeps an IssuedCredential for every credential that
// a record knows, and revokes those whose time has come. A request names the credential's ID.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Events    *notify.Notifier
	Caches    *caches.Set
	Backends  *backends.Connector
	Issuers   *issuers.Settings
	Backups   *backups.Keeper
	// Wake asks for another reconcile. SetupWithManager sets it.
	Wake func(ctrl.Request)

	revocations revocations
	// rewrites slows down a fight with a second controller, to which the provider has said something else.
	rewrites ratelimit.PerObject
}

// Reconcile tries the cache first. Every write and every revocation is decided on live data.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	return view.CachedThenLive(ctx, r.Caches, r.Client, r.APIReader, func(v view.View) (ctrl.Result, error) { return r.reconcile(ctx, v, req) })
}

func (r *Reconciler) reconcile(ctx context.Context, v view.View, req ctrl.Request) (ctrl.Result, error) {
	facts, err := r.gather(ctx, v, req)
	if err != nil {
		return ctrl.Result{}, err
	}
	fate := credential.Tend(facts)
	if fate.Spec == nil {
		r.revocations.forget(req)
		return ctrl.Result{}, nil
	}
	issued := credential.Of(req.Name, *fate.Spec)
	r.revocations.hold(ctx, r.Backends, req, issued)
	revoke := fate.Action == credential.Revoke && r.revocations.due(req)
	if v.Cached && (revoke || fate.Action.Drops() || len(fate.Records) > 0 || !upToDate(facts.Object, fate)) {
		return ctrl.Result{}, writer.ErrStale
	}

	if !fate.Action.Drops() && !upToDate(facts.Object, fate) && !r.rewrites.Allow(req.NamespacedName, status.ReviseEvery) {
		return ctrl.Result{RequeueAfter: status.ReviseEvery}, nil
	}
	if err := r.write(ctx, req, facts, fate); err != nil || fate.Action.Drops() {
		return ctrl.Result{}, err
	}
	if revoke {
		r.revocations.start(req, facts.Object.UID, issued, func(ctx context.Context, call func() error) error { return r.ifStillDue(ctx, req, call) }, func() { r.Wake(req) })
	}
	// At least every backends.CheckInterval, to keep hold of a client that has the backend's latest credential.
	return ctrl.Result{RequeueAfter: requeue.Soonest(backends.CheckInterval, requeue.Until(fate.WakeAt), r.revocations.retryIn(req))}, nil
}

// ifStillDue makes the call that revokes a credential, if that is still its fate. The call
// may have waited in a queue for minutes, while the grace period was lengthened or the value rolled back.
func (r *Reconciler) ifStillDue(ctx context.Context, req ctrl.Request, call func() error) error {
	facts, err := r.gather(ctx, view.Live(r.APIReader, r.Caches), req)
	if err != nil || credential.Tend(facts).Action != credential.Revoke {
		return errWithdrawn
	}
	marked := facts.Revoking(true)
	if r.store(ctx, req.Namespace, facts.Places, marked) != nil {
		return errWithdrawn
	}
	// After an answer, the credential is known to be alive. After none, it stays marked.
	if err = call(); err != nil && backend.KindOf(err) != backend.Unavailable && len(marked) > 0 {
		if facts, gatherErr := r.gather(ctx, view.Live(r.APIReader, r.Caches), req); gatherErr == nil {
			_ = r.store(ctx, req.Namespace, facts.Places, facts.Revoking(false)) // Left marked, it only cannot be rolled back to.
		}
	}
	return err
}
