package input

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/storeentry"
)

// FromStores extracts every fromStore value from its reading. othersPending is true while any of spec.stores has yet to answer.
func FromStores(s *spec.Spec, readings map[string]ask.Reading, othersPending bool) (fetched Fetched, needs stage.Needs) {
	fetched = Fetched{}
	var missing []string
	for _, name := range s.Names {
		from, r := s.Parts[name].FromStore, readings[name]
		if from == nil {
			continue
		}
		if failure := r.Failure(from.BackendRef, from.Key); failure != nil {
			needs.Stop(stage.Changes, unready.Because(failure.Reason, "spec.values.%s.fromStore: %s", name, failure.Message))
		} else if r.Pending {
			needs.Await(stage.Changes)
		} else if data, err := extract(from, r); err != nil {
			missing = append(missing, fmt.Sprintf("%q: %s %s", name, storeTitle(from), err))
		} else {
			fetched[name] = data
		}
	}
	// Only once all answers are in, so that the first report names every key.
	if len(missing) > 0 && !othersPending && !needs.Awaits(stage.Changes) {
		needs.Stop(stage.Changes, unready.Because(v1alpha1.KeyNotFoundReason, "%s; put that in the store or correct the reference", strings.Join(missing, "; ")))
	}
	return fetched, needs
}

// StoreRecipe is the Recipe of a fromStore value.
func StoreRecipe(from *v1alpha1.FromStore) string {
	return fmt.Sprintf("fromStore %s %q %q %q %s", from.BackendRef, from.Key, from.Property, from.PinnedVersion(), from.Decode)
}

func storeTitle(from *v1alpha1.FromStore) string {
	text := prose.StoreEntry(from.BackendRef, from.Key)
	if version := from.PinnedVersion(); version != "" {
		text = "version " + version + " of " + text
	}
	return text
}

// extract returns the value, or completes a sentence about the entry that says why not.
func extract(from *v1alpha1.FromStore, r ask.Reading) ([]byte, error) {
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
