package history

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Import returns the record that adds an exported one's values to a place, or nil if it has them all. It never replaces
// a value. A live one that has been rotated since stays. If any other differs, the exported ones are only set aside, and that is an error.
func Import(place Place, exported *record.Record, now time.Time) (*record.Record, error) {
	return bring(place, exported, now, func(string) bool { return false }, nil)
}

// bring is Import, except that a later version replaces the live one where mayReplace says so. diverged
// names the values of one lineage that have changed on both sides, so that neither version is the later.
func bring(place Place, incoming *record.Record, now time.Time, mayReplace func(name string) bool, diverged []string) (*record.Record, error) {
	live, err := place.Values()
	if err != nil {
		return nil, err
	}
	secret, next := ownership.Of(place.Secret, nil), cmp.Or(live, incoming).Clone()
	related, changed := next.Lineage == incoming.Lineage, place.Record == nil
	var offered, differing []string
	for _, name := range dict.Keys(incoming.Values) {
		theirs := incoming.Values[name]
		ours, known := next.Values[name]
		data, inSecret := secret.Value(name)
		relation := Compare(ours, theirs)
		if !related || slices.Contains(diverged, name) {
			relation = Forked
		}
		if theirs.Lost() || relation == Ahead {
			continue
		}
		offered = append(offered, name)
		switch holds := live != nil && !ours.Lost(); {
		case holds && (relation != Behind || !mayReplace(name)):
			if !bytes.Equal(ours.Data, theirs.Data) && relation != Same {
				differing = append(differing, name)
			}
		case inSecret && !bytes.Equal(data, theirs.Data) && (live == nil || !known), live != nil && known && !related:
			differing = append(differing, name)
		case live != nil:
			theirs.Revision = max(theirs.Revision, ours.Revision)
			next.Values[name], changed = InPlaceOf(ours, theirs), true
			if vector := incoming.Brought[name]; vector != nil {
				next.Brought = dict.Overlay(next.Brought, map[string]record.Vector{name: vector})
			}
			keepAside(next, record.Aside{Key: name, Data: ours.Previous, From: record.RecordSide, At: now.UTC()}, record.Aside{Key: name, Data: ours.Data, From: record.RecordSide, At: now.UTC()})
		}
	}
	if len(differing) > 0 {
		return offerAside(live, incoming, offered, now), fmt.Errorf("Secret %q has, or had, another value for %s, so the ones that were to be added are only set aside; "+
			"to use them and set the present ones aside, run `holdfast resolve %s -n %s --take backup`", place.Name, prose.Quote(differing...), next.Holder, cmp.Or(place.Record, place.Secret).Namespace)
	}
	if !keepAside(next, incoming.SetAside...) && !changed {
		return nil, nil
	}
	if live != nil {
		next.Sequence++
	}
	return next, nil
}

// keepAside adds those of some bytes that a record does not have, without their rulings, and reports whether there were any.
func keepAside(r *record.Record, asides ...record.Aside) (added bool) {
	for _, a := range asides {
		if len(a.Data) > 0 && !r.Has(a.Key, a.Data) {
			r.SetAside, added = append(r.SetAside, record.Aside{Key: a.Key, Data: a.Data, From: a.From, At: a.At}), true
		}
	}
	return added
}

// offerAside returns the live record, which may be nil, with another's bytes set aside and the named values ready to be taken. It is nil if that is so already.
func offerAside(live, incoming *record.Record, names []string, now time.Time) *record.Record {
	next := &record.Record{Values: map[string]record.Entry{}, Labels: incoming.Labels, Header: record.Header{
		Format: record.Format, Lineage: record.ShortDigest(incoming.Lineage), Sequence: 1, Secret: incoming.Secret, Holder: incoming.Holder,
	}}
	if live != nil {
		next = live.Clone()
	}
	added := keepAside(next, incoming.SetAside...)
	for _, name := range names {
		theirs, since := incoming.Values[name], next.Values[name].CreatedAt
		last := record.NewestAside(next.SetAside, name, record.BackupSide)
		isWaiting := last.Is(name, theirs.Data) && !last.HasLost() && !last.At.Before(since)
		previous := record.Aside{Key: name, Data: theirs.Previous, From: record.RecordSide, At: now.UTC(), Shown: true}
		if added = keepAside(next, previous) || added; isWaiting || bytes.Equal(theirs.Data, next.Values[name].Data) {
			continue
		}
		if len(theirs.Shown()) > 0 {
			next.SetAside = withNewest(next.SetAside, previous)
		}
		next.SetAside, added = withNewest(next.SetAside, record.Aside{Key: name, Data: theirs.Data, From: record.BackupSide, At: when.Later(now.UTC(), since)}), true
	}
	if !added {
		return nil
	}
	return next
}

// Offer returns a place's record with bytes set aside as the newest for their key. lineage is for a place that has none yet.
func Offer(obj *v1alpha1.GeneratedSecret, place Place, aside record.Aside, lineage string) (*record.Record, error) {
	m, problem := place.Recall(obj)
	if problem != nil {
		return nil, errors.New(problem.Message)
	}
	next := cmp.Or(m.Stored, m.Merged, &record.Record{Labels: obj.Spec.Secret.RecordLabels, Header: record.Header{
		Format: record.Format, Lineage: cmp.Or(obj.Status.Published.Lineage, lineage), Sequence: 1, Secret: place.Name, Holder: obj.Name,
	}}).Clone()
	if next.SetAside = withNewest(next.SetAside, aside); len(next.Encode()) > corev1.MaxSecretSize {
		return nil, fmt.Errorf("record %q has no room for these bytes; `holdfast describe` lists what `holdfast forget` could drop", record.Name(place.Name))
	}
	return next, nil
}

func withNewest(asides []record.Aside, aside record.Aside) []record.Aside {
	return append(slices.DeleteFunc(asides, func(a record.Aside) bool { return a.Is(aside.Key, aside.Data) }), aside)
}
