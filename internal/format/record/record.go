// Package record defines what Holdfast stores: the record, a Secret that holds
// the values, and the stamp, an annotation that describes them.
//
// Everything that a release has written must open in every later one. Fields
// may be added, but never renamed, removed or given a new meaning.
package record

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const (
	// Format is the version of the stored format that this release writes.
	Format = 1

	// Key is the record Secret's only key.
	Key = "record.json"

	// Suffix ends the name of every record.
	Suffix = ".holdfast-record"
)

var (
	// ErrNewer means that a later release wrote the data. Rewriting it would drop what this one cannot see.
	ErrNewer = errors.New("was written by a newer Holdfast")

	// ErrDamaged means that the data is not what any release writes.
	ErrDamaged = errors.New("is damaged")

	errNotOurs = errors.New("is the record of another Secret")
)

// Header is the part that a record and its stamp have in common.
type Header struct {
	Format int `json:"format"`
	// Lineage is drawn at random when a record is first written. Copies, renames and restores keep it.
	Lineage string `json:"lineage"`
	// Sequence rises with every change to the record. See Sequenced for the exceptions.
	Sequence int64 `json:"sequence"`
	// Secret is the name of the user's Secret.
	Secret string `json:"secret"`
	// Namespace is where it was written, which tells a copy from the original. Older data gains it with its next sequence.
	Namespace string `json:"namespace,omitempty"`
	// Holder is the name of the GeneratedSecret that may write it.
	Holder string `json:"holder"`
	// Adopted is true if the Secret was there before Holdfast.
	Adopted bool `json:"adopted,omitempty"`
	// RenamedFrom is the last spec.renamedFrom that was acted on.
	RenamedFrom string `json:"renamedFrom,omitempty"`
	// Changes counts the changes to the Secret's data since it was first written.
	Changes int64 `json:"changes,omitempty"`
	// RestartToken stands for the last of them on workloads. It is partly random, because a restore takes the count back.
	RestartToken string `json:"mark,omitempty"`
}

// Record holds the values of one Secret, including those no longer declared.
type Record struct {
	Header
	// Type is the Secret's type, for the day when it has to be created again.
	Type   corev1.SecretType `json:"type,omitempty"`
	Values map[string]Entry  `json:"values"`
	// Missed is the highest sequence that the record has only heard of, from a stamp or a status, because it had been deleted or restored.
	Missed int64 `json:"missed,omitempty"`
	// Digest is that of the Secret's data as last rendered. It must never leave the record.
	Digest string `json:"digest,omitempty"`
	// RolledOut is the value of Changes that the workloads are known to run with, and RollingSince when Changes rose above it.
	RolledOut    int64     `json:"rolledOut,omitempty"`
	RollingSince time.Time `json:"rollingSince,omitzero"`
	// Ledger lists the issued credentials that have yet to become a value or be revoked.
	Ledger []LedgerEntry `json:"ledger,omitempty"`
	// SetAside has the bytes that lost their place and exist nowhere else, the newest last.
	SetAside []Aside `json:"setAside,omitempty"`
	// Resolved is a digest of the last order of `holdfast resolve` that was carried out.
	Resolved string `json:"resolved,omitempty"`
	// Spec is the part of the GeneratedSecret's spec that the Secret was last rendered from.
	Spec json.RawMessage `json:"spec,omitempty"`
	// PublishedFor is the UID of an object that has published this Secret.
	PublishedFor types.UID `json:"publishedFor,omitempty"`
	// Left has the Secrets that the values were in before, each with the UID of the object that moved them on.
	// The map is shared between clones: replace it, never change it.
	Left map[string]types.UID `json:"left,omitempty"`
	// Brought has the ancestry of each value as it last came here from another namespace. It is shared like Left.
	Brought map[string]Vector `json:"brought,omitempty"`
	// Expects is a spec.renamedFrom in another namespace that had handed nothing over when a store or the Secret gave the values.
	Expects string `json:"expects,omitempty"`
	// Labels are those that the record's own Secret was told to have.
	Labels map[string]string `json:"labels,omitempty"`
	// Beside is a digest of the Secret's other keys, as they last stood beside its existing values. It must never leave the record.
	Beside string `json:"beside,omitempty"`
}

