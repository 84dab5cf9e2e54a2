package credential

import (
	"bytes"

	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ledger"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// What Tend has written to the records that know a credential.

// edit returns the records that a change affects.
func (f Facts) edit(change func(*record.Record)) map[string]*record.Record {
	edited := map[string]*record.Record{}
	for _, place := range f.Places {
		if stored := place.Stored(); stored != nil {
			next := stored.Clone()
			change(next)
			if !bytes.Equal(next.Encode(), stored.Encode()) {
				edited[place.Name] = next
			}
		}
	}
	return edited
}

// Revoking returns the records that say whether the provider may have revoked the credential.
// Saying so before the call keeps a rollback from making it the value again meanwhile.
func (f Facts) Revoking(may bool) map[string]*record.Record {
	event := ledger.Event{Kind: ledger.RevocationRefused}
	if may {
		event.Kind = ledger.RevocationBegan
	}
	return f.edit(func(r *record.Record) {
		if listed := r.Listed(f.ID); listed != nil && r.Values[listed.Value].Replaces == listed.Version { // Only that one can be rolled back to.
			r.Ledger = ledger.On(r.Ledger, f.ID, event)
		}
	})
}

// interrupt returns the records with the attempt abandoned.
func (f Facts) interrupt() map[string]*record.Record {
	return f.edit(func(r *record.Record) {
		if listed := r.Listed(f.ID); listed != nil {
			r.Ledger = ledger.On(r.Ledger, f.ID, ledger.Event{Kind: ledger.Failed, Cause: "the attempt was interrupted", RevokeAt: listed.SettlesAt})
		}
	})
}

// strikeOut returns the records without the credential. Copies left by a rename keep its bytes, as revoked.
func (f Facts) strikeOut() map[string]*record.Record {
	return f.edit(func(r *record.Record) {
		r.Ledger = ledger.On(r.Ledger, f.ID, ledger.Event{Kind: ledger.Ended})
		if name := r.Using(f.ID); name != "" {
			entry := r.Values[name]
			entry.Revoked = true
			r.Values[name] = entry
		}
	})
}

// retireIfSuperseded repairs a ledger that was lost with its record: a later
// version of the same value shows that the credential was replaced.
func (f Facts) retireIfSuperseded() map[string]*record.Record {
	listed := f.Object.Spec
	old := record.Entry{Info: record.Info{Version: listed.Version, Credential: new(Of(f.ID, listed))}}
	return f.edit(func(r *record.Record) {
		if r.Secret == listed.SecretName && r.Lineage == listed.Lineage && history.Compare(r.Values[listed.Value], old) == history.Ahead {
			r.Ledger = ledger.Retire(r, listed.Value, old)
		}
	})
}
