// Package inventory answers which Flux objects apply an object, and from which
// source. It is advisory: on a cluster without Flux every answer is empty.
package inventory

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/object"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// The kinds that are asked about most.
var (
	NamespaceKind       = schema.GroupKind{Kind: "Namespace"}
	SecretKind          = schema.GroupKind{Kind: "Secret"}
	GeneratedSecretKind = schema.GroupKind{Group: v1alpha1.GroupVersion.Group, Kind: v1alpha1.GeneratedSecretKind}
)

// Ref names a Flux object.
type Ref struct {
	Kind, Namespace, Name string
}

func (r Ref) String() string { return r.Kind + "/" + r.Namespace + "/" + r.Name }

// Applier is a Kustomization or HelmRelease that applies to this cluster.
type Applier struct {
	Ref
	// Path is a Kustomization's path in its source.
	Path string
	// ApplyBegan is when a Kustomization began the apply that it is in, if it is in one.
	ApplyBegan time.Time
	// AppliedAt is when it last got to the end of an apply, or zero.
	AppliedAt time.Time
	// Account is the ServiceAccount that it applies as, if it names one.
	Account string
	// Prunes is false if it deletes nothing, not even when it is deleted itself.
	Prunes bool
}

func (a Applier) String() string {
	if a.Path == "" {
		return a.Ref.String()
	}
	return fmt.Sprintf("%s (path %s)", a.Ref, a.Path)
}

// Appliers returns the Flux objects whose inventories list a Namespace, a Secret or one of Holdfast's objects, sorted.
func (x *Index) Appliers(kind schema.GroupKind, namespace, name string) []Applier {
	id := object.ObjMetadata{GroupKind: kind, Namespace: namespace, Name: name}
	var appliers []Applier
	for _, s := range x.listing(id) {
		appliers = append(appliers, s.applier())
	}
	slices.SortFunc(appliers, byRef)
	return appliers
}

// AppliersOfAll is Appliers for objects of any kind. It goes through every inventory, so it takes many at once.
func (x *Index) AppliersOfAll(ids []object.ObjMetadata) map[object.ObjMetadata][]Applier {
	wanted, found := map[uint64]object.ObjMetadata{}, map[object.ObjMetadata][]Applier{}
	for _, id := range ids {
		wanted[maphash.String(seed, id.String())] = id
	}
	for _, s := range x.summaries() {
		for _, hash := range s.all {
			if id, ok := wanted[hash]; ok {
				found[id] = append(found[id], s.applier())
			}
		}
	}
	for _, appliers := range found {
		slices.SortFunc(appliers, byRef)
	}
	return found
}

func (s *summary) applier() Applier {
	return Applier{Ref: s.ref, Path: s.path, ApplyBegan: s.applyBegan, AppliedAt: s.appliedAt, Account: s.account, Prunes: s.prunes}
}

func byRef(a, b Applier) int { return cmp.Compare(a.Ref.String(), b.Ref.String()) }

// Source returns what Flux is applying one of Holdfast's objects from.
func (x *Index) Source(kind string, obj metav1.Object) v1alpha1.Source {
	return x.SourceOf(x.applierOf(schema.GroupKind{Group: GeneratedSecretKind.Group, Kind: kind}, obj))
}

// SourceOf returns what a Kustomization or HelmRelease is applying.
func (x *Index) SourceOf(ref Ref) v1alpha1.Source {
	applier := x.get(ref)
	if applier == nil {
		return v1alpha1.Source{}
	}
	// The applier's revision, not the artifact's, which may be ahead of it.
	source := v1alpha1.Source{AppliedBy: applier.ref.String(), Revision: applier.revision}
	from := x.get(applier.source)
	if from != nil && from.ref.Kind == sourcev1.HelmChartKind {
		from = x.get(from.source)
	}
	if from != nil {
		source.URL = from.url
	}
	return source
}

// labelledBy returns the Flux objects that an object's labels name.
func labelledBy(obj metav1.Object) (refs []Ref) {
	for _, k := range []struct{ kind, group string }{
		{helmv2.HelmReleaseKind, helmv2.GroupVersion.Group},
		{kustomizev1.KustomizationKind, kustomizev1.GroupVersion.Group},
	} {
		if name := obj.GetLabels()[k.group+"/name"]; name != "" {
			refs = append(refs, Ref{k.kind, obj.GetLabels()[k.group+"/namespace"], name})
		}
	}
	return refs
}

// HasFluxLabels reports whether an object's labels say that Flux applied it.
func HasFluxLabels(obj metav1.Object) bool { return len(labelledBy(obj)) > 0 }

// Labelled reports whether an object's labels name this Flux object.
func (r Ref) Labelled(obj metav1.Object) bool { return slices.Contains(labelledBy(obj), r) }

// applierOf prefers the object's labels, which say who wrote it last. Flux
// labels a new object before it lists it, so they are believed also of an
// applier that is at work. Otherwise they are left over or copied.
func (x *Index) applierOf(kind schema.GroupKind, obj metav1.Object) Ref {
	listed := x.Appliers(kind, obj.GetNamespace(), obj.GetName())
	for _, ref := range labelledBy(obj) {
		if s := x.get(ref); s != nil && (s.working || slices.ContainsFunc(listed, func(a Applier) bool { return a.Ref == ref })) {
			return ref
		}
	}
	if len(listed) == 0 {
		return Ref{}
	}
	return listed[0].Ref
}
