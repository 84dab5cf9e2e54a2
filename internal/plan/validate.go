package plan

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

const maxValues = 256

// HelmReleaseType is the type of the Secrets in which Helm stores releases.
const HelmReleaseType corev1.SecretType = "helm.sh/release.v1"

// reservedTypes are never written, and never read for values.
var reservedTypes = []corev1.SecretType{v1alpha1.RecordType, corev1.SecretTypeServiceAccountToken, HelmReleaseType}

// validate checks what the schema cannot, and again what it can, since an
// object may predate its schema. It fills in the parts.
func (p *planner) validate() *Problem {
	if p.spec.Undecodable != "" {
		return invalidf("spec: %s; apply a corrected object", p.spec.Undecodable)
	}
	if n := len(p.spec.Values); n == 0 || n > maxValues {
		return invalidf("spec.values: declare between 1 and %d values", maxValues)
	}
	return firstProblem(p.expand, p.validateSecret, p.validateStores, p.validateRotation, p.validateSharing, p.validateSize)
}

func (p *planner) validateSecret() *Problem {
	secret := p.spec.Secret
	if errs := validation.IsDNS1123Subdomain(p.Target.Name); len(errs) > 0 {
		return invalidf("spec.secret.name: %s", errs[0])
	}
	if record.IsName(p.Target.Name) {
		return invalidf("spec.secret.name: names that end in %s are reserved for records; choose another", record.Suffix)
	}
	if slices.Contains(reservedTypes, secret.Type) {
		return invalidf("spec.secret.type: Holdfast does not write Secrets of type %s", secret.Type)
	}
	for _, key := range sortedKeys(secret.Template) {
		if errs := validation.IsConfigMapKey(key); len(errs) > 0 {
			return invalidf("spec.secret.template: %q is not a valid key: %s", key, errs[0])
		}
		if part, taken := p.parts[key]; taken {
			return invalidf("spec.secret.template.%s: spec.values.%s gives a key of the same name; rename one of them", key, part.Of)
		}
	}
	if problem := cmp.Or(validateLabels("labels", secret.Labels), validateLabels("recordLabels", secret.RecordLabels)); problem != nil {
		return problem
	}
	for _, key := range sortedKeys(secret.Annotations) {
		if errs := validation.IsQualifiedName(strings.ToLower(key)); len(errs) > 0 {
			return invalidf("spec.secret.annotations[%s]: %s", key, errs[0])
		}
		ours, fixed := PruneExemptions[key]
		if key == v1alpha1.StampAnnotation || fixed && secret.Annotations[key] != ours {
			return invalidf("spec.secret.annotations[%s]: Holdfast sets this annotation itself; remove it", key)
		}
	}
	return nil
}

func validateLabels(field string, labels map[string]string) *Problem {
	for _, key := range sortedKeys(labels) {
		if errs := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(labels[key])...); len(errs) > 0 {
			return invalidf("spec.secret.%s[%s]: %s", field, key, errs[0])
		}
	}
	return nil
}
