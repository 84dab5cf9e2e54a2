package sim

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
)

// watches is a process's cache. A kind that is frozen stays as it was. The server's lock guards it.
type watches struct {
	cache.Cache // Nil: the reconcilers use only the methods below.
	live        *server
	frozen      map[kind]objects
	indexes     map[indexOf]client.IndexerFunc
	indexed     map[indexed][]string
	summaries   map[client.Object]client.Object
}

type indexOf struct {
	kind  kind
	field string
}

type indexed struct {
	obj   client.Object
	field string
}

func (w *watches) of(k kind) objects {
	if frozen, ok := w.frozen[watchOf(k)]; ok {
		return frozen
	}
	return w.live.objects
}

// catchUp lets a frozen cache see one write, and tells its watches.
func (w *watches) catchUp(obj client.Object, notify func(r ref, before, after client.Object)) {
	w.live.mu.Lock()
	defer w.live.mu.Unlock()
	if r := refTo(obj, obj.GetName()); w.frozen[r.kind] != nil {
		before := w.frozen[r.kind][r]
		w.frozen[r.kind][r] = obj.DeepCopyObject().(client.Object)
		notify(r, before, w.frozen[r.kind][r])
	}
}

// watchedKind tells the cache of records from that of other Secrets' metadata.
func watchedKind(obj runtime.Object) kind {
	switch obj.(type) {
	case *corev1.Secret, *corev1.SecretList:
		return recordKind
	}
	return refTo(obj, "").kind
}

func asWatched(obj client.Object) client.Object {
	if refTo(obj, obj.GetName()).kind == secretKind {
		return &metav1.PartialObjectMetadata{ObjectMeta: caches.SummariseSecret(obj.(*corev1.Secret).ObjectMeta)}
	}
	return obj
}

func (w *watches) IndexField(_ context.Context, obj client.Object, field string, extract client.IndexerFunc) error {
	w.indexes[indexOf{watchedKind(obj), field}] = extract
	return nil
}

func (w *watches) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	w.live.mu.Lock()
	defer w.live.mu.Unlock()
	k := watchedKind(obj)
	if key.Namespace == backupNamespace {
		k = backupKind
	}
	found := w.live.in(key.Namespace, w.of(k))[ref{k, key.Name}]
	if found == nil {
		return notFound(key.Name)
	}
	copyInto(obj, w.watched(found))
	return nil
}

func (w *watches) watched(obj client.Object) client.Object {
	if w.summaries[obj] == nil {
		w.summaries[obj] = asWatched(obj)
	}
	return w.summaries[obj]
}

func (w *watches) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	w.live.mu.Lock()
	defer w.live.mu.Unlock()
	how, k := (&client.ListOptions{}).ApplyOptions(options), watchedKind(list)
	if how.Namespace == backupNamespace {
		k = backupKind
	}
	var items []runtime.Object
	for _, obj := range w.live.in(how.Namespace, w.of(k)).sorted(k) {
		if obj = w.watched(obj); how.FieldSelector == nil {
			items = append(items, obj)
			continue
		}
		match := how.FieldSelector.Requirements()[0]
		values, known := w.indexed[indexed{obj, match.Field}]
		if !known {
			values = w.indexes[indexOf{watchOf(k), match.Field}](obj)
			w.indexed[indexed{obj, match.Field}] = values
		}
		if slices.Contains(values, match.Value) {
			items = append(items, obj)
		}
	}
	return apimeta.SetList(list, items)
}

func (all objects) sorted(k kind) (found []client.Object) {
	for r := range maps.Keys(all) {
		if r.kind == k {
			found = append(found, all[r])
		}
	}
	slices.SortFunc(found, func(a, b client.Object) int { return strings.Compare(a.GetName(), b.GetName()) })
	return found
}

// apiClient is a process's way to the server. Each request waits for its turn.
type apiClient struct {
	client.Client // Nil, as above.
	p             *process
	// cached is true if it reads from the watches. The real one then waits for all its own writes, and this one only for those of a status.
	cached bool
}

func (apiClient) Scheme() *runtime.Scheme { return scheme }

func (apiClient) GroupVersionKindFor(obj runtime.Object) (schema.GroupVersionKind, error) {
	return apiutil.GVKForObject(obj, scheme)
}

func (c apiClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if c.cached {
		return c.p.watches.Get(ctx, key, obj)
	}
	switch obj := obj.(type) {
	case *corev1.Namespace:
		if obj.UID = c.p.cluster.uid; key.Name == c.p.cluster.namespace {
			obj.CreationTimestamp = c.p.cluster.objects[ref{namespaceKind, key.Name}].GetCreationTimestamp()
		}
		return nil
	case *metav1.PartialObjectMetadata:
		if obj.Kind == "CustomResourceDefinition" { // It stays.
			return nil
		}
	case *unstructured.Unstructured:
		return c.p.read(ctx, "get the workload", func() error {
			c.p.cluster.web.readInto(obj)
			return nil
		})
	}
	return c.p.read(ctx, describe("get", obj, key.Name), func() error {
		found := c.p.cluster.in(key.Namespace, c.p.cluster.objects)[refTo(obj, key.Name)]
		if isRecord(key.Name) {
			c.p.looked = c.p.began
		}
		if found == nil {
			return notFound(key.Name)
		}
		copyInto(obj, found)
		return nil
	})
}

