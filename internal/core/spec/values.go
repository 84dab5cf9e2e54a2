package spec

import (
	"bytes"
	"math"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// Where returns the names of the values that pass a test, sorted.
func (s *Spec) Where(test func(name string) bool) (names []string) {
	for _, name := range s.Names {
		if test(name) {
			names = append(names, name)
		}
	}
	return names
}

// Any reports whether a value passes a test.
func (s *Spec) Any(test func(name string) bool) bool { return slices.ContainsFunc(s.Names, test) }

// HasValue reports whether a key is that of a value.
func (s *Spec) HasValue(key string) bool {
	_, has := s.Parts[key]
	return has
}

// HasKey reports whether a key is that of a value or of a template.
func (s *Spec) HasKey(key string) bool {
	_, isTemplate := s.Secret.Template[key]
	return isTemplate || s.HasValue(key)
}

// Declares reports whether a name is in spec.values, or is a key that one of those gives.
func (s *Spec) Declares(name string) bool {
	_, named := s.Values[name]
	return named || s.HasValue(name)
}

// IsDerived reports whether a value is made from others.
func (s *Spec) IsDerived(name string) bool { return s.Parts[name].Deriver != nil }

// IsRead reports whether a value is a copy of one that is kept elsewhere.
func (s *Spec) IsRead(name string) bool {
	part := s.Parts[name]
	return part.FromStore != nil || part.FromSecret != nil
}

// IsIssued reports whether a value is a credential that a provider issues.
func (s *Spec) IsIssued(name string) bool {
	request := s.Parts[name].Request
	return request != nil && request.Issued
}

// IsExisting reports whether a value is declared as existing.
func (s *Spec) IsExisting(name string) bool { return s.Parts[name].Existing != nil }

// IsPublic reports whether a value is a public key or a certificate.
func (s *Spec) IsPublic(name string) bool { return s.Parts[name].Companion }

// Expires reports whether a derived value can come to an end.
func (s *Spec) Expires(name string) bool {
	_, expires := s.Parts[name].Deriver.(derive.Expiring)
	return expires
}

// CanMake reports whether Holdfast can get new bytes for a value.
func (s *Spec) CanMake(name string) bool {
	part := s.Parts[name]
	return part.Generator != nil || part.Request != nil || part.Deriver != nil
}

// IsLocked reports whether a value's bytes must stay as they are. A public key is locked
// with its private half. A certificate is not, because it must be renewed.
func (s *Spec) IsLocked(name string) bool {
	part := s.Parts[name]
	if part.Companion && !s.Expires(name) {
		return s.Values[part.Of].Rotation.Locked
	}
	return part.Rotation.Locked
}

// Settings returns what a value's source says of the bytes that it would make now.
// A derived value gets its recipe only once it has been checked, so it has none here.
func (s *Spec) Settings(name string) (recipe, encoding string) {
	part := s.Parts[name]
	if part.Request != nil {
		return part.Request.Recipe(), ""
	}
	if part.Generator != nil {
		recipe = part.Generator.Recipe()
	}
	if formatter, ok := part.Generator.(backend.Formatter); ok {
		encoding = formatter.Format()
	}
	return recipe, encoding
}

// FitsEncoding reports whether bytes are encoded as the value's generator would encode them now.
func (s *Spec) FitsEncoding(name string, data []byte) bool {
	formatter, ok := s.Parts[name].Generator.(backend.Formatter)
	if !ok {
		return true
	}
	again, err := formatter.Reformat(data, formatter.Format())
	return err == nil && bytes.Equal(again, data)
}

// Term returns when a derived value's bytes are to be renewed and when they expire. Zero is never.
func (s *Spec) Term(name string, data []byte) (renewAt, expiresAt time.Time) {
	if expiring, ok := s.Parts[name].Deriver.(derive.Expiring); ok {
		return expiring.Term(data)
	}
	return renewAt, expiresAt
}

// Wanted describes the credential, or the plugin's value, that is to be asked of a backend.
func (s *Spec) Wanted(name, home string) record.Credential {
	request := s.Parts[name].Request
	return record.Credential{Source: request.Source, BackendKind: request.Backend.Kind, Backend: request.Backend.Name, Parameters: request.Parameters, Home: home}
}

// Forever is the grace period that never ends.
const Forever = time.Duration(math.MaxInt64)

// GracePeriod returns that of a value. One that is no longer declared is the zero Value.
func GracePeriod(value v1alpha1.Value, byDefault time.Duration) time.Duration {
	if value.Rotation.GracePeriod == v1alpha1.Forever {
		return Forever
	}
	if grace, err := v1alpha1.Duration(value.Rotation.GracePeriod).Parse(); err == nil {
		return grace
	}
	return byDefault
}
