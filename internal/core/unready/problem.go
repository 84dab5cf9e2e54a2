// Package unready describes why an object is not Ready.
package unready

import (
	"fmt"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// Problem is a reason for Ready=False. Its message holds no secret.
type Problem struct {
	Reason  string
	Message string
	// Shared is true if an edit of another object can end it too.
	Shared bool
}

// Stalls reports whether only an edit of the object can end the problem.
func (p *Problem) Stalls() bool {
	return !p.Shared && (p.Reason == v1alpha1.InvalidSpecReason || p.Reason == v1alpha1.TemplateFailedReason)
}

// Because returns a problem with any reason.
func Because(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Conflict returns a SecretConflict.
func Conflict(format string, args ...any) *Problem {
	return Because(v1alpha1.SecretConflictReason, format, args...)
}

// StoreConflict returns a StoreConflict.
func StoreConflict(format string, args ...any) *Problem {
	return Because(v1alpha1.StoreConflictReason, format, args...)
}

// Invalid returns an InvalidSpec.
func Invalid(format string, args ...any) *Problem {
	return Because(v1alpha1.InvalidSpecReason, format, args...)
}

// First runs checks until one finds a problem.
func First(checks ...func() *Problem) *Problem {
	for _, check := range checks {
		if problem := check(); problem != nil {
			return problem
		}
	}
	return nil
}
