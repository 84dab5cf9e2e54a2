package draft

import (
	"cmp"
	"slices"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// The record is written before the Secret, and the Secret before the status. So the record can have
// bytes that no workload has seen. These questions tell what has been published, and since when.

// LastPublished returns the highest version and revision that a stamp or the status has for a value.
func (d Draft) LastPublished(name string) record.Info {
	var info record.Info
	if d.Stamp != nil {
		info = d.Stamp.Values[name]
	}
	// The status can miss a publication that a rename followed closely.
	for _, stamp := range d.formerStamps {
		if theirs := stamp.Values[name]; stamp.Lineage == d.record.Lineage && info.Version < theirs.Version && theirs.Version <= d.Entry(name).Version {
			info = theirs
		}
	}
	if seen := history.Reported(d.Object, name); seen.Name != "" {
		info.Version, info.Revision = max(info.Version, seen.Version, 1), max(info.Revision, seen.Revision)
	}
	return info
}

// IsPublished reports whether a value's present version has reached the Secret.
func (d Draft) IsPublished(name string) bool {
	return d.LastPublished(name).Version >= d.Entry(name).Version
}

// OnlyPublishedElsewhere reports whether a value's present version is in a Secret that a rename made, and not yet in
// the one that the object has gone back to. Workloads may run with either, so the next version follows once both have this one.
func (d Draft) OnlyPublishedElsewhere(name string) bool {
	entry := d.Entry(name)
	if d.Stamp == nil || d.Status.Published.SecretName != d.Target.Name || entry.Lost() {
		return false
	}
	return max(d.Stamp.Values[name].Version, history.Reported(d.Object, name).Version) < entry.Version && d.IsPublished(name)
}

// HasPublished reports whether the record or the status shows a publication of any values.
func (d Draft) HasPublished() bool { return d.record.Digest != "" || len(d.Status.Values) > 0 }

// NeverPublished reports whether this object made a value's first version, and nobody has seen it yet.
// A key that reached the Secret first then wins, as it would have if the cache had shown it in time.
func (d Draft) NeverPublished(name string) bool {
	entry := d.Entry(name)
	if entry.MadeFor != d.Object.UID || entry.Replaces != 0 || d.LastPublished(name).Version != 0 || d.Carried != nil {
		return false
	}
	// `kubectl replace` drops the stamp, and the status may be missing or late. The field managers then still tell.
	wasWritten := d.Stamp == nil && len(d.Status.Values) == 0 && d.Stored != nil && d.Stored.Digest != "" && slices.Contains(d.Live.Managers(), v1alpha1.ControllerName)
	return !wasWritten
}

// Unseen reports whether a value was generated and is NeverPublished. Nothing can depend on such bytes, so no lock holds them.
func (d Draft) Unseen(name string) bool {
	return d.Starting[name].Origin == v1alpha1.OriginGenerated && d.NeverPublished(name)
}

// Wrote reports whether a key of the live Secret is one that Holdfast put there.
func (d Draft) Wrote(key string) bool {
	last := d.Status.Published
	switch {
	case d.Foreign:
		return false
	case d.Stamp.Wrote(key), d.Live.Manages(key), last.SecretName == d.Target.Name && slices.Contains(last.Keys, key):
		return true
	case d.Stamp != nil:
		return false
	}
	lastSpec, _ := d.Stored.LastSpec()
	_, rendered := lastSpec.Secret.Template[key]
	return rendered
}

// WroteSincePruning is Wrote, except that what an earlier object wrote does not count for a key that has gone. Git may have had it since.
func (d Draft) WroteSincePruning(key string) bool {
	return d.Wrote(key) && (len(d.Status.Values) > 0 || d.Live.Data[key] != nil)
}

// Rolling reports whether workloads have yet to run with the Secret's data.
func (d Draft) Rolling() bool { return d.record.RolledOut < d.record.Changes }

// RolloutReported reports whether the status says that they have.
func (d Draft) RolloutReported() bool {
	return apimeta.IsStatusConditionTrue(d.Status.Conditions, v1alpha1.RollingOutCondition)
}

// GraceEnd returns when a value's grace period ends, or zero if it has not begun or never ends.
func (d Draft) GraceEnd(name string, from time.Time) time.Time {
	grace := spec.GracePeriod(d.Spec.Parts[name].Value, d.DefaultGrace)
	if from.IsZero() || grace == spec.Forever {
		return time.Time{}
	}
	return from.Add(grace)
}

// InGrace reports whether templates are to see the bytes that a value's present ones replaced.
func (d Draft) InGrace(name string) bool {
	entry := d.Entry(name)
	from := entry.GraceFrom
	if len(entry.Previous) == 0 {
		from = cmp.Or(from, entry.CreatedAt) // The start was lost with the bytes.
	}
	end := d.GraceEnd(name, from)
	return entry.Replaces > 0 && spec.GracePeriod(d.Spec.Parts[name].Value, d.DefaultGrace) > 0 && (end.IsZero() || d.Now.Before(end))
}

// IssuedElsewhere reports whether an entry's credential belongs to another cluster or namespace.
func (d Draft) IssuedElsewhere(entry record.Entry) bool {
	return entry.Credential != nil && entry.Credential.Home != d.Home
}
