package ask

import (
	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
)

// Reading is a backend's answer: an entry of a store, or the reply to a Question.
type Reading struct {
	// Problem is why the object cannot use the backend or the key at all.
	Problem *unready.Problem
	// Pending is true while the answer is awaited.
	Pending bool
	Entry   backend.Entry
	Err     *backend.Error

	// Location and Fields are the store's. See connect.Definition.
	Location string
	Fields   bool
	// Generated names the values that were new with this process's write, if that is what the entry holds.
	Generated []string
}

// Failure returns the problem of a reading that says nothing about the entry, not even that it is absent.
func (r Reading) Failure(ref v1alpha1.BackendRef, key string) *unready.Problem {
	if r.Problem != nil || r.Err == nil {
		return r.Problem
	}
	reason, next := v1alpha1.BackendNotReadyReason, "Holdfast keeps trying"
	switch r.Err.Kind {
	case backend.NotFound, backend.Deleted:
		return nil
	case backend.Denied:
		reason, next = v1alpha1.AccessDeniedReason, "check the backend's credential and its permissions"
	case backend.Unauthenticated, backend.Rejected:
		next = "mend the backend or its credential"
	}
	return unready.Because(reason, "%s: %s; %s", prose.StoreEntry(ref, key), r.Err.Message, next)
}
