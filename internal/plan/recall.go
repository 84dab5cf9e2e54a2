package plan

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/record"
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

// open works out the record that the object starts from.
func (p *planner) open() (problem *Problem) {
	if p.Target.Rival != "" {
		return conflictf("Secret %q belongs to GeneratedSecret %q; give one of the two objects another spec.secret.name", p.Target.Name, p.Target.Rival)
	}
	p.live = newLiveSecret(p.Target.Secret, p.SecretAppliers)
	readable, problem := p.readable()
	if problem != nil {
		return problem
	}
	if p.memory, problem = merge(readable, p.Object); problem != nil {
		return problem
	}
	if p.stored != nil {
		p.asides = slices.Clone(p.stored.SetAside)
	}
	if problem := firstProblem(p.settleHistories, p.checkTakeover, p.carryOver); problem != nil {
		return problem
	}
	if p.record == nil {
		p.record = &record.Record{Values: map[string]record.Entry{}}
		p.record.Lineage = cmp.Or(p.status.Published.Lineage, p.NewLineage)
	}
	p.record.Format, p.record.Secret, p.record.Holder = record.Format, p.Target.Name, p.Object.Name
	if p.record.Namespace != "" {
		p.record.Namespace = p.Object.Namespace
	}
	p.record.Labels = overlay(p.RecordLabels, p.spec.Secret.RecordLabels)
	if p.live.exists {
		p.record.Type = p.live.Type
		p.record.Adopted = p.record.Adopted || p.stamp == nil && p.live.UID != p.status.Published.SecretUID
	}
	p.recalled = maps.Clone(p.record.Values)
	p.recallStatus()
	p.fillHoles()
	p.base, p.starting = p.record.Sequence, maps.Clone(p.record.Values)
	// A record that was rebuilt or is behind does not know of a rollout. The status may.
	if p.record.Digest == "" && !p.rolloutReported() {
		p.record.RolledOut = p.record.Changes
	}
	return nil
}

// readable returns the target without a damaged copy, if someone has ruled that the Secret's keys are to be taken as they are.
func (p *planner) readable() (Place, *Problem) {
	place := p.Target.Decoded()
	c, takeSecret := *place.copies, []record.Side{record.SecretSide}
	if errors.Is(c.storedErr, record.ErrDamaged) {
		if p.ruling(dispute{place.Record.Name, record.RecordSide, place.Record.Data[record.Key], takeSecret}) == "" {
			return place, conflictf("record %q %s; restore it from a backup, or run %s to have the values read back from Secret %q and the damaged text kept",
				place.Record.Name, c.storedErr, p.resolveWith(record.SecretSide), place.Name)
		}
		c.storedErr = nil
	}
	if errors.Is(c.stampErr, record.ErrDamaged) && c.stored == nil && c.storedErr == nil {
		if p.ruling(dispute{from: record.SecretSide, sides: takeSecret}) == "" {
			return place, conflictf("Secret %q has no record and its annotation %s %s; restore either one, or run %s to adopt the keys as they are",
				place.Name, v1alpha1.StampAnnotation, c.stampErr, p.resolveWith(record.SecretSide))
		}
		c.stampErr = nil
	}
	place.copies = &c
	return place, nil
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
	// Nor does it say anything about an object that has published this very Secret's name here, unless the status came along too.
	if last := obj.Status.Published; m.stamp != nil && m.stored == nil && copied(m.stamp.Header, place.Secret) && last.SecretName == place.Name &&
		(last.Lineage != m.stamp.Lineage || last.Sequence != m.stamp.Sequence) {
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

// settleHistories reports, or settles as ruled, the values for which the Secret comes from another history than the record.
func (p *planner) settleHistories() *Problem {
	var open []string
	for _, name := range slices.Concat(p.differing, p.lockedAndOvertaken()) {
		ours, theirs := p.stored.Values[name], record.Entry{Info: p.stamp.Values[name], Data: p.live.Data[name]}
		next := ours
		switch p.ruling(p.inSecret(name, record.SecretSide, record.RecordSide)) {
		case "":
			open, p.disputed[name], p.record.Values[name] = append(open, name), true, ours
			continue
		case record.SecretSide:
			next = supersede(ours, theirs.Info)
			next.Data, next.Origin, next.Synced, next.Replaces = theirs.Data, v1alpha1.OriginRestored, nil, ours.Version
			next.Version = max(ours.Version+1, theirs.Version)
			next = p.prefer(name, ours, next)
		case record.RecordSide:
			if !p.foreign {
				next.Version = theirs.Version + 1
			}
		}
		next.Revision = p.record.Values[name].Revision
		p.record.Values[name] = next
	}
	switch {
	case len(open) == 0, p.upkeep != nil && !p.foreign:
		return nil
	case !p.foreign:
		return conflictf("%s is locked, and Secret %q has been replaced by a copy with other bytes; %s", quoted(open), p.Target.Name, p.choice(record.SecretSide, open...))
	}
	return conflictf("Secret %q and record %q have separate histories and differ in %s; %s", p.Target.Name, p.Target.Record.Name, quoted(open), p.choice(record.SecretSide, open...))
}

// lockedAndOvertaken returns the locked values of which the Secret shows a later version that this object never published. A Secret that is
// ahead usually means that the record is an old backup, but not if the status agrees with the record, or the record has seen those bytes.
func (p *planner) lockedAndOvertaken() []string {
	if p.stored == nil || p.stamp == nil || p.foreign {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.names), func(name string) bool {
		was := p.stored.Values[name]
		data, present := p.live.value(name)
		witnessed := p.status.Published.Lineage == p.stored.Lineage && p.reported(name).Version == was.Version || p.aside(name, data) != nil
		return !p.locked(name) || was.Lost() || !present || bytes.Equal(was.Data, data) || p.stamp.Values[name].Version <= was.Version ||
			!witnessed || p.live.ours(dataKey(name)) && !p.live.restored(v1alpha1.ControllerName)
	})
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

// recallStatus adds what only the status remembers: that a value, or a newer
// version of it, once existed.
func (p *planner) recallStatus() {
	sameLineage := p.status.Published.Lineage == p.record.Lineage
	if sameLineage && p.record.Sequence < p.status.Published.Sequence {
		// The record is from before the last publication, so it cannot say what that held.
		p.record.Sequence, p.record.Digest, p.record.Spec = p.status.Published.Sequence, "", nil
	}
	for _, seen := range p.status.Values {
		entry, known := p.record.Values[seen.Name]
		if !known || sameLineage && entry.Version < seen.Version {
			info := record.Info{Version: seen.Version, Origin: seen.Origin, CreatedAt: seen.CreatedAt.UTC(), Source: record.Source(seen.Source)}
			if seen.PreviousInUse {
				info.Replaces, info.PreviousInUse = seen.Version-1, true
			}
			old := entry
			if entry = supersede(old, info); old.Version != seen.Version-1 {
				entry.Previous, entry.PreviousSpelling = nil, "" // Older than the one that templates may show.
			}
		}
		entry.Revision = max(entry.Revision, seen.Revision)
		p.record.Values[seen.Name] = entry
	}
}

// reported returns what the status says of a value, if anything.
func (p *planner) reported(name string) v1alpha1.ValueStatus {
	if i := slices.IndexFunc(p.status.Values, func(v v1alpha1.ValueStatus) bool { return v.Name == name }); i >= 0 {
		return p.status.Values[i]
	}
	return v1alpha1.ValueStatus{}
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
