package value

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// A hash is salted and a certificate is dated, so deriving one again gives other bytes. A derived value is therefore
// kept like any other. Whether it still belongs to its inputs is checked, never assumed, whenever they change or
// its bytes come from elsewhere: the Secret, a backup or a store. The record remembers the answer, as its basis.

// derivation is one derived value with its inputs as they are now.
type derivation struct {
	spec.Part
	inputs []derive.Input
	basis  string
}

// editWaits ends the basis of a locked value whose settings have been edited. Unlocking has it checked, and so made, again.
const editWaits = " locked"

// EditWaits reports whether a lock has kept a derived value from following an edit of its settings.
func EditWaits(entry record.Entry) bool { return strings.HasSuffix(entry.Basis, editWaits) }

// Derive is the second half of Make by itself, for the last good Secret. That
// is not whole if it would get a new input beside a value that cannot be made from it.
func Derive(d draft.Draft, from Materials) (_ draft.Draft, _ stage.Needs, whole bool) {
	m := maker{Editor: d.Edit(), Materials: from, awaited: map[string]bool{}}
	m.deriveAll()
	isNew := func(in spec.Input) bool {
		return in.Secret == nil && !d.Spec.IsDerived(in.Key) && !d.IsPublished(in.Key) && !bytes.Equal(d.Entry(in.Key).Data, d.Live.Data[in.Key])
	}
	return m.Draft, m.needs, !d.Spec.Any(func(name string) bool {
		return m.awaited[name] && slices.ContainsFunc(d.Spec.Parts[name].Inputs, isNew)
	})
}

// deriveAll brings each derived value in line with its inputs, as far as those are known.
func (m *maker) deriveAll() {
	for _, name := range m.Spec.Derived {
		settled := false
		if v, ready := m.derivationOf(name); ready {
			settled = m.derive(v)
		}
		m.awaited[name] = !settled
	}
}

func (m *maker) derivationOf(name string) (_ derivation, ready bool) {
	v := derivation{Part: m.Spec.Parts[name]}
	for _, in := range v.Inputs {
		switch entry := m.Entry(in.Key); {
		case in.Secret != nil:
			data, miss := m.Neighbours.ReadInput(m.Draft, in)
			if miss != nil {
				return v, false
			}
			v.inputs = append(v.inputs, derive.Input{Data: data})
		case m.awaited[in.Key], entry.Lost():
			return v, false
		default:
			v.inputs = append(v.inputs, derive.Input{Data: entry.Data, Recipe: entry.Recipe, Encoding: entry.Encoding})
		}
	}
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode([]any{v.Deriver.Recipe(), v.inputs}) // Plain data cannot fail.
	v.basis = fmt.Sprintf("%x", sum.Sum(nil))
	return v, true
}

// step is what a look at a derived value calls for.
type step int

const (
	keep step = iota
	remake
	// wait is for a job or for a person. The needs say which.
	wait
)

// derive reports whether the value is settled.
func (m *maker) derive(v derivation) (settled bool) {
	for _, look := range []func(derivation) step{m.takeOffer, m.lookAtBytes, m.lookAtInputs, m.lookAtClock} {
		switch look(v) {
		case keep:
		case remake:
			return m.remake(v)
		case wait:
			return false
		}
	}
	return true
}

func (m *maker) lookAtBytes(v derivation) step {
	lost, requested := m.Entry(v.Name).Lost(), IsRequested(m.Draft, v.Name)
	switch {
	case requested, !m.Knows(v.Name), lost && v.Companion:
		return remake
	case !lost:
		return keep
	case inputReplaced(m.Draft, v) && !m.Spec.IsLocked(v.Name):
		return remake
	}
	m.needs.Stop(stage.Changes, lostProblem(m.Draft, m.Stores, v.Name))
	return wait
}

func (m *maker) lookAtInputs(v derivation) step {
	entry, locked := m.Entry(v.Name), m.Spec.IsLocked(v.Name)
	if entry.Basis == v.basis || locked && entry.Basis == v.basis+editWaits {
		return keep
	}
	outcome := m.check(v, entry.Data)
	if outcome.Pending {
		return wait
	}
	if !outcome.Verdict.Matches {
		if problem := cmp.Or(m.referDiscard(v), m.referLockedInput(v)); problem != nil {
			m.needs.Stop(stage.Changes, problem)
			return wait
		}
		return remake
	}
	// Adopted bytes keep their own cost, names or claims until something is edited.
	edited := outcome.Verdict.Behind && entry.Basis != "" || derive.IsRecipe(entry.Recipe) && (entry.Recipe != v.Deriver.Recipe() || !entry.Verbatim)
	switch stale := outcome.Verdict.Differs != "" && edited && m.Setter(v.Name) == ""; {
	case !stale:
		m.Amend(v.Name, v.accepted(entry, outcome.Verdict))
	case locked && !m.Unseen(v.Name):
		entry.Basis = v.basis + editWaits
		m.Amend(v.Name, entry)
	default:
		return remake
	}
	return keep
}

