package plan

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

// surveySources extracts every fromStore value. One that is missing blocks all
// changes, so that the Secret is never a mix of old and new.
func (p *planner) surveySources() {
	var missing []string
	for _, name := range p.names {
		from, r := p.parts[name].FromStore, p.Sources[name]
		if from == nil {
			continue
		}
		if failure := r.failure(from.BackendRef, from.Key); failure != nil {
			p.outlook.block(problemf(failure.Reason, "spec.values.%s.fromStore: %s", name, failure.Message))
		} else if r.Pending {
			p.outlook.pending = true
		} else if data, err := extract(from, r); err != nil {
			missing = append(missing, fmt.Sprintf("%q: %s %s", name, describeSource(from), err))
		} else {
			p.fetched[name] = data
		}
	}
	// Only once all answers are in, so that the first report names every key.
	if len(missing) > 0 && !p.outlook.pending {
		p.outlook.block(problemf(v1alpha1.KeyNotFoundReason, "%s; put that in the store or correct the reference", strings.Join(missing, "; ")))
	}
}

func describeSource(from *v1alpha1.FromStore) string {
	text := describeEntry(from.BackendRef, from.Key)
	if version := from.PinnedVersion(); version != "" {
		text = "version " + version + " of " + text
	}
	return text
}

// extract returns the value, or completes a sentence about the entry that says why not.
func extract(from *v1alpha1.FromStore, r Reading) ([]byte, error) {
	if r.Err != nil {
		return nil, r.Err
	}
	data, err := storeentry.Extract(r.Entry, r.Fields, from.Property)
	if err == nil && from.Decode != "" {
		unwrapped := strings.NewReplacer("-", "+", "_", "/").Replace(strings.Join(strings.Fields(string(data)), ""))
		if data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(unwrapped, "=")); err != nil {
			return nil, errors.New("holds something that is not base64")
		}
	}
	switch {
	case err != nil || len(data) > 0:
		return data, err
	case from.Property != "":
		return nil, fmt.Errorf("has no property %q, or an empty one", from.Property)
	}
	return nil, errors.New("is empty")
}

// sourceOf says where a value is read from: as a recipe, which is stored and so is fixed, and for messages.
func (p *planner) sourceOf(name string) (recipe, title string) {
	if from := p.parts[name].FromSecret; from != nil {
		return fmt.Sprintf("fromSecret %q %q %q", from.Namespace, from.Name, p.sourceKey(name)), describeKey(from.SecretSource, p.sourceKey(name))
	}
	from := p.parts[name].FromStore
	return storeRecipe(from), describeSource(from)
}

func storeRecipe(from *v1alpha1.FromStore) string {
	return fmt.Sprintf("fromStore %s %q %q %q %s", from.BackendRef, from.Key, from.Property, from.PinnedVersion(), from.Decode)
}

// takeSources puts the fromStore and fromSecret values in the record.
func (p *planner) takeSources() (problem *Problem) {
	for _, name := range sortedKeys(p.fetched) {
		problem = cmp.Or(problem, p.takeSource(name, p.fetched[name]))
	}
	return problem
}

func (p *planner) takeSource(name string, data []byte) *Problem {
	recipe, title := p.sourceOf(name)
	held, known := p.record.Values[name]
	live, inSecret := p.live.value(name)
	takeSource := []record.Side{record.StoreSide}
	switch {
	case bytes.Equal(data, held.Data):
	case !known && inSecret && !bytes.Equal(live, data) && !p.wrote(name) && p.ruling(p.inSecret(name, takeSource...)) == "":
		return conflictf("Secret %q already has another value for %q than %s; to go on with the Secret's, declare it as existing; to use the source's and keep the other, run %s",
			p.Target.Name, name, title, p.resolveWith(record.StoreSide, name))
	case held.Lost() || !p.locked(name):
		// Bytes that were generated or adopted exist nowhere else, and the source's next change would displace them.
		if held.Origin != v1alpha1.OriginRead && !held.Lost() && p.setAside(name, record.RecordSide, held.Data) == nil {
			return p.noRoom(name, record.RecordSide)
		}
		held = p.replace(name, held, data, v1alpha1.OriginRead)
	case p.ruling(dispute{name, record.StoreSide, data, takeSource}) != "":
		held = p.choose(name, held, data, v1alpha1.OriginRead)
	default:
		problem := storeConflictf("%q is locked and %s now has another value; to go on with the locked one, declare it as existing; to use the source's and keep the other, run %s",
			name, title, p.resolveWith(record.StoreSide, name))
		if p.parts[name].FromSecret != nil {
			problem.Reason = v1alpha1.SecretConflictReason
		}
		return problem
	}
	held.Recipe, held.Spelling = recipe, ""
	p.record.Values[name] = held
	return nil
}

// needsBackends reports whether a value cannot be told without calling a backend.
func (p *planner) needsBackends() bool {
	return slices.ContainsFunc(p.names, func(name string) bool {
		held := p.record.Values[name]
		if p.parts[name].FromStore != nil {
			recipe, _ := p.sourceOf(name)
			return held.Lost() || held.Recipe != recipe
		}
		return held.Lost() && (p.parts[name].Request != nil || len(p.spec.Stores) > 0) || p.issues(name) && held.Credential == nil
	})
}
