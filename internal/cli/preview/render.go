package preview

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Offline returns a World of the given objects alone. Whatever they expect to find there is a placeholder.
func Offline(objects []*v1alpha1.GeneratedSecret) *World {
	w := &World{
		Objects:  map[key]*v1alpha1.GeneratedSecret{},
		Appliers: func(key) []string { return nil },
		Labels:   func(context.Context, string) (map[string]string, error) { return nil, nil },
	}
	there := map[key]*corev1.Secret{}
	w.Load = func(_ context.Context, secret key) (history.Place, error) {
		return history.Place{Name: secret.Name, Secret: there[secret]}, nil
	}
	for _, obj := range objects {
		obj = obj.DeepCopy()
		obj.Spec.Suspend, obj.Spec.RenamedFrom = false, ""
		w.Objects[client.ObjectKeyFromObject(obj)] = obj
	}
	for _, obj := range w.Objects {
		for name, value := range obj.Spec.Values {
			if source := w.outside(obj, name, &value); source != nil {
				secret := key{Namespace: obj.Namespace, Name: source.Name}
				if there[secret] == nil {
					there[secret] = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name}, Data: map[string][]byte{}}
				}
				there[secret].Data[source.Key] = placeholderFor(name)
			}
			obj.Spec.Values[name] = value
		}
	}
	return w
}

// standIn is the name of the Secret that holds placeholders.
const standIn = "holdfast-render-placeholders"

// outside points a value that needs something beyond the given objects at a placeholder, and returns where that is to be.
func (w *World) outside(obj *v1alpha1.GeneratedSecret, name string, value *v1alpha1.Value) *v1alpha1.FromSecret {
	given := func(source v1alpha1.SecretSource) bool {
		owner := w.Owner(key{Namespace: cmp.Or(source.Namespace, obj.Namespace), Name: source.Name})
		// Without a cluster, no namespace has labels for a selector to match.
		return record.IsName(source.Name) || owner != nil && (owner.Namespace == obj.Namespace || owner.Spec.ShareWith == nil || owner.Spec.ShareWith.NamespaceSelector == nil)
	}
	if c := value.Certificate; c != nil && c.SignedBySecret != nil && c.SignedBy == "" && !given(c.SignedBySecret.SecretSource) {
		c.SignedBySecret = nil
	}
	if value.Existing == nil && (value.FromSecret == nil || given(value.FromSecret.SecretSource)) {
		return nil
	}
	value.Existing = nil
	value.FromSecret = &v1alpha1.FromSecret{SecretSource: v1alpha1.SecretSource{Name: standIn}, Key: fmt.Sprintf("%.8x", sha256.Sum256([]byte(obj.Name+"/"+name)))}
	// It may be what a store is told to keep, which a copy cannot be.
	obj.Spec.Stores = slices.DeleteFunc(obj.Spec.Stores, func(store v1alpha1.Store) bool { return store.Value == name })
	return value.FromSecret
}

func placeholderFor(name string) []byte {
	if name == corev1.DockerConfigJsonKey || name == corev1.DockerConfigKey {
		return []byte(`{"auths":{}}`)
	}
	return Placeholder(name)
}
