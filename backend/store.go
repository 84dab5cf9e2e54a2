package backend

import (
	"context"
	"encoding/json"
	"time"
	"unicode/utf8"
)

// A Store keeps entries outside the namespace. It is safe for concurrent use,
// obeys its context's deadline, and fails with an *Error. It never deletes.
// Package conformance tests an implementation.
type Store interface {
	Client

	// Read returns an entry. NotFound is a promise that Write may create it, so
	// it never stands for a refusal, an outage or a deleted entry.
	Read(ctx context.Context, query Query) (Entry, error)

	// Write makes entry current, if the current version is expected or, with "",
	// there is none. Otherwise it fails with Conflict. It returns the entry as
	// Read would. After Unavailable, the write may or may not have happened.
	Write(ctx context.Context, key string, entry Entry, expected string) (Entry, error)
}

// A Recoverer is a Store that can undo the deletion of an entry.
type Recoverer interface {
	// Recover starts bringing an entry back. Until it is back, Write fails with Conflict.
	Recover(ctx context.Context, key string) error
}

// Query says what to read.
type Query struct {
	Key string
	// Version pins a version. The default is the current one.
	Version string
	// Bookkeeping asks for Label and Time, which cost some stores further calls and permissions.
	Bookkeeping bool
}

// MaxLabel is the length of the longest Label.
const MaxLabel = 40

// Entry is one version of what a Store holds under a key.
type Entry struct {
	// Value is any bytes. For a store of named fields, such as Vault, it is a
	// JSON object whose properties are spelled as by EncodeField.
	Value []byte
	// Label is lower-case letters, digits and hyphens that are stored atomically
	// with Value and belong to this version alone. A store of named fields gets none.
	Label string
	// Owner names the writer, for Error.Owner. Read need not return it.
	Owner string

	// Version identifies this version. The store sets it.
	Version string
	// Time is when this version was written, by the store's clock. The store sets it.
	Time time.Time
	// Realm names the account or cluster that the entry is in, if the credential
	// and not the backend's spec decides that. The store sets it.
	Realm string
	// Shadowed is true if the store's other readers see another value, left by a
	// writer that lost a race. Writing this entry again mends that.
	Shadowed bool
}

type binaryField struct {
	Base64 []byte `json:"base64"`
}

// EncodeField spells bytes as a JSON property: a string if they are text, else {"base64": "..."}.
func EncodeField(data []byte) json.RawMessage {
	var v any = binaryField{data}
	if utf8.Valid(data) {
		v = string(data)
	}
	encoded, _ := json.Marshal(v) // Neither type can fail.
	return encoded
}

// DecodeField reverses EncodeField. Null is empty, and any other JSON stands for its own text.
func DecodeField(field json.RawMessage) []byte {
	var text string
	if json.Unmarshal(field, &text) == nil {
		return []byte(text)
	}
	var binary map[string][]byte
	if json.Unmarshal(field, &binary) == nil && len(binary) == 1 && binary["base64"] != nil {
		return binary["base64"]
	}
	return field
}
