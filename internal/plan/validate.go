package plan

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/backends"
	"github.com/holdfast-dev/holdfast/internal/record"
)

const maxValues = 256

// HelmReleaseType is the type of the Secrets in which Helm stores releases.
const HelmReleaseType corev1.SecretType = "helm.sh/release.v1"

// reservedTypes are never written, and never read for values.
var reservedTypes = []corev1.SecretType{v1alpha1.RecordType, corev1.SecretTypeServiceAccountToken, HelmReleaseType}

// validate checks what the schema cannot, and again what it can, since an
// object may predate its schema. It fills in the generators and requests.
func (p *planner) validate() *Problem {
	if p.spec.Undecodable != "" {
		return invalidf("spec: %s; apply a corrected object", p.spec.Undecodable)
	}
	if len(p.names) == 0 || len(p.names) > maxValues {
		return invalidf("spec.values: declare between 1 and %d values", maxValues)
	}
	p.generators, p.requests = map[string]backend.Generator{}, map[string]*backends.Request{}
	for _, name := range p.names {
		if errs := validation.IsConfigMapKey(name); len(errs) > 0 {
			return invalidf("spec.values: %q is not a valid key: %s", name, errs[0])
		}
		generator, err := backends.Generator(p.spec.Values[name])
		if err != nil {
			return invalidf("spec.values.%s: %s", name, err)
		}
		if p.requests[name], err = backends.RequestOf(p.spec.Values[name]); err != nil {
			return invalidf("spec.values.%s.%s", name, err)
		}
		p.generators[name] = generator
	}
	return cmp.Or(p.validateSecret(), p.validateStores(), p.validateRotation())
}

func (p *planner) validateSecret() *Problem {
	secret := p.spec.Secret
	if errs := validation.IsDNS1123Subdomain(p.Target.Name); len(errs) > 0 {
		return invalidf("spec.secret.name: %s", errs[0])
	}
	if strings.HasSuffix(p.Target.Name, record.Suffix) {
		return invalidf("spec.secret.name: names that end in %s are reserved for records; choose another", record.Suffix)
	}
	if slices.Contains(reservedTypes, secret.Type) {
		return invalidf("spec.secret.type: Holdfast does not write Secrets of type %s", secret.Type)
	}
	for _, key := range sortedKeys(secret.Template) {
		if errs := validation.IsConfigMapKey(key); len(errs) > 0 {
			return invalidf("spec.secret.template: %q is not a valid key: %s", key, errs[0])
		}
		if _, taken := p.spec.Values[key]; taken {
			return invalidf("spec.secret.template.%s: spec.values has the same name; rename one of them", key)
		}
	}
	for _, key := range sortedKeys(secret.Labels) {
		if errs := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(secret.Labels[key])...); len(errs) > 0 {
			return invalidf("spec.secret.labels[%s]: %s", key, errs[0])
		}
	}
	for _, key := range sortedKeys(secret.Annotations) {
		if errs := validation.IsQualifiedName(strings.ToLower(key)); len(errs) > 0 {
			return invalidf("spec.secret.annotations[%s]: %s", key, errs[0])
		}
		ours, fixed := pruneExemptions[key]
		if key == v1alpha1.StampAnnotation || fixed && secret.Annotations[key] != ours {
			return invalidf("spec.secret.annotations[%s]: Holdfast sets this annotation itself; remove it", key)
		}
	}
	return nil
}
