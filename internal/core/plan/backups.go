package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Backup is the part of a decision that concerns the backup namespace. Its writes come between those of the record and the Secret.
type Backup struct {
	backup.Writes
	// Namespace is the backup namespace, if it has the record once the writes are made.
	Namespace string
	// Problem, if set, is why it does not.
	Problem *unready.Problem

	// reported is true if the object is already Ready with the values that are to be published.
	reported bool
}

// recovery returns the decision to make a record whole from its backup copy, if one needs that.
func recovery(f Facts) (_ Decision, needed bool) {
	place, next := f.Backups.Recover(f.Object, f.Target, f.Former, f.Now)
	if next == nil {
		return Decision{}, false
	}
	return Decision{Action: Wait{Save: Save{place, next}, News: fmt.Sprintf("record %q restored from its backup copy", record.Name(place.Name))}}, true
}

// backedUp adds the writes that bring the copies in line with the records of the Secrets that the object looks after.
func (d Decision) backedUp(f Facts) Decision {
	if f.Backups.Namespace == "" {
		return d
	}
	if action, publishes := d.Action.(Publish); publishes && apimeta.IsStatusConditionTrue(f.Object.Status.Conditions, meta.ReadyCondition) {
		d.Backup.reported = action.Status == nil || !slices.ContainsFunc(action.Status.Values, func(v v1alpha1.ValueStatus) bool {
			return history.Reported(f.Object, v.Name).Version != v.Version
		})
	}
	// With no status, only the copy shows that a write is a repair.
	if action, publishes := d.Action.(Publish); publishes && action.CanWait {
		if r := cmp.Or(action.Save.Record, f.Target.Stored()); r != nil && (f.Backups.HasValues(r) || f.Target.Secret == nil && f.Backups.HasCopyOf(r)) {
			action.CanWait = false
			d.Action = action
		}
	}
	for _, place := range append([]history.Place{f.Target}, f.Former...) {
		r, text := place.Stored(), []byte(nil)
		switch save := d.Save(); {
		case save.Record != nil && save.Place.Name == place.Name:
			r, text = save.Record, save.Record.Encode()
		case r == nil || place.Rival != "" || place.Name != f.Target.Name && place.Name != f.Object.Status.Published.SecretName:
			continue
		default:
			text = place.Record.Data[record.Key]
		}
		writes, problem := f.Backups.Keep(f.Object.Namespace, r, text, time.Time{})
		if problem != nil {
			return d.WithoutBackup(problem)
		}
		if d.Backup.Writes = d.Backup.And(writes); !r.IsBare() {
			d.Backup.Namespace = f.Backups.Namespace
		}
	}
	return d
}

// WithoutBackup returns the decision for when the copy cannot be written. Repairs and renewals go on, but the
// object is not Ready with a value that the copy lacks, and nothing starts to depend on bytes that can wait.
func (d Decision) WithoutBackup(problem *unready.Problem) Decision {
	action, publishes := d.Action.(Publish)
	switch {
	case publishes && action.CanWait:
		d.Action = Fail{Problem: d.expired.Before(cmp.Or(d.Problem(), problem)), Save: action.Save}
	case publishes && action.Hold == nil && !d.Backup.reported:
		d.Action = withOutcome(action, problem)
	}
	d.Backup = Backup{Problem: problem}
	return d
}
