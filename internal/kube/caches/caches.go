// Package caches configures the controller's caches, indexes them, and looks objects up in them.
package caches

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
)

// Set is the caches that the reconcilers share. None of its methods makes a request.
type Set struct {
	// Objects is the manager's cache, made with Options. Its only Secrets are records.
	Objects cache.Cache
	// Secrets has all other Secrets.
	Secrets   *secrets.Cache
	Inventory *inventory.Index
	// Namespace is the one namespace that is watched, or "" for all.
	Namespace string
}

// Confined reports whether only one namespace is watched.
func (s *Set) Confined() bool { return s.Namespace != "" }

// MetadataOf returns an empty object of a kind, for reading only its metadata.
func MetadataOf(apiVersion, kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}}
}

// ServiceAccountMetadata returns an empty ServiceAccount of the type that is watched.
func ServiceAccountMetadata() *metav1.PartialObjectMetadata {
	return MetadataOf("v1", "ServiceAccount")
}

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch

// NamespaceMetadata returns an empty Namespace of the type that is watched.
func NamespaceMetadata() *metav1.PartialObjectMetadata {
	return MetadataOf("v1", "Namespace")
}
