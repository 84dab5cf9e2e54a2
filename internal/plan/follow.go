package plan

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// keep takes into the record each key of the Secret that should win over it. Any other difference is drift, which publish undoes.
func (p *planner) keep() (problem *Problem) {
	differing := slices.DeleteFunc(slices.Clone(p.names), func(name string) bool {
		data, ok := p.live.value(name)
		return !ok || bytes.Equal(data, p.record.Values[name].Data) || p.reads(name) || p.issues(name)
	})
	writers := p.rewriters(differing)
	rewritten := map[string][]string{} // By who wrote them.
	var inCompany, edited []string
	for _, name := range differing {
		entry, known := p.record.Values[name]
		byWriter := slices.ContainsFunc(p.live.others(dataKey(name)), func(manager string) bool { return slices.Contains(writers, manager) })
		if a := p.aside(name, p.live.Data[name]); a != nil && a.Held {
			byWriter = true // A restore has dropped its field manager.
		}
		switch unconfirmed := p.unpublished(name) || p.derives(name) && entry.Recipe == "" && !p.isPublished(name); {
		case !known:
			p.adopt(name, v1alpha1.OriginAdopted)
		case (p.setByKeeper(name) || byWriter) && p.fromOldBackup(name) && !entry.Lost():
			if p.overruled[name] = true; p.changedInCompany(name) {
				inCompany = append(inCompany, name)
			}
		case p.setByKeeper(name), byWriter:
			writer := quoted(p.live.others(dataKey(name)))
			rewritten[writer] = append(rewritten[writer], name)
		case unconfirmed && (!p.locked(name) || p.unseen(name)) && !p.awaitsWrite(name):
			p.adoptUnsynced(name, v1alpha1.OriginAdopted)
		case entry.Lost() && !p.stamp.Wrote(name) && !p.live.fluxManages(name) && !p.copiedIn && !p.outdated(name):
			p.adoptUnsynced(name, v1alpha1.OriginRestored) // Put back by hand. Any other key is an old copy, a leftover or an edit.
		case entry.Lost():
			if p.ruling(p.inSecret(name, record.SecretSide)) != "" {
				p.adoptUnsynced(name, v1alpha1.OriginRestored)
			}
		case p.changedInCompany(name), p.editedWhileHeld(name) && !p.locked(name):
			inCompany = append(inCompany, name)
		case p.locked(name):
			edited = append(edited, name)
		}
	}
	for _, writer := range sortedKeys(rewritten) {
		names := rewritten[writer]
		// A lock has been holding these back, and someone has now typed over the locked key. Undoing only that would split the pair.
		if slices.ContainsFunc(names, func(name string) bool {
			return p.aside(name, p.live.Data[name]) != nil && p.aside(name, p.live.Data[name]).Held
		}) {
			names, edited = append(names, edited...), nil
		}
		problem = cmp.Or(problem, p.followRewritten(names))
	}
	if len(inCompany) > 0 {
		inCompany = append(inCompany, slices.DeleteFunc(edited, func(name string) bool { return p.parts[name].Existing == nil })...)
	}
	problem = cmp.Or(problem, p.leaveInCompany(inCompany))
	if !slices.ContainsFunc(differing, func(name string) bool { return !bytes.Equal(p.live.Data[name], p.record.Values[name].Data) }) {
		p.record.Beside = p.besideDigest()
	}
	p.trackFlux()
	return problem
}

// fromOldBackup reports whether a key is from before its last change, though it has a program's field manager.
// A backup brought it back, or the Secret is one that a rename left behind.
func (p *planner) fromOldBackup(name string) bool {
	if p.stamp == nil || p.stamp.Values[name].Version >= p.record.Values[name].Version {
		return false
	}
	last := p.status.Published
	overtaken := p.stamp.Lineage == last.Lineage && p.stamp.Sequence < last.Sequence || p.carried != nil || !p.record.Values[name].GraceFrom.IsZero()
	return overtaken && p.outdated(name) ||
		!slices.ContainsFunc(p.live.others(dataKey(name)), func(manager string) bool { return !p.live.restored(manager) })
}

// outdated reports whether the Secret has an earlier version of a value.
func (p *planner) outdated(name string) bool {
	data := p.live.Data[name]
	a := p.aside(name, data)
	return bytes.Equal(data, p.record.Values[name].Previous) || bytes.Equal(data, p.recalled[name].Data) ||
		p.stored != nil && p.stored.Lineage == p.record.Lineage && bytes.Equal(data, p.stored.Values[name].Data) || a != nil && a.From == record.RecordSide
}

