package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/tenancy"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// SecretsOf returns the other Secrets that an object reads, sorted.
func SecretsOf(obj *v1alpha1.GeneratedSecret) (names []types.NamespacedName) {
	for _, value := range obj.Spec.Values {
		if source := secretSourceOf(value); source != nil && validateSecretSource(*source) == nil {
			names = append(names, SecretName(*source, obj.Namespace))
		}
	}
	slices.SortFunc(names, func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(names)
}

// SecretName returns the Secret that an object in a namespace means by a source.
func SecretName(source v1alpha1.SecretSource, namespace string) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(source.Namespace, namespace), Name: source.Name}
}

// SourceKey returns the key that a fromSecret value reads.
func (s *Spec) SourceKey(name string) string { return cmp.Or(s.Parts[name].FromSecret.Key, name) }

// Hides reports whether a key is part of one of an object's hidden values. Such a key may be in the Secret from before.
func (c Catalogue) Hides(obj *v1alpha1.GeneratedSecret, key string) bool {
	return dict.Any(obj.Spec.Values, func(name string, value v1alpha1.Value) bool {
		if !value.Hidden {
			return false
		}
		parts, _ := c.Parts(obj.Spec.Values, name)
		return slices.ContainsFunc(parts, func(part Part) bool {
			return part.Name == key || (part.Request != nil || value.Certificate != nil) && strings.HasPrefix(key, name+".")
		})
	})
}

func secretSourceOf(value v1alpha1.Value) *v1alpha1.SecretSource {
	switch {
	case value.FromSecret != nil:
		return &value.FromSecret.SecretSource
	case value.Certificate != nil && value.Certificate.SignedBySecret != nil:
		return &value.Certificate.SignedBySecret.SecretSource
	}
	return nil
}

func validateSecretSource(source v1alpha1.SecretSource) error {
	if errs := append(validation.IsDNS1123Subdomain(source.Name), validation.IsDNS1123Label(cmp.Or(source.Namespace, "own"))...); len(errs) > 0 {
		return fmt.Errorf("the name or namespace of the Secret is not valid: %s", errs[0])
	}
	if record.IsName(source.Name) {
		return fmt.Errorf("%q is a record, and those are not read; name the Secret itself", source.Name)
	}
	return nil
}

func (s *Spec) validateSharing(obj *v1alpha1.GeneratedSecret) *unready.Problem {
	own := types.NamespacedName{Namespace: obj.Namespace, Name: obj.SecretName()}
	for _, name := range s.Names {
		part := s.Parts[name]
		source := secretSourceOf(part.Value)
		if source == nil {
			continue
		}
		if err := validateSecretSource(*source); err != nil {
			return unready.Invalid("spec.values.%s: %s", part.Of, err)
		}
		if SecretName(*source, obj.Namespace) == own {
			return unready.Invalid("spec.values.%s reads this object's own Secret, in the cycle %s -> %[2]s; use a template or signedBy instead", part.Of, obj.Name)
		}
		if part.FromSecret != nil && len(validation.IsConfigMapKey(s.SourceKey(name))) > 0 {
			return unready.Invalid("spec.values.%s.fromSecret.key: %q is not a valid key", name, s.SourceKey(name))
		}
	}
	if name, isOwn := strings.CutPrefix(s.RenamedFrom, obj.Namespace+"/"); isOwn {
		return unready.Invalid("spec.renamedFrom names this object's own namespace; write only %q, or name the namespace that the values are in", name)
	}
	if err := tenancy.ValidateShare(s.ShareWith); err != nil {
		return unready.Invalid("spec.shareWith.%s", err)
	}
	return nil
}
