package value

import (
	"bytes"
	"slices"

	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// finding is what it means that the Secret has other bytes for a value than the record.
type finding int

const (
	// drift is an edit or an old copy, which publishing undoes.
	drift finding = iota
	// thereFirst is the key of a value that Holdfast has never had.
	thereFirst
	// wonTheRace reached the Secret before the record's bytes were ever published.
	wonTheRace
	// rewritten is the work of a keeper, or of the program that writes an existing value.
	rewritten
	// oldRewrite is such work from before the value's last change. A backup or a rename back has brought it.
	oldRewrite
	// putBack is a lost value that someone has typed in again.
	putBack
	// unsure is in the place of a lost value, and cannot be told from an edit or a leftover.
	unsure
	// inCompany was changed together with keys that Holdfast does not keep, so undoing it could split a pair.
	inCompany
	// editOfLocked is drift, unless the keys that it belongs with are in conflict.
	editOfLocked
)

// findingAmong classifies one of the keys that differ, given the findingOf each. A backup brings an old pair back, and a program renews the
// certificate for the key that it finds there. So an existing value is not put back beside a later one of a program's.
func findingAmong(d draft.Draft, name string, alone map[string]finding) finding {
	found := alone[name]
	if !d.Spec.IsExisting(name) || found != oldRewrite && found != drift && found != editOfLocked {
		return found
	}
	entry := d.Entry(name)
	isFromBackup := d.Stamp != nil && d.Stamp.Values[name].Version < entry.Version && isEarlierVersion(d, name)
	for _, other := range d.Spec.Where(d.Spec.IsExisting) {
		theirs, differs := alone[other]
		switch pending := theirs == rewritten; {
		case pending && found == oldRewrite && slices.Equal(d.Live.Writers(other), d.Live.Writers(name)):
			return rewritten
		case !isFromBackup || len(d.Live.Programs(other)) == 0 || d.Live.FluxManages(other):
		case pending, !differs && d.Entry(other).Version > 1 && d.Entry(other).CreatedAt.After(entry.CreatedAt):
			return inCompany
		}
	}
	return found
}

// findingOf classifies such a key by itself. rewriters are the programs that have just changed existing values.
func findingOf(d draft.Draft, name string, rewriters []string) finding {
	if !d.Knows(name) {
		return thereFirst
	}
	entry, locked := d.Entry(name), d.Spec.IsLocked(name)
	aside, _ := d.Aside(name, d.Live.Data[name]) // If it is deferred, a restore may have dropped the program's field manager.
	byProgram := isSetByKeeper(d, name) || aside.Deferred || slices.ContainsFunc(d.Live.Writers(name), func(manager string) bool { return slices.Contains(rewriters, manager) })
	unconfirmed := d.NeverPublished(name) || d.Spec.IsDerived(name) && entry.Recipe == "" && !d.IsPublished(name)
	switch {
	case byProgram && !aside.Deferred && !entry.Lost() && isFromOldCopy(d, name):
		return oldRewrite
	case byProgram:
		return rewritten
	case unconfirmed && (!locked || d.Unseen(name)) && !hasLost(d, name):
		return wonTheRace
	case entry.Lost() && !d.Stamp.Wrote(name) && !d.Live.FluxManages(name) && !d.CopiedIn && !isEarlierVersion(d, name) && !hasLost(d, name) && (!locked || d.Live.Manages(name)):
		return putBack
	case entry.Lost():
		return unsure
	case hasOtherCompany(d, name):
		return inCompany
	case deferredBytes(d, name) != nil && !isFromOldCopy(d, name): // All of a deferred pair has been typed over, and the record has the pair before.
		return inCompany
	case locked:
		return editOfLocked
	}
	return drift
}

// isSetByKeeper reports whether a key's present bytes are a keeper's will.
func isSetByKeeper(d draft.Draft, name string) bool {
	if d.Stamp != nil && slices.Contains(d.Stamp.Templates, name) {
		return false
	}
	// Flux writes its inventory last. Until then, its taking a key from Holdfast is the only sign.
	published := d.Stamp.Wrote(name) || d.Stamp == nil && !d.Spec.Parts[name].Hidden
	return d.Enforcer(name) != "" || published && d.Live.FluxManages(name) && !d.Live.Manages(name)
}

// rewritersOf returns the field managers of the programs that have given new bytes to an existing value, or to one that was adopted and is locked.
func rewritersOf(d draft.Draft, differing []string) (managers []string) {
	for _, name := range differing {
		entry := d.Entry(name)
		if followed := d.Spec.IsExisting(name) || d.Spec.IsLocked(name) && entry.Verbatim; !followed || !d.Knows(name) || d.Live.Manages(name) {
			continue
		}
		// A backup from before the last change was written by a program too, and rolls nothing back.
		current := d.Stamp != nil && d.Stamp.Values[name].Version >= entry.Version
		for _, manager := range d.Live.Programs(name) {
			if current || !d.Live.Restored(manager) && (d.Stamp == nil || !d.Live.WroteStamp(manager)) {
				managers = append(managers, manager)
			}
		}
	}
	return managers
}

// isFromOldCopy reports whether a key is from before its last change, though it has a program's field manager.
func isFromOldCopy(d draft.Draft, name string) bool {
	entry, last := d.Entry(name), d.Status.Published
	if d.Stamp == nil { // Only a rename back to this Secret shows that it has been left behind.
		return (d.Carried != nil || last.SecretName != "" && last.SecretName != d.Target.Name) && isEarlierVersion(d, name)
	}
	if d.Stamp.Values[name].Version >= entry.Version {
		return false
	}
	overtaken := d.Stamp.Lineage == last.Lineage && d.Stamp.Sequence < last.Sequence || d.Carried != nil || !entry.GraceFrom.IsZero()
	return overtaken && isEarlierVersion(d, name) || !slices.ContainsFunc(d.Live.Writers(name), func(manager string) bool { return !d.Live.Restored(manager) })
}

// isEarlierVersion reports whether the Secret's bytes have been the value before.
func isEarlierVersion(d draft.Draft, name string) bool {
	data := d.Live.Data[name]
	aside, _ := d.Aside(name, data)
	asStamped := d.Stamp.Wrote(name) && d.Stamp.Lineage == d.Record().Lineage && d.Stamp.Values[name].Version < d.Entry(name).Version && d.Live.Manages(name)
	return asStamped || bytes.Equal(data, d.Entry(name).Previous) || bytes.Equal(data, d.Recalled[name].Data) || aside.From == record.RecordSide ||
		d.Stored != nil && d.Stored.Lineage == d.Record().Lineage && bytes.Equal(data, d.Stored.Values[name].Data)
}

// hasLost reports whether the Secret's bytes have lost to the record's, and have yet to be overwritten.
func hasLost(d draft.Draft, name string) bool {
	aside, seen := d.Aside(name, d.Live.Data[name]) // Only bytes that were seen, and not taken, are set aside.
	return seen && (aside.From == record.RecordSide || aside.Ruling != record.SecretSide) || bytes.Equal(d.Live.Data[name], d.Entry(name).Previous)
}

// hasOtherCompany reports whether whoever wrote an existing value also wrote keys that Holdfast
// does not keep, and those are not the ones that stood beside the record's bytes.
func hasOtherCompany(d draft.Draft, name string) bool {
	if !d.Spec.IsExisting(name) || d.Record().Beside == besideDigest(d) {
		return false
	}
	editors := d.Live.Writers(name)
	for key := range d.Beside() {
		if slices.ContainsFunc(d.Live.Writers(key), func(manager string) bool { return slices.Contains(editors, manager) }) {
			return true
		}
	}
	return false
}

// deferredBytes returns the latest bytes that a program wrote for a value and that wait to be followed, or nil.
func deferredBytes(d draft.Draft, name string) []byte {
	entry := d.Entry(name)
	for _, a := range slices.Backward(d.Asides()) {
		if a.Key == name && a.Deferred && !bytes.Equal(a.Data, entry.Data) && !a.At.Before(entry.CreatedAt) {
			return a.Data
		}
	}
	return nil
}

// besideDigest is "" unless there are both existing values and other keys.
func besideDigest(d draft.Draft) string {
	if !d.Spec.Any(d.Spec.IsExisting) || len(d.Beside()) == 0 {
		return ""
	}
	return record.DataDigest(d.Beside())
}
