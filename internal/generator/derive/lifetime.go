package derive

import (
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const (
	minDuration = 10 * time.Second
	// minUse keeps a new value from being due before it is published.
	minUse = 5 * time.Second
)

// Lifetime is how long a value is valid and when it is renewed.
type Lifetime struct {
	// Duration is zero for a value that does not expire.
	Duration    time.Duration
	renewBefore time.Duration
}

// NewLifetime returns a Lifetime, or says which setting is wrong. Both may be empty.
func NewLifetime(duration, renewBefore v1alpha1.Duration) (l Lifetime, err error) {
	if duration != "" {
		if l.Duration, err = duration.Parse(); err != nil {
			return l, fmt.Errorf("duration %w", err)
		}
		if l.Duration = l.Duration.Truncate(time.Second); l.Duration < minDuration {
			return l, fmt.Errorf("duration must be at least %s", minDuration)
		}
	}
	if renewBefore == "" {
		return l, nil
	}
	switch l.renewBefore, err = renewBefore.Parse(); {
	case err != nil:
		return l, fmt.Errorf("renewBefore %w", err)
	case duration == "":
		return l, errors.New("renewBefore needs a duration")
	case l.renewBefore < time.Second || l.renewBefore > l.Duration-minUse:
		return l, fmt.Errorf("renewBefore must be at least 1s, and at least %s less than the duration of %s", minUse, duration)
	}
	return l, nil
}

// RenewAt returns when to renew a value with the given validity, which an adopted one brings along.
func (l Lifetime) RenewAt(from, until time.Time) time.Time {
	span := until.Sub(from)
	if l.Duration > 0 {
		span = min(span, l.Duration)
	}
	if l.renewBefore > 0 && l.renewBefore < span {
		return until.Add(-l.renewBefore)
	}
	return until.Add(-max(span/3, 0))
}
