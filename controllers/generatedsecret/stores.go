package generatedsecret

import (
	"context"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/broker/backends"
	"github.com/holdfast-dev/holdfast/internal/broker/pool"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/replica"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/kube/requeue"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// consultation is one reconcile's dealings with backends. None of it blocks.
type consultation struct {
	backends  *backends.Connector
	namespace string
	asker     pool.Asker
	// writers has, for each of spec.stores that may be used, the way to write it.
	writers map[int]func(pool.Write)
	// askIn is when the first of the answers is due to be read again, or zero.
	askIn time.Duration
}

// consult adds to the facts what is known of every entry that the object uses.
func (r *Reconciler) consult(ctx context.Context, facts *plan.Facts) *consultation {
	obj := facts.Object
	key := client.ObjectKeyFromObject(obj)
	c := &consultation{backends: r.Backends, namespace: obj.Namespace, writers: map[int]func(pool.Write){}, asker: pool.Asker{
		ID:     obj.UID,
		Wake:   func() { r.Wake(ctrl.Request{NamespacedName: key}) },
		Since:  r.arrivals.Since(obj, obj.Status.ObservedGeneration, obj.Status.LastHandledReconcileAt),
		MaxAge: spec.Interval(obj),
	}}
	if !conditions.IsReady(obj) {
		c.asker.MaxAge = min(c.asker.MaxAge, backends.UnreadyInterval)
	}
	if !plan.UsesStores(obj, provider.Requests) {
		return c
	}

	for i, store := range obj.Spec.Stores {
		query := backend.Query{Key: store.Key, Bookkeeping: true}
		reading, conn := c.read(ctx, store.BackendRef, query)
		facts.Stores = append(facts.Stores, reading)
		c.writers[i] = func(w pool.Write) { c.backends.Pool.Write(conn.Backend, query, w, c.asker) }
	}
	facts.FromStore = map[string]ask.Reading{}
	for name, value := range obj.Spec.Values {
		if from := value.FromStore; from != nil {
			facts.FromStore[name], _ = c.read(ctx, from.BackendRef, backend.Query{Key: from.Key, Version: from.PinnedVersion()})
		}
	}
	return c
}

func (c *consultation) read(ctx context.Context, ref v1alpha1.BackendRef, query backend.Query) (ask.Reading, backends.Connection) {
	// Only an entry that may be written is read with its bookkeeping.
	conn, problem := c.backends.ForKey(ctx, c.namespace, ref, query.Key, query.Bookkeeping)
	if problem != nil {
		return ask.Reading{Problem: problem}, conn
	}
	return c.ask(conn, c.asker, pool.Read(query)), conn
}

func (c *consultation) ask(conn backends.Connection, asker pool.Asker, q pool.Question) ask.Reading {
	answer := c.backends.Pool.Ask(conn.Backend, q, asker)
	c.askIn = requeue.Soonest(c.askIn, answer.AskIn)
	return ask.Reading{Pending: answer.Pending, Entry: answer.Entry, Err: answer.Err, Generated: answer.Memo, Location: conn.Location, Fields: conn.Fields}
}

func (c *consultation) write(w replica.Write) {
	c.writers[w.Index](pool.Write{Entry: w.Entry, Expected: w.Expected, Recover: w.Recover, Memo: w.Generated})
}