// awaitsWrite reports whether the Secret's bytes have lost to the record's, and have yet to be overwritten.
func (p *planner) awaitsWrite(name string) bool {
	a := p.aside(name, p.live.Data[name]) // Only bytes that were seen, and not taken, are set aside.
	return a != nil && (a.From == record.RecordSide || a.Ruling != record.SecretSide) || bytes.Equal(p.live.Data[name], p.record.Values[name].Previous)
}

func (p *planner) adopt(name string, origin v1alpha1.Origin) {
	p.record.Values[name] = p.replace(name, p.record.Values[name], p.live.Data[name], origin)
}

// adoptUnsynced adopts bytes that have no claim to overwrite a store's.
func (p *planner) adoptUnsynced(name string, origin v1alpha1.Origin) {
	old := p.record.Values[name]
	entry := p.replace(name, old, p.live.Data[name], origin)
	if entry.Synced = nil; old.Lost() {
		entry = standingFor(old, entry)
		entry.Revision = old.Revision
	}
	p.record.Values[name] = entry
}

// rewriters returns the field managers of the programs that have given new bytes to an existing value, or to one that was adopted and is locked.
func (p *planner) rewriters(differing []string) (managers []string) {
	for _, name := range differing {
		entry, known := p.record.Values[name]
		if p.parts[name].Existing == nil && (!p.locked(name) || !entry.Verbatim) || !known || p.live.ours(dataKey(name)) {
			continue
		}
		// A backup from before the last change was written by a program too, and rolls nothing back.
		current := p.stamp != nil && p.stamp.Values[name].Version >= entry.Version
		for _, manager := range p.live.programs(name) {
			if current || !p.live.restored(manager) && (p.stamp == nil || !p.live.wroteStamp(manager)) {
				managers = append(managers, manager)
			}
		}
	}
	return managers
}

// followRewritten follows the keys that another program has changed. A certificate is no use
// beside another key, so while a lock holds one of them back, none is followed.
func (p *planner) followRewritten(names []string) *Problem {
	var refused, unlocked []string
	overruled := false
	for _, name := range names {
		switch old := p.record.Values[name]; {
		case !p.locked(name) && !p.feedsLocked(name) || p.unseen(name):
			unlocked = append(unlocked, name)
		case p.ruling(p.inSecret(name, record.SecretSide)) != "":
			p.record.Values[name] = p.choose(name, old, p.live.Data[name], v1alpha1.OriginAdopted)
		case !old.Lost() && p.overrules(name):
			p.overruled[name], overruled = true, true
		default:
			refused, p.disputed[name] = append(refused, name), true
		}
	}
	removed := p.removedWith(names)
	for _, name := range removed {
		if p.overrules(name) {
			overruled = true
		} else {
			p.disputed[name] = true
		}
	}
	removed = slices.DeleteFunc(removed, func(name string) bool { return !p.disputed[name] })
	for _, name := range unlocked {
		switch {
		case len(refused)+len(removed) > 0:
			if a := p.setAside(name, record.SecretSide, p.live.Data[name]); a != nil {
				a.Held = true
			}
			p.disputed[name] = true
		case !p.record.Values[name].Lost() && (overruled || p.aside(name, p.live.Data[name]) != nil && p.ruledAgainst(name)):
			p.overruled[name] = true
		default:
			p.adopt(name, v1alpha1.OriginAdopted)
		}
	}
	if len(removed) > 0 {
		return conflictf("%s has rewritten %s of Secret %q and removed %s, which may not belong with the new bytes; stop declaring what it removed, or run %s to write all of the old ones back",
			quoted(p.live.others(dataKey(names[0]))), quoted(names), p.Target.Name, quoted(removed), p.resolveWith(record.RecordSide, removed...))
	}
	if len(refused) == 0 {
		return nil
	}
	writer := cmp.Or(p.claimant(refused[0]), quoted(p.live.others(dataKey(refused[0]))))
	if p.record.Values[refused[0]].Lost() {
		return conflictf("%s is locked, record %q lacks it, and %s has written it in Secret %q; if those are the right bytes, run %s, or else restore the record from a backup",
			quoted(refused[:1]), record.Name(p.Target.Name), writer, p.Target.Name, p.resolveWith(record.SecretSide, refused[0]))
	}
	lock := "is locked"
	if !p.locked(refused[0]) {
		lock = "is the input of a locked value"
	}
	return conflictf("%s %s, and %s has written other bytes to Secret %q; have it write what `holdfast get %s` prints, or %s",
		quoted(refused), lock, writer, p.Target.Name, p.reference(refused[0]), p.choice(record.SecretSide, refused...))
}

