package doctor

import (
	"context"

	"github.com/fluxcd/pkg/runtime/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cli-utils/pkg/object"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
)

var (
	clusterOnly = Finding{
		Severity: Info, Check: noCopy, Cause: "Values that Holdfast keeps nowhere outside this cluster",
		Remedy: "To survive its loss, add spec.stores, back up its Secrets, or run `holdfast export` after each change.",
	}
	waitingCopies = Finding{
		Severity: Info, Check: backupCopies, Cause: "Backup copies from namespaces that have been deleted",
		Remedy: "They return if Flux brings the namespace back, and are deleted after --backup-retention. `holdfast restore` hands them to any other namespace of that name.",
	}
)

// backupConditions reports what the controller has found out about an object's backup copy.
func (e *exam) backupConditions(obj *v1alpha1.GeneratedSecret, id object.ObjMetadata) {
	if conditions.IsTrue(obj, v1alpha1.BackupFailedCondition) {
		e.find(Finding{
			Severity: Warning, Check: backupFailed, Cause: "Records with no up-to-date backup copy, which would go with their namespace",
			Remedy: "`holdfast describe` gives the cause, under BackupFailed.",
		}, id, "")
	}
	if conditions.IsTrue(obj, v1alpha1.PossibleMoveCondition) {
		e.find(Finding{
			Severity: Warning, Check: possibleMove, Cause: "Objects that look like a move from another namespace, and lack its values",
			Remedy: "Run the commands that are shown. Only if nothing needs the other namespace's values, `holdfast forget` the Secret there.",
		}, id, conditions.GetMessage(obj, v1alpha1.PossibleMoveCondition))
	}
}

func (e *exam) copies(ctx context.Context) error {
	for _, c := range e.backups.Copies {
		present, err := e.cluster.NamespaceUID(ctx, c.Namespace)
		if err != nil {
			return err
		}
		if backup.StateOf(c, present) == backup.NamespaceGone {
			e.find(waitingCopies, idOf("Secret", &metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Secret}), "")
		}
	}
	return nil
}

// loneFinding is for values that no store has.
func loneFinding(backedUp bool) Finding {
	if backedUp {
		return clusterOnly
	}
	return loneValues
}
