package backup

import (
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/value"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// CheckWithheld keeps values from being generated, or brought back by an old backup, in the place of those in a withheld copy.
// A volume that has outlived the namespace may need the old ones.
func (s Shelf) CheckWithheld(d draft.Draft) *unready.Problem {
	for _, c := range s.Withheld {
		r := readable(c)
		switch {
		case !isLater(r, d.Record()) && !startsWithout(d, r) && !d.Spec.Any(func(name string) bool { return wouldReplace(d, name, c, r) }):
		case s.Trouble != nil:
			return s.Trouble
		default:
			return withheld(c)
		}
	}
	return nil
}

// startsWithout reports whether a first Secret is about to be published from something that lacks what a copied record, which may be nil,
// has in use. That is another namespace's Secret, or a store, which has no previous value for a template to show.
func startsWithout(d draft.Draft, copied *record.Record) bool {
	if copied == nil || d.HasPublished() || d.Carried != nil {
		return false
	}
	return d.Target.IsCopy() || !d.Live.Exists && d.Record().Lineage != copied.Lineage && d.Spec.Any(func(name string) bool {
		theirs := copied.Values[name]
		return theirs.PreviousInUse && len(theirs.Previous) > 0 && !when.Passed(d.GraceEnd(name, theirs.GraceFrom), d.Now)
	})
}

// wouldReplace reports whether a value is about to be made or carried over, though a copy may have the bytes that are meant. r is its record, or nil.
func wouldReplace(d draft.Draft, name string, c backupcopy.Copy, r *record.Record) bool {
	state, _ := value.Classify(d, name)
	if state == value.Absent && (r == nil || c.Secret == d.Target.Name && len(d.Record().Values) == 0) {
		return true
	}
	if r == nil || r.Values[name].Lost() || !state.NeedsNewBytes() && d.Carried == nil {
		return false
	}
	// The rotation that now seems due has been made before. Or a former Secret's values would be carried over again.
	theirs := r.Values[name]
	return state == value.Absent || theirs.Revision > d.Entry(name).Revision && isWorthKeeping(theirs)
}

// MayOutdate reports whether a record cannot be taken for what was last published: a withheld copy has later
// versions of its values or, before the object has published anything here, any copy has another history.
func (s Shelf) MayOutdate(r *record.Record, hasPublished bool) bool {
	isLaterCopy := func(c backupcopy.Copy) bool { return c.Lineage == r.Lineage && isLater(readable(c), r) }
	isRival := func(c backupcopy.Copy) bool { return c.Lineage != r.Lineage }
	return slices.ContainsFunc(s.Withheld, isLaterCopy) || !hasPublished && slices.ContainsFunc(slices.Concat(s.ownOf(r.Secret), s.Withheld), isRival)
}

// isLater reports whether a copied record, which may be nil, has a later version of one of another's values.
func isLater(copied, r *record.Record) bool {
	return copied != nil && copied.Lineage == r.Lineage && dict.Any(r.Values, func(name string, ours record.Entry) bool {
		theirs := copied.Values[name]
		return theirs.Version > ours.Version && !theirs.Lost() && isWorthKeeping(theirs)
	})
}

// named returns the arguments that name a copy. The object that waits for it may have another name.
func named(c backupcopy.Copy) string {
	return prose.Commands{Namespace: c.Namespace, Name: c.Secret}.Arguments("")
}

func withheld(c backupcopy.Copy) *unready.Problem {
	return unready.Because(v1alpha1.AwaitingRestoreReason,
		"an earlier namespace of this name had Secret %q, and its values are in a backup copy, so none are put in their place; they return once the Flux objects that applied "+
			"that namespace apply this one, or when an administrator runs `holdfast restore %s`; an administrator can also give them up, with `holdfast forget`", c.Secret, named(c))
}

// Granted returns the former places without one whose consent was for an earlier namespace of this name, and not for a tenant
// who takes that name. That is so if its values have moved to such a namespace, or may have, or were released well before this one was created.
func (s Shelf) Granted(former []history.Place) []history.Place {
	return slices.DeleteFunc(slices.Clone(former), func(place history.Place) bool {
		lapsed := place.Released && s.TookName || !place.ReleasedAt.IsZero() && s.CreatedAt.Sub(place.ReleasedAt) > SameCommit
		return lapsed || place.IsAbroad() && slices.ContainsFunc(s.Withheld, func(c backupcopy.Copy) bool {
			return c.NamespaceUID != s.UID && c.Lineage == place.Stored().Lineage
		})
	})
}

// Withholds reports whether there is a copy for a Secret from an earlier namespace, of which this one is no heir.
func (s Shelf) Withholds(secret string) bool {
	return s.Trouble == nil && slices.ContainsFunc(s.Withheld, func(c backupcopy.Copy) bool { return c.Secret == secret })
}

// Hint adds to a ValueLost that a withheld copy may have the bytes.
func (s Shelf) Hint(d draft.Draft, lost *unready.Problem) *unready.Problem {
	if lost == nil || !s.Withholds(d.Target.Name) {
		return lost
	}
	return unready.Because(lost.Reason, "%s; there is a backup copy from an earlier namespace of this name, which an administrator can hand over with `holdfast restore %s`", lost.Message, prose.Commands{Namespace: d.Object.Namespace, Name: d.Target.Name}.Arguments(""))
}
