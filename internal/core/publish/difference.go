package publish

import (
	"bytes"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Fields names keys, labels and annotations of a Secret.
type Fields struct {
	Keys, Labels, Annotations []string
}

// Empty reports whether nothing is named.
func (p Fields) Empty() bool { return len(p.Keys)+len(p.Labels)+len(p.Annotations) == 0 }

// difference is how the live Secret departs from the desired one.
type difference struct {
	desired  *corev1.Secret
	changed  []string // Keys that are absent or have other bytes.
	dropped  Fields   // What Holdfast wrote and is to go.
	metadata bool
	recreate bool
}

func (diff difference) isNone() bool {
	return len(diff.changed) == 0 && diff.dropped.Empty() && !diff.metadata && !diff.recreate
}

func compare(d draft.Draft, desired *corev1.Secret) difference {
	live, diff := d.Live, difference{desired: desired}
	var written record.Written
	if d.Stamp != nil && !d.Foreign {
		written = d.Stamp.Written
	}
	diff.changed = dict.Where(desired.Data, func(key string, want []byte) bool {
		data, present := live.Data[key]
		return !present || !bytes.Equal(data, want)
	})
	diff.dropped = Fields{
		Keys: dict.Where(live.Data, func(key string, _ []byte) bool {
			_, wanted := desired.Data[key]
			return !wanted && mayDrop(d, key, written)
		}),
		Labels:      unwanted(live, live.Labels, desired.Labels, written.Labels, ownership.Label),
		Annotations: unwanted(live, live.Annotations, desired.Annotations, written.Annotations, ownership.Annotation),
	}

	frozen, freeze := live.IsImmutable(), d.Spec.Secret.Immutable
	thaw := !freeze && (written.Immutable && !d.Record().Adopted || live.Ours(ownership.ImmutableFlag) && len(live.Others(ownership.ImmutableFlag)) == 0)
	// ManagedLabel only saves a request, so it is not worth a write, nor a fight with an owner that resets labels.
	diff.metadata = freeze && !frozen || !dict.Includes(live.Labels, d.Spec.Secret.Labels) || !dict.Includes(live.Annotations, desired.Annotations)
	diff.recreate = live.Exists && live.Type != desired.Type || frozen && (thaw || len(diff.changed)+len(diff.dropped.Keys) > 0)
	return diff
}

// mayDrop reports whether a key that is no longer wanted is Holdfast's to take out.
func mayDrop(d draft.Draft, key string, written record.Written) bool {
	// Not by the status: it lags, and someone may have put the key back since.
	ours := slices.Contains(written.AllKeys(), key) || d.Live.Manages(key)
	adoptedAsHidden := d.Spec.Parts[key].Hidden && !d.Live.FluxManages(key)
	return (ours || adoptedAsHidden) && d.Enforcer(key) == "" && !d.Entry(key).InGit && !d.Is(key, draft.Disputed) && !isLeftToProgram(d, key)
}

// isLeftToProgram reports whether an existing value's key stays because a program writes it. Undeclaring
// tls.crt must not take it out of cert-manager's Secret, and a hidden key that comes back is not fought over.
func isLeftToProgram(d draft.Draft, key string) bool {
	entry := d.Entry(key)
	cameBack := d.Stamp != nil && d.Stamp.Values[key].Version > 0 && !d.Stamp.Wrote(key)
	return entry.Verbatim && entry.Recipe == "" && (!d.Spec.HasKey(key) || cameBack) &&
		slices.ContainsFunc(d.Live.Programs(key), func(manager string) bool { return !ownership.IsFlux(manager) && !d.Live.WroteStamp(manager) })
}

// unwanted returns the labels or annotations that Holdfast set and that are no longer declared.
func unwanted(live *ownership.Secret, present, desired map[string]string, written []string, at func(string) ownership.Field) []string {
	return dict.Where(present, func(key, _ string) bool {
		_, wanted := desired[key]
		return !wanted && (live.Ours(at(key)) || slices.Contains(written, key)) && live.Enforcer(at(key)) == ""
	})
}
