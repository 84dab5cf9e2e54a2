package caches

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
)

// PlacesBy returns the names of the Secrets whose record or stamp is under a value of byHolder, ByCredentialID or ByLineage.
func (s *Set) PlacesBy(ctx context.Context, namespace, index, value string) (names []string, err error) {
	options := []client.ListOption{client.InNamespace(namespace), client.MatchingFields{index: value}, client.UnsafeDisableDeepCopy}
	records, stamped := &corev1.SecretList{}, secrets.MetadataList()
	err = errors.Join(s.Objects.List(ctx, records, options...), s.Secrets.Metadata.List(ctx, stamped, options...))
	for i := range records.Items {
		names = append(names, headerOf(&records.Items[i]).Secret)
	}
	for i := range stamped.Items {
		names = append(names, stamped.Items[i].Name)
	}
	return names, err
}

// HeldBy implements gather.Index.
func (s *Set) HeldBy(ctx context.Context, holder client.ObjectKey, known sets.Set[string]) ([]string, error) {
	names, err := s.PlacesBy(ctx, holder.Namespace, byHolder, holder.Name)
	if err != nil || known.Has(holder.Name) {
		return names, err
	}
	// The index leaves out a Secret that has its holder's name.
	held, err := s.holdsNamesake(ctx, holder)
	if held {
		names = append(names, holder.Name)
	}
	return names, err
}

// holdsNamesake reports whether an object wrote the Secret of its own name, or that Secret's record.
func (s *Set) holdsNamesake(ctx context.Context, holder client.ObjectKey) (bool, error) {
	rec, stamped := &corev1.Secret{}, secrets.Metadata()
	err := errors.Join(
		client.IgnoreNotFound(s.Objects.Get(ctx, client.ObjectKey{Namespace: holder.Namespace, Name: record.Name(holder.Name)}, rec)),
		client.IgnoreNotFound(s.Secrets.Metadata.Get(ctx, holder, stamped)))
	return headerOf(rec).Holder == holder.Name || headerOf(asSecret(stamped)).Holder == holder.Name || maps.Equal(stamped.Annotations, plainStamp), err
}

// OfLineage implements gather.Index. Only a move asks, so there is no index for it.
func (s *Set) OfLineage(ctx context.Context, namespace, lineage string) (names []string, _ error) {
	var records corev1.SecretList
	err := s.Objects.List(ctx, &records, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	for i := range records.Items {
		if stored := &records.Items[i]; record.IsName(stored.Name) && bytes.Contains(stored.Data[record.Key], []byte(lineage)) {
			names = append(names, record.SecretOf(stored))
		}
	}
	return names, err
}

// Declaring implements gather.Index.
func (s *Set) Declaring(ctx context.Context, secret client.ObjectKey) ([]v1alpha1.GeneratedSecret, error) {
	var list v1alpha1.GeneratedSecretList
	err := s.Objects.List(ctx, &list, client.InNamespace(secret.Namespace), InPlace(secret.Name), client.UnsafeDisableDeepCopy)
	slices.SortFunc(list.Items, func(a, b v1alpha1.GeneratedSecret) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(list.Items, func(obj v1alpha1.GeneratedSecret) bool { return !s.Declares(&obj, secret.Name) }), err
}

// Declares implements gather.Index. An object whose rename is held up still looks after its former Secret, so it declares that one too.
func (*Set) Declares(obj *v1alpha1.GeneratedSecret, secret string) bool {
	return (obj.SecretName() == secret || obj.Status.Published.SecretName == secret) && obj.DeletionTimestamp.IsZero()
}

// NamespaceLabels implements gather.Index.
func (s *Set) NamespaceLabels(ctx context.Context, name string) (map[string]string, error) {
	return ReadNamespaceLabels(ctx, s.Objects, name)
}

// ReadNamespaceLabels returns the labels of a namespace, or nil if there is no such namespace.
func ReadNamespaceLabels(ctx context.Context, reader client.Reader, name string) (map[string]string, error) {
	namespace := NamespaceMetadata()
	err := reader.Get(ctx, client.ObjectKey{Name: name}, namespace)
	return namespace.Labels, client.IgnoreNotFound(err)
}

// SecretAppliers implements gather.Index.
func (s *Set) SecretAppliers(secret client.ObjectKey) (names []string, applyBegan time.Time) {
	for _, applier := range s.Inventory.Appliers(inventory.SecretKind, secret.Namespace, secret.Name) {
		names = append(names, applier.Ref.String())
		if applier.ApplyBegan.After(applyBegan) {
			applyBegan = applier.ApplyBegan
		}
	}
	return names, applyBegan
}
