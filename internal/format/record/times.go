package record

import (
	"slices"
	"time"
)

// A record and a stamp can be edited. JSON reads some times that it cannot write, and
// others that it cannot once a grace period has been added. Those count as damage.

func plausible(times ...time.Time) bool {
	return !slices.ContainsFunc(times, func(t time.Time) bool { return !writable(t) || t.Year() > 9000 })
}

// writable is all that is asked of an expiry, to which nothing is added. The end of 9999 is a usual way to say never.
func writable(t time.Time) bool {
	_, offset := t.Zone()
	return t.Year() >= 1 && t.UTC().Year() <= 9999 && (time.Duration(offset)*time.Second).Abs() < 24*time.Hour
}

func (i Info) plausible() bool {
	ok := plausible(i.CreatedAt, i.UnseatedAt) && (i.Credential == nil || writable(i.Credential.Expires))
	for _, sync := range i.Synced {
		ok = ok && plausible(sync.Made, sync.At)
	}
	return ok
}

func (r *Record) plausible() bool {
	ok := plausible(r.RollingSince)
	for _, entry := range r.Values {
		ok = ok && entry.plausible() && plausible(entry.GraceFrom)
	}
	for _, aside := range r.SetAside {
		ok = ok && plausible(aside.At)
	}
	for _, listed := range r.Ledger {
		ok = ok && writable(listed.Expires) && plausible(listed.IssueBy, listed.SettlesAt, listed.GraceFrom, listed.RevokeAt)
	}
	return ok
}

func (s *Stamp) plausible() bool {
	ok := true
	for _, info := range s.Values {
		ok = ok && info.plausible()
	}
	return ok
}
