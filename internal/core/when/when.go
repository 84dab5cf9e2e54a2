// Package when compares times, of which the zero time stands for never.
package when

import "time"

// Passed reports whether a time has come.
func Passed(t, now time.Time) bool { return !t.IsZero() && !t.After(now) }

// Earliest returns the time that comes first.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times that have both been, or will be.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
