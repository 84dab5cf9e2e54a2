package replica

import (
	"bytes"

	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// A new cluster takes a value from the store and at once rotates it, or a program has just rewritten a key. The store is
// then about to get bytes that follow on from some that no stored record has. So in such cases the record goes first.

// BeforeWrite returns the draft that must be stored before a store is written, and whether the stored record falls short of it.
// d is what the stores are to get, and pulled is from before any value was made.
func BeforeWrite(d, pulled draft.Draft, stores Stores) (first draft.Draft, unsaved bool) {
	e := pulled.Edit()
	for _, name := range d.Spec.Names {
		if s := stores.Deciding(name); s != nil {
			s.reencodeFirst(e, name, d.Entry(name))
			unsaved = unsaved || s.followsUnsaved(d, name, e.Entry(name))
		}
	}
	return e.Draft, unsaved
}

// reencodeFirst has a new encoding go to the record before the store, with a note that the store is behind.
// The other way round, a lock that arrived in between would leave the store's bytes looking like an edit.
func (s *Store) reencodeFirst(pulled *draft.Editor, name string, now record.Entry) {
	was := pulled.Entry(name)
	if now.Version != was.Version || now.Encoding == was.Encoding || !bytes.Equal(s.Values[name].Data, was.Data) || bytes.Equal(now.Data, was.Data) {
		return
	}
	last := was.Synced[s.id]
	last.Encoding = was.Encoding
	now.Synced = dict.Overlay(was.Synced, map[string]record.Sync{s.id: last})
	pulled.Change(name, now, draft.Found)
}

// followsUnsaved reports whether the store is to get bytes that are, or follow on from, an entry which the stored record lacks.
func (s *Store) followsUnsaved(d draft.Draft, name string, was record.Entry) bool {
	held := s.Values[name].Data
	if was.Lost() || draft.Remakeable(was) || held == nil && !d.Is(name, draft.Made) || bytes.Equal(held, d.Entry(name).Data) {
		return false
	}
	return d.Stored == nil || !bytes.Equal(d.Stored.Values[name].Data, was.Data) || d.Stored.Values[name].Synced[s.id].Version != was.Synced[s.id].Version
}