// lookAtClock renews what is due. What has expired is renewed even if it has yet to reach the Secret.
func (m *maker) lookAtClock(v derivation) step {
	state, until := Classify(m.Draft, v.Name)
	m.needs.Wake(until, m.Now)
	if state == Due {
		return remake
	}
	_, expiry := m.Spec.Term(v.Name, m.Entry(v.Name).Data)
	m.needs.Wake(expiry, m.Now)
	if !when.Passed(expiry, m.Now) {
		return keep
	}
	if _, byExpiry := Schedule(m.Draft, v.Name); when.Passed(byExpiry, m.Now) {
		return remake
	}
	return keep
}

func (m *maker) check(v derivation, data []byte) ask.Outcome {
	return m.run(fmt.Sprintf("check %s %x", v.basis, sha256.Sum256(data)), v.Deriver, func(io.Reader) ask.Outcome {
		return ask.Outcome{Verdict: v.Deriver.Check(data, v.inputs)}
	})
}

// accepted returns an entry with the note that it is good for the present inputs.
func (v derivation) accepted(entry record.Entry, verdict derive.Verdict) record.Entry {
	entry.Recipe, entry.Encoding, entry.Basis, entry.Differs = v.Deriver.Recipe(), "", v.basis, verdict.Differs
	return entry
}

func (m *maker) remake(v derivation) (made bool) {
	now, old, deriver := m.Now, m.Entry(v.Name), v.Deriver
	if successor, ok := deriver.(derive.Successor); ok {
		deriver = successor.Succeeding(old.Data)
	}
	outcome := m.run(m.nextID(v.Name, v.basis), v.Deriver, func(io.Reader) (o ask.Outcome) {
		o.Data, o.Err = deriver.Derive(v.inputs, now)
		return o
	})
	if outcome.Err != nil {
		m.needs.Stop(stage.Changes, cannotDerive(m.Draft, v, outcome.Err))
	}
	if outcome.Pending || outcome.Err != nil {
		return false
	}
	next := withPrevious(m.Draft, v, m.Successor(v.Name, old, outcome.Data, v1alpha1.OriginGenerated))
	m.Change(v.Name, v.accepted(next, derive.Verdict{}), draft.Made)
	return true
}

// takeOffer takes the copy in a value's deciding store, if that suits its inputs.
func (m *maker) takeOffer(v derivation) step {
	s := m.Stores.Deciding(v.Name)
	if s == nil || !s.Offers(m.Draft, v.Name) || m.Setter(v.Name) != "" {
		return keep
	}
	here, there := m.Entry(v.Name), s.Values[v.Name]
	_, synced := s.LastAgreed(v.Name, here)
	adopted := there.Mark == nil || !there.Mark.Generated
	switch {
	case here.Lost():
	case here.Verbatim && !synced:
		return keep // Adoption changes no key.
	case m.Spec.IsLocked(v.Name) && !v.Companion && (!synced || adopted):
		return keep // It is no other cluster's rotation.
	}
	switch outcome := m.check(v, there.Data); {
	case outcome.Pending:
		return wait
	case outcome.Verdict.Matches && (outcome.Verdict.Differs == "" || adopted && here.Lost()):
		next := s.Agreed(v.Name, withPrevious(m.Draft, v, s.Taken(m.Draft, v.Name)))
		m.Change(v.Name, v.accepted(next, outcome.Verdict), draft.Permitted)
	case there.Mark == nil && here.Lost():
		problem := m.Require(draft.Dispute{Key: v.Name, From: record.StoreSide, Data: there.Data}, record.RecordSide, unready.StoreConflict(
			"%q in %s does not belong to %s; declare it as existing, or run %s to make a new one and keep those bytes",
			v.Name, s.Title, v.describeInputs(), m.Commands.Resolve(record.RecordSide, v.Name)))
		m.needs.Stop(stage.Changes, problem)
		if problem != nil {
			return wait
		}
	}
	return keep
}
