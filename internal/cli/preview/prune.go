package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/object"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	"github.com/holdfast-dev/holdfast/internal/kube/guard"
)

// maxOwners is how far up a chain of owners is followed.
const maxOwners = 6

func applierID(ref inventory.Ref) object.ObjMetadata {
	group := kustomizev1.GroupVersion.Group
	if ref.Kind == helmv2.HelmReleaseKind {
		group = helmv2.GroupVersion.Group
	}
	return object.ObjMetadata{GroupKind: schema.GroupKind{Group: group, Kind: ref.Kind}, Namespace: ref.Namespace, Name: ref.Name}
}

// noteChildren owns up to the Kustomizations that the commit has build something else.
func (c *commit) noteChildren(context.Context) error {
	for _, listing := range c.inventories.Listings {
		u := c.built[applierID(listing.Ref)]
		if u != nil && listing.Prunes && listing.Kind == kustomizev1.KustomizationKind && slices.ContainsFunc(
			[]string{"path", "sourceRef", "targetNamespace", "namePrefix", "nameSuffix", "components", "patches"}, func(field string) bool {
				was, _, _ := unstructured.NestedFieldNoCopy(listing.Object.Object, "spec", field)
				is, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", field)
				return !equality.Semantic.DeepEqual(was, is)
			}) {
			c.cluster.Unseen = append(c.cluster.Unseen, fmt.Sprintf("what %s prunes once its spec is edited", listing.Ref))
		}
	}
	return nil
}

// prune finds what the Kustomization would delete, and what the Kustomizations and HelmReleases among that would take with them.
func (c *commit) prune(ctx context.Context) error {
	done := map[inventory.Ref]bool{}
	for again := true; again; {
		again = false
		for _, listing := range c.inventories.Listings {
			prunes, _, _ := unstructured.NestedBool(listing.Object.Object, "spec", "prune")
			reason := c.goes(applierID(listing.Ref))
			switch {
			case done[listing.Ref]:
				continue
			case listing.Ref == c.applier && prunes:
				reason = fmt.Sprintf("%s prunes", c.applier)
			case reason != "" && finalizes(listing, prunes):
				reason = fmt.Sprintf("%s, which deletes", reason)
			default:
				continue
			}
			done[listing.Ref], again = true, true
			if err := c.pruneListing(ctx, listing, reason); err != nil {
				return err
			}
		}
	}
	return nil
}

// finalizes reports whether a Flux object deletes what it applied when it is deleted itself.
func finalizes(listing inventory.Listing, prunes bool) bool {
	suspended, _, _ := unstructured.NestedBool(listing.Object.Object, "spec", "suspend")
	switch policy, _, _ := unstructured.NestedString(listing.Object.Object, "spec", "deletionPolicy"); {
	case suspended || policy == kustomizev1.DeletionPolicyOrphan:
		return false
	case listing.Kind == kustomizev1.KustomizationKind && (policy == "" || policy == kustomizev1.DeletionPolicyMirrorPrune):
		return prunes
	}
	return true
}

func (c *commit) pruneListing(ctx context.Context, listing inventory.Listing, reason string) error {
	for _, id := range listing.Entries {
		if c.built[id] != nil || c.deleted[id] != "" {
			continue
		}
		live, err := c.cluster.Metadata(ctx, id)
		if err != nil {
			return err
		}
		if live != nil && prunable(live, listing.Ref) {
			c.deleted[id] = fmt.Sprintf("%s %s %s", reason, id.GroupKind.Kind, id.Name)
		}
	}
	return nil
}

func prunable(live metav1.Object, by inventory.Ref) bool {
	// An uninstall reads only the chart's own annotations, and those that Holdfast or the guard set are not.
	if by.Kind == helmv2.HelmReleaseKind {
		return !guard.Exempt(live, by.Kind) || guard.Guarded(live) || live.GetAnnotations()[v1alpha1.StampAnnotation] != ""
	}
	prefix := kustomizev1.GroupVersion.Group + "/"
	return live.GetLabels()[prefix+"name"] == by.Name && live.GetLabels()[prefix+"namespace"] == by.Namespace &&
		!guard.Exempt(live, by.Kind) && !tellsFlux(live, "reconcile", kustomizev1.DisabledValue) && !tellsFlux(live, "ssa", kustomizev1.IgnoreValue)
}

// tellsFlux reports whether an object has one of kustomize-controller's settings, as an annotation or a label.
func tellsFlux(o metav1.Object, setting, value string) bool {
	key := kustomizev1.GroupVersion.Group + "/" + setting
	return strings.EqualFold(o.GetAnnotations()[key], value) || strings.EqualFold(o.GetLabels()[key], value)
}

// goes says why an object would be deleted, by itself or with its namespace or its CRD, or returns "".
func (c *commit) goes(id object.ObjMetadata) string {
	crd := object.ObjMetadata{GroupKind: schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}}
	if mapping, err := c.cluster.Client.RESTMapper().RESTMapping(id.GroupKind); err == nil {
		crd.Name = mapping.Resource.GroupResource().String()
	}
	return cmp.Or(c.deleted[namespaceID(id.Namespace)], c.deleted[id], c.deleted[crd])
}

// collected says why the garbage collector would delete an object, or returns "". That takes all of its owners to go.
func (c *commit) collected(ctx context.Context, obj metav1.Object, depth int) (reason string, err error) {
	for _, ref := range obj.GetOwnerReferences() {
		ids := guard.OwnerIDs(obj.GetNamespace(), ref)
		if reason = cmp.Or(c.goes(ids[0]), c.deleted[ids[1]]); reason == "" && depth < maxOwners {
			owner, err := c.cluster.Metadata(ctx, ids[0])
			if owner != nil {
				reason, err = c.collected(ctx, owner, depth+1)
			}
			if err != nil {
				return "", err
			}
		}
		if reason == "" {
			break
		}
	}
	return reason, nil
}
