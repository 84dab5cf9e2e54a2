package scenario

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/applyconfigurations"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// fieldManager is the API server's own, so a Secret says who wrote what just as it does in a cluster.
var fieldManager = func() *managedfields.FieldManager {
	s, kind := runtime.NewScheme(), corev1.SchemeGroupVersion.WithKind("Secret")
	utilruntime.Must(corev1.AddToScheme(s))
	manager, err := managedfields.NewDefaultFieldManager(applyconfigurations.NewTypeConverter(s), s, s, s, kind, kind.GroupVersion(), "", nil)
	utilruntime.Must(err)
	return manager
}()

// current returns a copy of a Secret, or an empty one.
func (w *world) current(key client.ObjectKey) *corev1.Secret {
	if secret := w.secrets[key]; secret != nil {
		return secret.DeepCopy()
	}
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
}

// update creates or replaces a Secret.
func (w *world) update(secret *corev1.Secret, manager string) {
	w.store(fieldManager.UpdateNoErrors(w.current(client.ObjectKeyFromObject(secret)), secret, manager).(*corev1.Secret))
}

// serverSideApply applies a part of a Secret with force.
func (w *world) serverSideApply(part *corev1.Secret, manager string) {
	apply := corev1ac.Secret(part.Name, part.Namespace).WithLabels(part.Labels).WithAnnotations(part.Annotations).WithData(part.Data)
	if apply.Immutable = part.Immutable; part.Type != "" {
		apply.WithType(part.Type)
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(apply)
	w.must(err)
	next, err := fieldManager.Apply(w.current(client.ObjectKeyFromObject(part)), &unstructured.Unstructured{Object: content}, manager, true)
	w.must(err)
	w.store(next.(*corev1.Secret))
}

// store completes a Secret as the API server would. The field manager reads the real clock, so its times are set back to the world's.
func (w *world) store(secret *corev1.Secret) {
	key, now := client.ObjectKeyFromObject(secret), metav1.NewTime(w.now)
	secret.ResourceVersion = w.next()
	secret.UID, secret.CreationTimestamp = types.UID("uid-"+secret.ResourceVersion), now
	if old := w.secrets[key]; old != nil {
		secret.UID, secret.CreationTimestamp = old.UID, old.CreationTimestamp
	}
	if secret.Type == "" {
		secret.Type = corev1.SecretTypeOpaque
	}
	for i, entry := range secret.ManagedFields {
		if entry.Time == nil || entry.Time.After(w.now) {
			secret.ManagedFields[i].Time = &now
		}
	}
	w.secrets[key] = secret
}
