// Package guard decides, from metadata alone, which of other operators' Secrets a prune would destroy.
package guard

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/object"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/inventory"
)

// writerNote carries the result of ownership.ForeignWriter in a summary. No real annotation has a space in its name.
const writerNote = "written by"

// fluxPrune is the one exemption that may also be a label.
var fluxPrune = kustomizev1.GroupVersion.Group + "/prune"

// Summarise returns as much of a Secret's metadata as the guard needs, and its stamp.
// The rest can be large, and kubectl's annotation even holds the data. A summary is its own summary.
func Summarise(secret metav1.ObjectMeta) metav1.ObjectMeta {
	summary := metav1.ObjectMeta{
		Namespace: secret.Namespace, Name: secret.Name, UID: secret.UID, ResourceVersion: secret.ResourceVersion,
		DeletionTimestamp: secret.DeletionTimestamp, OwnerReferences: secret.OwnerReferences,
	}
	if stamp, ours := secret.Annotations[v1alpha1.StampAnnotation]; ours && ownership.IsStamped(secret) {
		summary.Annotations = map[string]string{v1alpha1.StampAnnotation: stamp}
		return summary
	}
	for key, value := range settings(&secret) {
		metav1.SetMetaDataAnnotation(&summary, key, value)
	}
	// Pruning a service account's token is how Git revokes it.
	if writer := cmp.Or(Writer(&secret), ownership.ForeignWriter(secret)); writer != "" && secret.Annotations[corev1.ServiceAccountNameKey] == "" {
		metav1.SetMetaDataAnnotation(&summary, writerNote, writer)
	}
	return summary
}

// settings returns what an object's metadata says about pruning and the guard.
func settings(o metav1.Object) map[string]string {
	found := map[string]string{}
	for key, value := range o.GetAnnotations() {
		if _, exempts := ownership.PruneExemptions[key]; exempts || key == v1alpha1.GuardAnnotation || key == v1alpha1.GuardedAnnotation {
			found[key] = value
		}
	}
	for _, key := range []string{fluxPrune, v1alpha1.GuardAnnotation} {
		if value, set := o.GetLabels()[key]; set {
			found[key] = value
		}
	}
	return found
}

// Writer returns the program other than Flux that wrote some of a summarised Secret's data, if one did.
func Writer(summary metav1.Object) string { return summary.GetAnnotations()[writerNote] }

// Guarded reports whether the guard has protected an object.
func Guarded(o metav1.Object) bool { return o.GetAnnotations()[v1alpha1.GuardedAnnotation] != "" }

// Concerns reports whether a summarised Secret may be the guard's business.
func Concerns(summary metav1.Object) bool {
	return summary.GetAnnotations()[v1alpha1.StampAnnotation] == "" && summary.GetDeletionTimestamp() == nil &&
		(len(summary.GetOwnerReferences()) > 0 || Writer(summary) != "" || Guarded(summary))
}

// OptedOut reports whether an object asks to be left alone.
func OptedOut(o metav1.Object) bool {
	return strings.EqualFold(settings(o)[v1alpha1.GuardAnnotation], kustomizev1.DisabledValue)
}

// Exempt reports whether the Flux objects of the given kinds would leave an object when they prune.
func Exempt(o metav1.Object, kinds ...string) bool {
	have := settings(o)
	return !slices.ContainsFunc(kinds, func(kind string) bool {
		return !strings.EqualFold(have[exemption(kind)], ownership.PruneExemptions[exemption(kind)])
	})
}

func exemption(kind string) string {
	if kind == kustomizev1.KustomizationKind {
		return fluxPrune
	}
	return ownership.HelmKeep
}

// Action is what to do to an object.
type Action int

// The actions.
const (
	Nothing Action = iota
	// Protect applies Annotations.
	Protect
	// Withdraw takes them off again.
	Withdraw
)

// Decide returns what to do to a Secret, or an owner, that deserves protection from the Flux objects of the given kinds.
// done is true if it was protected before. Once is all: whoever undid that would do so again.
func Decide(o metav1.Object, done bool, kinds ...string) Action {
	marked := settings(o)[v1alpha1.GuardedAnnotation] == string(o.GetUID())
	switch {
	case OptedOut(o) && marked:
		return Withdraw
	case OptedOut(o), done, marked:
		return Nothing
	case slices.ContainsFunc(kinds, func(kind string) bool { _, set := settings(o)[exemption(kind)]; return !set }):
		return Protect
	}
	return Nothing // Its author has said whether to prune it.
}

// Annotations returns those that protect an object. They override nothing that it says already.
func Annotations(o metav1.Object) map[string]string {
	annotations, have := maps.Clone(ownership.PruneExemptions), settings(o)
	maps.DeleteFunc(annotations, func(key, _ string) bool { _, set := have[key]; return set })
	annotations[v1alpha1.GuardedAnnotation] = string(o.GetUID())
	return annotations
}

// OwnerIDs returns the two IDs that an owner can have in an inventory: in the Secret's namespace, and in none.
func OwnerIDs(namespace string, owner metav1.OwnerReference) []object.ObjMetadata {
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
	return []object.ObjMetadata{{GroupKind: kind, Namespace: namespace, Name: owner.Name}, {GroupKind: kind, Name: owner.Name}}
}

// Owner is an owner of a Secret, and the Flux objects that would prune it.
type Owner struct {
	metav1.OwnerReference
	ID       object.ObjMetadata
	Appliers []inventory.Applier
}

// PrunableOwners returns a Secret's owners if Flux can prune them all. A Secret goes only with the last of them.
func PrunableOwners(secret metav1.Object, appliersOf func(object.ObjMetadata) []inventory.Applier) (owners []Owner) {
	for i, ref := range secret.GetOwnerReferences() {
		for _, id := range OwnerIDs(secret.GetNamespace(), ref) {
			appliers := slices.DeleteFunc(slices.Clone(appliersOf(id)), func(a inventory.Applier) bool { return !a.Prunes })
			if len(appliers) > 0 && len(owners) == i {
				owners = append(owners, Owner{ref, id, appliers})
			}
		}
		if len(owners) == i {
			return nil
		}
	}
	return owners
}

// Pruning returns the kinds of those Flux objects that prune.
func Pruning(appliers []inventory.Applier) (kinds []string) {
	for _, applier := range appliers {
		if applier.Prunes {
			kinds = append(kinds, applier.Kind)
		}
	}
	return kinds
}

// Replaceable reports whether a Secret's owner is of a kind that is known to make it again from what Git holds.
func Replaceable(secret metav1.Object) bool {
	return slices.ContainsFunc(secret.GetOwnerReferences(), func(ref metav1.OwnerReference) bool {
		return slices.Contains([]string{"Certificate.cert-manager.io", "SealedSecret.bitnami.com"}, OwnerIDs("", ref)[0].GroupKind.String())
	})
}