// removedWith returns the existing values whose keys have left the Secret while others of them were rewritten.
func (p *planner) removedWith(rewritten []string) []string {
	if !slices.ContainsFunc(rewritten, func(name string) bool { return p.parts[name].Existing != nil && !p.live.fluxManages(name) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.names), func(name string) bool {
		_, present := p.live.Data[name]
		published := p.stamp.Wrote(name) || p.stamp == nil && slices.Contains(p.status.Published.Keys, name)
		return present || !published || p.parts[name].Existing == nil || p.parts[name].Hidden || p.record.Values[name].Lost()
	})
}

// programOf names the program, if any, whose work it would split or undo to give an existing value other bytes.
func (p *planner) programOf(name string) string {
	entry := p.record.Values[name]
	for _, manager := range p.live.programs(name) {
		inCompany := slices.ContainsFunc(p.live.keysOf(manager), func(key string) bool { return p.beside()[key] != nil })
		if p.parts[name].Existing != nil && !p.live.wroteStamp(manager) && (inCompany || entry.Version > 1 && entry.Origin == v1alpha1.OriginAdopted) {
			return manager
		}
	}
	return ""
}

// ruledAgainst reports whether an earlier ruling has Holdfast write over a key that it would otherwise follow.
func (p *planner) ruledAgainst(name string) bool {
	return p.aside(name, p.live.Data[name]).Ruling == record.RecordSide && p.overrules(name)
}

// changedInCompany reports whether whoever changed an existing value changed keys with it that Holdfast does not keep.
func (p *planner) changedInCompany(name string) bool {
	if p.parts[name].Existing == nil || p.record.Beside == p.besideDigest() || p.live.ours(dataKey(name)) && !p.live.restored(v1alpha1.ControllerName) {
		return false
	}
	editors := p.live.others(dataKey(name))
	return slices.ContainsFunc(sortedKeys(p.beside()), func(key string) bool {
		return slices.ContainsFunc(p.live.others(dataKey(key)), func(manager string) bool { return slices.Contains(editors, manager) })
	})
}

// editedWhileHeld reports whether someone has typed over a program's bytes that were waiting to be followed. The record's belong to the pair before.
func (p *planner) editedWhileHeld(name string) bool {
	return slices.ContainsFunc(p.asides, func(a record.Aside) bool {
		return a.Key == name && a.Held && !bytes.Equal(a.Data, p.record.Values[name].Data) && !a.At.Before(p.record.Values[name].CreatedAt)
	})
}

// leaveInCompany asks before undoing half of a change, such as the certificate of a pair that was renewed by hand.
func (p *planner) leaveInCompany(names []string) *Problem {
	var open []string
	for _, name := range names {
		switch old := p.record.Values[name]; p.ruling(p.inSecret(name, record.SecretSide, record.RecordSide)) {
		case record.SecretSide:
			p.record.Values[name] = p.choose(name, old, p.live.Data[name], v1alpha1.OriginAdopted)
		case "":
			open, p.disputed[name] = append(open, name), true
		}
	}
	if len(open) == 0 {
		return nil
	}
	return conflictf("%s of Secret %q was edited or restored together with keys that Holdfast does not keep or has not followed, so putting it back could leave a pair that does not match; %s",
		quoted(open), p.Target.Name, p.choice(record.SecretSide, open...))
}

// beside returns the Secret's keys that are not Holdfast's.
func (p *planner) beside() map[string][]byte {
	others := maps.Clone(p.live.Data)
	maps.DeleteFunc(others, func(key string, _ []byte) bool { return p.declares(key) || p.stamp.Wrote(key) })
	return others
}

// besideDigest is "" unless there are both existing values and other keys.
func (p *planner) besideDigest() string {
	if !slices.ContainsFunc(p.names, func(name string) bool { return p.parts[name].Existing != nil }) || len(p.beside()) == 0 {
		return ""
	}
	return content{values: p.beside()}.digest()
}
