// Package guard keeps Flux from pruning other controllers' Secrets. Package internal/kube/guard has the rules that it applies.
package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/cli-utils/pkg/object"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	rules "github.com/holdfast-dev/holdfast/internal/kube/guard"
	"github.com/holdfast-dev/holdfast/internal/kube/metrics"
	"github.com/holdfast-dev/holdfast/internal/kube/notify"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

const (
	// fieldManager is apart from the controller's own, whose fields mark a Secret as Holdfast's.
	fieldManager = client.FieldOwner("holdfast-guard")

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

// Reconciler keeps Flux from pruning Secrets whose data other controllers wrote, and
// reports those that would go with a pruned owner. It never sees their data.
type Reconciler struct {
	// Client neither reads from a cache nor waits for one.
	Client    client.Client
	Secrets   *secrets.Cache
	Inventory *inventory.Index
	Events    *notify.Notifier
	// Namespace is the controller's own.
	Namespace string
	// OwnerKinds are the kinds of owner to exempt from pruning.
	OwnerKinds []schema.GroupKind

	done   memory
	owners map[types.UID]cachedOwner
	states atomic.Pointer[metrics.Tally]
}

type cachedOwner struct {
	*metav1.PartialObjectMetadata
	readAt time.Time
}

// Reconcile looks at all Secrets. One that cannot be dealt with does not keep it from the others.
func (g *Reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	all := secrets.MetadataList()
	if err := g.Secrets.Metadata.List(ctx, all, client.MatchingFields{byGuard: "true"}); err != nil {
		return ctrl.Result{}, err
	}
	var ids []object.ObjMetadata
	for _, secret := range all.Items {
		ids = append(ids, secretID(&secret))
		for _, owner := range secret.OwnerReferences {
			ids = append(ids, rules.OwnerIDs(secret.Namespace, owner)...)
		}
	}
	listed, states := g.Inventory.AppliersOfAll(ids), metrics.Tally{}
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
		states.Count(secret.Namespace, own)
		states.Count(secret.Namespace, owned)
	}
	g.states.Store(&states)
	if err := errors.Join(append(failures, g.done.save(ctx, g.Client, g.Namespace, all.Items))...); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: ownerInterval / 2}, nil
}

// States returns the number of Secrets in each state as of the last reconcile, or nil before the first.
func (g *Reconciler) States() *metrics.Tally { return g.states.Load() }

func secretID(secret metav1.Object) object.ObjMetadata {
	return object.ObjMetadata{GroupKind: inventory.SecretKind, Namespace: secret.GetNamespace(), Name: secret.GetName()}
}

// guardSecret protects a Secret that Flux applies and another controller fills. It returns the Secret's state, if it is such a one.
func (g *Reconciler) guardSecret(ctx context.Context, secret *metav1.PartialObjectMetadata, appliers []inventory.Applier) (state string, err error) {
	program := rules.Writer(secret)
	if program == "" && !rules.Guarded(secret) {
		appliers = nil
	}
	exempt, changed, err := g.protect(ctx, secret, appliers)
	switch {
	case len(appliers) == 0 || rules.OptedOut(secret):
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
func (g *Reconciler) protect(ctx context.Context, obj *metav1.PartialObjectMetadata, appliers []inventory.Applier) (exempt, changed bool, err error) {
	var kinds []string
	for _, applier := range appliers {
		kinds = append(kinds, applier.Kind)
	}
	action := rules.Decide(obj, g.done.has(protectedMark, obj.UID), kinds...)
	if action == rules.Nothing {
		return rules.Exempt(obj, kinds...), false, nil
	}
	// With the UID, the apply cannot bring back an object that has been deleted.
	apply := &metav1.PartialObjectMetadata{TypeMeta: obj.TypeMeta, ObjectMeta: metav1.ObjectMeta{Namespace: obj.Namespace, Name: obj.Name, UID: obj.UID}}
	if action == rules.Protect {
		apply.Annotations = rules.Annotations(obj)
	}
	patch, _ := json.Marshal(apply) // Metadata cannot fail.
	if err := g.Client.Patch(ctx, apply, client.RawPatch(types.ApplyPatchType, patch), fieldManager); err != nil {
		return false, false, fmt.Errorf("cannot annotate %s %s: %s", obj.Kind, client.ObjectKeyFromObject(obj), writer.SafeCause(err))
	}
	g.done.set(protectedMark, obj.UID, action == rules.Protect)
	obj.Annotations = apply.Annotations
	return rules.Exempt(obj, kinds...), action == rules.Protect, nil
}

func (g *Reconciler) tell(ctx context.Context, secret client.Object, applier inventory.Applier, kind, reason, message string) {
	g.Events.Send(ctx, notify.Event{Object: secret, Type: kind, Reason: reason, Message: message, Source: g.Inventory.SourceOf(applier.Ref)})
}
