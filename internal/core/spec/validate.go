package spec

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

const maxValues = 256

// Compile expands an object's spec and validates it. It checks what the schema cannot, and again
// what it can, since an object may predate its schema. The Spec is not nil, even with a problem.
func (c Catalogue) Compile(obj *v1alpha1.GeneratedSecret) (*Spec, *unready.Problem) {
	switch n := len(obj.Spec.Values); {
	case obj.Spec.Undecodable != "":
		return &Spec{GeneratedSecretSpec: obj.Spec, Catalogue: c}, unready.Invalid("spec: %s; apply a corrected object", obj.Spec.Undecodable)
	case n == 0 || n > maxValues:
		return &Spec{GeneratedSecretSpec: obj.Spec, Catalogue: c}, unready.Invalid("spec.values: declare between 1 and %d values", maxValues)
	}
	s, problem := c.Expand(obj.Spec)
	if problem != nil {
		return s, problem
	}
	return s, unready.First(
		func() *unready.Problem { return s.validateSecret(obj.SecretName()) },
		s.validateStores,
		s.validateRotation,
		func() *unready.Problem { return s.validateSharing(obj) },
	)
}

func (s *Spec) validateSecret(name string) *unready.Problem {
	secret := s.Secret
	if errs := validation.IsDNS1123Subdomain(name); len(errs) > 0 {
		return unready.Invalid("spec.secret.name: %s", errs[0])
	}
	if record.IsName(name) {
		return unready.Invalid("spec.secret.name: names that end in %s are reserved for records; choose another", record.Suffix)
	}
	if slices.Contains(ownership.ReservedTypes, secret.Type) {
		return unready.Invalid("spec.secret.type: Holdfast does not write Secrets of type %s", secret.Type)
	}
	for _, key := range dict.Keys(secret.Template) {
		if errs := validation.IsConfigMapKey(key); len(errs) > 0 {
			return unready.Invalid("spec.secret.template: %q is not a valid key: %s", key, errs[0])
		}
		if part, taken := s.Parts[key]; taken {
			return unready.Invalid("spec.secret.template.%s: spec.values.%s gives a key of the same name; rename one of them", key, part.Of)
		}
	}
	return cmp.Or(validateLabels("labels", secret.Labels), validateLabels("recordLabels", secret.RecordLabels), validateAnnotations(secret.Annotations))
}

func validateLabels(field string, labels map[string]string) *unready.Problem {
	for _, key := range dict.Keys(labels) {
		if errs := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(labels[key])...); len(errs) > 0 {
			return unready.Invalid("spec.secret.%s[%s]: %s", field, key, errs[0])
		}
	}
	return nil
}

func validateAnnotations(annotations map[string]string) *unready.Problem {
	for _, key := range dict.Keys(annotations) {
		if errs := validation.IsQualifiedName(strings.ToLower(key)); len(errs) > 0 {
			return unready.Invalid("spec.secret.annotations[%s]: %s", key, errs[0])
		}
		ours, fixed := ownership.PruneExemptions[key]
		if key == v1alpha1.StampAnnotation || fixed && annotations[key] != ours {
			return unready.Invalid("spec.secret.annotations[%s]: Holdfast sets this annotation itself; remove it", key)
		}
	}
	return nil
}

func (s *Spec) validateRotation() *unready.Problem {
	for _, name := range s.Names {
		part := s.Parts[name]
		if every := part.Rotation.Every; every != "" {
			if age, err := every.Parse(); err != nil || age < time.Second {
				return unready.Invalid("spec.values.%s.rotation.every must be a duration from 1s to 36500d", part.Of)
			}
			if !s.CanMake(name) {
				return unready.Invalid("spec.values.%s.rotation.every: this source makes no new values; remove the field", name)
			}
		}
		switch grace := part.Rotation.GracePeriod; {
		case grace == v1alpha1.Forever && part.Request != nil && part.Request.TakesTurns:
			return unready.Invalid("spec.values.%s.rotation.gracePeriod: forever would never free a login for the next rotation; give a duration", name)
		case grace != "" && grace != v1alpha1.Forever:
			if _, err := v1alpha1.Duration(grace).Parse(); err != nil {
				return unready.Invalid("spec.values.%s.rotation.gracePeriod %s, or forever", part.Of, err)
			}
		}
	}
	return nil
}
