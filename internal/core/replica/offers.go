package replica

import (
	"bytes"
	"time"

	"github.com/holdfast-dev/holdfast/internal/core/draft"
)

// Clusters at different commits need different certificates, and would overwrite each other for ever. So a store
// does not decide a derived value as it does a generated one. It offers its copy, which a cluster takes if that
// suits it. A cluster writes over an offer only with a value that it has just had to make.

// sameRenewal is longer than two reconciles. One leader renews a value by itself, and another, which has not seen that, through
// the store. The second copy is then no newer than the first, and taking it would restart the workloads again.
const sameRenewal = 5 * time.Minute

// Offers reports whether the store holds a copy of a derived value that may be ahead of the record's.
func (s *Store) Offers(d draft.Draft, name string) bool {
	here := d.Entry(name)
	there, held := s.Values[name]
	if !held || bytes.Equal(here.Data, there.Data) {
		return false
	}
	switch last, synced := s.LastAgreed(name, here); {
	case here.Lost():
		return true
	case !synced: // Unless it is from before the last agreement, as an earlier reading of another line is.
		return !s.reading.Entry.Time.Before(last.At)
	case there.Mark == nil:
		return !s.untouchedSince(last)
	case here.Version > last.Version && there.Mark.Time.Before(here.CreatedAt.Add(sameRenewal)) && there.Mark.Revision <= here.Revision:
		return false // This cluster has renewed it since, while the store was out of reach or the spec was failing.
	default:
		return there.Mark.Time.After(last.Made) && there.Mark.Revision >= here.Revision
	}
}

// overwrites reports whether a derived value is to replace what a store has.
func (all Stores) overwrites(d draft.Draft, s *Store, name string) bool {
	deciding, here := all.Deciding(name), d.Entry(name)
	if s == deciding {
		return d.Is(name, draft.Made) || !s.Offers(d, name)
	}
	// A mirror follows the deciding store, in whose marks time only rises.
	mark := s.Values[name].Mark
	return bytes.Equal(deciding.Values[name].Data, here.Data) && (!s.Offers(d, name) || mark != nil && mark.Time.Before(madeAt(here)))
}
