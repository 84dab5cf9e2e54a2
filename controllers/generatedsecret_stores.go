package controllers

import (
	"context"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/plan"
	"github.com/holdfast-dev/holdfast/internal/pool"
	"github.com/holdfast-dev/holdfast/internal/tenancy"
)

// unreadyInterval is the longest that an object that is not Ready goes without reading its stores.
const unreadyInterval = 30 * time.Second

// consultation is one pass's dealings with stores. None of it blocks.
type consultation struct {
	backends  *Backends
	namespace string
	asker     pool.Asker
	// writers has, for each of spec.stores that may be used, the way to write it.
	writers map[int]func(pool.Write)
	// askIn is when the first of the answers is due to be read again, or zero.
	askIn time.Duration
}

// consult adds to the facts what is known of every entry that the object uses.
func (r *GeneratedSecretReconciler) consult(ctx context.Context, facts *plan.Facts) *consultation {
	obj := facts.Object
	key := client.ObjectKeyFromObject(obj)
	c := &consultation{backends: r.Backends, namespace: obj.Namespace, writers: map[int]func(pool.Write){}, asker: pool.Asker{
		ID:     obj.UID,
		Wake:   func() { r.queue.Add(ctrl.Request{NamespacedName: key}) },
		Since:  r.arrivals.since(obj, obj.Status.ObservedGeneration, obj.Status.LastHandledReconcileAt),
		MaxAge: plan.Interval(obj),
	}}
	if !conditions.IsReady(obj) {
		c.asker.MaxAge = min(c.asker.MaxAge, unreadyInterval)
	}
	if !plan.UsesStores(obj) {
		return c
	}

	for i, store := range obj.Spec.Stores {
		query := backend.Query{Key: store.Key, Bookkeeping: true}
		reading, conn := c.read(ctx, store.BackendRef, query)
		facts.Stores = append(facts.Stores, reading)
		c.writers[i] = func(w pool.Write) { c.backends.Pool.Write(conn.Backend, query, w, c.asker) }
	}
	facts.Sources = map[string]plan.Reading{}
	for name, value := range obj.Spec.Values {
		if from := value.FromStore; from != nil {
			facts.Sources[name], _ = c.read(ctx, from.BackendRef, backend.Query{Key: from.Key, Version: from.PinnedVersion()})
		}
	}
	return c
}

func (c *consultation) read(ctx context.Context, ref v1alpha1.BackendRef, query backend.Query) (plan.Reading, connection) {
	// Only an entry that may be written is read with its bookkeeping.
	conn, problem := c.authorize(ctx, ref, query.Key, query.Bookkeeping)
	if problem != nil {
		return plan.Reading{Problem: problem}, conn
	}
	answer := c.backends.Pool.Ask(conn.Backend, query, c.asker)
	if c.askIn == 0 || answer.AskIn < c.askIn {
		c.askIn = answer.AskIn
	}
	return plan.Reading{
		Pending: answer.Pending, Entry: answer.Entry, Err: answer.Err, Generated: answer.Memo, Location: conn.Location, Fields: conn.Fields,
	}, conn
}

// authorize is the one gate between an object and a store.
func (c *consultation) authorize(ctx context.Context, ref v1alpha1.BackendRef, key string, write bool) (connection, *plan.Problem) {
	refuse := func(reason, format string, args ...any) (connection, *plan.Problem) {
		return connection{}, &plan.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
	}
	var obj backendObject = &v1alpha1.SecretBackend{}
	name := client.ObjectKey{Namespace: c.namespace, Name: ref.Name}
	var rules *v1alpha1.Tenancy
	if ref.Kind == v1alpha1.ClusterSecretBackendKind {
		if !c.backends.ClusterScoped {
			return refuse(v1alpha1.BackendNotReadyReason, "a controller that watches one namespace cannot use %s; use a SecretBackend", ref)
		}
		shared := &v1alpha1.ClusterSecretBackend{}
		obj, name.Namespace, rules = shared, "", &shared.Spec.Tenancy
	}
	if err := c.backends.Cache.Get(ctx, name, obj); err != nil {
		return connection{}, unreadable(ref.String(), err)
	}
	if rules != nil {
		if err := tenancy.Admit(*rules, c.namespace); err != nil {
			return refuse(v1alpha1.AccessDeniedReason, "%s: %s; ask its owner", ref, err)
		}
	}

	conn, problem := c.backends.connect(ctx, obj)
	if problem != nil {
		return refuse(v1alpha1.BackendNotReadyReason, "%s: %s", ref, problem.Message)
	}
	if err := conn.CheckKey(key); err != nil {
		return refuse(v1alpha1.InvalidSpecReason, "key %q of %s %s", key, ref, err)
	}
	if rules != nil {
		if err := tenancy.Allow(*rules, conn.Separator, c.namespace, key, write); err != nil {
			return refuse(v1alpha1.AccessDeniedReason, "key %q of %s: %s", key, ref, err)
		}
	}
	return conn, nil
}

func (c *consultation) write(w *plan.StoreWrite) {
	if w != nil {
		c.writers[w.Index](pool.Write{Entry: w.Entry, Expected: w.Expected, Recover: w.Recover, Memo: w.Generated})
	}
}
