package credential

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ledger"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// mention is what one place says of a credential.
type mention struct {
	record.LedgerEntry
	state  ledger.State
	header record.Header
	// holder is the live object that uses the place, or nil.
	holder *v1alpha1.GeneratedSecret
	// awaited is true if an object declares the value again, and has no other credential for it yet.
	awaited bool
}

// isReplaced reports whether the credential has been a value and no longer is.
func (m mention) isReplaced() bool { return m.State == record.Retired }

// isAttempt reports whether it has never been one, as far as the place knows.
func (m mention) isAttempt() bool { return m.state == ledger.Pending || m.state == ledger.Abandoned }

// protection is how firmly a mention keeps a credential from being revoked. Of several mentions, the firmest counts.
type protection int

const (
	// asAttempt is the weakest, because any other mention is of what became of the attempt.
	asAttempt protection = iota
	untilDeadline
	withoutDeadline
	asValue
)

func (m mention) protection() (_ protection, until time.Time) {
	switch {
	case m.state == ledger.Current:
		return asValue, until
	case m.isReplaced() && m.RevokeAt.IsZero():
		return withoutDeadline, until
	case m.state == ledger.Pending:
		return asAttempt, until
	}
	return untilDeadline, m.RevokeAt
}

// firmestMention returns the one that counts, or nil if no place knows the credential.
func (f Facts) firmestMention() *mention {
	mentions := f.mentions()
	if len(mentions) == 0 {
		return nil
	}
	return new(slices.MaxFunc(mentions, func(a, b mention) int {
		protectionA, untilA := a.protection()
		protectionB, untilB := b.protection()
		return cmp.Or(cmp.Compare(protectionA, protectionB), untilA.Compare(untilB))
	}))
}

// leftBehind reports whether the object that wrote a place has since published in another.
func (f Facts) leftBehind(place record.Header) bool {
	holder := f.Holders[place.Holder]
	return holder != nil && !slices.Contains([]string{"", place.Secret}, holder.Status.Published.SecretName)
}

// movedOn reports whether a record of a stamp's lineage has a later version of the value that had the credential. Its ledger then has the last word.
func (f Facts) movedOn(stamp *record.Stamp) bool {
	return slices.ContainsFunc(f.Places, func(place history.Place) bool {
		stored := place.Stored()
		return stored != nil && stored.Lineage == stamp.Lineage && slices.ContainsFunc(dict.Keys(stamp.Values), func(name string) bool {
			info := stamp.Values[name]
			return info.Credential != nil && info.Credential.ID == f.ID && stored.Values[name].Version > info.Version
		})
	})
}

// StrayLineages returns the lineages of the places that have a stamp and no record. Their other places belong among the facts.
func (f Facts) StrayLineages() (lineages []string) {
	for _, place := range f.Places {
		if m := place.Copies(); m.Stored == nil && m.Stamp != nil {
			lineages = append(lineages, m.Stamp.Lineage)
		}
	}
	return lineages
}

// mentions returns what the places in use say or, if none of them says anything, what the newest other one does.
func (f Facts) mentions() []mention {
	var inUse, left []mention
	for _, place := range f.Places {
		for _, m := range f.mentionsIn(place) {
			switch m = f.asItStands(m, place.Stored()); {
			case m.holder != nil:
				inUse = append(inUse, m)
			case len(left) == 0 || m.header.Sequence > left[0].header.Sequence:
				left = []mention{m}
			case m.header.Sequence == left[0].header.Sequence:
				left = append(left, m)
			}
		}
	}
	if len(inUse) > 0 {
		return inUse
	}
	return left
}

// mentionsIn returns what a place's stamp and its record say.
func (f Facts) mentionsIn(place history.Place) (found []mention) {
	c, holder := place.Copies(), f.Holders[place.Rival]
	current := func(header record.Header, name string, info record.Info) mention {
		return mention{LedgerEntry: record.LedgerEntry{Credential: *info.Credential, Value: name, Version: info.Version}, state: ledger.Current, header: header, holder: holder}
	}
	// The Secret is what pods read, whatever the record says. But one that a rename left
	// behind is not written again, so it goes on naming a credential that has been revoked.
	if c.Stamp != nil && (c.Stored == nil || c.Stored.Using(f.ID) == "") {
		mayBeInUse := holder != nil || f.Object != nil || c.Stored == nil && !f.leftBehind(c.Stamp.Header) && !f.movedOn(c.Stamp)
		for name, info := range c.Stamp.Values {
			if mayBeInUse && info.Credential != nil && info.Credential.ID == f.ID {
				found = append(found, current(c.Stamp.Header, name, info))
			}
		}
	}
	if c.Stored == nil {
		return found
	}
	if name := c.Stored.Using(f.ID); name != "" && !c.Stored.Values[name].Revoked {
		return append(found, current(c.Stored.Header, name, c.Stored.Values[name].Info))
	}
	if listed := c.Stored.Listed(f.ID); listed != nil {
		return append(found, mention{LedgerEntry: *listed, state: ledger.StateOf(*listed), header: c.Stored.Header, holder: holder})
	}
	return found
}

// asItStands moves a deadline by what the objects say now. The record has it from
// the last reconcile that got through, and a later commit may be failing for another reason.
func (f Facts) asItStands(m mention, stored *record.Record) mention {
	if !m.isReplaced() || m.RevokeAt.IsZero() {
		return m
	}
	m.awaited = stored.Values[m.Value].Version == 0 && slices.ContainsFunc(f.Declarers, func(obj v1alpha1.GeneratedSecret) bool {
		takes := obj.SecretName() == m.header.Secret || history.AwaitsRename(&obj, m.header.Holder, m.header.Secret)
		return obj.DeletionTimestamp.IsZero() && takes && f.Catalogue.Issued(obj.Spec.Values[m.Value])
	})
	switch {
	case m.awaited:
		m.RevokeAt = time.Time{}
	case m.holder == nil || !declaresValue(m.holder, m.Value) || m.GraceFrom.IsZero():
	case m.holder.Spec.Values[m.Value].Rotation.GracePeriod == v1alpha1.Forever:
		m.RevokeAt = time.Time{}
	default:
		m.RevokeAt = when.Later(m.RevokeAt, m.GraceFrom.Add(spec.GracePeriod(m.holder.Spec.Values[m.Value], f.DefaultGrace)))
	}
	return m
}

func (m mention) listing() *v1alpha1.IssuedCredentialSpec {
	timestamp := func(t time.Time) v1alpha1.Timestamp {
		if t.IsZero() {
			return ""
		}
		return v1alpha1.Timestamp(t.Add(time.Second - 1).UTC().Format(time.RFC3339)) // Rounded up.
	}
	return &v1alpha1.IssuedCredentialSpec{
		SecretName: m.header.Secret, Lineage: m.header.Lineage, Value: m.Value, Version: m.Version,
		Source: m.Source, BackendRef: BackendOf(m.Credential), Parameters: m.Parameters, Handle: m.Handle, Location: m.Location, Home: m.Home,
		SettlesAt: timestamp(m.SettlesAt), RevokeAt: timestamp(m.RevokeAt),
	}
}
