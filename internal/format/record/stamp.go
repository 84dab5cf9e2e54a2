package record

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// Stamp is a record without its secrets, written on the user's Secret together
// with the data. From the two a lost record can be rebuilt, and an old one recognised.
type Stamp struct {
	Header
	// Values describes every value in the record, hidden and undeclared ones too.
	Values map[string]Info `json:"values"`
	Written
}

// Written names the parts of a Secret that Holdfast wrote. Field ownership says
// the same, but does not survive a backup.
type Written struct {
	// Keys lists the values that are keys of the Secret.
	Keys []string `json:"keys,omitempty"`
	// Templates lists the keys that were derived from values, by templates or as details of a credential.
	Templates   []string `json:"templates,omitempty"`
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
	Immutable   bool     `json:"immutable,omitempty"`
}

// Stamp returns the stamp for a Secret that is rendered from the record.
func (r *Record) Stamp(written Written) *Stamp {
	stamp := &Stamp{Header: r.Header, Values: make(map[string]Info, len(r.Values)), Written: written}
	for name, entry := range r.Values {
		stamp.Values[name] = entry.Info
	}
	return stamp
}

// Encode returns the annotation's text. Equal stamps give equal text.
func (s *Stamp) Encode() string { return string(encode(s)) }

// Wrote reports whether Holdfast wrote the key along with this stamp, which may be nil.
func (s *Stamp) Wrote(key string) bool {
	return s != nil && (slices.Contains(s.Keys, key) || slices.Contains(s.Templates, key))
}

// ReadStamp returns the Secret's stamp, which must not be changed, or nil if it has none.
// A stamp that was copied from a Secret of another name says nothing about this one.
func ReadStamp(secret *corev1.Secret) (*Stamp, error) {
	text, ok := secret.Annotations[v1alpha1.StampAnnotation]
	if !ok {
		return nil, nil
	}
	stamp, err := remembered(recentStamps, text, parseStamp)
	if err != nil || stamp.Secret != secret.Name {
		return nil, err
	}
	return stamp, nil
}

func parseStamp(text []byte) (*Stamp, error) {
	var stamp Stamp
	if err := decode(text, &stamp, &stamp.Header); err != nil {
		return nil, err
	}
	if !stamp.plausible() {
		return nil, ErrDamaged
	}
	return &stamp, nil
}
