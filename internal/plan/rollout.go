package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

const (
	// Workloads are polled, and only while they roll, so that none has to be cached.
	rolloutPoll, stuckPoll = 2 * time.Second, 30 * time.Second

	stuckAfter = 15 * time.Minute
)

// WorkloadState is how far a workload is.
type WorkloadState struct {
	// Mark is the value of Holdfast's annotation in its pod template.
	Mark string
	// Done is true once all its pods are of the current template and ready.
	Done bool
	// Obstacle, if set, says why it will not get there by itself.
	Obstacle string
}

// Restart is the setting of a mark on workloads.
type Restart struct {
	Workloads []v1alpha1.Workload
	// Secret is the one that the mark is for.
	Secret, Mark string
}

func (p *planner) rolling() bool { return p.record.RolledOut < p.record.Changes }

func (p *planner) rolloutReported() bool {
	return conditions.IsTrue(p.Object, v1alpha1.RollingOutCondition)
}

// noteData counts a change of the Secret's data. A first publication is none, and neither is a repair.
func (p *planner) noteData() {
	r, sum := p.record, p.content.digest()
	// Workloads that restart during a conflict start with the other side's bytes, so putting Holdfast's back is then a change too.
	if counted := sum == r.Digest; len(p.disputed) > 0 && r.Digest != "" && (!counted || p.rolling()) {
		actual := p.content.all()
		for key := range p.disputed {
			actual[key] = p.live.Data[key]
		}
		if sum = digestOf(actual, sortedKeys(actual)); counted {
			r.Digest = sum
		}
	}
	changed := r.Digest != sum
	if r.Digest == "" {
		changed = p.changedWithoutDigest()
	}
	// The stored record may have been published, to a Secret that is gone or by another controller since this pass looked.
	rotated := slices.ContainsFunc(p.names, func(name string) bool { return r.Values[name].Version > 1 && !r.Values[name].Verbatim })
	seen := p.stamp != nil || len(p.status.Values) > 0 || r.Digest != "" && (rotated || !p.live.exists) ||
		slices.ContainsFunc(p.names, func(name string) bool { return r.Values[name].MadeFor != p.Object.UID })
	// The object was deleted under Delete and is back. Pods still run with credentials that are to be revoked.
	returned := r.Digest == "" && p.stamp == nil &&
		slices.ContainsFunc(r.Ledger, func(d record.Debt) bool { return d.State == record.Retired && d.RevokeAt.IsZero() })
	if changed && seen || returned {
		r.Changes, r.RollingSince = r.Changes+1, p.Now.UTC()
		r.Mark = fmt.Sprintf("%d-%.8s", r.Changes, digest(p.NewLineage))
	}
	if r.Digest = sum; len(p.spec.Rollout) == 0 {
		r.RolledOut, r.RollingSince = r.Changes, time.Time{}
	}
}

// changedWithoutDigest is for a record that was rebuilt or is behind. The Secret is then all there
// is to compare with, less the keys that were edited, and failing that the ages in the status.
func (p *planner) changedWithoutDigest() bool {
	if last := p.status.Published; p.stamp != nil && (p.stamp.Lineage != last.Lineage || p.stamp.Sequence >= last.Sequence) {
		all := p.content.all()
		if slices.ContainsFunc(sortedKeys(all), func(key string) bool {
			return !bytes.Equal(p.live.Data[key], all[key]) && (!p.stamp.Wrote(key) || !p.live.edited(key))
		}) {
			return true
		}
		if !slices.ContainsFunc(sortedKeys(all), p.live.edited) {
			return false
		}
	}
	return slices.ContainsFunc(p.names, func(name string) bool {
		entry, seen := p.record.Values[name], p.reported(name)
		_, dated := p.parts[name].Deriver.(derive.Expiring)
		mayBeTheSame := p.reads(name) || p.parts[name].Companion && !dated || entry.Verbatim && p.starting[name].Lost() && entry.Credential == nil
		return seen.Name != "" && entry.Version > seen.Version && !entry.CreatedAt.Equal(seen.CreatedAt.Time) && !mayBeTheSame &&
			!bytes.Equal(entry.Data, p.live.Data[name])
	})
}

// rollOut restarts the workloads once the Secret is up to date, and notes when they are through.
func (p *planner) rollOut(d *Decision) {
	if !p.rolling() {
		return
	}
	d.Rollout = &Problem{Reason: meta.ProgressingReason, Message: "waiting for the workloads in spec.rollout to run with the new data"}
	if d.Writes() || p.spec.Suspend || p.upkeep != nil && !p.upkeep.renews {
		return
	}
	mark, done := p.record.Mark, true
	var restart []v1alpha1.Workload
	var obstacles []string
	for _, workload := range p.spec.Rollout {
		state, inspected := p.Workloads[workload]
		if !inspected {
			p.ask.Workloads, p.ask.Secret = append(p.ask.Workloads, workload), p.Target.Name
			continue
		}
		if state.Mark != mark && state.Obstacle != Missing {
			restart, state = append(restart, workload), WorkloadState{}
		}
		if done = done && state.Done; !state.Done && state.Obstacle == "" && p.Now.Sub(cmp.Or(p.record.RollingSince, p.Now)) > stuckAfter {
			state.Obstacle = "is not through after " + stuckAfter.String()
		}
		if !state.Done && state.Obstacle != "" {
			obstacles = append(obstacles, workload.String()+" "+state.Obstacle)
		}
	}

	switch {
	case len(p.ask.Workloads) > 0:
	case done:
		p.record.RolledOut, p.record.RollingSince, d.Rollout = p.record.Changes, time.Time{}, nil
	case len(obstacles) > 0:
		d.Rollout = problemf(v1alpha1.RolloutStuckReason, "%s; old values stay good and timed rotation waits until that is mended, or taken out of spec.rollout", firstFew(obstacles, ", "))
		p.passed(p.Now.Add(stuckPoll))
	default:
		p.passed(p.Now.Add(rolloutPoll))
	}
	if len(restart) > 0 {
		d.Restart = &Restart{restart, p.Target.Name, mark}
	}
}

// Missing is the Obstacle of a workload that does not exist. It may be a typo for one that does.
const Missing = "does not exist"
