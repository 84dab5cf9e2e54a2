package credential

import (
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// mention is what one place says of a credential.
type mention struct {
	record.LedgerEntry // With no State, it is a value's current credential.
	header             record.Header
	holder             *v1alpha1.GeneratedSecret
	// awaited is true if an object declares the value again, and has no other credential for it yet.
	awaited bool
}

// protection ranks mentions. The one that keeps the credential longest counts.
func (m mention) protection() (rank int, until time.Time) {
	switch {
	case m.State == "":
		return 3, until
	case m.State == record.Retired && m.RevokeAt.IsZero():
		return 2, until
	case m.State == record.Pending:
		return 0, until // Any other mention is of what became of the attempt.
	}
	return 1, m.RevokeAt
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
		m := place.Copies()
		holder := f.Holders[place.Rival]
		add := func(header record.Header, listed record.LedgerEntry) {
			switch next := f.asItStands(mention{LedgerEntry: listed, header: header, holder: holder}, m.Stored); {
			case holder != nil:
				inUse = append(inUse, next)
			case len(left) == 0 || header.Sequence > left[0].header.Sequence:
				left = []mention{next}
			case header.Sequence == left[0].header.Sequence:
				left = append(left, next)
			}
		}
		// The Secret is what pods read, whatever the record says. One that was left behind
		// is not written again, so it goes on naming a credential that has been revoked.
		if m.Stamp != nil && (holder != nil || f.Object != nil || m.Stored == nil && !f.leftBehind(m.Stamp.Header) && !f.movedOn(m.Stamp)) {
			for name, info := range m.Stamp.Values {
				if c := info.Credential; c != nil && c.ID == f.ID && (m.Stored == nil || m.Stored.Using(f.ID) == "") {
					add(m.Stamp.Header, record.LedgerEntry{Credential: *c, Value: name, Version: info.Version})
				}
			}
		}
		if m.Stored == nil {
			continue
		}
		if name := m.Stored.Using(f.ID); name != "" && !m.Stored.Values[name].Revoked {
			add(m.Stored.Header, record.LedgerEntry{Credential: *m.Stored.Values[name].Credential, Value: name, Version: m.Stored.Values[name].Version})
		} else if listed := m.Stored.Listed(f.ID); listed != nil {
			add(m.Stored.Header, *listed)
		}
	}
	if len(inUse) > 0 {
		return inUse
	}
	return left
}

// asItStands moves a deadline by what the objects say now. The record has it from
// the last pass that got through, and a later commit may be failing for another reason.
func (f Facts) asItStands(m mention, stored *record.Record) mention {
	if m.State != record.Retired || m.RevokeAt.IsZero() {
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
