package draft

import (
	"bytes"
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/ledger"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// Seal completes the record and gives it its sequence. Every record in which a reconcile may have changed a value comes
// through here, so this is where nothing that the stored one had gets lost. toStore is nil if the stored record is the same.
func (d Draft) Seal() (sealed Draft, toStore *record.Record, _ *unready.Problem) {
	if problem := d.checkLocks(); problem != nil {
		return d, nil, problem
	}
	e := d.Edit()
	r := e.record
	r.Sequence, r.SetAside = e.sequence, slices.DeleteFunc(slices.Clone(e.asides), func(a record.Aside) bool { return e.isForgotten(a.Key) })
	if e.ruled {
		r.Resolved = e.orderDigest()
	}
	if e.Spec.Suspend && e.Stored != nil { // These can wait, and do not make the Secret out of date.
		r.Spec, r.PublishedFor, r.Labels, r.Beside = e.Stored.Spec, e.Stored.PublishedFor, e.Stored.Labels, e.Stored.Beside
	}
	e.balance()
	if e.Stored != nil && e.isStoredAs(e.Target.Record.Data[record.Key]) {
		return e.Draft, nil, nil // The usual case, without the work below.
	}
	if !e.shed {
		e.conserve()
	}
	if e.Stored == nil || !bytes.Equal(r.Sequenced().Encode(), e.Stored.Sequenced().Encode()) || e.dropsAside() {
		r.Sequence, r.Namespace = r.Sequence+1, e.Object.Namespace
	}
	dateRulings(r)
	if problem := e.fit(); problem != nil || e.Stored != nil && e.isStoredAs(e.Stored.Encode()) {
		return e.Draft, nil, problem
	}
	return e.Draft, r, nil
}

// dropsAside reports whether bytes that were set aside are about to go. Unless that raises the sequence, a backup copy brings them back.
func (d Draft) dropsAside() bool {
	return slices.ContainsFunc(d.Stored.SetAside, func(a record.Aside) bool { return len(a.Data) > 0 && !d.record.Has(a.Key, a.Data) })
}

func (d Draft) isForgotten(name string) bool { return d.Is(name, forgotten) && !d.Knows(name) }

func (d Draft) orderDigest() string {
	return record.ShortDigest(d.Object.Annotations[v1alpha1.OrderAnnotation])
}

func (d Draft) isStoredAs(text []byte) bool {
	return bytes.Equal(d.record.Encode(), text) && (d.Spec.Suspend || dict.Includes(d.Target.Record.Labels, d.record.Labels))
}

func dateRulings(r *record.Record) {
	for i, a := range r.SetAside {
		if a.Ruling != Undecided {
			r.SetAside[i].RuledAt = cmp.Or(a.RuledAt, r.Sequence)
		}
	}
}

// balance makes the record account for every credential that the stored one or the stamp did.
func (e *Editor) balance() {
	r, stored := e.record, cmp.Or(e.Stored, &record.Record{})
	for _, listed := range stored.Ledger {
		if r.Listed(listed.ID) == nil {
			r.Ledger = append(r.Ledger, listed)
		}
	}
	for _, values := range []map[string]record.Entry{stored.Values, e.Recalled} {
		for _, name := range dict.Keys(values) {
			r.Ledger = ledger.Retire(r, name, values[name])
		}
	}
	for _, entry := range r.Values {
		if entry.Credential != nil {
			e.Transition(entry.Credential.ID, ledger.Event{Kind: ledger.BecameValue})
		}
	}
}

// LedgerChanged reports whether the draft, once sealed, has a ledger, and another one than the stored record.
func (d Draft) LedgerChanged() bool {
	e := d.Edit()
	e.balance()
	stored := record.Record{Ledger: cmp.Or(d.Stored, &record.Record{}).Ledger}
	return len(e.record.Ledger) > 0 && !bytes.Equal((&record.Record{Ledger: e.record.Ledger}).Encode(), stored.Encode())
}

// conserve sets aside whatever the stored record has, and this one would lose without anyone having asked.
func (e *Editor) conserve() {
	r, stored := e.record, cmp.Or(e.Stored, &record.Record{})
	for _, name := range dict.Keys(stored.Values) {
		old, next := stored.Values[name], e.Entry(name)
		reencoded := r.Lineage == stored.Lineage && next.Version == old.Version && next.CreatedAt.Equal(old.CreatedAt) && next.Encoding != old.Encoding && !next.Lost()
		if e.isForgotten(name) || reencoded || Remakeable(old) || old.Origin == v1alpha1.OriginRead {
			continue
		}
		lose := [][]byte{old.Data}
		if next.Version <= old.Version || old.Lost() {
			lose = append(lose, old.Previous) // Only a further change displaces it.
		}
		for _, data := range lose {
			if len(data) > 0 && !r.Has(name, data) {
				r.SetAside = append(r.SetAside, record.Aside{Key: name, Data: data, From: record.RecordSide, At: e.Now.UTC()})
			}
		}
	}
}

// Remakeable reports whether Holdfast derived an entry's bytes itself, so that they need no keeping.
func Remakeable(entry record.Entry) bool { return derive.IsRecipe(entry.Recipe) && !entry.Verbatim }

// fit makes room in a record that is too large. A current value matters more than a previous one, and that more than the spec.
func (e *Editor) fit() *unready.Problem {
	r := e.record
	fits := func() bool { return len(r.Encode()) <= corev1.MaxSecretSize }
	if fits() {
		return nil
	}
	r.Spec = nil
	longestFirst := func(a, b string) int { return len(r.Values[b].Previous) - len(r.Values[a].Previous) }
	for _, name := range slices.SortedStableFunc(slices.Values(dict.Keys(r.Values)), longestFirst) {
		entry := r.Values[name]
		if len(entry.Previous) == 0 || fits() {
			break
		}
		entry.Previous, entry.PreviousEncoding = nil, ""
		e.Amend(name, entry)
		e.asides, e.shed = slices.Clone(r.SetAside), true
	}
	if fits() {
		return nil
	}
	return unready.Invalid("spec.values: with its undeclared values and what is set aside, the record would take %d bytes, over a Secret's limit of 1 MiB; declare fewer or shorter values", len(r.Encode()))
}
