package controllers

import (
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"

	"github.com/holdfast-dev/holdfast/internal/plan"
)

// maxMessage keeps a message that quotes a user's text fit for a condition and an event.
const maxMessage = 16000

// markReady sets the kstatus conditions for a problem or, with nil, for success.
func markReady(obj conditions.Setter, problem *plan.Problem, success string) {
	if problem == nil {
		conditions.MarkTrue(obj, meta.ReadyCondition, meta.SucceededReason, "%s", success)
		conditions.Delete(obj, meta.ReconcilingCondition)
		conditions.Delete(obj, meta.StalledCondition)
		return
	}
	message := clip(problem.Message)
	conditions.MarkFalse(obj, meta.ReadyCondition, problem.Reason, "%s", message)
	if problem.Stalls() {
		conditions.MarkStalled(obj, problem.Reason, "%s", message)
	} else {
		conditions.MarkReconciling(obj, meta.ProgressingWithRetryReason, "%s", message)
	}
}

// reported reports whether the object's status already states the problem.
func reported(obj conditions.Getter, problem *plan.Problem) bool {
	ready := conditions.Get(obj, meta.ReadyCondition)
	return ready != nil && ready.Reason == problem.Reason && ready.Message == clip(problem.Message)
}

func clip(message string) string {
	if len(message) > maxMessage {
		message = message[:maxMessage] + "..."
	}
	return strings.ToValidUTF8(message, "?")
}
