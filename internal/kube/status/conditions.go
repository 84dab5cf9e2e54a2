// Package status sets the conditions that all of Holdfast's kinds have, and tells whether a status is behind its object.
package status

import (
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"

	"github.com/holdfast-dev/holdfast/internal/core/unready"
)

// ReviseEvery is how often a status is rewritten at most, once a second controller keeps taking it back.
const ReviseEvery = 10 * time.Second

// maxMessage keeps a message that quotes a user's text fit for a condition and an event.
const maxMessage = 16000

// MarkReady sets the kstatus conditions for a problem or, with nil, for success.
func MarkReady(obj conditions.Setter, problem *unready.Problem, success string) {
	if problem == nil {
		conditions.MarkTrue(obj, meta.ReadyCondition, meta.SucceededReason, "%s", success)
		conditions.Delete(obj, meta.ReconcilingCondition)
		conditions.Delete(obj, meta.StalledCondition)
		return
	}
	message := Clip(problem.Message)
	conditions.MarkFalse(obj, meta.ReadyCondition, problem.Reason, "%s", message)
	if problem.Stalls() {
		conditions.MarkStalled(obj, problem.Reason, "%s", message)
	} else {
		conditions.MarkReconciling(obj, meta.ProgressingWithRetryReason, "%s", message)
	}
}

// Reported reports whether the object's status already states the problem.
func Reported(obj conditions.Getter, problem *unready.Problem) bool {
	ready := conditions.Get(obj, meta.ReadyCondition)
	return ready != nil && ready.Reason == problem.Reason && ready.Message == Clip(problem.Message)
}

// Clip shortens a message, and makes it valid UTF-8.
func Clip(message string) string {
	if len(message) > maxMessage {
		message = message[:maxMessage] + "..."
	}
	return strings.ToValidUTF8(message, "?")
}
