package value

import (
	"bytes"
	"errors"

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

// CheckBytes says why some bytes cannot be a value, if so. Only a private key has to be anything in particular.
func CheckBytes(s *spec.Spec, name string, data []byte) error {
	if _, isKey := s.Parts[name].Generator.(*keys.Pair); !isKey {
		return nil
	}
	recipe, encoding := s.Settings(name)
	_, err := keys.Read(derive.Input{Data: data, Recipe: recipe, Encoding: encoding})
	return err
}
