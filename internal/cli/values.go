package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

var errNotKept = errors.New("Holdfast keeps no Secret")

// recall returns the values of a Secret.
func (a *app) recall(ctx context.Context, secret string) (history.Place, *record.Record, error) {
	place, err := a.scope(false).Place(ctx, a.namespace, secret)
	if err != nil {
		return place, nil, err
	}
	values, err := place.Values()
	if err == nil && values == nil {
		err = fmt.Errorf("%w %q in namespace %q; `holdfast get` lists the names of its Secrets", errNotKept, secret, a.namespace)
	}
	return place, values, err
}

// recallAnywhere is recall, or the backup copy of a Secret of which its namespace has nothing.
func (a *app) recallAnywhere(ctx context.Context, secret string) (history.Place, *record.Record, error) {
	place, values, err := a.recall(ctx, secret)
	if !errors.Is(err, errNotKept) {
		return place, values, err
	}
	values, backupErr := a.recallFromBackup(ctx, secret)
	if values == nil {
		return place, nil, cmp.Or(backupErr, err)
	}
	a.say(warning, "namespace %q has nothing of Secret %q, so this is from its backup copy", a.namespace, secret)
	return place, values, nil
}

func (a *app) printValue(ctx context.Context, name, value string, previous bool) error {
	inConflict := false
	if obj, err := a.object(ctx, name); err == nil {
		name, inConflict = cmp.Or(obj.Status.Published.SecretName, obj.SecretName()), conflictOf(obj) != "" && conditions.GetReason(obj, meta.ReadyCondition) != v1alpha1.ValueLostReason
	}
	place, values, err := a.recallAnywhere(ctx, name)
	// Until a conflict is settled, the value is the record's.
	if stored := place.Stored(); inConflict && stored != nil && !stored.Values[value].Lost() {
		values, err = stored, nil
	}
	if err != nil {
		return err
	}
	entry, known := values.Values[value]
	data := entry.Data
	switch {
	case known && previous && len(entry.Previous) == 0:
		return fmt.Errorf("the record has no previous value of %q", value)
	case previous:
		data = entry.Previous
	case known && entry.Lost():
		return fmt.Errorf("the value %q is lost", value)
	case !known && place.Secret != nil: // A template's.
		data, known = place.Secret.Data[value]
	}
	if !known {
		return fmt.Errorf("Secret %q has no value %q; it has %q", name, value, slices.Sorted(maps.Keys(values.Values)))
	}
	_, err = a.out.Write(data)
	return err
}
