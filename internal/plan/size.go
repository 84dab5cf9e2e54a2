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
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Two hundred RSA keys take minutes to make, and then do not fit in a record. So validation adds up
// the least that the record can take. The sum is never too high: a value that exists, as after an
// adoption or an edit of its length, counts as it is. What the sum lets through, seal still refuses.

// usualEntry is more than a value's entry takes in a record, apart from its bytes and any long names.
const usualEntry = 1024

func (p *planner) validateSize() *Problem {
	sizes, roughly := make(map[string]int, len(p.names)), 0
	for _, name := range p.names {
		sizes[name] = spec.MinSize(p.parts, name)
		roughly += usualEntry + base64.StdEncoding.EncodedLen(sizes[name])
	}
	// Validate has no facts, and its verdict decides whether backends are asked at all. It must not be the stricter.
	if roughly <= corev1.MaxSecretSize || p.Now.IsZero() && len(BackendsOf(p.Object)) > 0 {
		return nil
	}
	if size := p.leastRecordSize(sizes); size > corev1.MaxSecretSize {
		return invalidf("spec.values: the record would take at least %d KiB, over a Secret's limit of 1 MiB; declare fewer or shorter values, or spread them over several objects", size>>10)
	}
	return nil
}

// leastRecordSize takes the size of each value if it were made now.
func (p *planner) leastRecordSize(declared map[string]int) (size int) {
	existing, sizes := p.existingSizes(), map[string]int{}
	for _, name := range p.names {
		sizes[name] = declared[name]
		if length, exists := existing[name]; exists {
			sizes[name] = min(length, declared[name]) // A rotation may shorten it.
		}
	}
	// The public half of a key that is shorter than declared is shorter too.
	for _, name := range p.derived {
		if slices.ContainsFunc(p.parts[name].Inputs, func(in spec.Input) bool { return in.Secret == nil && sizes[in.Key] < declared[in.Key] }) {
			sizes[name] = 0
		}
	}

	outline := record.Record{Values: map[string]record.Entry{}}
	for _, name := range p.names {
		if _, exists := existing[name]; !exists {
			outline.Values[name] = p.outlineOfNew(name)
		}
		if sizes[name] > 0 {
			size += len(`,"data":""`) + base64.StdEncoding.EncodedLen(sizes[name])
		}
	}
	return size + len(outline.Encode())
}

// outlineOfNew returns what the entry of a value that is yet to be made is sure to have, apart from its bytes.
func (p *planner) outlineOfNew(name string) (entry record.Entry) {
	part := p.parts[name]
	if part.Generator == nil && part.Deriver == nil {
		return entry
	}
	entry.Origin, entry.CreatedAt, entry.MadeFor, entry.Source = v1alpha1.OriginGenerated, time.Unix(0, 0).UTC(), p.Object.UID, record.Source(p.Source)
	if entry.Recipe, entry.Spelling = p.settings(name); part.Deriver != nil {
		entry.Recipe, entry.Basis = part.Deriver.Recipe(), strings.Repeat("0", 2*sha256.Size)
	}
	return entry
}

// existingSizes returns the length of the shortest copy of each value that may not have to be made. Zero is unknown.
func (p *planner) existingSizes() map[string]int {
	sizes := map[string]int{}
	note := func(name string, length int) {
		if known, ok := sizes[name]; !ok || length < known {
			sizes[name] = length
		}
	}
	for _, place := range append([]Place{p.Target}, p.Former...) {
		if place.Secret != nil {
			for name, data := range place.Secret.Data {
				note(name, len(data))
			}
		}
		if recalled, _ := Recall(place); recalled != nil { // What cannot be read is reported later.
			for name, entry := range recalled.Values {
				note(name, len(entry.Data))
			}
		}
	}
	for _, value := range p.status.Values {
		if _, seen := sizes[value.Name]; !seen {
			sizes[value.Name] = 0
		}
	}
	for i, store := range p.spec.Stores {
		for _, name := range p.covered(store) {
			if _, seen := sizes[name]; !seen && (i >= len(p.Stores) || p.Stores[i].mayHold(store, name)) {
				sizes[name] = 0
			}
		}
	}
	return sizes
}

// mayHold is false only if the store has answered, and the value's name is not in its entry.
func (r Reading) mayHold(store v1alpha1.Store, name string) bool {
	switch {
	case r.Pending || r.Problem != nil:
		return true
	case r.Err != nil:
		return r.Err.Kind != backend.NotFound
	}
	return store.Value != "" || bytes.Contains(r.Entry.Value, []byte(`"`+name+`"`))
}
