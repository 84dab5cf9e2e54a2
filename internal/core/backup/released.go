package backup

import (
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Care is what to do for a record that no object looks after, in the order of the fields.
type Care struct {
	Writes
	// Record, unless nil, is to be stored or, if it is empty, deleted.
	Record *record.Record
}

// IsNone reports whether there is nothing to do.
func (c Care) IsNone() bool { return c.Empty() && c.Record == nil }

// Tend keeps the record of a released Secret and its copy in line, and marks the copy as released. A record that has been deleted stays deleted.
// `holdfast forget` leaves an empty record, since a tenant cannot delete the copy. That record goes once the copy has.
func (s Shelf) Tend(namespace string, place history.Place, now time.Time) (care Care, problem *unready.Problem) {
	stored := place.Stored()
	if stored != nil {
		if _, care.Record = s.Recover(&v1alpha1.GeneratedSecret{}, place, nil, now); care.Record != nil {
			return care, nil
		}
		if s.Namespace != "" {
			care.Writes, problem = s.Keep(namespace, stored, place.Record.Data[record.Key], now)
		}
		if problem == nil && stored.IsEmpty() {
			care.Record = stored
		}
	}
	if !care.IsNone() || s.Trouble != nil {
		return care, problem
	}
	for _, c := range slices.Concat(s.Own, s.Withheld) {
		if c.ReleasedAt.IsZero() {
			c.ReleasedAt = now
			care.Put = append(care.Put, c.With(c.Origin, c.Text()))
		}
	}
	return care, problem
}
