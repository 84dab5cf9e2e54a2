// Package spec compiles and validates what a GeneratedSecret declares.
//
// A declared value can give several keys: a private key, its public half, a certificate.
// Each is a Part, and to the rest of the core each Part is a value of its own.
package spec

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
)

// Spec is a declaration with its values expanded into parts. It must not be changed.
type Spec struct {
	v1alpha1.GeneratedSecretSpec
	Catalogue Catalogue

	Parts map[string]Part
	// Names has those of the parts, sorted, and Derived those of the derived ones, each after its inputs.
	Names, Derived []string
}

// Expand works out the parts. With a problem, the Spec has those that came before it.
func (c Catalogue) Expand(declared v1alpha1.GeneratedSecretSpec) (*Spec, *unready.Problem) {
	s := &Spec{GeneratedSecretSpec: declared, Catalogue: c, Parts: map[string]Part{}}
	for _, name := range dict.Keys(s.Values) {
		if problem := s.addParts(name); problem != nil {
			return s, problem
		}
	}
	s.Names = dict.Keys(s.Parts)
	for _, name := range s.Names {
		if problem := s.addDerived(name, nil); problem != nil {
			return s, problem
		}
	}
	return s, nil
}

// Of returns as much of an object's Spec as can be expanded.
func (c Catalogue) Of(obj *v1alpha1.GeneratedSecret) *Spec {
	s, _ := c.Expand(obj.Spec)
	return s
}

func (s *Spec) addParts(name string) *unready.Problem {
	if errs := validation.IsConfigMapKey(name); len(errs) > 0 {
		return unready.Invalid("spec.values: %q is not a valid key: %s", name, errs[0])
	}
	parts, err := s.Catalogue.Parts(s.Values, name)
	if err != nil {
		return unready.Invalid("spec.values.%s: %s", name, err)
	}
	for _, part := range parts {
		if errs := validation.IsConfigMapKey(part.Name); len(errs) > 0 {
			return unready.Invalid("spec.values.%s gives %q, which is not a valid key: %s", name, part.Name, errs[0])
		}
		if other, taken := s.Parts[part.Name]; taken {
			return unready.Invalid("spec.values.%s and spec.values.%s both give the key %q; rename one of them", other.Of, name, part.Name)
		}
		s.Parts[part.Name] = part
	}
	return nil
}

// addDerived adds a value to Derived, after those that it is made from. path leads to it.
func (s *Spec) addDerived(name string, path []string) *unready.Problem {
	part := s.Parts[name]
	if part.Deriver == nil || slices.Contains(s.Derived, name) {
		return nil
	}
	if i := slices.Index(path, name); i >= 0 {
		return unready.Invalid("spec.values.%s is made from itself, in the cycle %s; break the cycle", part.Of, strings.Join(append(path[i:], name), " -> "))
	}
	for _, in := range part.Inputs {
		if in.Secret != nil {
			continue
		}
		input, declared := s.Parts[in.Key]
		if !declared {
			return unready.Invalid("spec.values.%s is made from %q, which spec.values does not have; declare it, with hidden: true if it is not to be in the Secret", part.Of, in.Key)
		}
		if input.Companion && !part.Companion {
			return unready.Invalid("spec.values.%s is made from %q, which is public; name the private key, %q", part.Of, in.Key, input.Of)
		}
		if problem := s.addDerived(in.Key, append(path, name)); problem != nil {
			return problem
		}
	}
	s.Derived = append(s.Derived, name)
	return nil
}

// Rendering returns the part of the spec that the Secret is rendered from. Its Values are the caller's to change.
func (s *Spec) Rendering() v1alpha1.GeneratedSecretSpec {
	return v1alpha1.GeneratedSecretSpec{Values: maps.Clone(s.Values), Secret: s.Secret, Rollout: s.Rollout, ShareWith: s.ShareWith}
}
