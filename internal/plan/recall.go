package plan

import (
	"bytes"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// memory is what the two copies in a place know between them.
type memory struct {
	stored *record.Record // The record as stored, or nil.
	stamp  *record.Stamp  // The Secret's stamp, or nil.
	// record merges the two, taking the newer version of each value. It is nil if both are.
	record *record.Record
	// foreign is true if the stamp comes from a record of another lineage.
	foreign bool
	// copiedIn is true if the Secret has a stamp from another namespace, which does not count.
	copiedIn bool
	// differing names the values for which such a Secret has other bytes than the record.
	differing []string
}

// isOf reports whether either copy has a lineage.
func (m memory) isOf(lineage string) bool {
	return m.stored != nil && m.stored.Lineage == lineage || m.stamp != nil && m.stamp.Lineage == lineage
}

// Holder returns the name of the object that last wrote the place, if that can be read.
func Holder(place Place) string {
	switch m, _ := read(place); {
	case m.stamp != nil && (m.stored == nil || m.stamp.Lineage == m.stored.Lineage && m.stamp.Sequence > m.stored.Sequence):
		return m.stamp.Holder
	case m.stored != nil:
		return m.stored.Holder
	}
	return ""
}

// read decodes the copies in a place. What cannot be read is never taken for absent.
func read(place Place) (m memory, problem *Problem) {
	c := place.Decoded().copies
	switch m.stored = c.stored; {
	case errors.Is(c.storedErr, record.ErrNewer):
		return m, conflictf("record %q %s; upgrade the controller", place.Record.Name, c.storedErr)
	case errors.Is(c.storedErr, record.ErrDamaged):
		return m, conflictf("record %q %s; restore it from a backup", place.Record.Name, c.storedErr)
	case c.storedErr != nil:
		return m, conflictf("record %q %s; name another Secret", place.Record.Name, c.storedErr)
	}
	if place.Secret == nil {
		return m, nil
	}
	if slices.Contains(reservedTypes, place.Secret.Type) {
		return m, conflictf("Secret %q has type %s, which Holdfast neither reads nor writes; name another Secret", place.Name, place.Secret.Type)
	}
	// A stamp that was copied from another namespace says nothing about this one's record.
	if m.stamp = c.stamp; m.stamp != nil && m.stored != nil && copied(m.stamp.Header, place.Secret) && m.stored.Namespace != m.stamp.Namespace {
		m.stamp, m.copiedIn = nil, true
	}
	switch err := c.stampErr; {
	case errors.Is(err, record.ErrNewer):
		return m, conflictf("the annotation %s on Secret %q %s; upgrade the controller", v1alpha1.StampAnnotation, place.Name, err)
	case err != nil && m.stored == nil:
		return m, conflictf("Secret %q has no record and its annotation %s %s; restore either one", place.Name, v1alpha1.StampAnnotation, err)
	}
	return m, nil
}

// copied reports whether a record or a stamp is known to have been written in another namespace than the one that it is in.
func copied(header record.Header, in *corev1.Secret) bool {
	return header.Namespace != "" && header.Namespace != in.Namespace
}

// recall reads a place and merges its two copies, unless they are in conflict.
func recall(place Place, obj *v1alpha1.GeneratedSecret) (memory, *Problem) {
	m, problem := merge(place, obj)
	if len(m.differing) > 0 {
		problem = conflictf("Secret %q and record %q have separate histories and differ in %s; have a GeneratedSecret declare that Secret, and settle it with `holdfast resolve`",
			place.Name, place.Record.Name, quoted(m.differing))
	}
	return m, problem
}

// merge reads a place and merges its two copies.
func merge(place Place, obj *v1alpha1.GeneratedSecret) (memory, *Problem) {
	m, problem := read(place)
	if problem != nil {
		return m, problem
	}
	if m.stored != nil {
		m.record = m.stored.Clone()
	}
	// Nor does it say anything about an object that has published this very Secret's name here.
	if isCopy(place) && obj.Status.Published.SecretName == place.Name {
		m.stamp, m.copiedIn = nil, true
	}
	if m.stamp == nil {
		return m, nil
	}

	switch {
	case m.record == nil, m.record.Lineage != m.stamp.Lineage && neverPublished(m.record, m.stamp, obj):
		m.record = &record.Record{Header: m.stamp.Header, Type: place.Secret.Type, Values: map[string]record.Entry{}}
		m.record.Adopted = m.record.Adopted || copied(m.stamp.Header, place.Secret)
	case m.record.Lineage != m.stamp.Lineage:
		m.foreign = true
	case m.record.Sequence < m.stamp.Sequence:
		m.record.Header, m.record.Digest, m.record.Spec = m.stamp.Header, "", nil
	}

	for _, name := range sortedKeys(m.stamp.Values) {
		info := m.stamp.Values[name]
		data, intact := keyOf(place.Secret, name)
		published := intact && slices.Contains(m.stamp.Keys, name)

		entry, known := m.record.Values[name]
		switch {
		case m.foreign && !entry.Lost():
			if published && !bytes.Equal(data, entry.Data) {
				m.differing = append(m.differing, name)
			}
		case published && m.forked(name, entry, obj) && !bytes.Equal(data, entry.Data) && newLiveSecret(place.Secret, nil).ours(dataKey(name)):
			entry = record.Entry{Info: info, Data: data, Previous: entry.Previous, PreviousSpelling: entry.PreviousSpelling}
			m.record.Changes, m.record.Mark, m.record.Digest = m.stamp.Changes, m.stamp.Mark, ""
		case !m.foreign && info.Version > 1 && info.Credential == nil && !slices.Contains(m.stamp.Keys, name) && m.forked(name, entry, obj) &&
			m.stored.Sequence == m.stamp.Sequence && m.stored.Digest != "" && m.stored.Digest != digestOf(place.Secret.Data, slices.Concat(m.stamp.Keys, m.stamp.Templates)):
			entry = record.Entry{Info: info, Previous: entry.Previous, PreviousSpelling: entry.PreviousSpelling} // The hidden value that was published is lost.
			m.record.Changes, m.record.Mark, m.record.Digest = m.stamp.Changes, m.stamp.Mark, ""
		case published && !m.foreign && !entry.Lost() && !standsFor(entry, info, data) && entry.Replaces < info.Version && (entry.Replaces > 0 || len(entry.Previous) > 0) && info.Version < entry.Version && newLiveSecret(place.Secret, nil).ours(dataKey(name)):
			// The pass that made the record's version took this one for unpublished, while another controller was publishing it.
			before := supersede(record.Entry{Info: info, Data: data}, entry.Info)
			entry.Previous, entry.PreviousSpelling, entry.Replaces = before.Previous, before.PreviousSpelling, info.Version
		case !known, entry.Version < info.Version, entry.Lost() && entry.Version == info.Version:
			entry = supersede(entry, info)
			if old := m.record.Values[name]; old.Version != info.Replaces && !old.Lost() {
				entry.Previous, entry.PreviousSpelling = nil, "" // Older than the one that templates may show.
			}
			if published && !newLiveSecret(place.Secret, nil).edited(name) {
				entry.Data, entry.Origin = data, v1alpha1.OriginRestored
			}
		}
		if entry.Revision < info.Revision {
			entry.Revision, entry.Refusal = info.Revision, info.Refusal
		}
		m.record.Values[name] = entry
	}
	return m, nil
}

// forked reports whether the record's value was made beside the Secret's, under the same version, and
// is not the one that was last published. It takes a record that is deleted or restored around a rotation.
func (m memory) forked(name string, entry record.Entry, obj *v1alpha1.GeneratedSecret) bool {
	twin, oncePublished := m.stamp.Values[name], !entry.GraceFrom.IsZero()
	inStatus := func(info record.Info) bool {
		return slices.ContainsFunc(obj.Status.Values, func(seen v1alpha1.ValueStatus) bool {
			return seen.Name == name && seen.CreatedAt.Time.Equal(info.CreatedAt)
		})
	}
	switch {
	case entry.Lost() || entry.Version != twin.Version || entry.Spelling != twin.Spelling:
		return false
	case entry.CreatedAt.Equal(twin.CreatedAt):
		return !oncePublished && m.stored.Changes <= m.stamp.Changes && m.stored.Mark != m.stamp.Mark
	case oncePublished:
		return inStatus(twin)
	}
	return !inStatus(entry.Info)
}

// neverPublished recognises the record of a first pass that lost the race to
// create the Secret, as happens while a backup is being restored.
func neverPublished(r *record.Record, winner *record.Stamp, obj *v1alpha1.GeneratedSecret) bool {
	for _, entry := range r.Values {
		if entry.MadeFor != obj.UID {
			return false
		}
	}
	return r.Sequence == 1 && (len(obj.Status.Values) == 0 || obj.Status.Published.Lineage == winner.Lineage)
}

// supersede returns the entry for a later version, as yet without its bytes.
func supersede(old record.Entry, info record.Info) record.Entry {
	next := record.Entry{Info: info, Previous: old.Data}
	next.Revision = max(old.Revision, info.Revision)
	if next.Synced == nil {
		next.Synced = old.Synced
	}
	if !old.Verbatim {
		next.PreviousSpelling = old.Spelling
	}
	if old.Lost() {
		next.Previous, next.PreviousSpelling = old.Previous, old.PreviousSpelling
	}
	return next
}
