package history

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Import returns the record that adds an exported one's values to a place, or nil if it has them all. It never replaces
// a value. A live one that has been rotated since stays. If any other differs, the exported ones are only set aside, and that is an error.
func Import(place Place, exported *record.Record, now time.Time) (*record.Record, error) {
	live, err := place.Values()
	if err != nil {
		return nil, err
	}
	secret, next := ownership.Of(place.Secret, nil), cmp.Or(live, exported).Clone()
	related, changed := next.Lineage == exported.Lineage, place.Record == nil
	var differing []string
	for _, name := range dict.Keys(exported.Values) {
		theirs := exported.Values[name]
		ours, known := next.Values[name]
		data, inSecret := secret.Value(name)
		switch relation := Compare(ours, theirs); {
		case theirs.Lost(), live != nil && related && relation == Ahead:
		case live != nil && !ours.Lost():
			if !bytes.Equal(ours.Data, theirs.Data) && (!related || relation != Same) {
				differing = append(differing, name)
			}
		case inSecret && !bytes.Equal(data, theirs.Data) && (live == nil || !known), live != nil && known && !related:
			differing = append(differing, name)
		case live != nil:
			theirs.Revision = max(theirs.Revision, ours.Revision)
			next.Values[name], changed = theirs, true
		}
	}
	if len(differing) > 0 {
		return importAside(live, exported, now), fmt.Errorf("Secret %q has, or had, another value for %s, so the ones that were to be added are only set aside; "+
			"to use them and set the present ones aside, run `holdfast resolve %s -n %s --take backup`", place.Name, prose.Quote(differing...), next.Holder, cmp.Or(place.Record, place.Secret).Namespace)
	}
	for _, a := range exported.SetAside {
		if !next.Has(a.Key, a.Data) {
			next.SetAside, changed = append(next.SetAside, record.Aside{Key: a.Key, Data: a.Data, From: a.From, At: a.At}), true
		}
	}
	switch {
	case !changed:
		return nil, nil
	case live != nil:
		next.Sequence++
	}
	return next, nil
}

// importAside returns the live record, which may be nil, with an export's values set aside, or nil if it has them all.
func importAside(live, exported *record.Record, now time.Time) *record.Record {
	next := &record.Record{Values: map[string]record.Entry{}, Labels: exported.Labels, Header: record.Header{
		Format: record.Format, Lineage: record.ShortDigest(exported.Lineage), Sequence: 1, Secret: exported.Secret, Holder: exported.Holder,
	}}
	if live != nil {
		next = live.Clone()
	}
	before := len(next.SetAside)
	for _, name := range dict.Keys(exported.Values) {
		data := exported.Values[name].Data
		if len(data) > 0 && !bytes.Equal(data, next.Values[name].Data) && !record.NewestAside(next.SetAside, name, record.BackupSide).Is(name, data) {
			next.SetAside = append(next.SetAside, record.Aside{Key: name, Data: data, From: record.BackupSide, At: now.UTC()})
		}
	}
	if len(next.SetAside) == before {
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
	next.SetAside = append(slices.DeleteFunc(next.SetAside, func(a record.Aside) bool { return a.Is(aside.Key, aside.Data) }), aside)
	return next, nil
}
