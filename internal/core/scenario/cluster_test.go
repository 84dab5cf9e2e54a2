package scenario

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/gather"
)

// cluster holds objects in memory. It is the Reader and the Index that facts are gathered from.
type cluster struct {
	clusterName string
	// secrets has the records too. A Secret never changes once it is in this map.
	secrets  map[client.ObjectKey]*corev1.Secret
	objects  map[client.ObjectKey]*v1alpha1.GeneratedSecret
	listings map[client.ObjectKey]*v1alpha1.IssuedCredential
	// appliers names the Flux objects whose inventories list a Secret.
	appliers  map[client.ObjectKey][]string
	workloads map[string]ask.WorkloadState
	// going has the namespaces that are being deleted.
	going   map[string]bool
	process *process
	shelved
}

func newCluster(name string) *cluster {
	return &cluster{
		clusterName: name, secrets: map[client.ObjectKey]*corev1.Secret{}, objects: map[client.ObjectKey]*v1alpha1.GeneratedSecret{},
		listings: map[client.ObjectKey]*v1alpha1.IssuedCredential{}, appliers: map[client.ObjectKey][]string{},
		workloads: map[string]ask.WorkloadState{}, going: map[string]bool{}, process: newProcess(name), shelved: newShelved(),
	}
}

func sorted[V any](m map[client.ObjectKey]V) []client.ObjectKey {
	return slices.SortedFunc(maps.Keys(m), func(a, b client.ObjectKey) int { return cmp.Compare(a.String(), b.String()) })
}

func recordKey(secret client.ObjectKey) client.ObjectKey {
	return client.ObjectKey{Namespace: secret.Namespace, Name: record.Name(secret.Name)}
}

func (c *cluster) gatherer() gather.Gatherer {
	return gather.Gatherer{Reader: c, Index: c, Backups: c.copiesNamed}
}

func (c *cluster) place(secret client.ObjectKey) history.Place {
	return history.Place{Name: secret.Name, Secret: c.secrets[secret], Record: c.secrets[recordKey(secret)]}.Decoded()
}

// places returns all of a namespace's that have either copy.
func (c *cluster) places(namespace string) (places []history.Place) {
	names := sets.New[string]()
	for key := range c.secrets {
		if key.Namespace == namespace && record.IsName(key.Name) {
			names.Insert(key.Name[:len(key.Name)-len(record.Suffix)])
		} else if key.Namespace == namespace {
			names.Insert(key.Name)
		}
	}
	for _, name := range sets.List(names) {
		places = append(places, c.place(client.ObjectKey{Namespace: namespace, Name: name}))
	}
	return places
}

func (c *cluster) objectsIn(namespace string) (objects []v1alpha1.GeneratedSecret) {
	for _, key := range sorted(c.objects) {
		if key.Namespace == namespace {
			objects = append(objects, *c.objects[key].DeepCopy())
		}
	}
	return objects
}

func (c *cluster) Secret(_ context.Context, secret client.ObjectKey) (*corev1.Secret, error) {
	return c.secrets[secret].DeepCopy(), nil
}

func (c *cluster) Record(_ context.Context, secret client.ObjectKey) (*corev1.Secret, error) {
	return c.secrets[recordKey(secret)].DeepCopy(), nil
}

func (c *cluster) Object(_ context.Context, name client.ObjectKey) (*v1alpha1.GeneratedSecret, error) {
	return c.objects[name].DeepCopy(), nil
}

func (*cluster) NamespaceLabels(_ context.Context, name string) (map[string]string, error) {
	return map[string]string{corev1.LabelMetadataName: name}, nil
}

func (*cluster) Confirm(context.Context, client.Object) error { return nil }

func (c *cluster) HeldBy(_ context.Context, holder client.ObjectKey, _ sets.Set[string]) (names []string, _ error) {
	for _, place := range c.places(holder.Namespace) {
		if copies := place.Copies(); copies.Stored != nil && copies.Stored.Holder == holder.Name || copies.Stamp != nil && copies.Stamp.Holder == holder.Name {
			names = append(names, place.Name)
		}
	}
	return names, nil
}

func (c *cluster) OfLineage(_ context.Context, namespace, _ string) (names []string, _ error) {
	for _, place := range c.places(namespace) {
		names = append(names, place.Name)
	}
	return names, nil
}

func (*cluster) Declares(obj *v1alpha1.GeneratedSecret, secret string) bool {
	return (obj.SecretName() == secret || obj.Status.Published.SecretName == secret) && obj.DeletionTimestamp.IsZero()
}

func (c *cluster) Declaring(_ context.Context, secret client.ObjectKey) ([]v1alpha1.GeneratedSecret, error) {
	return slices.DeleteFunc(c.objectsIn(secret.Namespace), func(obj v1alpha1.GeneratedSecret) bool { return !c.Declares(&obj, secret.Name) }), nil
}

func (c *cluster) SecretAppliers(secret client.ObjectKey) ([]string, time.Time) {
	return c.appliers[secret], time.Time{}
}

func (*cluster) Confined() bool { return false }
