package history

import (
	"bytes"

	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Relation is how one copy of a value stands to another.
type Relation int

// The relations.
const (
	// Same is one version. Either copy may lack its bytes, or have them in another encoding.
	Same Relation = iota
	// Ahead is a later version than the other, and Behind an earlier one.
	Ahead
	Behind
	// Forked is other bytes where neither copy follows from the other.
	Forked
)

// Compare says which of two copies of a value, from one lineage, is newer.
func Compare(ours, theirs record.Entry) Relation {
	switch {
	case ours.Version > theirs.Version:
		return Ahead
	case ours.Version < theirs.Version:
		return Behind
	case ours.Encoding == theirs.Encoding && !ours.Lost() && !theirs.Lost() && !bytes.Equal(ours.Data, theirs.Data):
		return Forked
	}
	return Same
}

// Kind is where a copy of a value is from, which says how much it can know.
type Kind int

// The kinds of copy.
const (
	// FromRecord has the bytes, the previous ones and all bookkeeping.
	FromRecord Kind = iota
	// FromWitness is a stamp or a status. It has bookkeeping that is no secret and, if it is a stamp and the Secret's key is intact, the bytes.
	FromWitness
)

// Merge returns what two copies of a value know between them, and how ours stood to theirs.
// The later version wins. If they are Forked, ours stays, and the caller must choose or report.
func Merge(ours, theirs record.Entry, kind Kind) (record.Entry, Relation) {
	relation := Compare(ours, theirs)
	switch {
	case relation == Behind, relation == Same && ours.Lost() && kind != FromRecord:
		return advance(ours, theirs), relation
	case kind == FromRecord:
		return complete(ours, theirs), relation
	}
	return ours, relation
}

// advance moves on to their version. Its previous bytes are those of the version that it replaces, if we have them.
func advance(ours, theirs record.Entry) record.Entry {
	next := Supersede(ours, theirs.Info)
	next.Data = theirs.Data
	switch {
	case ours.Lost(), ours.Version == theirs.Replaces:
	case ours.Replaces == theirs.Replaces && ours.Replaces > 0: // Our version never reached the Secret.
		next.Previous, next.PreviousEncoding = ours.Previous, ours.PreviousEncoding
	default:
		next.Previous, next.PreviousEncoding = nil, ""
	}
	return next
}

// complete adds the bytes that ours lacks: its own, or the previous ones that a template shows.
func complete(ours, theirs record.Entry) record.Entry {
	same := ours.Version == theirs.Version && ours.CreatedAt.Equal(theirs.CreatedAt)
	switch {
	case same && ours.Lost() && !theirs.Lost() && !theirs.Revoked:
		theirs.Revision, theirs.PreviousInUse = max(theirs.Revision, ours.Revision), ours.PreviousInUse
		return theirs
	case !ours.PreviousInUse || len(ours.Previous) > 0:
	case same:
		ours.Previous, ours.PreviousEncoding, ours.GraceFrom = theirs.Previous, theirs.PreviousEncoding, theirs.GraceFrom
	case theirs.Version == ours.Replaces && !theirs.Lost():
		before := Supersede(theirs, ours.Info)
		ours.Previous, ours.PreviousEncoding = before.Previous, before.PreviousEncoding
	}
	return ours
}

// Fill returns ours with the bytes that it lacks, as far as another record's entry has them. It never moves on to a later version.
func Fill(ours, theirs record.Entry) record.Entry {
	if merged, relation := Merge(ours, theirs, FromRecord); relation != Behind {
		return merged
	}
	return ours
}

// Supersede returns the entry for a later version, as yet without its bytes.
func Supersede(old record.Entry, info record.Info) record.Entry {
	next := record.Entry{Info: info, Previous: old.Data}
	next.Revision = max(old.Revision, info.Revision)
	if next.Synced == nil {
		next.Synced = old.Synced
	}
	switch {
	case old.Lost():
		next.Previous, next.PreviousEncoding = old.Previous, old.PreviousEncoding
	case !old.Verbatim:
		next.PreviousEncoding = old.Encoding
	}
	return next
}

// Outrank returns the winner of a conflict under a version above the loser's, so that no copy of the loser is taken for the newer one.
func Outrank(winner, loser record.Entry) record.Entry {
	if winner.Version < loser.Version || winner.Version == loser.Version && winner.Encoding == loser.Encoding {
		winner.Version = loser.Version + 1
	}
	return winner
}

// MovedOn reports whether a has a value that b has never had.
func MovedOn(a, b *record.Record) bool { return anyIs(a, b, Ahead) || anyIs(a, b, Forked) }

func anyIs(a, b *record.Record, relation Relation) bool {
	return dict.Any(a.Values, func(name string, entry record.Entry) bool { return Compare(entry, b.Values[name]) == relation })
}
