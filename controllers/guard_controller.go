package controllers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/cli-utils/pkg/object"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/guard"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

const (
	// guardManager is apart from the controller's own, whose fields mark a Secret as Holdfast's.
	guardManager = client.FieldOwner("holdfast-guard")

	// sweepDelay gathers a burst of changes into one sweep.
	sweepDelay = 100 * time.Millisecond
	// ownerInterval is the longest that an owner goes without being read again. They are of any kind, so none is watched.
	ownerInterval = 10 * time.Minute
)

// The states of a Secret that the guard has a view on, as in its metric.
const (
	protected, unprotected = "protected", "unprotected"
	ownerExempt, atRisk    = "owner_exempt", "dies_with_owner"
)

// Guard keeps Flux from pruning Secrets whose data other controllers wrote, and
// reports those that would go with a pruned owner. It never sees their data.
type Guard struct {
	// Client neither reads from a cache nor waits for one.
	Client    client.Client
	Secrets   *secrets.Cache
	Inventory *inventory.Index
	Events    *notify.Notifier
	// Namespace is the controller's own.
	Namespace string
	// OwnerKinds are the kinds of owner to exempt from pruning.
	OwnerKinds []schema.GroupKind

	done   guardMemory
	owners map[types.UID]cachedOwner
	states atomic.Pointer[tally]
}

type cachedOwner struct {
	*metav1.PartialObjectMetadata
	readAt time.Time
}

// Reconcile looks at all Secrets. One that cannot be dealt with does not keep it from the others.
func (g *Guard) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	all := secrets.MetadataList()
	if err := g.Secrets.Metadata.List(ctx, all, client.MatchingFields{byGuard: "true"}); err != nil {
		return ctrl.Result{}, err
	}
	var ids []object.ObjMetadata
	for _, secret := range all.Items {
		ids = append(ids, secretID(&secret))
		for _, owner := range secret.OwnerReferences {
			ids = append(ids, guard.OwnerIDs(secret.Namespace, owner)...)
		}
	}
	listed, states := g.Inventory.AppliersOfAll(ids), tally{}
	if len(listed) > 0 {
		if err := g.done.load(ctx, g.Client, g.Namespace); err != nil {
			return ctrl.Result{}, err
		}
	}

	maps.DeleteFunc(g.owners, func(_ types.UID, o cachedOwner) bool { return time.Since(o.readAt) > ownerInterval/2 })
	var failures []error
	for i := range all.Items {
		secret := &all.Items[i]
		secret.TypeMeta = secrets.Metadata().TypeMeta
		ctx := ctrl.LoggerInto(ctx, ctrl.Log.WithValues("controller", "guard", "controllerKind", "Secret", "namespace", secret.Namespace, "name", secret.Name))
		own, err := g.guardSecret(ctx, secret, listed[secretID(secret)])
		owned, ownerErr := g.guardOwners(ctx, secret, listed)
		failures = append(failures, err, ownerErr)
		states.count(secret.Namespace, own)
		states.count(secret.Namespace, owned)
	}
	g.states.Store(&states)
	if err := errors.Join(append(failures, g.done.save(ctx, g.Client, g.Namespace, all.Items))...); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: ownerInterval / 2}, nil
}

func secretID(secret metav1.Object) object.ObjMetadata {
	return object.ObjMetadata{GroupKind: inventory.SecretKind, Namespace: secret.GetNamespace(), Name: secret.GetName()}
}

// guardSecret protects a Secret that Flux applies and another controller fills. It returns the Secret's state, if it is such a one.
func (g *Guard) guardSecret(ctx context.Context, secret *metav1.PartialObjectMetadata, appliers []inventory.Applier) (state string, err error) {
	program := guard.Writer(secret)
	if program == "" && !guard.Guarded(secret) {
		appliers = nil
	}
	exempt, changed, err := g.protect(ctx, secret, appliers)
	switch {
	case len(appliers) == 0 || guard.OptedOut(secret):
		return "", err
	case changed:
		g.tell(ctx, secret, appliers[0], corev1.EventTypeNormal, v1alpha1.GuardedReason, fmt.Sprintf(
			"Secret %q holds data from %s, so %s will no longer prune it; to allow that, annotate it with %s=disabled", secret.Name, cmp.Or(program, "another controller"), appliers[0].Ref, v1alpha1.GuardAnnotation))
	}
	if exempt {
		return protected, err
	}
	return unprotected, err
}

// protect carries out the guard's decision on an object, and updates it. changed is true if it has just been protected.
func (g *Guard) protect(ctx context.Context, obj *metav1.PartialObjectMetadata, appliers []inventory.Applier) (exempt, changed bool, err error) {
	var kinds []string
	for _, applier := range appliers {
		kinds = append(kinds, applier.Kind)
	}
	action := guard.Decide(obj, g.done.has(protectedMark, obj.UID), kinds...)
	if action == guard.Nothing {
		return guard.Exempt(obj, kinds...), false, nil
	}
	// With the UID, the apply cannot bring back an object that has been deleted.
	apply := &metav1.PartialObjectMetadata{TypeMeta: obj.TypeMeta, ObjectMeta: metav1.ObjectMeta{Namespace: obj.Namespace, Name: obj.Name, UID: obj.UID}}
	if action == guard.Protect {
		apply.Annotations = guard.Annotations(obj)
	}
	patch, _ := json.Marshal(apply) // Metadata cannot fail.
	if err := g.Client.Patch(ctx, apply, client.RawPatch(types.ApplyPatchType, patch), guardManager); err != nil {
		return false, false, fmt.Errorf("cannot annotate %s %s: %s", obj.Kind, client.ObjectKeyFromObject(obj), writer.SafeCause(err))
	}
	g.done.set(protectedMark, obj.UID, action == guard.Protect)
	obj.Annotations = apply.Annotations
	return guard.Exempt(obj, kinds...), action == guard.Protect, nil
}

func (g *Guard) tell(ctx context.Context, secret client.Object, applier inventory.Applier, kind, reason, message string) {
	g.Events.Send(ctx, notify.Event{Object: secret, Type: kind, Reason: reason, Message: message, Source: g.Inventory.SourceOf(applier.Ref)})
}

// byGuard finds the Secrets that concern the guard, under "true".
const byGuard = "guard"

// SetupWithManager starts the guard's watches.
func (g *Guard) SetupWithManager(ctx context.Context, mgr ctrl.Manager, options controller.Options) error {
	if err := g.Secrets.Metadata.IndexField(ctx, secrets.Metadata(), byGuard, func(o client.Object) []string {
		if guard.Concerns(o) {
			return []string{"true"}
		}
		return nil
	}); err != nil {
		return err
	}
	g.owners = map[types.UID]cachedOwner{}
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	sweep := func(q queue, secrets ...client.Object) {
		if len(secrets) == 0 || slices.ContainsFunc(secrets, func(o client.Object) bool { return guard.Concerns(o) }) {
			q.AddAfter(ctrl.Request{}, sweepDelay)
		}
	}
	options.ReconciliationTimeout = reconcileTimeout
	return ctrl.NewControllerManagedBy(mgr).Named("guard").
		WatchesRawSource(g.Secrets.Source(handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { sweep(q, e.Object) },
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { sweep(q, e.ObjectOld, e.ObjectNew) },
			DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { sweep(q, e.Object) },
		})).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			return g.Inventory.Watch(ctx, func(object.ObjMetadata) { sweep(q) })
		})).
		WithOptions(options).Complete(g)
}
