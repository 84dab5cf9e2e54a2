package backend

import (
	"errors"
	"fmt"
	"time"
)

// Kind says what an error means for the caller.
type Kind int

// The kinds of error.
const (
	// Unavailable is every failure that no other kind describes.
	Unavailable Kind = iota + 1
	// NotFound means that the entry or version does not exist.
	NotFound
	// Deleted means that it existed and is now deleted, destroyed or disabled.
	Deleted
	// Conflict means that the current version is not the expected one.
	Conflict
	// Unauthenticated means that the credential was not accepted.
	Unauthenticated
	// Denied means that the credential may not do this.
	Denied
	// Throttled means that the caller must slow down.
	Throttled
	// Rejected means that the request or its reply is unacceptable, and will be again.
	Rejected
)

// Error is a backend's failure. Holdfast publishes Message, so it must quote
// nothing that a server sent. The text of any other error is withheld.
type Error struct {
	Kind    Kind
	Message string
	// RetryAfter, with Throttled, is how long the server asked to be left alone.
	// With Unauthenticated, it is the first pause of a login that could lock an account.
	RetryAfter time.Duration
	// Owner, with Deleted, is the Entry.Owner of an entry that a Recoverer can bring back.
	Owner string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error.
func Errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of an error, or zero for nil.
func KindOf(err error) Kind {
	var known *Error
	switch {
	case err == nil:
		return 0
	case errors.As(err, &known):
		return known.Kind
	}
	return Unavailable
}
