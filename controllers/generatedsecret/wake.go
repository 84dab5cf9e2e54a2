package generatedsecret

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/cli-utils/pkg/object"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/broker/backends"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
)

// waker maps a change to the objects that it concerns.
type waker struct {
	cache    client.Reader
	backends *backends.Connector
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
	var list v1alpha1.GeneratedSecretList
	if err := w.cache.List(ctx, &list, client.InNamespace(namespace), match, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "cannot look up the objects to wake", "namespace", namespace, "match", match)
	}
	requests := make([]ctrl.Request, len(list.Items))
	for i := range list.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
	}
	return requests
}
