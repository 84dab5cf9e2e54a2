package inventory

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/cli-utils/pkg/object"
)

// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=list;watch
// +kubebuilder:rbac:groups=kustomize.toolkit.fluxcd.io,resources=kustomizations,verbs=list;watch
// +kubebuilder:rbac:groups=helm.toolkit.fluxcd.io,resources=helmreleases,verbs=list;watch
// +kubebuilder:rbac:groups=source.toolkit.fluxcd.io,resources=gitrepositories;ocirepositories;buckets;helmrepositories;helmcharts,verbs=list;watch

const byEntry = "entry"

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

var indexers = cache.Indexers{byEntry: func(obj any) ([]string, error) {
	var ids []string
	for _, id := range asSummary(obj).lists {
		ids = append(ids, id.String())
	}
	return ids, nil
}}

// Index follows Flux's objects. It watches each kind for as long as its CRD exists.
type Index struct {
	api       rest.Interface
	metadata  metadata.Interface
	namespace string

	mu      sync.RWMutex
	watches map[string]*watch // By kind.

	start     func() (*watch, error)
	listeners []func(object.ObjMetadata)
}

// New returns an empty Index of one namespace's Flux objects, or with "" of all. Its watches end with ctx.
func New(ctx context.Context, config *rest.Config, namespace string) (*Index, error) {
	x := &Index{namespace: namespace, watches: map[string]*watch{}}
	x.start = sync.OnceValues(func() (*watch, error) { return x.watchCRDs(ctx) })
	var err error
	if x.api, err = rest.UnversionedRESTClientFor(dynamic.ConfigFor(config)); err != nil {
		return nil, err
	}
	if x.metadata, err = metadata.NewForConfig(config); err != nil {
		return nil, err
	}
	return x, nil
}

// Watch starts the index if need be, and returns once that holds all that it can read, so
// that a restart does not look like Flux letting go. From then on it calls changed for each
// object whose Appliers may have changed, and with the zero ID when AppliersOfAll may have.
func (x *Index) Watch(ctx context.Context, changed func(object.ObjMetadata)) error {
	defer func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.listeners = append(x.listeners, changed)
	}()
	crds, err := x.start()
	if err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		settled := crds.settled()
		if crds.refused.Load() { // As under a namespaced Role. Each kind is then asked for until it answers.
			for _, k := range fluxKinds {
				x.follow(ctx, k)
			}
		}
		x.mu.RLock()
		defer x.mu.RUnlock()
		for _, w := range x.watches {
			settled = settled && w.settled()
		}
		return settled, nil
	})
}

func (x *Index) watchCRDs(ctx context.Context) (*watch, error) {
	informer := metadatainformer.NewFilteredMetadataInformer(x.metadata, crdResource, metav1.NamespaceAll, 0, nil, nil).Informer()
	return startWatch(ctx, informer, nameOnly, cache.ResourceEventHandlerFuncs{
		AddFunc: func(crd any) {
			if k, ok := kindDefinedBy(crd); ok {
				x.follow(ctx, k)
			}
		},
		DeleteFunc: func(crd any) {
			if k, ok := kindDefinedBy(crd); ok {
				x.forget(k)
			}
		},
	})
}

func nameOnly(in any) (any, error) {
	if crd, ok := in.(*metav1.PartialObjectMetadata); ok {
		crd.ObjectMeta = metav1.ObjectMeta{Name: crd.Name, ResourceVersion: crd.ResourceVersion}
	}
	return in, nil
}

func kindDefinedBy(crd any) (fluxKind, bool) {
	name, _ := cache.DeletionHandlingMetaNamespaceKeyFunc(crd)
	for _, k := range fluxKinds {
		if k.resource.GroupResource().String() == name {
			return k, true
		}
	}
	return fluxKind{}, false
}

func (x *Index) follow(ctx context.Context, k fluxKind) {
	// Held until the watch is registered, so that no one is told of a change that they cannot see yet.
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.watches[k.kind] != nil {
		return
	}
	informer := cache.NewSharedIndexInformerWithOptions(k.listWatch(x.api, x.namespace), &unstructured.Unstructured{},
		cache.SharedIndexInformerOptions{Indexers: indexers, ObjectDescription: k.resource.String()})
	w, err := startWatch(ctx, informer, k.summarise, cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { x.announce(nil, obj) },
		UpdateFunc: func(old, obj any) { x.announce(old, obj) },
		DeleteFunc: func(old any) { x.announce(old, nil) },
	})
	if err != nil {
		logr.FromContextOrDiscard(ctx).Error(err, "cannot watch Flux objects", "kind", k.kind)
		return
	}
	x.watches[k.kind] = w
}

func (x *Index) forget(k fluxKind) {
	x.mu.Lock()
	w := x.watches[k.kind]
	delete(x.watches, k.kind)
	x.mu.Unlock()
	if w != nil {
		w.stop()
		for _, old := range w.store.List() {
			x.announce(old, nil)
		}
	}
}

// announce reports the entries that were added or removed, and all of them if the path changed.
// After an apply it reports the namespaces that are listed or have a GeneratedSecret that is.
func (x *Index) announce(before, after any) {
	old, now := asSummary(before), asSummary(after)
	was, is := sets.New(old.lists...), sets.New(now.lists...)
	affected := was.SymmetricDifference(is)
	if old.path != now.path {
		affected = was.Union(is)
	}
	if len(affected) > 0 || !old.appliedAt.Equal(now.appliedAt) || old.account != now.account {
		for _, id := range now.lists {
			switch id.GroupKind {
			case NamespaceKind:
				affected.Insert(id)
			case GeneratedSecretKind:
				affected.Insert(object.ObjMetadata{GroupKind: NamespaceKind, Name: id.Namespace})
			}
		}
	}
	if old.prunes != now.prunes || !slices.Equal(old.all, now.all) {
		affected.Insert(object.ObjMetadata{})
	}
	x.mu.RLock()
	listeners := x.listeners
	x.mu.RUnlock()
	for id := range affected {
		for _, changed := range listeners {
			changed(id)
		}
	}
}

func asSummary(obj any) *summary {
	switch obj := obj.(type) {
	case *summary:
		return obj
	case cache.DeletedFinalStateUnknown:
		return asSummary(obj.Obj)
	}
	return &summary{}
}

func (x *Index) get(ref Ref) *summary {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if w := x.watches[ref.Kind]; w != nil {
		if obj, found, _ := w.store.GetByKey(ref.Namespace + "/" + ref.Name); found {
			return asSummary(obj)
		}
	}
	return nil
}

func (x *Index) summaries() (all []*summary) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, w := range x.watches {
		for _, obj := range w.store.List() {
			all = append(all, asSummary(obj))
		}
	}
	return all
}

func (x *Index) listing(id object.ObjMetadata) []*summary {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var found []*summary
	for _, w := range x.watches {
		objects, _ := w.store.ByIndex(byEntry, id.String()) // Fails only for an unknown index.
		for _, obj := range objects {
			found = append(found, asSummary(obj))
		}
	}
	return found
}
