package order

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Everything stands for all the keys in conflict.
const Everything = "*"

// Resolution is an order to settle conflicts in favour of one side. The zero value is none.
type Resolution struct {
	Take record.Side
	// Value is the one key to settle, or Everything.
	Value string
}

// Annotation returns the value of v1alpha1.OrderAnnotation. It is void once the spec, the Secret or the record changes.
func (r Resolution) Annotation(obj *v1alpha1.GeneratedSecret, place history.Place) string {
	version := func(secret *corev1.Secret) string {
		if secret == nil {
			return ""
		}
		return secret.ResourceVersion
	}
	return fmt.Sprintf("take %s %s at %s/%s of %s generation %d", r.Take, r.Value, version(place.Secret), version(place.Record), obj.UID, obj.Generation)
}

// Resolved reports whether a place's record shows that the order in an annotation has been taken up.
func Resolved(place history.Place, annotation string) bool {
	stored := place.Stored()
	return stored != nil && stored.Resolved == record.ShortDigest(annotation)
}

// ResolutionOn returns the valid one that an object carries, if any.
func ResolutionOn(obj *v1alpha1.GeneratedSecret, place history.Place) Resolution {
	text := obj.Annotations[v1alpha1.OrderAnnotation]
	if words := strings.Fields(text); len(words) > 2 {
		if r := (Resolution{record.Side(words[1]), words[2]}); text == r.Annotation(obj, place) && !Resolved(place, text) {
			return r
		}
	}
	return Resolution{}
}

// Names reports whether the order is for a key, or for the declared value that gives it.
func (r Resolution) Names(s *spec.Spec, key string) bool {
	return r.Value == key || s.HasValue(key) && r.Value == s.Parts[key].Of
}

// Takes returns the set-aside bytes that the order takes if there is no conflict. An edit is taken only by
// name, and only if it is later than the value, so that giving the order twice does not bring back an older one.
// A backup's bytes need the name only if the value has changed since, or someone has ruled against them.
func (r Resolution) Takes(s *spec.Spec, from *record.Record) (taken []record.Aside) {
	names := slices.Clone(s.Names)
	for _, a := range from.SetAside {
		if a.From == record.BackupSide && r.Take == a.From && !slices.Contains(names, a.Key) {
			names = append(names, a.Key) // It is kept for the day that it is declared again.
		}
	}
	for _, name := range names {
		a, entry, named := record.NewestAside(from.SetAside, name, r.Take), from.Values[name], r.Names(s, name)
		isLater := !a.At.Before(entry.CreatedAt)
		wanted := r.Take == record.SecretSide && named && isLater || r.Take == record.BackupSide && (named || r.Value == Everything && isLater && !a.HasLost())
		if wanted && len(a.Data) > 0 && !bytes.Equal(a.Data, entry.Data) && !s.IsRead(name) && !s.IsIssued(name) {
			taken = append(taken, a)
		}
	}
	return taken
}
