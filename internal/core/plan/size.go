package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Two hundred RSA keys take minutes to make, and then do not fit in a record. So validation adds up
// the least that the record can take. The sum is never too high: a value that exists, as after an
// adoption or an edit of its length, counts as it is. What the sum lets through, sealing still refuses.

// usualEntry is more than a value's entry takes in a record, apart from its bytes and any long names.
const usualEntry = 1024

// compile is the validation of a spec, with what only the facts can tell.
func (f Facts) compile() (*spec.Spec, *unready.Problem) {
	s, problem := f.Catalogue.Compile(f.Object)
	if problem != nil {
		return s, problem
	}
	return s, f.checkSize(s)
}

func (f Facts) checkSize(s *spec.Spec) *unready.Problem {
	sizes, roughly := make(map[string]int, len(s.Names)), 0
	for _, name := range s.Names {
		sizes[name] = spec.MinSize(s.Parts, name)
		roughly += usualEntry + base64.StdEncoding.EncodedLen(sizes[name])
	}
	// Validate has no facts, and its verdict decides whether backends are asked at all. It must not be the stricter.
	if roughly <= corev1.MaxSecretSize || f.Now.IsZero() && len(f.Catalogue.BackendsOf(f.Object)) > 0 {
		return nil
	}
	if size := f.leastRecordSize(s, sizes); size > corev1.MaxSecretSize {
		return unready.Invalid("spec.values: the record would take at least %d KiB, over a Secret's limit of 1 MiB; declare fewer or shorter values, or spread them over several objects", size>>10)
	}
	return nil
}

// leastRecordSize takes the size of each value if it were made now.
func (f Facts) leastRecordSize(s *spec.Spec, declared map[string]int) (size int) {
	existing, sizes := f.existingSizes(s), map[string]int{}
	for _, name := range s.Names {
		sizes[name] = declared[name]
		if length, exists := existing[name]; exists {
			sizes[name] = min(length, declared[name]) // A rotation may shorten it.
		}
	}
	// The public half of a key that is shorter than declared is shorter too.
	for _, name := range s.Derived {
		if slices.ContainsFunc(s.Parts[name].Inputs, func(in spec.Input) bool { return in.Secret == nil && sizes[in.Key] < declared[in.Key] }) {
			sizes[name] = 0
		}
	}

	outline := record.Record{Values: map[string]record.Entry{}}
	for _, name := range s.Names {
		if _, exists := existing[name]; !exists {
			outline.Values[name] = f.outlineOfNew(s, name)
		}
		if sizes[name] > 0 {
			size += len(`,"data":""`) + base64.StdEncoding.EncodedLen(sizes[name])
		}
	}
	return size + len(outline.Encode())
}

// outlineOfNew returns what the entry of a value that is yet to be made is sure to have, apart from its bytes.
func (f Facts) outlineOfNew(s *spec.Spec, name string) (entry record.Entry) {
	part := s.Parts[name]
	if part.Generator == nil && part.Deriver == nil {
		return entry
	}
	entry.Origin, entry.CreatedAt, entry.MadeFor, entry.Source = v1alpha1.OriginGenerated, time.Unix(0, 0).UTC(), f.Object.UID, record.Source(f.Source)
	entry.Recipe, entry.Encoding = s.Settings(name)
	if part.Deriver != nil {
		entry.Recipe, entry.Basis = part.Deriver.Recipe(), strings.Repeat("0", 2*sha256.Size)
	}
	return entry
}

// existingSizes returns the length of the shortest copy of each value that may not have to be made. Zero is unknown.
func (f Facts) existingSizes(s *spec.Spec) map[string]int {
	sizes := map[string]int{}
	note := func(name string, length int) {
		if known, ok := sizes[name]; !ok || length < known {
			sizes[name] = length
		}
	}
	for _, place := range append([]history.Place{f.Target}, f.Former...) {
		if place.Secret != nil {
			for name, data := range place.Secret.Data {
				note(name, len(data))
			}
		}
		if recalled, _ := place.Values(); recalled != nil { // What cannot be read is reported later.
			for name, entry := range recalled.Values {
				note(name, len(entry.Data))
			}
		}
	}
	for _, value := range f.Object.Status.Values {
		if _, seen := sizes[value.Name]; !seen {
			sizes[value.Name] = 0
		}
	}
	for i, store := range s.Stores {
		for _, name := range s.KeptIn(store) {
			if _, seen := sizes[name]; !seen && (i >= len(f.Stores) || mayHold(f.Stores[i], store, name)) {
				sizes[name] = 0
			}
		}
	}
	return sizes
}

// mayHold is false only if the store has answered, and the value's name is not in its entry.
func mayHold(r ask.Reading, store v1alpha1.Store, name string) bool {
	switch {
	case r.Pending || r.Problem != nil:
		return true
	case r.Err != nil:
		return r.Err.Kind != backend.NotFound
	}
	return store.Value != "" || bytes.Contains(r.Entry.Value, []byte(`"`+name+`"`))
}
