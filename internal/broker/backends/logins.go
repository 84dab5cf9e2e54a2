package backends

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/secrets"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// byLogin finds backends by "Secret/namespace/name" or "ServiceAccount/namespace/name".
const byLogin = "login"

// IndexFields adds the index that Using needs. It must be called before the caches start.
func (b *Connector) IndexFields(ctx context.Context) (err error) {
	for _, kind := range b.Kinds() {
		err = errors.Join(err, b.Caches.Objects.IndexField(ctx, kind, byLogin, b.indexLogins))
	}
	return err
}

func (b *Connector) indexLogins(o client.Object) (ids []string) {
	spec, _ := o.(Object).Backend()
	if definition, err := b.Define(spec); err == nil {
		for _, credential := range credentials(o.GetNamespace(), definition) {
			ids = append(ids, credentialID(credential.Kind, credential))
		}
	}
	return ids
}

// credentials returns the objects that a store reads, with only their names set.
func credentials(namespace string, d *connect.Definition) (objects []*metav1.PartialObjectMetadata) {
	add := func(obj *metav1.PartialObjectMetadata, ref v1alpha1.ObjectRef) {
		key := connect.Locate(namespace, ref)
		obj.SetNamespace(key.Namespace)
		obj.SetName(key.Name)
		objects = append(objects, obj)
	}
	for _, ref := range d.Secrets {
		add(secrets.Metadata(), ref)
	}
	for _, ref := range d.ServiceAccounts {
		add(caches.ServiceAccountMetadata(), ref)
	}
	return objects
}

func credentialID(kind string, obj client.Object) string {
	return kind + "/" + client.ObjectKeyFromObject(obj).String()
}

// Using returns the backends that log in with a Secret or a ServiceAccount.
func (b *Connector) Using(ctx context.Context, kind string, credential client.Object) (found []Object) {
	var local v1alpha1.SecretBackendList
	var shared v1alpha1.ClusterSecretBackendList
	match := client.MatchingFields{byLogin: credentialID(kind, credential)}
	// Listing an index of a started cache fails only on shutdown.
	if b.Caches.Objects.List(ctx, &local, match) != nil || !b.Caches.Confined() && b.Caches.Objects.List(ctx, &shared, match) != nil {
		return nil
	}
	for i := range local.Items {
		found = append(found, &local.Items[i])
	}
	for i := range shared.Items {
		found = append(found, &shared.Items[i])
	}
	return found
}
