package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cli-utils/pkg/object"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/inventory"
	rules "github.com/holdfast-dev/holdfast/internal/kube/guard"
)

// guardOwners reports a Secret whose owner Flux can prune, or protects that owner. It returns the Secret's state, if it has such an owner.
func (g *Reconciler) guardOwners(ctx context.Context, secret *metav1.PartialObjectMetadata, listed map[object.ObjMetadata][]inventory.Applier) (state string, err error) {
	if rules.OptedOut(secret) {
		return "", nil
	}
	owners := rules.PrunableOwners(secret, func(id object.ObjMetadata) []inventory.Applier { return listed[id] })
	if len(owners) == 0 {
		return "", nil
	}
	for _, owner := range owners {
		exempt, ownerErr := g.guardOwner(ctx, secret, owner)
		if err = errors.Join(err, ownerErr); exempt {
			return ownerExempt, nil
		}
	}
	if first := owners[0]; !g.done.has(reportedMark, secret.UID) {
		g.tell(ctx, secret, first.Appliers[0], corev1.EventTypeWarning, v1alpha1.DiesWithOwnerReason, fmt.Sprintf(
			"Secret %q is deleted if %s prunes its owner %s/%s; if it cannot be made again, declare its keys as `existing` in a GeneratedSecret of the same name, "+
				"or add %s to the controller's --guard-owners; otherwise annotate it with %s=disabled",
			secret.Name, first.Appliers[0].Ref, first.Kind, first.Name, first.ID.GroupKind, v1alpha1.GuardAnnotation))
		g.done.set(reportedMark, secret.UID, true)
	}
	return atRisk, err
}

func (g *Reconciler) guardOwner(ctx context.Context, secret client.Object, ref rules.Owner) (exempt bool, err error) {
	id, appliers := ref.ID, ref.Appliers
	if !slices.Contains(g.OwnerKinds, id.GroupKind) {
		return false, nil
	}
	owner := g.owners[ref.UID].PartialObjectMetadata
	if owner == nil {
		kind := metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}
		owner = &metav1.PartialObjectMetadata{TypeMeta: kind}
		if err := g.Client.Get(ctx, client.ObjectKey{Namespace: id.Namespace, Name: id.Name}, owner); err != nil || owner.UID != ref.UID {
			return false, client.IgnoreNotFound(err)
		}
		owner.TypeMeta, g.owners[ref.UID] = kind, cachedOwner{owner, time.Now()}
	}
	exempt, changed, err := g.protect(ctx, owner, appliers)
	if changed {
		g.tell(ctx, secret, appliers[0], corev1.EventTypeNormal, v1alpha1.GuardedReason, fmt.Sprintf(
			"%s/%s owns Secret %q, so %s will no longer prune it; to remove it, delete it by hand", ref.Kind, ref.Name, secret.GetName(), appliers[0].Ref))
	}
	if err != nil {
		delete(g.owners, ref.UID)
	}
	return exempt, err
}
