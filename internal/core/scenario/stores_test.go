package scenario

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/replica"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

// entry is what a store has under a key. Every store has named fields, as Vault does.
type entry struct {
	backend.Entry
	deleted bool
	// writer is the process that wrote it, which remembers the values that were generated for that write.
	writer    *process
	generated []string
}

// failures has, for each way in which a backend can fail a read, the answer that it gives.
var failures = map[string]ask.Reading{
	"down":    {Err: backend.Errorf(backend.Unavailable, "no answer")},
	"denying": {Err: backend.Errorf(backend.Denied, "permission denied")},
	"slow":    {Pending: true},
}

func (w *world) fail(c command) { w.failing[c.word(0)] = c.word(1) }

func (w *world) mend(c command) { delete(w.failing, c.word(0)) }

func (w *world) readStores(obj *v1alpha1.GeneratedSecret) (stores []ask.Reading, fromStore map[string]ask.Reading) {
	for _, store := range obj.Spec.Stores {
		stores = append(stores, w.read(store.BackendRef.Name, store.Key))
	}
	fromStore = map[string]ask.Reading{}
	for name, value := range obj.Spec.Values {
		if from := value.FromStore; from != nil {
			fromStore[name] = w.read(from.BackendRef.Name, from.Key)
		}
	}
	return stores, fromStore
}

func (w *world) read(store, key string) ask.Reading {
	reading, fails := failures[w.failing[store]]
	reading.Location, reading.Fields = store, true
	switch e, exists := w.stores[store+"/"+key]; {
	case fails:
	case !exists:
		reading.Err = backend.Errorf(backend.NotFound, "does not exist")
	case e.deleted:
		reading.Err = backend.Errorf(backend.Deleted, "is deleted")
	default:
		if reading.Entry = e.Entry; e.writer == w.process {
			reading.Generated = e.generated
		}
	}
	return reading
}

func (w *world) writeStore(obj *v1alpha1.GeneratedSecret, write replica.Write) {
	store := obj.Spec.Stores[write.Index]
	path := store.BackendRef.Name + "/" + store.Key
	require.Equal(w.t, w.stores[path].Version, write.Expected, "%s: the write is not for the version that was read", w.position)
	next := entry{Entry: write.Entry, writer: w.process, generated: write.Generated}
	if store.Value != "" {
		w.names.learn(store.Value, next.fields()["value"])
	}
	w.say("write store %s: %s", path, changes(w.describeEntry(w.stores[path]), w.describeEntry(next), "marks only"))
	w.putEntry(path, next)
	w.busy = true
}

func (w *world) putEntry(path string, e entry) {
	e.Version, e.Time = w.next(), w.now
	w.stores[path] = e
}

func (e entry) fields() map[string][]byte {
	var properties map[string]json.RawMessage
	_ = json.Unmarshal(e.Value, &properties) // An entry that is absent has none.
	fields := map[string][]byte{}
	for name, property := range properties {
		fields[name] = backend.DecodeField(property)
	}
	return fields
}

func (w *world) describeEntry(e entry) (parts []part) {
	fields := e.fields()
	for _, name := range shortestFirst(fields) {
		if !strings.HasPrefix(name, storeentry.MarksProperty) {
			parts = append(parts, part{name, name + "=" + w.names.learn(name, fields[name])})
		}
	}
	return parts
}

// editStore leaves the marks as they are, as a person would.
func (w *world) editStore(c command) {
	properties := map[string]json.RawMessage{}
	for name, data := range w.edited(w.stores[c.word(0)].fields(), c) {
		properties[name] = backend.EncodeField(data)
	}
	text, err := json.Marshal(properties)
	w.must(err)
	w.putEntry(c.word(0), entry{Entry: backend.Entry{Value: text}})
}

func (w *world) deleteEntry(c command) { w.stores[c.word(0)] = entry{deleted: true} }

func (w *world) snapshotStores(command) { w.snapshot = maps.Clone(w.stores) }

func (w *world) restoreStores(command) {
	clear(w.stores)
	for path, e := range w.snapshot {
		w.stores[path] = entry{Entry: e.Entry, deleted: e.deleted}
	}
}

// emptyStores empties the named store, or all of them.
func (w *world) emptyStores(c command) {
	maps.DeleteFunc(w.stores, func(path string, _ entry) bool { return strings.HasPrefix(path, c.arg("only", "")) })
}
