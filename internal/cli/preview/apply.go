package preview

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/schema"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/inventory"
)

// apply puts the built objects in the world. It reports whether the API server would refuse one.
func (c *commit) apply(ctx context.Context, force bool) (refused bool, err error) {
	forced := func(u *unstructured.Unstructured) bool { return force || tellsFlux(u, "force", "enabled") }
	for id, u := range c.built {
		if id.GroupKind.Group != v1alpha1.GroupVersion.Group {
			continue
		}
		live := c.Objects[keyOf(id)]
		invalid := schema.Validate(ctx, u)
		if invalid == nil && id.Namespace == "" && id.GroupKind.Kind != v1alpha1.ClusterSecretBackendKind {
			invalid = errors.New("it has no namespace")
		}
		if invalid != nil {
			refused = true
			cause := invalid.Error()
			if c.secretive[u] {
				cause = withheld
			}
			c.add(Blocked, keyOf(id), "", "Flux cannot apply %s %s, or anything else in this commit: %s", id.GroupKind.Kind, id.Name, cause)
			// An unknown field fails in another way, which force leaves alone.
			if forced(u) && id.GroupKind == inventory.GeneratedSecretKind && live != nil && !schema.HasUnknownField(invalid) {
				c.deleted[id] = "force: true deletes the GeneratedSecret that it cannot apply"
			}
		} else if id.GroupKind == inventory.GeneratedSecretKind && (live == nil || !ownership.ExemptFromApply(live) && !ownership.ExemptFromApply(u)) {
			if c.Objects[keyOf(id)], err = Applied(u, live); err != nil {
				return false, err
			}
			c.toSettle[keyOf(id)] = true
		}
	}
	if refused {
		return true, c.removeObjects(ctx)
	}
	for id, u := range c.built {
		if id.GroupKind == inventory.SecretKind && (forced(u) || c.Owner(keyOf(id)) != nil || len(c.readers(keyOf(id))) > 0) {
			if err := c.applySecret(ctx, keyOf(id), u, forced(u)); err != nil {
				return false, err
			}
		}
	}
	return false, nil
}

// Applied returns an object after an apply over the live one, which may be nil.
func Applied(u *unstructured.Unstructured, live *v1alpha1.GeneratedSecret) (*v1alpha1.GeneratedSecret, error) {
	obj := &v1alpha1.GeneratedSecret{}
	text, err := u.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(text, obj)
	}
	obj.UID, obj.Generation, obj.Status = uuid.NewUUID(), 1, v1alpha1.GeneratedSecretStatus{}
	if live == nil {
		return obj, err
	}
	if _, set, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "suspend"); !set {
		obj.Spec.Suspend = live.Spec.Suspend && suspendedByHand(live)
	}
	if obj.ObjectMeta, obj.Status = live.ObjectMeta, live.Status; !equality.Semantic.DeepEqual(obj.Spec, live.Spec) {
		obj.Generation++
	}
	return obj, err
}

// suspendedByHand reports whether a manager that Flux leaves alone has set spec.suspend.
func suspendedByHand(obj *v1alpha1.GeneratedSecret) bool {
	return slices.ContainsFunc(obj.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != "kustomize-controller" && !strings.HasPrefix(entry.Manager, "kubectl") && entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), `"f:suspend"`)
	})
}
