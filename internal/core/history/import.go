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
	added := false
	for _, name := range dict.Keys(exported.Values) {
		data := exported.Values[name].Data
		last := record.NewestAside(next.SetAside, name, record.BackupSide)
		isWaiting := last.Is(name, data) && !last.HasLost() && !last.At.Before(next.Values[name].CreatedAt)
		if len(data) > 0 && !bytes.Equal(data, next.Values[name].Data) && !isWaiting {
			next.SetAside, added = withNewest(next.SetAside, record.Aside{Key: name, Data: data, From: record.BackupSide, At: when.Later(now.UTC(), next.Values[name].CreatedAt)}), true
		}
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
