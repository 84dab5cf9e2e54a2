package value

import (
	"errors"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/replica"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// revocationMargin keeps a rollback well clear of a revocation that is about to begin.
const revocationMargin = time.Minute

// Obey carries out an order to roll back or to forget. One to rotate counts as a raised revision.
func Obey(d draft.Draft, stores replica.Stores) draft.Draft {
	if d.Object.Annotations[v1alpha1.OrderAnnotation] == "" {
		return d
	}
	e := d.Edit()
	for _, name := range dict.Keys(d.Record().Values) {
		switch {
		case isOrdered(d, order.Forget, name):
			e.Forget(name)
		case isOrdered(d, order.Rollback, name) && !stores.Lacks(d, name):
			e.Change(name, rolledBack(d, name), draft.Made)
		}
	}
	return e.Draft
}

func rolledBack(d draft.Draft, name string) record.Entry {
	entry := d.Entry(name)
	next := d.Successor(name, entry, entry.Previous, v1alpha1.OriginRestored)
	_, encodes := d.Spec.Parts[name].Generator.(backend.Formatter)
	next.Verbatim = entry.Verbatim || encodes && entry.PreviousEncoding == "" || !d.Spec.FitsEncoding(name, next.Data)
	next.Credential = previousCredential(d, name)
	return next
}

// isOrdered reports whether an order for a value is waiting, and may be carried out.
func isOrdered(d draft.Draft, verb order.Verb, name string) bool {
	return order.Order{Verb: verb, Value: name, Version: d.Entry(name).Version}.IsOn(d.Object) && Objection(d, verb, name) == nil
}

// Objection says why an order cannot be carried out, if so.
func Objection(d draft.Draft, verb order.Verb, name string) error {
	entry, declared := d.Entry(name), d.Spec.HasValue(name)
	switch {
	case verb == order.Set:
		return objectionToSet(d, name)
	case !d.Knows(name):
		return errors.New("it has no value yet")
	case verb == order.Forget && declared:
		return errors.New("it is still declared; remove it from spec.values first")
	case verb == order.Forget && entry.InGit:
		return errors.New("Flux still applies its key")
	case verb == order.Forget:
		return nil
	case !declared:
		return errors.New("it is not declared")
	case d.Spec.Parts[name].Rotation.Locked:
		return errors.New("it is locked; unset rotation.locked first")
	case d.Keeper(name) != "" && !entry.Lost():
		return errors.New("it is kept by " + d.Keeper(name))
	case verb == order.Rotate && !d.Spec.CanMake(name):
		return errors.New("its source does not generate")
	case verb == order.Rotate:
		return nil
	case d.Spec.IsRead(name) || d.Spec.IsDerived(name):
		return errors.New("it follows another value; roll that one back")
	case len(entry.Previous) == 0 || entry.Replaces == 0:
		return errors.New("the record has no previous value")
	case (d.Spec.IsIssued(name) || entry.Credential != nil) && previousCredential(d, name) == nil:
		return errors.New("its previous credential has been revoked or has expired, or is about to")
	}
	return nil
}

// previousCredential returns the one before a value's current one, if that still works.
func previousCredential(d draft.Draft, name string) *record.Credential {
	for _, listed := range d.Record().Ledger {
		end := when.Earliest(listed.RevokeAt, listed.Expires)
		works := listed.State == record.Retired && !listed.Revoking && (end.IsZero() || end.Sub(d.Now) > revocationMargin)
		if works && listed.Value == name && listed.Version == d.Entry(name).Replaces {
			return &listed.Credential
		}
	}
	return nil
}
