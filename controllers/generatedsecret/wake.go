package generatedsecret

import (
	"context"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/cli-utils/pkg/object"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/broker/backends"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/backups"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
)

// waker maps a change to the objects that it concerns.
type waker struct {
	cache    client.Reader
	backends *backends.Connector
	backups  *backups.Keeper
}

// neighbours wakes those that wait for an object to give up its Secret, or that read it.
func (w waker) neighbours(ctx context.Context, o client.Object) (requests []ctrl.Request) {
	obj := o.(*v1alpha1.GeneratedSecret)
	for name := range sets.New(obj.Name, obj.SecretName(), obj.Status.Published.SecretName) {
		requests = slices.Concat(requests, w.reading(ctx, obj.Namespace, name), w.copying(ctx, obj.Namespace, name))
	}
	return requests
}

// sharers wakes those whose SharedEntry condition may be about an object. After an edit, it is called with both versions.
func (w waker) sharers(ctx context.Context, o client.Object) (requests []ctrl.Request) {
	obj := o.(*v1alpha1.GeneratedSecret).DeepCopy()
	obj.DeletionTimestamp = nil // It is about the slots that the object had.
	others, err := caches.PossibleSharers(ctx, w.cache, obj)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "cannot look up the objects to wake", "namespace", obj.Namespace)
	}
	for _, other := range others {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(other)})
	}
	return requests
}

func (w waker) readers(ctx context.Context, secret client.Object) []ctrl.Request {
	namespace, name := secret.GetNamespace(), secret.GetName()
	return slices.Concat(w.reading(ctx, namespace, name), w.copying(ctx, namespace, name), w.loggingInWith(ctx, "Secret", secret))
}

// stored is readers for a Secret of the records' type, which may also be a backup copy, a note or the anchor.
func (w waker) stored(ctx context.Context, o client.Object) []ctrl.Request {
	secret := o.(*corev1.Secret)
	c, isCopy := backupcopy.Read(secret)
	note, isNote := backupcopy.ReadNote(secret)
	switch inBackups := secret.Namespace == w.backups.Namespace; {
	case isCopy && inBackups:
		requests := w.concernedWith(ctx, c)
		if c.ReleasedAt.IsZero() {
			return requests
		}
		return slices.Concat(requests, w.copying(ctx, c.Namespace, c.Holder), w.where(ctx, "", func(obj *v1alpha1.GeneratedSecret) bool {
			return time.Since(obj.CreationTimestamp.Time) < 2*backup.SameCommit || conditions.Has(obj, v1alpha1.PossibleMoveCondition)
		}, caches.InPlace(c.Secret)))
	case isNote && inBackups:
		return w.mayInherit(ctx, note.Namespace)
	case secret.Name == backupcopy.AnchorName && (inBackups || secret.Namespace == w.backups.Home):
		return w.where(ctx, "", func(obj *v1alpha1.GeneratedSecret) bool { return conditions.Has(obj, v1alpha1.BackupFailedCondition) })
	}
	return w.readers(ctx, o)
}

// mayInherit wakes those of a namespace whose values are in a copy from an earlier one.
func (w waker) mayInherit(ctx context.Context, namespace string) (requests []ctrl.Request) {
	for _, c := range w.backups.FromEarlier(ctx, namespace) {
		requests = append(requests, w.concernedWith(ctx, c)...)
	}
	return requests
}

func (w waker) concernedWith(ctx context.Context, c backupcopy.Copy) []ctrl.Request {
	// The copy may hold up a move to another name.
	moving := w.where(ctx, c.Namespace, func(obj *v1alpha1.GeneratedSecret) bool {
		return conditions.GetReason(obj, meta.ReadyCondition) == v1alpha1.AwaitingRestoreReason
	}, client.MatchingFields{caches.BySource: caches.AnyMove})
	return slices.Concat(moving, w.reading(ctx, c.Namespace, c.Secret), []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: c.Namespace, Name: c.Holder}}})
}

func (w waker) copying(ctx context.Context, namespace, secret string) []ctrl.Request {
	return w.find(ctx, "", client.MatchingFields{caches.BySource: client.ObjectKey{Namespace: namespace, Name: secret}.String()})
}

func (w waker) loggingInWith(ctx context.Context, kind string, credential client.Object) (requests []ctrl.Request) {
	for _, backend := range w.backends.Using(ctx, kind, credential) {
		requests = append(requests, w.using(ctx, backend)...)
	}
	return requests
}

func (w waker) using(ctx context.Context, backend client.Object) []ctrl.Request {
	ref := v1alpha1.BackendRef{Kind: backends.KindOf(backend), Name: backend.GetName()}
	return w.find(ctx, backend.GetNamespace(), client.MatchingFields{caches.ByBackend: ref.String()})
}

func (w waker) listed(ctx context.Context, id object.ObjMetadata) []ctrl.Request {
	switch id.GroupKind {
	case inventory.NamespaceKind:
		return w.mayInherit(ctx, id.Name)
	case inventory.SecretKind:
		return w.reading(ctx, id.Namespace, id.Name)
	case inventory.GeneratedSecretKind:
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: id.Namespace, Name: id.Name}}}
	}
	return nil
}

func (w waker) reading(ctx context.Context, namespace, secret string) []ctrl.Request {
	return w.find(ctx, namespace, caches.InPlace(secret))
}

func (w waker) find(ctx context.Context, namespace string, match client.MatchingFields) []ctrl.Request {
	return w.where(ctx, namespace, func(*v1alpha1.GeneratedSecret) bool { return true }, match)
}

func (w waker) where(ctx context.Context, namespace string, is func(*v1alpha1.GeneratedSecret) bool, options ...client.ListOption) (requests []ctrl.Request) {
	var list v1alpha1.GeneratedSecretList
	if err := w.cache.List(ctx, &list, append(options, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)...); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "cannot look up the objects to wake", "namespace", namespace)
	}
	for i := range list.Items {
		if is(&list.Items[i]) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&list.Items[i])})
		}
	}
	return requests
}
