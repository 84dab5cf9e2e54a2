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
			s.announceEncoding(e, name, d.Entry(name))
			unsaved = unsaved || s.followsUnsaved(d, name, e.Entry(name))
		}
	}
	return e.Draft, unsaved
}

// announceEncoding notes that the store is about to get a new encoding. If a lock or a revert arrives
// before the record has that too, the store's bytes are then known for this cluster's, and put back.
func (s *Store) announceEncoding(pulled *draft.Editor, name string, now record.Entry) {
	was := pulled.Entry(name)
	if now.Version != was.Version || now.Encoding == was.Encoding || !bytes.Equal(s.Values[name].Data, was.Data) || bytes.Equal(now.Data, was.Data) {
		return
	}
	last := was.Synced[s.id]
	last.Encoding = now.Encoding
	was.Synced = dict.Overlay(was.Synced, map[string]record.Sync{s.id: last})
	pulled.Amend(name, was)
}

// followsUnsaved reports whether the store is to get bytes that are, or follow on from, an entry which the stored record lacks.
func (s *Store) followsUnsaved(d draft.Draft, name string, was record.Entry) bool {
	held := s.Values[name].Data
	if was.Lost() || draft.Remakeable(was) || held == nil && !d.Is(name, draft.Made) || bytes.Equal(held, d.Entry(name).Data) {
		return false
	}
	if d.Stored == nil {
		return true
	}
	stored, last := d.Stored.Values[name], was.Synced[s.id]
	return !bytes.Equal(stored.Data, was.Data) || stored.Synced[s.id].Version != last.Version || last.Encoding != "" && stored.Synced[s.id].Encoding != last.Encoding
}