// Vector has, for each namespace that a value has been changed in, the last version that was made there.
type Vector = map[string]int64

// Entry is one value and its history.
type Entry struct {
	Info
	// Data is the value. It is empty if the value is known to be lost.
	Data []byte `json:"data,omitempty"`
	// Previous is the value that Data replaced.
	Previous []byte `json:"previous,omitempty"`
	// PreviousEncoding is the Encoding of Previous, if a generator made it. Without one, Previous is never re-encoded.
	PreviousEncoding string `json:"previousSpelling,omitempty"`
	// MadeFor is the UID of the object for which Data was generated or adopted.
	MadeFor types.UID `json:"madeFor,omitempty"`
	// GraceFrom is when Data was in the Secret and rolled out.
	GraceFrom time.Time `json:"graceFrom,omitzero"`
	// Basis is a digest of the inputs and settings that a derived value was last found
	// good for. It must never leave the record. Differs is what that check took exception to.
	Basis   string `json:"basis,omitempty"`
	Differs string `json:"differs,omitempty"`
	// Revoked is true if Credential has been. Only a record that was left behind says so.
	Revoked bool `json:"revoked,omitempty"`
}

// Info is what may be said of a value in the open. Nothing in it depends on the value's bytes.
type Info struct {
	// Version counts the different values that the name has had.
	Version int64 `json:"version"`
	// Revision is the highest rotation.revision seen.
	Revision int64 `json:"revision,omitempty"`
	// Refusal says why Revision rotated nothing, if so.
	Refusal   string          `json:"refusal,omitempty"`
	Origin    v1alpha1.Origin `json:"origin,omitempty"`
	CreatedAt time.Time       `json:"createdAt,omitzero"`
	Source    Source          `json:"source,omitzero"`
	// Recipe and Encoding are the generator's settings when the value was made or adopted.
	Recipe   string `json:"recipe,omitempty"`
	Encoding string `json:"spelling,omitempty"`
	// Verbatim marks bytes that no generator made, and that are therefore never re-encoded.
	Verbatim bool `json:"verbatim,omitempty"`
	// Replaces is the version that this one took the place of in the Secret, if any.
	Replaces int64 `json:"replaces,omitempty"`
	// PreviousInUse is true while a template shows that version.
	PreviousInUse bool `json:"previousInUse,omitempty"`
	// Credential is set if the value was issued.
	Credential *Credential `json:"credential,omitempty"`
	// InGit is true while Flux is known to apply the value's key.
	InGit bool `json:"inGit,omitempty"`
	// UnseatedAt is set while that cannot be seen, because an edit took the key from
	// Flux's field manager. It is the time of the last apply by Flux before the edit.
	UnseatedAt time.Time `json:"unseatedAt,omitzero"`
	// Synced has, by a digest of where each store is, the last time that it held the value.
	// The map is shared between clones: replace it, never change it.
	Synced map[string]Sync `json:"synced,omitempty"`
}

// Sync is a moment at which a record and a store agreed on a value.
type Sync struct {
	// Version is the value's version in the record.
	Version int64 `json:"version"`
	// Made is the time in the store's mark for it, if there was one.
	Made time.Time `json:"made,omitzero"`
	// Line is the line in that mark.
	Line string `json:"line,omitempty"`
	// Realm is a digest of the entry's realm, if it has one.
	Realm string `json:"realm,omitempty"`
	// At is the time of the store's entry.
	At time.Time `json:"at,omitzero"`
	// Encoding is set while the store is being given that version in another encoding, and names it.
	Encoding string `json:"spelling,omitempty"`
}

// Source is the stored form of v1alpha1.Source.
type Source struct {
	AppliedBy string `json:"appliedBy,omitempty"`
	URL       string `json:"url,omitempty"`
	Revision  string `json:"revision,omitempty"`
}

// Lost reports whether the value's bytes are gone.
func (e Entry) Lost() bool { return len(e.Data) == 0 }

// Shown returns the previous value if a template is showing it, or nil.
func (e Entry) Shown() []byte {
	if !e.PreviousInUse {
		return nil
	}
	return e.Previous
}

