package backup

import (
	"bytes"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/removal"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Writes are changes to the backup namespace, in the order of the fields. A Secret with no resourceVersion is created.
type Writes struct{ Put, Delete []*corev1.Secret }

// Empty reports whether there are none.
func (w Writes) Empty() bool { return len(w.Put)+len(w.Delete) == 0 }

// And returns the writes of both.
func (w Writes) And(other Writes) Writes {
	return Writes{slices.Concat(w.Put, other.Put), slices.Concat(w.Delete, other.Delete)}
}

// Keep returns the writes that give a record its copy, and remove the copies that it makes needless.
// text is the record's stored form. releasedAt is zero if an object declares its Secret.
func (s Shelf) Keep(namespace string, r *record.Record, text []byte, releasedAt time.Time) (w Writes, _ *unready.Problem) {
	if s.Trouble != nil {
		return w, s.Trouble
	}
	var own *backupcopy.Copy
	for _, c := range s.ownOf(r.Secret) {
		related := c.Lineage == r.Lineage
		if related && own == nil && bytes.Equal(c.Text(), text) {
			own = &c
			continue
		}
		switch copied, err := c.Record(); {
		case related && errors.Is(err, record.ErrNewer):
			return Writes{}, unready.Because(v1alpha1.BackupFailedReason, "the backup copy %s/%s %s; upgrade the controller", s.Namespace, c.Object.Name, err)
		case related && catchUp(r, copied, s.isFromHere(c), time.Time{}) != nil:
			return Writes{}, nil // The record is recovered first.
		case related && own == nil && !r.IsBare():
			own = &c
		case copied != nil && (related || holdsAll(r, copied)):
			w.Delete = append(w.Delete, c.Object)
		}
	}
	if r.IsBare() {
		return w, nil
	}

	origin := backupcopy.Origin{Namespace: namespace, NamespaceUID: s.UID, Secret: r.Secret, Holder: r.Holder, Lineage: r.Lineage, ReleasedAt: releasedAt}
	if own != nil && !releasedAt.IsZero() && !own.ReleasedAt.IsZero() {
		origin.ReleasedAt = own.ReleasedAt
	}
	switch {
	case own == nil:
		w.Put = append(w.Put, s.labelled(backupcopy.New(s.Namespace, origin, text)))
	case own.Origin != origin || !bytes.Equal(own.Text(), text) || !dict.Includes(own.Object.Labels, s.Labels):
		w.Put = append(w.Put, s.labelled(own.With(origin, text)))
	}
	return w, nil
}

func (s Shelf) labelled(secret *corev1.Secret) *corev1.Secret {
	secret.Labels = dict.Overlay(secret.Labels, s.Labels)
	return secret
}

// HasCopyOf reports whether a record has been copied with values before, as it is just before they are published.
func (s Shelf) HasCopyOf(r *record.Record) bool {
	return slices.ContainsFunc(s.ownOf(r.Secret), func(c backupcopy.Copy) bool {
		copied := readable(c)
		return c.Lineage == r.Lineage && s.isFromHere(c) && copied != nil && copied.Digest != ""
	})
}

// HasValues reports whether a copy has the present values of a record, as far as they are worth keeping.
func (s Shelf) HasValues(r *record.Record) bool {
	return slices.ContainsFunc(s.ownOf(r.Secret), func(c backupcopy.Copy) bool {
		copied := readable(c)
		return copied != nil && !dict.Any(r.Values, func(name string, entry record.Entry) bool {
			return isWorthKeeping(entry) && !bytes.Equal(entry.Data, copied.Values[name].Data)
		})
	})
}

// holdsAll reports whether a record has all the bytes of another that are worth keeping.
func holdsAll(r, other *record.Record) bool { return len(lacking(r, other)) == 0 }

// lacking returns the bytes of another record that are worth keeping, and that a record does not have.
func lacking(r, other *record.Record) []record.Aside {
	all := slices.Clone(other.SetAside)
	for _, name := range dict.Keys(other.Values) {
		if entry := other.Values[name]; isWorthKeeping(entry) {
			all = append(all, record.Aside{Key: name, Data: entry.Previous}, record.Aside{Key: name, Data: entry.Data})
		}
	}
	return slices.DeleteFunc(all, func(a record.Aside) bool { return len(a.Data) == 0 || r.Has(a.Key, a.Data) })
}

// Going returns the deletions of the copies that go with a place's record, or that would if they were its record.
func (s Shelf) Going(place history.Place, removalOf func(history.Place) removal.Removal) (w Writes) {
	remains := removalOf(place).Remains
	for _, c := range s.ownOf(place.Name) {
		if remains != nil && remains.Lineage == c.Lineage || removalOf(PlaceOf(c)).Remains != nil {
			w.Delete = append(w.Delete, c.Object)
		}
	}
	return w
}
