// Package requeue says when an object is reconciled again though no watch has fired.
package requeue

import "time"

const (
	// AfterRace is the pause after giving way to another writer.
	AfterRace = 250 * time.Millisecond
	// AfterProblem is the pause before a problem is looked at again, in case no watch reports its end.
	AfterProblem = time.Minute

	// ReconcileTimeout is how long a reconcile may run before it is cancelled and queued again.
	ReconcileTimeout = 2 * time.Minute
)

// Soonest returns the shortest delay. Zero stands for never.
func Soonest(delays ...time.Duration) (shortest time.Duration) {
	for _, delay := range delays {
		if delay > 0 && (shortest == 0 || delay < shortest) {
			shortest = delay
		}
	}
	return shortest
}

// Until returns the delay to a time that was ahead when it was decided, or zero for the zero time.
func Until(t time.Time) time.Duration {
	if t.IsZero() {
		return 0
	}
	return max(time.Until(t), time.Millisecond)
}
