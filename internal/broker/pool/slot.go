package pool

import (
	"bytes"
	"math"
	"time"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/backoff"
)

type state int

const (
	idle state = iota
	queued
	queuedUrgent
	busy // In a call, or pausing before the next.
)

// slot is one question and its last answer. It makes one call at a time.
type slot struct {
	question Question
	done     func(*backend.Error) // If set, the question is asked once and its outcome goes here.
	askers   map[any]*interest
	state    state

	known        bool
	entry        backend.Entry
	err          *backend.Error
	began, ended time.Time
	outdated     bool // The entry was written while it was being read.

	write, written *authored // The write to make, and the last one tried.
	readFailures   int
}

type interest struct {
	wake    func()
	waiting bool
	until   time.Time

	// A failed write is reported to its author alone. Others may need no write.
	writeFailures int
	writeErr      *backend.Error
	failedAt      time.Time
}

type authored struct {
	Write
	author any
}

// patience is the number of failures in a row that are tried again at once instead of reported.
func patience(err *backend.Error) int {
	switch {
	case err.Kind == backend.Conflict, err.Kind == backend.Throttled && err.RetryAfter <= briefPause:
		return 5
	case err.Kind == backend.Unavailable:
		return 1
	}
	return 0
}

// briefPause is the longest throttling that is sat out without a word.
const briefPause = 5 * time.Second

var (
	// quickRetry spaces out the tries that are made before a failure is reported.
	quickRetry = backoff.Policy{First: 100 * time.Millisecond, Longest: 3200 * time.Millisecond}
	// slowRetry spaces out those that are made afterwards.
	slowRetry = backoff.Policy{First: time.Second, Longest: 512 * time.Second}
)

// isFailure is false for the errors that are a proper answer to a read.
func isFailure(err *backend.Error) bool {
	return err != nil && err.Kind != backend.NotFound && err.Kind != backend.Deleted
}

// retryIn is how long a reported failure stands.
func (s *slot) retryIn() time.Duration {
	if !isFailure(s.err) {
		return math.MaxInt64
	}
	return slowRetry.Delay(s.subject(), s.readFailures)
}

// subject gives each question its own jitter.
func (s *slot) subject() string { return s.question.key.Key + s.question.key.call }

func (s *slot) memoFor(asker any) []string {
	if s.written != nil && s.written.author == asker && bytes.Equal(s.written.Entry.Value, s.entry.Value) {
		return s.written.Memo
	}
	return nil
}

// answer records an outcome, and wakes those who wait for one or would decide otherwise now.
func (s *slot) answer(entry backend.Entry, err *backend.Error, began time.Time) {
	changed := entry.Version != s.entry.Version || (err == nil) != (s.err == nil) || err != nil && *err != *s.err
	s.known, s.entry, s.err, s.began, s.ended = true, entry, err, began, time.Now()
	for _, i := range s.askers {
		if i.waiting || changed {
			i.waiting = false
			i.wake()
		}
	}
}
