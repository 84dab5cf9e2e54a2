package plan

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/certificate"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// A derived value is kept like any other. Whether it still belongs to its inputs
// is checked, never assumed, whenever they change or its bytes come from
// elsewhere: the Secret, a backup or a store. The record remembers the answer.

// derivation is one derived value with its inputs as they are now.
type derivation struct {
	spec.Part
	inputs []derive.Input
	basis  string
}

// deriveAll brings each derived value in line with its inputs, as far as those are known.
func (p *planner) deriveAll() {
	for _, name := range p.derived {
		d, ready := p.derivationOf(name)
		p.awaited[name] = !ready || !p.derive(d)
	}
}

func (p *planner) derivationOf(name string) (derivation, bool) {
	d := derivation{Part: p.parts[name]}
	for _, in := range d.Inputs {
		entry := p.record.Values[in.Key]
		switch {
		case in.Secret != nil:
			data, problem := p.readSecret(*in.Secret, in.Key)
			if problem != nil && (!in.Optional || problem.unpublished) {
				return d, false
			}
			d.inputs = append(d.inputs, derive.Input{Data: data})
		case p.awaited[in.Key], entry.Lost():
			return d, false
		default:
			d.inputs = append(d.inputs, derive.Input{Data: entry.Data, Recipe: entry.Recipe, Spelling: entry.Spelling})
		}
	}
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode([]any{d.Deriver.Recipe(), d.inputs}) // Plain data cannot fail.
	d.basis = fmt.Sprintf("%x", sum.Sum(nil))
	return d, true
}

// derive reports whether the value is settled. If not, the outlook says why.
func (p *planner) derive(d derivation) bool {
	if !p.takeOffer(d) {
		return false
	}
	entry, known := p.record.Values[d.Name]
	requested := p.rotationRequested(d.Name)
	switch {
	case known && entry.Lost() && !d.Companion && !requested && (!p.inputReplaced(d) || p.locked(d.Name)):
		p.outlook.block(p.lost([]string{d.Name}))
		return false
	case entry.Lost(), requested:
		return p.remake(d)
	case entry.Basis != d.basis && (entry.Basis != d.basis+editWaits || !p.locked(d.Name)):
		outcome := p.check(d, entry.Data)
		if outcome.Pending {
			return false
		}
		if !outcome.Verdict.Matches {
			problem := cmp.Or(p.checkDiscard(d), p.checkLockedInput(d))
			p.outlook.block(problem)
			return problem == nil && p.remake(d)
		}
		// Adopted bytes keep their own cost, names or claims until something is edited.
		edited := outcome.Verdict.Behind && entry.Basis != "" || derive.IsRecipe(entry.Recipe) && (entry.Recipe != d.Deriver.Recipe() || !entry.Verbatim)
		switch stale := outcome.Verdict.Differs != "" && edited && p.setter(d.Name) == ""; {
		case stale && p.locked(d.Name) && !p.unseen(d.Name):
			entry.Basis = d.basis + editWaits
			p.record.Values[d.Name] = entry
		case stale:
			return p.remake(d)
		default:
			p.accept(d, entry, outcome.Verdict)
		}
	}
	if _, expiry := p.term(d.Name, entry); p.due(d.Name) || p.passed(expiry) && p.overdue(d.Name) {
		return p.remake(d)
	}
	return true
}

// editWaits ends the basis of a locked value whose settings have been edited. Unlocking has it checked, and so made, again.
const editWaits = " locked"

// checkLockedInput refuses to make a locked hash or token again for a new input, unless someone has ruled that it is to follow.
func (p *planner) checkLockedInput(d derivation) *Problem {
	if !p.locked(d.Name) || d.Companion || p.unseen(d.Name) {
		return nil
	}
	if p.ruling(dispute{d.Name, record.RecordSide, p.record.Values[d.Name].Data, []record.Side{record.RecordSide}}) != "" {
		p.mayChange[d.Name] = true
		return nil
	}
	return conflictf("%q is locked, and would no longer belong to %s; undo that change, or run %s to make it again and keep the old one",
		d.Name, d.describeInputs(), p.resolveWith(record.RecordSide, d.Name))
}

func (p *planner) check(d derivation, data []byte) Outcome {
	return p.run(fmt.Sprintf("check %s %x", d.basis, sha256.Sum256(data)), d.Deriver, func() Outcome {
		return Outcome{Verdict: d.Deriver.Check(data, d.inputs)}
	})
}

func (p *planner) accept(d derivation, entry record.Entry, verdict derive.Verdict) {
	entry.Recipe, entry.Spelling, entry.Basis, entry.Differs = d.Deriver.Recipe(), "", d.basis, verdict.Differs
	p.record.Values[d.Name] = entry
}

func (p *planner) remake(d derivation) bool {
	now, old, deriver := p.Now, p.record.Values[d.Name], d.Deriver
	if successor, ok := deriver.(derive.Successor); ok {
		deriver = successor.Succeeding(old.Data)
	}
	outcome := p.run(p.nextID(d.Name, d.basis), d.Deriver, func() (o Outcome) {
		o.Data, o.Err = deriver.Derive(d.inputs, now)
		return o
	})
	if outcome.Err != nil {
		p.outlook.block(problemf(p.blame(d, outcome.Err), "%q cannot be made from %s: %s%s", d.Name, d.describeInputs(), outcome.Err, p.pendingEdit(d)))
	}
	if outcome.Pending || outcome.Err != nil {
		return false
	}
	p.made[d.Name] = true
	p.accept(d, p.follow(d, old, p.replace(d.Name, old, outcome.Data, v1alpha1.OriginGenerated)), derive.Verdict{})
	return true
}

