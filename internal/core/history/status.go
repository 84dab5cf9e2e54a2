package history

import (
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Reported returns what an object's status says of a value, or the zero ValueStatus.
func Reported(obj *v1alpha1.GeneratedSecret, name string) v1alpha1.ValueStatus {
	if i := slices.IndexFunc(obj.Status.Values, func(v v1alpha1.ValueStatus) bool { return v.Name == name }); i >= 0 {
		return obj.Status.Values[i]
	}
	return v1alpha1.ValueStatus{}
}

// WithStatus returns a record with what only the status remembers: that a value, or another version of it, once existed. stamp may be nil.
func WithStatus(r *record.Record, stamp *record.Stamp, status v1alpha1.GeneratedSecretStatus) *record.Record {
	r = r.Clone()
	sameLineage, sameSequence := status.Published.Lineage == r.Lineage, status.Published.Sequence == r.Sequence
	if sameLineage && r.Sequence < status.Published.Sequence {
		// The record is from before the last publication, so it cannot say what that held.
		r.Sequence, r.Missed, r.Digest, r.Spec = status.Published.Sequence, status.Published.Sequence, "", nil
	}
	for _, seen := range status.Values {
		entry, known := r.Values[seen.Name]
		twin := sameLineage && (stamp == nil || stamp.Values[seen.Name].Version < entry.Version) && isUnpublishedTwin(entry, seen, sameSequence)
		if twin {
			entry.Data, r.Digest = nil, ""
		}
		if theirs := statusCopy(seen); twin || !known || sameLineage && Compare(entry, theirs) == Behind {
			if sameLineage {
				theirs.Credential = attemptAt(r, seen)
			}
			entry, _ = Merge(entry, theirs, FromWitness)
		}
		entry.Revision = max(entry.Revision, seen.Revision)
		r.Values[seen.Name] = entry
	}
	return r
}

// isUnpublishedTwin is for a record that was lost between a rotation and its publication, so that the version was made
// again, and is then restored. It reports whether the status has seen other bytes under the entry's version.
func isUnpublishedTwin(entry record.Entry, seen v1alpha1.ValueStatus, sameSequence bool) bool {
	differs := !entry.CreatedAt.Equal(seen.CreatedAt.Time) || sameSequence && entry.Revision < seen.Revision
	return differs && entry.Version == seen.Version && entry.Replaces > 0 && entry.GraceFrom.IsZero() && entry.Origin == v1alpha1.OriginGenerated && entry.Credential == nil
}

func statusCopy(seen v1alpha1.ValueStatus) record.Entry {
	info := record.Info{Version: seen.Version, Origin: seen.Origin, CreatedAt: seen.CreatedAt.UTC(), Source: record.Source(seen.Source)}
	info.Replaces, info.PreviousInUse = seen.Replaces, seen.PreviousInUse
	return record.Entry{Info: info}
}

// attemptAt is for a restored record that knows a version only as an attempt. Left as one, its credential would be revoked while in use.
func attemptAt(r *record.Record, seen v1alpha1.ValueStatus) *record.Credential {
	for _, listed := range slices.Backward(r.Ledger) {
		if listed.State == record.Pending && listed.Value == seen.Name && listed.Version == seen.Version {
			return &listed.Credential
		}
	}
	return nil
}
