package publish

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

const (
	// Workloads are polled, and only while they roll, so that none has to be cached.
	rolloutPoll, stuckPoll = 2 * time.Second, 30 * time.Second

	stuckAfter = 15 * time.Minute
)

// Rollout is one that is under way.
type Rollout struct {
	// Reason and Message are those of the RollingOut condition.
	Reason, Message string
	// Restart is to be made, unless nil.
	Restart *Restart
}

// Restart is the setting of a token in the pod templates of workloads.
type Restart struct {
	Workloads []v1alpha1.Workload
	// Secret is the one that the token is for.
	Secret, Token string
}

// RollOut restarts the workloads, and notes when they are through. It waits while there is still something to write. The Rollout is nil if there is none.
func RollOut(d draft.Draft, writing bool, answers ask.Answers) (_ draft.Draft, _ *Rollout, needs stage.Needs) {
	if !d.Rolling() {
		return d, nil, needs
	}
	rollout := &Rollout{Reason: meta.ProgressingReason, Message: "waiting for the workloads in spec.rollout to run with the new data"}
	if writing || d.Spec.Suspend || d.Mode == draft.Repair {
		return d, rollout, needs
	}
	token, done := d.Record().RestartToken, true
	overdue := d.Now.Sub(cmp.Or(d.Record().RollingSince, d.Now)) > stuckAfter
	var restart []v1alpha1.Workload
	var obstacles []string
	for _, workload := range d.Spec.Rollout {
		state, inspected := answers.Workloads[workload]
		if !inspected {
			needs.Ask.Workloads, needs.Ask.Secret = append(needs.Ask.Workloads, workload), d.Target.Name
			continue
		}
		if state.Token != token && state.Obstacle != ask.Missing {
			restart, state = append(restart, workload), ask.WorkloadState{}
		}
		done = done && state.Done
		if !state.Done && (state.Obstacle != "" || overdue) {
			obstacles = append(obstacles, workload.String()+" "+cmp.Or(state.Obstacle, "is not through after "+stuckAfter.String()))
		}
	}

	switch {
	case !needs.Ask.Empty():
	case done:
		e := d.Edit()
		e.Update(endRollout)
		return e.Draft, nil, needs
	case len(obstacles) > 0:
		rollout.Reason = v1alpha1.RolloutStuckReason
		rollout.Message = prose.FirstFew(obstacles, ", ") + "; old values stay good and timed rotation waits until that is mended, or taken out of spec.rollout"
		needs.Wake(d.Now.Add(stuckPoll), d.Now)
	default:
		needs.Wake(d.Now.Add(rolloutPoll), d.Now)
	}
	if len(restart) > 0 {
		rollout.Restart = &Restart{restart, d.Target.Name, token}
	}
	return d, rollout, needs
}

func endRollout(r *record.Record) { r.RolledOut, r.RollingSince = r.Changes, time.Time{} }

// noteData counts a change of the Secret's data, which starts a rollout. A first publication is none, and neither is a repair.
func noteData(e *draft.Editor, content Content) {
	last, sum := e.Record().Digest, content.Digest()
	changed := last != sum
	if last == "" {
		changed = changedWithoutDigest(e.Draft, content)
	}
	if disputed := e.All(draft.Disputed); len(disputed) > 0 && last != "" && (changed || e.Rolling()) {
		actual := content.All()
		for _, key := range disputed {
			actual[key] = append([]byte{}, e.Live.Data[key]...)
		}
		// Workloads that restart around a conflict may have either side's bytes. This
		// digest matches no Secret, so whichever side wins counts as a change.
		sum = record.DataDigest(dict.Overlay(actual, map[string][]byte{"": nil}))
		changed = changed && last != sum
	}
	restarts := changed && mayHaveBeenRead(e.Draft) || isBackFromDeletion(e.Draft)
	e.Update(func(r *record.Record) {
		if restarts {
			r.Changes, r.RollingSince = r.Changes+1, e.Now.UTC()
			r.RestartToken = fmt.Sprintf("%d-%.8s", r.Changes, record.ShortDigest(e.Nonce))
		}
		r.Digest = sum
		if len(e.Spec.Rollout) == 0 {
			endRollout(r)
		}
	})
}

// mayHaveBeenRead reports whether workloads may run with earlier data. A stored record may have been
// published, to a Secret that is gone, or by another controller since this reconcile looked.
func mayHaveBeenRead(d draft.Draft) bool {
	rotated := func(name string) bool { return d.Entry(name).Version > 1 && !d.Entry(name).Verbatim }
	inherited := func(name string) bool { return d.Entry(name).MadeFor != d.Object.UID }
	return d.Stamp != nil || len(d.Status.Values) > 0 || d.Record().Digest != "" && (!d.Live.Exists || d.Spec.Any(rotated)) || d.Spec.Any(inherited)
}

// isBackFromDeletion reports whether the object was deleted under Delete, so that pods still run with credentials that are to be revoked.
func isBackFromDeletion(d draft.Draft) bool {
	return d.Record().Digest == "" && d.Stamp == nil &&
		slices.ContainsFunc(d.Record().Ledger, func(listed record.LedgerEntry) bool {
			return listed.State == record.Retired && listed.RevokeAt.IsZero()
		})
}

// changedWithoutDigest is for a record that was rebuilt or is behind. The Secret is then all there
// is to compare with, less the keys that were edited, and failing that the ages in the status.
func changedWithoutDigest(d draft.Draft, content Content) bool {
	if last := d.Status.Published; d.Stamp != nil && (d.Stamp.Lineage != last.Lineage || d.Stamp.Sequence >= last.Sequence) {
		all := content.All()
		if dict.Any(all, func(key string, data []byte) bool {
			return !bytes.Equal(d.Live.Data[key], data) && (!d.Stamp.Wrote(key) || !d.Live.Edited(key))
		}) {
			return true
		}
		if !slices.ContainsFunc(dict.Keys(all), d.Live.Edited) {
			return false
		}
	}
	return d.Spec.Any(func(name string) bool {
		entry, seen := d.Entry(name), history.Reported(d.Object, name)
		if d.Stamp.Wrote(name) && d.Live.Edited(name) && entry.Origin == v1alpha1.OriginAdopted && !d.IsPublished(name) {
			return true // A program has rewritten it.
		}
		mayBeTheSame := d.Spec.IsRead(name) || d.Spec.IsPublic(name) && !d.Spec.Expires(name) || entry.Verbatim && d.Starting[name].Lost() && entry.Credential == nil
		return seen.Name != "" && entry.Version > seen.Version && !entry.CreatedAt.Equal(seen.CreatedAt.Time) && !mayBeTheSame && !bytes.Equal(entry.Data, d.Live.Data[name])
	})
}