// follow returns the next entry. A CA is rotated, and clients trust both roots for the grace period. If the new root is
// then signed again, it must not displace the old one. Nor does a public key that is only spelled anew become its own previous value.
func (p *planner) follow(d derivation, old, next record.Entry) record.Entry {
	_, dated := d.Deriver.(derive.Expiring)
	respelled := !dated && !p.inputReplaced(d)
	resigned := dated && p.inGrace(d.Name) && certificate.SameKey(old.Data, next.Data) && !certificate.SameKey(old.Previous, old.Data)
	if d.Companion && (!old.Lost() && (respelled || resigned) || old.Lost() && old.Version > 0 && !p.inputReplaced(d)) {
		return standingFor(old, next)
	}
	if dated && d.Companion && old.Lost() && old.Version > 0 && p.record.Values[d.Inputs[0].Key].Replaces > 0 {
		next.Replaces, next.PreviousInUse = old.Version, true // If a template is to show the lost certificate, that is reported.
	}
	return next
}

// standsFor reports whether an entry was made from older bytes without displacing their previous value. See follow.
func standsFor(entry record.Entry, older record.Info, data []byte) bool {
	return derive.IsRecipe(entry.Recipe) && (certificate.SameKey(entry.Data, data) || entry.Replaces == older.Replaces && !entry.GraceFrom.IsZero())
}

// pendingEdit is advice for when the first input is not yet what its settings describe.
func (p *planner) pendingEdit(d derivation) string {
	input := d.Inputs[0].Key
	if recipe, _ := p.settings(input); recipe == "" || recipe == p.record.Values[input].Recipe {
		return ""
	}
	return fmt.Sprintf("; the edited settings of %q apply once its rotation.revision is raised", p.parts[input].Of)
}

// blame returns the reason for a failed derivation. It is the spec's fault only if no input came from outside.
func (p *planner) blame(d derivation, err error) string {
	switch {
	case errors.Is(err, derive.ErrExpired):
		return v1alpha1.ExpiredReason
	case slices.ContainsFunc(d.Inputs, func(in spec.Input) bool { return in.Secret != nil || p.record.Values[in.Key].Verbatim }):
		return v1alpha1.ValueMissingReason
	}
	return v1alpha1.InvalidSpecReason
}

func (d derivation) describeInputs() string {
	var list []string
	for _, in := range d.Inputs {
		if in.Secret == nil {
			list = append(list, fmt.Sprintf("%q", in.Key))
		} else if !in.Optional {
			list = append(list, describeKey(*in.Secret, in.Key))
		}
	}
	return firstFew(list, ", ")
}

// inputReplaced reports whether an input has a newer version than the one last published.
func (p *planner) inputReplaced(d derivation) bool {
	return slices.ContainsFunc(d.Inputs, func(in spec.Input) bool {
		last, entry := p.lastPublished(in.Key).Version, p.record.Values[in.Key]
		readAgain := p.reads(in.Key) && entry.Replaces == 0 // After its copy was lost.
		return in.Secret == nil && last > 0 && entry.Version > last && !readAgain
	})
}

// checkDiscard refuses to replace bytes that do not match their inputs, if those bytes are someone else's work.
func (p *planner) checkDiscard(d derivation) *Problem {
	entry := p.record.Values[d.Name]
	mismatch := fmt.Sprintf("%q of Secret %q does not belong to %s, or is in a form that its source cannot check", d.Name, p.Target.Name, d.describeInputs())
	switch setter := p.setter(d.Name); {
	case setter != "":
		return conflictf("%s; correct the key in %s, which sets it, or declare it as existing", mismatch, setter)
	case !p.wrote(d.Name) && bytes.Equal(p.live.Data[d.Name], entry.Data):
		if p.ruling(p.inSecret(d.Name, record.RecordSide)) == "" {
			return conflictf("%s; put what it was made from in the Secret, declare it as existing, or run %s to make a new one and keep those bytes",
				mismatch, p.resolveWith(record.RecordSide, d.Name))
		}
	case !derive.IsRecipe(entry.Recipe) && p.isPublished(d.Name) && !p.inputReplaced(d):
		return problemf(v1alpha1.ValueMissingReason, "%s; it comes from an earlier source, so to replace it, raise rotation.revision of %q", mismatch, d.Of)
	}
	return nil
}

// term returns when a derived value is to be renewed and when it expires. Zero is never.
func (p *planner) term(name string, entry record.Entry) (renewAt, expiresAt time.Time) {
	if expiring, ok := p.parts[name].Deriver.(derive.Expiring); ok {
		return expiring.Term(entry.Data)
	}
	return renewAt, expiresAt
}

func (p *planner) overdue(name string) bool {
	_, byExpiry := p.schedule(name)
	return p.passed(byExpiry)
}
