package cluster

import (
	"context"
	"fmt"
	"strings"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CreateNamespace creates a namespace unless it exists.
func (c *Cluster) CreateNamespace(ctx context.Context, name string) error {
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

// Apply does what `kubectl apply --server-side --force-conflicts` does, and
// waits until any CRDs are served. A namespace, if given, is set on every object.
func (c *Cluster) Apply(ctx context.Context, namespace, manifests string) error {
	objects, err := ssautils.ReadObjects(strings.NewReader(manifests))
	if err != nil {
		return err
	}
	for _, obj := range objects {
		if namespace != "" {
			obj.SetNamespace(namespace)
		}
		if err := c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("kubectl"), client.ForceOwnership); err != nil {
			return err
		}
		if ssautils.IsCRD(obj) {
			if err := Await(ctx, func() error { return c.served(ctx, obj) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cluster) served(ctx context.Context, crd *unstructured.Unstructured) error {
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
		return err
	}
	if result, err := status.Compute(crd); err != nil || result.Status != status.CurrentStatus {
		return fmt.Errorf("CRD %s is not established", crd.GetName())
	}
	_, err := c.Client.RESTMapper().KindFor(schema.ParseGroupResource(crd.GetName()).WithVersion(""))
	return err
}
