package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

var scheme, fieldManager = func() (*runtime.Scheme, *managedfields.FieldManager) {
	s := runtime.NewScheme()
	must(errors.Join(corev1.AddToScheme(s), v1alpha1.AddToScheme(s)))
	kind := corev1.SchemeGroupVersion.WithKind("Secret")
	manager, err := managedfields.NewDefaultFieldManager(applyconfigurations.NewTypeConverter(s), s, s, s, kind, kind.GroupVersion(), "", nil)
	must(err)
	return s, manager
}()

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// kind is what one watch covers, so records are a kind of their own.
type kind int

const (
	secretKind kind = iota
	recordKind
	objectKind
	credentialKind
	backendKind
	namespaceKind
	// backupKind is all that is in the backup namespace. It shares the watch of the records.
	backupKind
)

// watchOf returns the kind whose watch shows one.
func watchOf(k kind) kind {
	if k == backupKind {
		return recordKind
	}
	return k
}

// ref names an object. There is one namespace, beside that of the backup copies.
type ref struct {
	kind kind
	name string
}

func refTo(obj runtime.Object, name string) ref {
	switch obj.(type) {
	case *v1alpha1.GeneratedSecret, *v1alpha1.GeneratedSecretList:
		return ref{objectKind, name}
	case *v1alpha1.IssuedCredential, *v1alpha1.IssuedCredentialList:
		return ref{credentialKind, name}
	case *v1alpha1.SecretBackend:
		return ref{backendKind, name}
	}
	switch {
	case obj != (*corev1.Secret)(nil) && obj.GetObjectKind().GroupVersionKind().Kind == "Namespace":
		return ref{namespaceKind, name}
	case isRecord(name):
		return ref{recordKind, name}
	case inBackups(name):
		return ref{backupKind, name}
	}
	return ref{secretKind, name}
}

// objects never change once they are in such a map.
type objects map[ref]client.Object

// server has as much of the API server as the promises rest on: preconditions, finalizers,
// the status subresource and, with the real field manager, server-side apply.
type server struct {
	// mu is for the watches, which a pass can read on a timer, out of turn.
	mu      sync.Mutex
	objects objects
	version int
	// origin, unless nil, is all that another namespace has. It does not change.
	origin objects
	// changed is told of each change. One of the two may be nil.
	changed func(r ref, before, after client.Object)
}

// scratch returns a copy whose changes nobody sees.
func (s *server) scratch() *server {
	return &server{objects: maps.Clone(s.objects), version: s.version, changed: func(ref, client.Object, client.Object) {}}
}

func notFound(name string) error { return apierrors.NewNotFound(schema.GroupResource{}, name) }

func conflict(name string) error {
	return apierrors.NewConflict(schema.GroupResource{}, name, errors.New("the object has been modified"))
}

func copyInto(obj, from client.Object) {
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(from.DeepCopyObject()).Elem())
}

func field(obj client.Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}

func (s *server) create(obj client.Object, manager string) error {
	if s.objects[refTo(obj, obj.GetName())] != nil {
		return apierrors.NewAlreadyExists(schema.GroupResource{}, obj.GetName())
	}
	s.store(managed(&corev1.Secret{}, obj, manager))
	return nil
}

// current returns the stored object, if that meets the preconditions that are set.
func (s *server) current(obj client.Object, uid types.UID, version string) (client.Object, error) {
	old := s.objects[refTo(obj, obj.GetName())]
	switch {
	case old == nil:
		return nil, notFound(obj.GetName())
	case uid != "" && uid != old.GetUID(), version != "" && version != old.GetResourceVersion():
		return nil, conflict(obj.GetName())
	}
	return old, nil
}

func (s *server) update(obj client.Object, manager string) error {
	old, err := s.current(obj, obj.GetUID(), obj.GetResourceVersion())
	if err != nil {
		return err
	}
	if status := field(obj, "Status"); status.IsValid() {
		status.Set(field(old.DeepCopyObject().(client.Object), "Status"))
	}
	s.store(managed(old, obj, manager))
	return nil
}

func managed(old, obj client.Object, manager string) client.Object {
	if refTo(obj, obj.GetName()).kind == secretKind {
		copyInto(obj, fieldManager.UpdateNoErrors(old.DeepCopyObject(), obj, manager).(client.Object))
	}
	return obj
}

func (s *server) merge(obj client.Object, patch []byte, manager string, status bool) error {
	old, err := s.current(obj, "", "")
	if err != nil {
		return err
	}
	text, err := json.Marshal(old)
	must(err)
	text, err = jsonpatch.MergePatch(text, patch)
	must(err)
	reflect.ValueOf(obj).Elem().SetZero()
	must(json.Unmarshal(text, obj))
	if !status {
		return s.update(obj, manager)
	}
	if _, err = s.current(obj, "", obj.GetResourceVersion()); err == nil {
		s.store(obj)
	}
	return err
}

func (s *server) apply(obj client.Object, patch []byte, manager string) error {
	var applied unstructured.Unstructured
	must(applied.UnmarshalJSON(patch))
	old, err := s.current(obj, applied.GetUID(), applied.GetResourceVersion())
	if apierrors.IsNotFound(err) && applied.GetUID() == "" {
		old = &corev1.Secret{}
	} else if err != nil {
		return conflict(obj.GetName())
	}
	next, err := fieldManager.Apply(old.DeepCopyObject(), &applied, manager, true)
	must(err)
	copyInto(obj, next.(client.Object))
	s.store(obj)
	return nil
}

func (s *server) delete(obj client.Object, uid types.UID, version string) error {
	old, err := s.current(obj, uid, version)
	if err == nil && old.GetDeletionTimestamp() == nil {
		going := old.DeepCopyObject().(client.Object)
		going.SetDeletionTimestamp(new(metav1.Now()))
		s.store(going)
	}
	return err
}

// store completes obj as the server would, and keeps a copy.
func (s *server) store(obj client.Object) {
	r := refTo(obj, obj.GetName())
	old := s.objects[r]
	s.version++
	obj.SetResourceVersion(strconv.Itoa(s.version))
	if spec := field(obj, "Spec"); old == nil {
		obj.SetUID(types.UID(fmt.Sprint("uid-", s.version)))
		obj.SetCreationTimestamp(metav1.Now().Rfc3339Copy())
		obj.SetGeneration(1)
	} else if spec.IsValid() && !equality.Semantic.DeepEqual(spec.Interface(), field(old, "Spec").Interface()) {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
	s.mu.Lock()
	if obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) == 0 {
		delete(s.objects, r)
	} else {
		s.objects[r] = obj.DeepCopyObject().(client.Object)
	}
	s.mu.Unlock()
	s.changed(r, old, s.objects[r])
}
