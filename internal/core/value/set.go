package value

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
	"github.com/holdfast-dev/holdfast/internal/generator/keys"
)

// An order is an annotation, which must hold nothing secret. So `holdfast set` first sets its bytes
// aside in the record, with the rights of the person who runs it, and then orders them to be taken.

// Set carries out such an order.
func Set(d draft.Draft) draft.Draft {
	if d.Object.Annotations[v1alpha1.OrderAnnotation] == "" {
		return d
	}
	e := d.Edit()
	for _, name := range d.Spec.Names {
		old, data := d.Entry(name), record.NewestAside(d.Asides(), name, record.CommandSide).Data
		if len(data) == 0 || bytes.Equal(data, old.Data) || !isOrdered(d, order.Set, name) {
			continue
		}
		e.Change(name, d.Successor(name, old, data, v1alpha1.OriginAdopted), draft.Found)
	}
	return e.Draft
}

func objectionToSet(d draft.Draft, name string) error {
	switch {
	case !d.Spec.HasValue(name):
		return errors.New("it is not declared")
	case d.Spec.IsRead(name):
		return errors.New("it is read from elsewhere; change it there")
	case d.Spec.IsIssued(name):
		return errors.New("it is issued, and Holdfast could neither verify nor revoke other bytes; declare it as existing")
	case d.Spec.IsDerived(name):
		return errors.New("it is made from another value; set that one, or declare this one as existing")
	case d.Knows(name) && d.Spec.IsLocked(name), feedsLocked(d, name):
		return errors.New("it is locked, or a locked value is made from it; unset rotation.locked first")
	case d.Knows(name) && d.Keeper(name) != "":
		return errors.New("it is kept by " + d.Keeper(name))
	}
	return nil
}

// CheckBytes says why some bytes cannot be a value, if so: they are no private key, or a hash, token or certificate
// cannot be made from them. others has the object's present values. It may take as long as deriving those does.
func CheckBytes(s *spec.Spec, name string, data []byte, others map[string]record.Entry, now time.Time) error {
	given := derive.Input{Data: data}
	given.Recipe, given.Encoding = s.Settings(name)
	if _, isKey := s.Parts[name].Generator.(*keys.Pair); isKey {
		if _, err := keys.Read(given); err != nil {
			return err
		}
	}
	for _, derived := range s.Derived {
		part := s.Parts[derived]
		if first := part.Inputs[0]; first.Key != name || first.Secret != nil {
			continue
		}
		inputs := []derive.Input{given}
		for _, in := range part.Inputs[1:] {
			if entry := others[in.Key]; in.Secret == nil && !entry.Lost() {
				inputs = append(inputs, derive.Input{Data: entry.Data, Recipe: entry.Recipe, Encoding: entry.Encoding})
			}
		}
		if len(inputs) < len(part.Inputs) {
			continue // Only the controller can tell.
		}
		if _, err := part.Deriver.Derive(inputs, now); err != nil {
			return fmt.Errorf("cannot be used to make %q: %w", derived, err)
		}
	}
	return nil
}
