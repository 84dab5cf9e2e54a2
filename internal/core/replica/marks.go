package replica

import (
	"bytes"
	"cmp"
	"time"

	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

// mark returns the bookkeeping that goes to a store with a value.
func (all Stores) mark(d draft.Draft, s *Store, name string) *storeentry.Mark {
	here, there := d.Entry(name), s.Values[name]
	mark := &storeentry.Mark{Revision: here.Revision, Time: madeAt(here), Generated: !here.Verbatim, Line: all.line(d, name)}
	switch last, synced := s.LastAgreed(name, here); {
	case there.Mark == nil:
	case bytes.Equal(here.Data, there.Data):
		mark.Time, mark.Generated = there.Mark.Time, there.Mark.Generated
	case synced && last.Version == here.Version && last.Made.Equal(there.Mark.Time):
		mark.Time = there.Mark.Time // A new encoding is no rotation, so a cluster where the value is locked does not follow it.
	case s.isDeciding(name):
		mark.Time = when.Later(mark.Time, there.Mark.Time.Add(time.Second))
	}
	return mark
}

// madeAt returns the time in the mark of a value's present version.
func madeAt(here record.Entry) time.Time {
	made := here.CreatedAt
	for _, last := range here.Synced {
		if last.Version < here.Version {
			last.Made = last.Made.Add(time.Second) // Later than its predecessor, whatever the clocks say.
		}
		made = when.Later(made, last.Made)
	}
	return made
}

// line returns the one that a value has in its first store, else a new one.
func (all Stores) line(d draft.Draft, name string) string {
	for _, s := range all {
		if last, synced := d.Entry(name).Synced[s.id]; synced {
			return cmp.Or(last.Line, storeentry.NewLine(d.Record().Lineage, true))
		}
	}
	return storeentry.NewLine(d.Record().Lineage, false)
}
