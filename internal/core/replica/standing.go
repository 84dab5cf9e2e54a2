package replica

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

// standing is how the bytes in a deciding store stand to the record's.
type standing int

const (
	agrees standing = iota
	// encodedTooSoon is the record's value in an encoding that this cluster began to write, and no longer wants.
	encodedTooSoon
	// older is from before the record's value, and olderThanLost from before one that the cluster has lost.
	older
	olderThanLost
	// refills is the value that the cluster has lost, or a later one.
	refills
	// undoesEdit is the true bytes of a version that the record got from a backup with an edit in it.
	undoesEdit
	// newer is another cluster's rotation, or an edit by hand that may be followed.
	newer
	// forked is a conflict.
	forked
)

// standingOf compares a value's two copies. For forked, it also describes the conflict.
func (s *Store) standingOf(d draft.Draft, name string) (standing, string) {
	here, there := d.Entry(name), s.Values[name]
	last, synced := s.LastAgreed(name, here)
	// A snapshot of the store was restored, or another cluster wrote an old value back.
	wentBack := synced && (s.reading.Entry.Time.Before(last.At) || there.Mark != nil && there.Mark.Time.Before(last.Made))
	sameMark := there.Mark != nil && there.Mark.Time.Equal(last.Made)
	// The record has moved on, and the store has had no rotation since they agreed.
	unrotated := synced && last.Version < here.Version && sameMark
	rotated := there.Mark != nil && there.Mark.Generated && there.Mark.Time.After(last.Made)
	unchanged := func() bool { return s.untouchedSince(last) || wasOnce(d, name, there.Data, rotated) }

	switch {
	case bytes.Equal(here.Data, there.Data):
		return agrees, ""
	case synced && s.hasAnnouncedEncoding(d, name, last):
		return encodedTooSoon, ""
	case here.Lost() && (wentBack || unrotated && (unchanged() || d.Spec.IsExisting(name)) || s.cannotBeTheLost(d, name)):
		return olderThanLost, ""
	case wentBack:
		return older, ""
	case here.Lost():
		return refills, ""
	case !synced && s.hasRotatedWhatMoves(d, name):
		return newer, ""
	case !synced:
		return forked, fmt.Sprintf("%q differs between Secret %q and %s, which have no common history", name, d.Target.Name, s.Title)
	case unrotated, here.Version > last.Version && unchanged():
		return older, ""
	}

	switch other := cmp.Or(d.Keeper(name), d.ProgramOf(name)); {
	case here.Version > last.Version || other != "":
		return forked, fmt.Sprintf("%q was changed in %s, but %s sets it in Secret %q", name, s.Title, cmp.Or(other, "someone else"), d.Target.Name)
	case d.Spec.IsExisting(name) && s.untouchedSince(last):
		// A backup of the Secret had a write in it that the record never saw. It may be an edit, or a renewal.
		return forked, fmt.Sprintf("%q was restored in Secret %q with other bytes than %s has for that version", name, d.Target.Name, s.Title)
	case d.Spec.IsLocked(name) && !rotated:
		return forked, fmt.Sprintf("%q is locked and was changed in %s, and not by a rotation", name, s.Title)
	case here.Origin == v1alpha1.OriginRestored && s.untouchedSince(last) && sameMark:
		return undoesEdit, ""
	}
	return newer, ""
}

// hasRotatedWhatMoves reports whether a value is just arriving from another namespace, and has arrived before: in another
// cluster, or here before a deletion. The store then has a later value of its line.
func (s *Store) hasRotatedWhatMoves(d draft.Draft, name string) bool {
	mark := s.Values[name].Mark
	_, moves := history.MovedFrom(d.Object)
	arriving := moves && d.Record().Digest == ""
	return arriving && mark != nil && mark.Line == storeentry.NewLine(d.Record().Lineage, false) && mark.Time.After(d.Entry(name).CreatedAt) && (mark.Generated || !d.Spec.IsLocked(name))
}

// cannotBeTheLost reports whether a store's bytes cannot stand for a value that is lost. They are from before
// it was generated, or before a program renewed it. Or they are an edit by hand, and it is locked.
func (s *Store) cannotBeTheLost(d draft.Draft, name string) bool {
	here, mark := d.Entry(name), s.Values[name].Mark
	generated, replaced := here.Origin == v1alpha1.OriginGenerated, here.Origin == v1alpha1.OriginAdopted && here.Version > 1
	switch {
	case generated && d.Spec.IsLocked(name) && (mark == nil || !mark.Generated):
		return true
	case mark == nil:
		return false
	case replaced && mark.Generated: // Someone has entered or chosen other bytes since, perhaps within the same second.
		return !mark.Time.After(here.CreatedAt)
	}
	return (generated || replaced && d.Spec.IsExisting(name)) && mark.Time.Before(here.CreatedAt)
}

// wasOnce reports whether bytes have been the value before its present ones.
// Those of another cluster's rotation have not, though they may have been set aside from a mirror.
func wasOnce(d draft.Draft, name string, data []byte, rotated bool) bool {
	aside, kept := d.Aside(name, data)
	kept = kept && (!rotated || aside.From != record.StoreSide)
	return bytes.Equal(data, d.Entry(name).Previous) || bytes.Equal(data, d.Recalled[name].Data) ||
		kept && aside.From != record.SecretSide && aside.Ruling == draft.Undecided
}

func (s *Store) hasAnnouncedEncoding(d draft.Draft, name string, last record.Sync) bool {
	here := d.Entry(name)
	formatter, ok := d.Spec.Parts[name].Generator.(backend.Formatter)
	if !ok || last.Encoding == "" || last.Version != here.Version {
		return false
	}
	ours, ourErr := formatter.Reformat(here.Data, here.Encoding)
	theirs, theirErr := formatter.Reformat(s.Values[name].Data, last.Encoding)
	return ourErr == nil && theirErr == nil && bytes.Equal(ours, theirs)
}
