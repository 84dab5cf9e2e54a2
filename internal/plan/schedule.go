package plan

import (
	"cmp"
	"math"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

const forever = time.Duration(math.MaxInt64)

func (p *planner) validateRotation() *Problem {
	for _, name := range p.names {
		value := p.parts[name]
		if every := value.Rotation.Every; every != "" {
			if age, err := every.Parse(); err != nil || age < time.Second {
				return invalidf("spec.values.%s.rotation.every must be a duration from 1s to 36500d", value.Of)
			}
			if !p.canMake(name) {
				return invalidf("spec.values.%s.rotation.every: this source makes no new values; remove the field", name)
			}
		}
		if request := p.parts[name].Request; request != nil && request.TakesTurns && value.Rotation.GracePeriod == v1alpha1.Forever {
			return invalidf("spec.values.%s.rotation.gracePeriod: forever would never free a login for the next rotation; give a duration", name)
		}
		if grace := value.Rotation.GracePeriod; grace != "" && grace != v1alpha1.Forever {
			if _, err := v1alpha1.Duration(grace).Parse(); err != nil {
				return invalidf("spec.values.%s.rotation.gracePeriod %s, or forever", value.Of, err)
			}
		}
	}
	return nil
}

// gracePeriod returns that of a value, which need no longer be declared.
func gracePeriod(value v1alpha1.Value, byDefault time.Duration) time.Duration {
	if value.Rotation.GracePeriod == v1alpha1.Forever {
		return forever
	}
	if grace, err := v1alpha1.Duration(value.Rotation.GracePeriod).Parse(); err == nil {
		return grace
	}
	return byDefault
}

// graceEnd returns when a grace period ends, or zero if it has not begun or never ends.
func (p *planner) graceEnd(name string, from time.Time) time.Time {
	grace := gracePeriod(p.parts[name].Value, p.DefaultGrace)
	if from.IsZero() || grace == forever {
		return time.Time{}
	}
	return from.Add(grace)
}

// inGrace reports whether templates are to see the value that the current one replaced.
func (p *planner) inGrace(name string) bool {
	entry := p.record.Values[name]
	from := entry.GraceFrom
	if len(entry.Previous) == 0 {
		from = cmp.Or(from, entry.CreatedAt) // The start was lost with the bytes.
	}
	end := p.graceEnd(name, from)
	return entry.Replaces > 0 && gracePeriod(p.parts[name].Value, p.DefaultGrace) > 0 && (end.IsZero() || p.Now.Before(end))
}

// schedule returns when a value is due for its age and when for its expiry. Both
// count from the value itself, so a restart changes neither and an outage causes one rotation.
func (p *planner) schedule(name string) (byAge, byExpiry time.Time) {
	entry := p.record.Values[name]
	if entry.Lost() || p.refusal(name) != "" || p.unclaimed(entry) {
		return byAge, byExpiry
	}
	if every, err := p.parts[name].Rotation.Every.Parse(); err == nil {
		byAge = entry.CreatedAt.Add(every)
	}
	byExpiry, _ = p.term(name, entry)
	if c := entry.Credential; c != nil && !c.Expires.IsZero() {
		byExpiry = entry.CreatedAt.Add(max(c.Expires.Sub(entry.CreatedAt)/3*2, time.Second))
	}
	return byAge, byExpiry
}

// due reports whether the clock calls for a rotation. None piles on a value
// that has not reached the Secret, and only expiry overtakes a rollout.
func (p *planner) due(name string) bool {
	byAge, byExpiry := p.schedule(name)
	return p.isPublished(name) && (p.passed(byExpiry) || p.passed(byAge) && !p.rolling())
}

func (p *planner) isPublished(name string) bool {
	return p.lastPublished(name).Version >= p.record.Values[name].Version
}

// passed reports whether a time, unless zero, has come. If it has not, the object is woken then.
func (p *planner) passed(t time.Time) bool {
	if t.After(p.Now) {
		p.wakeAt = earliest(p.wakeAt, t)
	}
	return !t.IsZero() && !t.After(p.Now)
}

// earliest ignores a zero time.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// startGrace starts the grace periods that wait for the Secret's data to be in use.
func (p *planner) startGrace() {
	now := p.Now.UTC()
	for name, entry := range p.record.Values {
		if !entry.Lost() && entry.Replaces > 0 && len(entry.Previous) > 0 && entry.GraceFrom.IsZero() {
			entry.GraceFrom = now
			p.record.Values[name] = entry
		}
	}
	for i, debt := range p.record.Ledger {
		// A successor that is not known to work relieves no one.
		if debt.State == record.Retired && debt.GraceFrom.IsZero() && (!p.issues(debt.Value) || p.health[debt.Value] == working) {
			p.record.Ledger[i].GraceFrom = now
		}
	}
}

// setDeadlines follows edits of a grace period that is under way.
func (p *planner) setDeadlines() {
	for i, debt := range p.record.Ledger {
		if _, declared := p.parts[debt.Value]; debt.State == record.Retired && !debt.GraceFrom.IsZero() && (declared || debt.RevokeAt.IsZero()) {
			p.record.Ledger[i].RevokeAt = p.graceEnd(debt.Value, debt.GraceFrom)
		}
	}
}
