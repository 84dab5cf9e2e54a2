// Package uninstall recognises the removal of Holdfast itself, which must neither delete Secrets nor wait for finalizers.
package uninstall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get
// +kubebuilder:rbac:groups=holdfast.dev,resources=issuedcredentials,verbs=patch

// beingRemoved reports whether an object is gone or going.
func beingRemoved(ctx context.Context, reader client.Reader, key client.ObjectKey, obj client.Object) (bool, error) {
	err := reader.Get(ctx, key, obj)
	return apierrors.IsNotFound(err) || obj.GetDeletionTimestamp() != nil, client.IgnoreNotFound(err)
}

// InProgress reports whether GeneratedSecrets are being deleted because their CRD is.
func InProgress(ctx context.Context, live client.Reader, resources discovery.ServerResourcesInterface) (bool, error) {
	const plural = "generatedsecrets"
	going, err := beingRemoved(ctx, live, client.ObjectKey{Name: plural + "." + v1alpha1.GroupVersion.Group}, caches.MetadataOf("apiextensions.k8s.io/v1", "CustomResourceDefinition"))
	if !apierrors.IsForbidden(err) {
		return going, err
	}
	// Under a namespaced Role, the only sign is that discovery stops offering to create them, a moment later.
	time.Sleep(time.Second)
	served, err := resources.ServerResourcesForGroupVersion(v1alpha1.GroupVersion.String())
	if err != nil {
		return false, err
	}
	return !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == plural && slices.Contains(r.Verbs, "create") }), nil
}

// CheckDeployment returns an error unless the controller's own Deployment is there. If it
// had another name, LetGo would take every restart for an uninstall.
func CheckDeployment(ctx context.Context, reader client.Reader, deployment client.ObjectKey) error {
	return reader.Get(ctx, deployment, caches.MetadataOf("apps/v1", "Deployment"))
}

// LetGo is the controller's last act. If its Deployment has been deleted, it takes its finalizers off
// the objects of its shard, which nobody else would. A controller that is installed again puts them back.
func LetGo(ctx context.Context, c client.Client, deployment client.ObjectKey, namespace string, shard labels.Selector) error {
	if going, err := beingRemoved(ctx, c, deployment, caches.MetadataOf("apps/v1", "Deployment")); err != nil || !going {
		return err
	}
	ctrl.Log.Info("removing finalizers, because the Deployment has been deleted")
	var failures []error
	for _, kind := range []string{v1alpha1.GeneratedSecretKind, "IssuedCredential"} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
		if err := c.List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: shard}); !apimeta.IsNoMatchError(err) {
			failures = append(failures, client.IgnoreNotFound(err))
		}
		for _, obj := range list.Items {
			if controllerutil.ContainsFinalizer(&obj, v1alpha1.Finalizer) {
				obj.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
				if obj.DeletionTimestamp != nil {
					ctrl.Log.Error(nil, "letting an object go without cleaning up or revoking", "kind", kind, "namespace", obj.Namespace, "name", obj.Name)
				}
				failures = append(failures, client.IgnoreNotFound(c.Patch(ctx, &obj, withoutFinalizer(&obj), writer.FieldOwner)))
			}
		}
	}
	return errors.Join(failures...)
}

// withoutFinalizer is a patch that fails only if the finalizers have changed.
func withoutFinalizer(obj client.Object) client.Patch {
	return client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"test","path":"/metadata/finalizers/%d","value":%q},{"op":"remove","path":"/metadata/finalizers/%[1]d"}]`,
		slices.Index(obj.GetFinalizers(), v1alpha1.Finalizer), v1alpha1.Finalizer))
}
