// Package v1alpha1 holds the holdfast.dev/v1alpha1 API.
//
// +kubebuilder:object:generate=true
// +groupName=holdfast.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: "holdfast.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &GeneratedSecret{}, &GeneratedSecretList{},
		&SecretBackend{}, &SecretBackendList{}, &ClusterSecretBackend{}, &ClusterSecretBackendList{},
		&IssuedCredential{}, &IssuedCredentialList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
