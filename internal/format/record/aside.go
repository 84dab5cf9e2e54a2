package record

import (
	"bytes"
	"slices"
	"time"
)

// Side is one of the places that can have bytes for a key.
type Side string

// The sides. For a value that is read from another Secret, that Secret is its store.
const (
	SecretSide Side = "secret"
	RecordSide Side = "record"
	StoreSide  Side = "store"
	BackupSide Side = "backup"
	// CommandSide has the bytes that `holdfast set` was given, until they are the value.
	CommandSide Side = "command"
	// PrunedSide has the keys of a Secret that was pruned before they had been adopted.
	PrunedSide Side = "pruned Secret"
)

// Sides lists those that can win a conflict.
var Sides = []Side{SecretSide, RecordSide, StoreSide, BackupSide}

// Aside is bytes that Holdfast found under a key and did not keep as its value: an edit
// that it undid, or one side of a conflict. They stay until someone has them forgotten.
type Aside struct {
	Key  string    `json:"key"`
	Data []byte    `json:"data,omitempty"`
	From Side      `json:"from"`
	At   time.Time `json:"at"`
	// Deferred is true while they wait to be followed, because a program wrote them together with a key that is in conflict.
	Deferred bool `json:"held,omitempty"`
	// Shown is true for the previous value that a template was showing beside the bytes of the next aside.
	Shown bool `json:"shown,omitempty"`
	// Ruling is the side that someone chose in a conflict over these bytes, until every copy
	// has followed. RuledAt is the record's sequence when they did.
	Ruling  Side  `json:"ruling,omitempty"`
	RuledAt int64 `json:"ruledAt,omitempty"`
	// Rejected is true once a ruling against them has been carried out.
	Rejected bool `json:"rejected,omitempty"`
}

// Is reports whether the aside is of these bytes under this key.
func (a Aside) Is(key string, data []byte) bool { return a.Key == key && bytes.Equal(a.Data, data) }

// HasLost reports whether someone has ruled against the bytes.
func (a Aside) HasLost() bool { return a.Rejected || a.Ruling != "" && a.Ruling != a.From }

// Has reports whether the record has these bytes for a key, as its value or otherwise.
func (r *Record) Has(key string, data []byte) bool {
	entry := r.Values[key]
	return bytes.Equal(data, entry.Data) || bytes.Equal(data, entry.Previous) ||
		slices.ContainsFunc(r.SetAside, func(a Aside) bool { return a.Is(key, data) })
}

// NewestAside returns the last bytes that a side had for a key, or the zero Aside.
func NewestAside(asides []Aside, key string, from Side) Aside {
	for _, a := range slices.Backward(asides) {
		if a.Key == key && a.From == from {
			return a
		}
	}
	return Aside{}
}

// ShownBeside returns the previous value that was set aside together with some bytes, or nil.
func ShownBeside(asides []Aside, of Aside) []byte {
	i := slices.IndexFunc(asides, func(a Aside) bool { return a.Is(of.Key, of.Data) })
	if i < 1 || of.From != BackupSide || !asides[i-1].Shown || asides[i-1].Key != of.Key {
		return nil
	}
	return asides[i-1].Data
}
