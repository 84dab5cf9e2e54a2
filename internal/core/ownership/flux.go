package ownership

import (
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// HelmKeep is the annotation by which a Helm upgrade leaves an object.
const HelmKeep = "helm.sh/resource-policy"

// PruneExemptions keep the Secret when it leaves a Kustomization, a ResourceSet or a chart.
var PruneExemptions = map[string]string{
	"kustomize.toolkit.fluxcd.io/prune": "disabled",
	"fluxcd.controlplane.io/prune":      "disabled",
	HelmKeep:                            "keep",
}

// HelmReleaseType is the type of the Secrets in which Helm stores releases.
const HelmReleaseType corev1.SecretType = "helm.sh/release.v1"

// ReservedTypes are those of Secrets that Holdfast never writes, and never reads for values.
var ReservedTypes = []corev1.SecretType{v1alpha1.RecordType, corev1.SecretTypeServiceAccountToken, HelmReleaseType}

// IsFlux reports whether a field manager is one of Flux's controllers.
func IsFlux(manager string) bool {
	return manager == "kustomize-controller" || manager == "helm-controller"
}

// ExemptFromApply reports whether Flux lists an object but no longer writes it.
func ExemptFromApply(o metav1.Object) bool {
	says := func(key, value string) bool {
		key = kustomizev1.GroupVersion.Group + "/" + key
		return strings.EqualFold(o.GetLabels()[key], value) || strings.EqualFold(o.GetAnnotations()[key], value)
	}
	return says("reconcile", kustomizev1.DisabledValue) || says("ssa", kustomizev1.IgnoreValue) || says("ssa", kustomizev1.IfNotPresentValue)
}

// FluxManages reports whether Flux set a key, whether or not it still applies the Secret.
func (s *Secret) FluxManages(key string) bool { return slices.ContainsFunc(s.Writers(key), IsFlux) }

// FluxWrote reports whether Flux manages any part of a Secret.
func FluxWrote(secret *corev1.Secret) bool {
	return slices.ContainsFunc(Of(secret, nil).Managers(), IsFlux)
}

// FromFlux reports whether a key's bytes are what Flux applied, and whether it would go if Flux stopped applying it.
func FromFlux(secret *corev1.Secret, key string) (applied, alone bool) {
	s := Of(secret, nil)
	writers := s.Others(storedKey(key))
	applied = slices.ContainsFunc(writers, IsFlux) || s.FluxManages(key) && len(writers) == 0
	return applied, applied && !s.Manages(key) && len(slices.DeleteFunc(s.Writers(key), IsFlux)) == 0
}

// ForeignWriter names a program that wrote a key of a Secret which Flux applies,
// and that Flux did not, if there is one. Git could not bring such a key back.
func ForeignWriter(secret metav1.ObjectMeta) string {
	foreign := func(manager string) bool {
		return isProgram(manager) && !IsFlux(manager) && manager != "before-first-apply"
	}
	for _, wanted := range []func(string) bool{IsFlux, foreign} {
		if !slices.ContainsFunc(secret.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return wanted(entry.Manager) }) {
			return "" // The usual case, told without decoding the fields.
		}
	}
	s := Of(&corev1.Secret{ObjectMeta: secret}, nil)
	for _, entry := range secret.ManagedFields {
		if !foreign(entry.Manager) || s.managers[entry.Manager] == nil {
			continue
		}
		for _, key := range s.KeysOf(entry.Manager) {
			overwritten := !slices.ContainsFunc(s.Others(storedKey(key)), IsFlux) && entry.Time != nil && !entry.Time.Time.Before(s.FluxAppliedAt)
			if !s.FluxManages(key) || overwritten {
				return entry.Manager
			}
		}
	}
	return ""
}