func (c apiClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if c.cached {
		return c.p.watches.List(ctx, list, options...)
	}
	return c.p.read(ctx, "list", func() error {
		how, k := (&client.ListOptions{}).ApplyOptions(options), refTo(list, "").kind
		if how.Raw != nil {
			return c.p.cluster.listAt(list, how)
		} else if how.Namespace == backupNamespace {
			k = backupKind
		}
		var items []runtime.Object
		for _, obj := range c.p.cluster.objects.sorted(k) {
			items = append(items, obj.DeepCopyObject())
		}
		return apimeta.SetList(list, items)
	})
}

func describe(verb string, obj client.Object, name string) string {
	return verb + " " + reflect.TypeOf(obj).Elem().Name() + " " + name
}

// secretWrites is down while a policy refuses them.
const secretWrites = "secrets"

// write makes a request. A refusal quotes the object, as a webhook's may. A dry run is made on a copy of the server, and no fault befalls it.
func (c apiClient) write(ctx context.Context, verb string, obj client.Object, body []byte, dryRun []string, do func(*server) error) error {
	refusal := func() error {
		if secret, ok := obj.(*corev1.Secret); ok {
			body = fmt.Appendf(body, "%s", secret.Data)
		}
		return apierrors.NewForbidden(schema.GroupResource{}, obj.GetName(), fmt.Errorf("no room for %s", body))
	}
	admit := func(s *server) error {
		_, isSecret := obj.(*corev1.Secret)
		switch toBackups := obj.GetNamespace() == backupNamespace; {
		case isSecret && c.p.world.down[secretWrites], toBackups && c.p.world.down[backupWrites]:
			return refusal()
		case isSecret && !toBackups && c.p.cluster.terminating && c.p.cluster.peek(obj.GetName()) == nil:
			return refusal()
		}
		return do(s)
	}
	if len(dryRun) > 0 {
		return c.p.read(ctx, describe("try to "+verb, obj, obj.GetName()), func() error { return admit(c.p.cluster.scratch()) })
	}
	return c.p.write(ctx, describe(verb, obj, obj.GetName()), refusal, func() error { return admit(&c.p.cluster.server) })
}

func (c apiClient) Create(ctx context.Context, obj client.Object, options ...client.CreateOption) error {
	if event, ok := obj.(*corev1.Event); ok {
		c.p.event(event)
		return nil
	}
	return c.write(ctx, "create", obj, nil, (&client.CreateOptions{}).ApplyOptions(options).DryRun, func(s *server) error { return s.create(obj, v1alpha1.ControllerName) })
}

func (c apiClient) Update(ctx context.Context, obj client.Object, options ...client.UpdateOption) error {
	return c.write(ctx, "update", obj, nil, (&client.UpdateOptions{}).ApplyOptions(options).DryRun, func(s *server) error { return s.update(obj, v1alpha1.ControllerName) })
}

func (c apiClient) Delete(ctx context.Context, obj client.Object, options ...client.DeleteOption) error {
	how := (&client.DeleteOptions{}).ApplyOptions(options)
	only := ptr.Deref(how.Preconditions, metav1.Preconditions{})
	return c.write(ctx, "delete", obj, nil, how.DryRun, func(s *server) error {
		return s.delete(obj, ptr.Deref(only.UID, ""), ptr.Deref(only.ResourceVersion, ""))
	})
}

func (c apiClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	dryRun := (&client.PatchOptions{}).ApplyOptions(options).DryRun
	body, err := patch.Data(obj)
	must(err)
	if patch.Type() == types.ApplyPatchType {
		return c.write(ctx, "apply", obj, body, dryRun, func(s *server) error { return s.apply(obj, body, v1alpha1.ControllerName) })
	}
	return c.write(ctx, "patch", obj, body, dryRun, func(s *server) error { return s.merge(obj, body, v1alpha1.ControllerName, false) })
}

func (c apiClient) Status() client.SubResourceWriter { return statusClient{c: c} }

type statusClient struct {
	client.SubResourceWriter
	c apiClient
}

func (s statusClient) Patch(ctx context.Context, obj client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	body, err := patch.Data(obj)
	must(err)
	err = s.c.write(ctx, "report on", obj, nil, nil, func(s *server) error { return s.merge(obj, body, "", true) })
	if err == nil {
		s.c.p.watches.catchUp(obj, s.c.p.notify)
	}
	return err
}
