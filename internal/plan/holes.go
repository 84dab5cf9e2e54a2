package plan

import (
	"slices"

	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// fillHoles takes what the record lacks from the places that the same values were in before.
func (p *planner) fillHoles() {
	for _, place := range p.Former {
		if len(p.holes(p.record)) == 0 {
			break
		}
		m, problem := recall(place, p.Object)
		if problem != nil || m.record == nil || m.record.Lineage != p.record.Lineage || !writtenHere(place) {
			continue
		}
		for _, name := range p.holes(p.record) {
			p.record.Values[name] = complete(p.record.Values[name], m.record.Values[name])
		}
	}
}

// holes returns the declared values of which r lacks the bytes, or the previous ones that a template shows.
func (p *planner) holes(r *record.Record) []string {
	return slices.DeleteFunc(slices.Clone(p.names), func(name string) bool {
		entry := r.Values[name]
		return entry.Version == 0 || !entry.Lost() && (!entry.PreviousInUse || len(entry.Previous) > 0)
	})
}

// complete returns an entry with the bytes that it lacks, as far as another copy of the same history has them.
func complete(entry, other record.Entry) record.Entry {
	same := entry.Version == other.Version && entry.CreatedAt.Equal(other.CreatedAt)
	if same && entry.Lost() && !other.Lost() && !other.Revoked {
		other.Revision, other.PreviousInUse = max(other.Revision, entry.Revision), entry.PreviousInUse
		return other
	}
	switch {
	case !entry.PreviousInUse || len(entry.Previous) > 0:
	case same:
		entry.Previous, entry.PreviousSpelling, entry.GraceFrom = other.Previous, other.PreviousSpelling, other.GraceFrom
	case other.Version == entry.Replaces && !other.Lost():
		before := supersede(other, entry.Info)
		entry.Previous, entry.PreviousSpelling = before.Previous, before.PreviousSpelling
	}
	return entry
}