// Name returns the name of the record for a Secret. A name that leaves no room
// for the suffix is shortened and told apart by its digest.
func Name(secret string) string {
	const room = validation.DNS1123SubdomainMaxLength - len(Suffix)
	if len(secret) > room {
		digest := fmt.Sprintf("-%.10x", sha256.Sum256([]byte(secret)))
		secret = strings.TrimRight(secret[:room-len(digest)], ".-") + digest
	}
	return secret + Suffix
}

// IsName reports whether a Secret's name is one of those that are reserved for records.
func IsName(name string) bool { return strings.HasSuffix(name, Suffix) }

// SecretOf returns the name of the Secret that a record's own Secret is for.
func SecretOf(stored *corev1.Secret) string {
	if mayBeShortened := len(stored.Name) > validation.DNS1123SubdomainMaxLength/2; mayBeShortened {
		if r, err := Decode(stored); err == nil {
			return r.Secret
		}
	}
	return strings.TrimSuffix(stored.Name, Suffix)
}

// MayBeEmpty is false for most records that are not empty, and far cheaper than decoding them.
func MayBeEmpty(stored *corev1.Secret) bool {
	return bytes.Contains(stored.Data[Key], []byte(`"values":{}`))
}

// Clone returns a copy whose entries can be replaced without affecting r.
func (r *Record) Clone() *Record {
	clone := *r
	clone.Values = make(map[string]Entry, len(r.Values))
	maps.Copy(clone.Values, r.Values)
	clone.Ledger, clone.SetAside = slices.Clone(r.Ledger), slices.Clone(r.SetAside)
	return &clone
}

// IsBare reports whether the record has no bytes to keep. It may still have a ledger.
func (r *Record) IsBare() bool { return len(r.Values)+len(r.SetAside) == 0 }

// IsEmpty reports whether it has nothing at all left to remember.
func (r *Record) IsEmpty() bool { return r.IsBare() && len(r.Ledger) == 0 }

// Encode returns the record's stored form. Equal records give equal bytes.
func (r *Record) Encode() []byte { return encode(r) }

// Decode reads the record out of its Secret. Errors never quote the content.
func Decode(secret *corev1.Secret) (*Record, error) {
	if secret.Type != v1alpha1.RecordType {
		return nil, fmt.Errorf("is not of type %s", v1alpha1.RecordType)
	}
	if !IsName(secret.Name) {
		return nil, errNotOurs
	}
	r, err := remembered(recentRecords, string(secret.Data[Key]), parseRecord)
	if err != nil {
		return nil, err
	}
	if Name(r.Secret) != secret.Name {
		return nil, errNotOurs
	}
	return r.Clone(), nil
}

func parseRecord(text []byte) (*Record, error) {
	var r Record
	if err := decode(text, &r, &r.Header); err != nil {
		return nil, err
	}
	if r.Values == nil || !r.plausible() {
		return nil, ErrDamaged
	}
	return &r, nil
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // Only a time can fail. See plausible.
	}
	return data
}

// decode reads a record or a stamp, of which header is a part.
func decode(data []byte, into any, header *Header) error {
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	understood := strict.Decode(into) == nil && len(bytes.Trim(data[strict.InputOffset():], " \t\r\n")) == 0
	wellFormed := understood
	if !understood {
		// The header by itself, because a field that fails can end the decoding before it.
		wellFormed = errors.Join(json.Unmarshal(data, header), json.Unmarshal(data, into)) == nil
	}
	switch {
	case header.Format > Format:
		return ErrNewer
	case !wellFormed, header.Format < 1, header.Lineage == "", header.Sequence < 1:
		return ErrDamaged
	case !understood:
		return ErrNewer
	}
	return nil
}

// LastSpec returns the part of a spec that the Secret was last rendered from, if the record, which may be nil, has it.
func (r *Record) LastSpec() (spec v1alpha1.GeneratedSecretSpec, has bool) {
	if r == nil || json.Unmarshal(r.Spec, &spec) != nil {
		return v1alpha1.GeneratedSecretSpec{}, false
	}
	return spec, true
}
