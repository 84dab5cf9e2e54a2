package plan

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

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
	// An object that has only looked after the Secret has not taken it over.
	if p.record.Format, p.record.Secret = record.Format, p.Target.Name; p.upkeep == nil {
		p.record.Holder = p.Object.Name
	}
	if p.record.Namespace != "" {
		p.record.Namespace = p.Object.Namespace
	}
	p.record.Labels = overlay(p.RecordLabels, p.spec.Secret.RecordLabels)
	if p.live.exists {
		p.record.Type = p.live.Type
		// With neither a stamp nor a record, nothing says that Holdfast created it.
		p.record.Adopted = p.record.Adopted || p.stamp == nil && (p.stored == nil || p.live.UID != p.status.Published.SecretUID)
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
			// A restored record may know that version only as an attempt. Left as one, it would be revoked while in use.
			for _, debt := range p.record.Ledger {
				if sameLineage && debt.State == record.Pending && debt.Value == seen.Name && debt.Version == seen.Version {
					info.Credential = &debt.Credential
				}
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
