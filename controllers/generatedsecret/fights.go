package generatedsecret

import (
	"fmt"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/kube/ratelimit"
	"github.com/holdfast-dev/holdfast/internal/kube/status"
)

const repairEvery = time.Minute

// fights slows down the write loops that no single reconcile can see. The zero value is ready to use.
type fights struct {
	repairs, revisions ratelimit.PerObject
}

// limitRepair turns the undoing of one edit too many into a conflict. That is for a
// program that edits or deletes the Secret without declaring itself its owner.
func (f *fights) limitRepair(facts plan.Facts, d plan.Decision) plan.Decision {
	action, _ := d.Action.(plan.Publish)
	if action.Secret == nil || action.Secret.Undoes == "" || f.repairs.Allow(client.ObjectKeyFromObject(facts.Object), repairEvery) {
		return d
	}
	return plan.Decision{Action: plan.Fail{Problem: &unready.Problem{
		Reason:  v1alpha1.SecretConflictReason,
		Message: fmt.Sprintf("Secret %q keeps being edited or deleted by %s, so Holdfast now repairs it only once a minute; stop the other writer, or declare its keys as existing to follow it", facts.Target.Name, action.Secret.Undoes),
	}}}
}

// letsFailureStand reports whether a failure in the status has been taken back too often. That is
// for a second controller that has heard something else from a backend. Ready=True is never left standing.
func (f *fights) letsFailureStand(facts plan.Facts, d plan.Decision) bool {
	obj := facts.Object
	revises := !d.Writes() && !d.Waits() && !conditions.IsReady(obj) && (d.Problem() == nil || !status.Reported(obj, d.Problem())) &&
		!status.Unanswered(obj, obj.Status.ObservedGeneration, obj.Status.LastHandledReconcileAt)
	return revises && !f.revisions.Allow(client.ObjectKeyFromObject(obj), status.ReviseEvery)
}
