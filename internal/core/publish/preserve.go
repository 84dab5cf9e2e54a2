package publish

import (
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// preserve sets aside what a write would take out of the Secret, and returns the keys whose bytes are then among those set aside.
func preserve(e *draft.Editor, keys ...string) (kept []string, _ *unready.Problem) {
	for _, key := range keys {
		if needsNoKeeping(e.Draft, key) {
			continue
		}
		data, from := e.Live.Data[key], record.SecretSide
		if aside, _ := e.Aside(key, data); aside.From == record.RecordSide && e.Live.Manages(key) {
			from = record.RecordSide // Holdfast wrote them, so they are no edit.
		}
		if problem := e.Preserve(key, from, data); problem != nil {
			return nil, problem
		}
		if _, aside := e.Aside(key, data); aside && len(data) > 0 {
			kept = append(kept, key)
		}
	}
	return kept, nil
}

// needsNoKeeping reports whether a key is as Holdfast wrote it, and either was made from values that the record has, or was replaced as asked.
func needsNoKeeping(d draft.Draft, key string) bool {
	// A backup can have an edit in it, so a key that was restored is intact only if the record knows the Secret's data.
	intact := d.Live.Manages(key) || d.Stamp.Wrote(key) && d.Stored != nil && record.KeysDigest(d.Live.Data, d.Stamp.AllKeys()) == d.Stored.Digest
	if d.Foreign || !intact {
		return false
	}
	was, entry := d.LastPublished(key), d.Entry(key)
	if d.Stamp != nil && slices.Contains(d.Stamp.Templates, key) || d.Stamp == nil && entry.Version == 0 && slices.Contains(d.Status.Published.Keys, key) {
		return !renderedFromLost(d)
	}
	reencoded := was.Version == entry.Version && was.Encoding != entry.Encoding
	droppedForRoom := entry.Replaces > 0 && was.Version == entry.Replaces && len(entry.Previous) == 0
	return draft.Remakeable(entry) || entry.Origin == v1alpha1.OriginRead || !entry.Lost() && (reencoded || droppedForRoom)
}

// renderedFromLost reports whether the Secret's templates may show the last copy of a value that the record lacks.
func renderedFromLost(d draft.Draft) bool {
	return d.Stamp != nil && dict.Any(d.Stamp.Values, func(name string, stamped record.Info) bool {
		entry, known := d.Starting[name]
		return known && (entry.Lost() || stamped.PreviousInUse && len(entry.Previous) == 0)
	})
}
