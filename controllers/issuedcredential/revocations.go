package issuedcredential

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/broker/backends"
	"github.com/holdfast-dev/holdfast/internal/broker/issuers"
	"github.com/holdfast-dev/holdfast/internal/broker/pool"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// revocations remembers, for each credential, a way to revoke it and how that
// went. Losing it only repeats a call. The zero value is ready to use.
type revocations struct {
	mu  sync.Mutex
	all map[ctrl.Request]*revocation
}

type revocation struct {
	// queue is the last client that worked. Deleting a namespace may take the
	// backend and its credential first, and this is how what it issued is still revoked.
	queue    *pool.Queue
	location string
	// obstacle is why the backend cannot be used now, if so.
	obstacle *unready.Problem

	// listing is the UID of the IssuedCredential under which the last call was made.
	listing types.UID

	running, done bool
	failure       *backend.Error
	failures      int
	notBefore     time.Time
}

// with runs do on a credential's revocation, under the lock.
func (r *revocations) with(req ctrl.Request, do func(*revocation)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.all == nil {
		r.all = map[ctrl.Request]*revocation{}
	}
	if r.all[req] == nil {
		r.all[req] = &revocation{}
	}
	do(r.all[req])
}

func (r *revocations) forget(req ctrl.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.all, req)
}

// outcome takes the UID of the IssuedCredential, or "" if there is none. An old backup can name a revoked credential, and a second
// controller then lists it again. This one must not keep dropping that listing for what it alone remembers.
func (r *revocations) outcome(req ctrl.Request, listing types.UID) (done bool, failure *backend.Error) {
	r.with(req, func(v *revocation) {
		v.done = v.done && (listing == "" || listing == v.listing)
		done, failure = v.done, v.failure
	})
	return done, failure
}

func (r *revocations) due(req ctrl.Request) (due bool) {
	r.with(req, func(v *revocation) { due = !v.running && !time.Now().Before(v.notBefore) })
	return due
}

// retryIn is not positive if there is nothing to wait for.
func (r *revocations) retryIn(req ctrl.Request) (wait time.Duration) {
	r.with(req, func(v *revocation) { wait = time.Until(v.notBefore) })
	return wait
}

// hold takes hold of the backend's present client. It makes no request.
func (r *revocations) hold(ctx context.Context, connector *backends.Connector, req ctrl.Request, c record.Credential) {
	conn, problem := connector.ForCredential(ctx, req.Namespace, c, true)
	var queue *pool.Queue
	if problem == nil {
		queue = new(connector.Pool.Queue(conn.Backend))
	}
	r.with(req, func(v *revocation) {
		if v.obstacle = problem; problem == nil {
			v.queue, v.location = queue, credential.Location(conn.Location)
		} else if problem.Reason != v1alpha1.BackendNotReadyReason {
			v.queue = nil // Not merely gone: the namespace may no longer use it.
		}
	})
}

// errWithdrawn means that the provider was not called, because the credential is no longer known to be due.
var errWithdrawn = errors.New("the revocation was withdrawn")

// start queues the call to the provider, which guard makes when its turn has come, and wakes afterwards.
func (r *revocations) start(req ctrl.Request, listing types.UID, c record.Credential, guard func(context.Context, func() error) error, wake func()) {
	withdrawn := false
	finish := func(err *backend.Error) {
		r.with(req, func(v *revocation) {
			if v.running = false; !withdrawn {
				v.done, v.failure = err == nil, err
			}
			v.failures++
			v.notBefore = time.Now().Add(issuers.Retry.Delay(c.ID, v.failures))
		})
		wake()
	}
	var v revocation
	r.with(req, func(current *revocation) { current.running, current.listing = true, listing; v = *current })
	if v.queue == nil {
		finish(backend.Errorf(backend.Unavailable, "%s", v.obstacle.Message))
		return
	}
	v.queue.Once("revoke", func(ctx context.Context, client backend.Client) error {
		err := guard(ctx, func() error { return revokeAt(ctx, client.(backend.Issuer), v.location, req.Namespace, c) })
		if withdrawn = errors.Is(err, errWithdrawn); withdrawn {
			return nil // The backend has not failed.
		}
		return err
	}, finish)
}

// revokeAt revokes a credential with the issuer at a location. If that is not where it was
// issued, the issuer must first show that it knows it: another server would have nothing to revoke, and report success.
func revokeAt(ctx context.Context, issuer backend.Issuer, location, namespace string, c record.Credential) error {
	atIssuer := issuers.Credential(namespace, c)
	atIssuer.LookOnly = true
	if location != c.Location {
		switch err := issuer.Verify(ctx, atIssuer); {
		case backend.KindOf(err) == backend.NotFound:
			return backend.Errorf(backend.Rejected, "%s now has another address, where the credential is not known; point it back, or revoke it by hand and delete this object", credential.BackendOf(c))
		case err != nil && backend.KindOf(err) != backend.Deleted:
			return err
		}
	}
	return issuer.Revoke(ctx, atIssuer)
}
