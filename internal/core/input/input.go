// Package input reads the values that are kept elsewhere, with fromStore and fromSecret, and takes copies of them into the record.
//
// One that cannot be read stops all changes, so that the Secret is never a mix of old and new.
package input

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/prose"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Fetched has the bytes that were read, by the name of the value.
type Fetched map[string][]byte

// Recipe says where a value is read from. It is stored, so its form is fixed.
func Recipe(s *spec.Spec, name string) string {
	if from := s.Parts[name].FromSecret; from != nil {
		return fmt.Sprintf("fromSecret %q %q %q", from.Namespace, from.Name, s.SourceKey(name))
	}
	return StoreRecipe(s.Parts[name].FromStore)
}

// title says the same in a message.
func title(s *spec.Spec, name string) string {
	if from := s.Parts[name].FromSecret; from != nil {
		return prose.SecretKey(from.SecretSource, s.SourceKey(name))
	}
	return storeTitle(s.Parts[name].FromStore)
}

// Take puts what was read in the record.
func Take(d draft.Draft, fetched Fetched) (_ draft.Draft, problem *unready.Problem) {
	if len(fetched) == 0 {
		return d, nil
	}
	e := d.Edit()
	for _, name := range dict.Keys(fetched) {
		problem = cmp.Or(problem, take(e, name, fetched[name]))
	}
	return e.Draft, problem
}

func take(e *draft.Editor, name string, data []byte) *unready.Problem {
	if !bytes.Equal(data, e.Entry(name).Data) {
		if problem := unready.First(
			func() *unready.Problem { return makeWayInSecret(e, name, data) },
			func() *unready.Problem { return replace(e, name, data) },
		); problem != nil {
			return problem
		}
	}
	held := e.Entry(name)
	held.Recipe, held.Encoding = Recipe(e.Spec, name), ""
	e.Amend(name, held)
	return nil
}

// makeWayInSecret is for a value that is new to Holdfast, and whose key someone else has put in the Secret.
func makeWayInSecret(e *draft.Editor, name string, data []byte) *unready.Problem {
	if live, inSecret := e.Live.Value(name); e.Knows(name) || !inSecret || bytes.Equal(live, data) || e.Wrote(name) {
		return nil
	}
	return e.Require(e.InSecret(name), record.StoreSide, unready.Conflict(
		"Secret %q already has another value for %q than %s; to go on with the Secret's, declare it as existing; to use the source's and keep the other, run %s",
		e.Target.Name, name, title(e.Spec, name), e.Commands.Resolve(record.StoreSide, name)))
}

func replace(e *draft.Editor, name string, data []byte) *unready.Problem {
	held := e.Entry(name)
	if !held.Lost() && e.Spec.IsLocked(name) {
		return replaceLocked(e, name, data)
	}
	// Bytes that were generated or adopted exist nowhere else, and the source's next change would displace them.
	if !held.Lost() && held.Origin != v1alpha1.OriginRead {
		if problem := e.SetAside(name, record.RecordSide, held.Data); problem != nil {
			return problem
		}
	}
	e.Change(name, e.Successor(name, held, data, v1alpha1.OriginRead), draft.Found)
	return nil
}

func replaceLocked(e *draft.Editor, name string, data []byte) *unready.Problem {
	reason := v1alpha1.StoreConflictReason
	if e.Spec.Parts[name].FromSecret != nil {
		reason = v1alpha1.SecretConflictReason
	}
	problem := e.Require(draft.Dispute{Key: name, From: record.StoreSide, Data: data}, record.StoreSide, unready.Because(reason,
		"%q is locked and %s now has another value; to go on with the locked one, declare it as existing; to use the source's and keep the other, run %s",
		name, title(e.Spec, name), e.Commands.Resolve(record.StoreSide, name)))
	if problem == nil {
		e.Choose(name, data, v1alpha1.OriginRead)
	}
	return problem
}
