package value

import (
	"fmt"
	"io"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/input"
	"github.com/holdfast-dev/holdfast/internal/core/replica"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
	"github.com/holdfast-dev/holdfast/internal/generator/keys"
)

// Materials is what values are made from, besides the draft.
type Materials struct {
	Stores     replica.Stores
	Neighbours input.Neighbours
	Answers    ask.Answers
}

// maker is the stage that makes values.
type maker struct {
	*draft.Editor
	Materials
	needs stage.Needs
	// awaited has the values whose next version is not ready, so that nothing is derived from the present one.
	awaited map[string]bool
}

// Make generates, rotates and re-encodes values, and then derives those that follow from them.
func Make(d draft.Draft, from Materials) (draft.Draft, stage.Needs) {
	m := maker{Editor: d.Edit(), Materials: from, awaited: map[string]bool{}}
	for _, name := range d.Spec.Names {
		m.refuse(name)
		if !d.Spec.IsIssued(name) && !d.Spec.IsDerived(name) {
			m.generate(name)
		}
	}
	m.deriveAll()
	return m.Draft, m.needs
}

// refuse uses up a request for a rotation that may not be made. Left pending, it
// would fire on the day that the lock or the keeper goes away, when nobody expects it.
func (m *maker) refuse(name string) {
	if !m.Knows(name) || !IsRequested(m.Draft, name) {
		return
	}
	entry := m.Entry(name)
	entry.Refusal = Refusal(m.Draft, name)
	if entry.Refusal != "" {
		entry.Revision = m.Spec.Parts[name].Rotation.Revision
	}
	m.Amend(name, entry)
}

func (m *maker) generate(name string) {
	state, until := Classify(m.Draft, name)
	m.needs.Wake(until, m.Now)
	waits := state.NeedsNewBytes() && m.OnlyPublishedElsewhere(name)
	if waits {
		m.needs.Await(stage.Readiness)
	}
	if !state.NeedsNewBytes() || waits || m.Stores.Lacks(m.Draft, name) {
		m.Change(name, m.Reencoded(name, redeclared(m.Draft, name)), draft.Found)
		return
	}
	fresh := m.fromGenerator
	if m.Spec.Parts[name].Request != nil {
		fresh = m.fromPlugin
	}
	if data := fresh(name); len(data) > 0 {
		m.Change(name, m.Successor(name, m.Entry(name), data, v1alpha1.OriginGenerated), draft.Made)
	} else {
		m.awaited[name] = true
	}
}

// fromGenerator returns new bytes, or nil if there are none yet.
func (m *maker) fromGenerator(name string) []byte {
	generator := m.Spec.Parts[name].Generator
	outcome := m.run(m.nextID(name, fmt.Sprintln(m.Spec.Settings(name))), generator, func(random io.Reader) (o ask.Outcome) {
		o.Data, o.Err = generator.Generate(random)
		return o
	})
	if outcome.Err != nil {
		m.needs.Stop(stage.Changes, unready.Because(meta.ReconciliationFailedReason, "%q could not be generated: %s; Holdfast keeps trying", name, outcome.Err))
		return nil
	}
	return outcome.Data
}

// fromPlugin returns new bytes, or nil if there are none yet.
func (m *maker) fromPlugin(name string) []byte {
	r := m.needs.Call(m.Answers, ask.Question{Call: ask.Generate, Value: name}, m.Spec.Wanted(name, m.Home))
	switch {
	case r.Problem != nil:
		m.needs.Stop(stage.Changes, unready.Because(r.Problem.Reason, "%q: %s", name, r.Problem.Message))
	case r.Err != nil:
		m.needs.Stop(stage.Changes, unready.Because(v1alpha1.BackendNotReadyReason, "%q: %s did not generate it: %s; Holdfast keeps trying", name, m.Spec.Parts[name].Request.Backend, r.Err.Message))
	case r.Pending:
		m.needs.Await(stage.Changes)
	}
	return r.Entry.Value
}

// run has a job done by worker, which is a Generator or a Deriver.
func (m *maker) run(id string, worker any, run func(io.Reader) ask.Outcome) ask.Outcome {
	slow, mayBe := worker.(derive.Slow)
	return m.needs.Run(m.Answers, id, ask.Job{Slow: mayBe && slow.Slow(), Run: run})
}

// nextID names the job that makes a value's next version, so that no outcome serves two of them.
func (m *maker) nextID(name, from string) string {
	return fmt.Sprintln("make", name, m.Entry(name).Version, m.Spec.Parts[name].Rotation.Revision, from)
}

// redeclared follows a corrected description of an adopted key. Holdfast knows
// of such a key only what it was told, and a raw one cannot be told from its bytes.
func redeclared(d draft.Draft, name string) record.Entry {
	entry := d.Entry(name)
	switch pair, isKey := d.Spec.Parts[name].Generator.(*keys.Pair); {
	case !isKey || !entry.Verbatim:
	case entry.Recipe == "" || !d.IsPublished(name):
		entry.Recipe, entry.Encoding = d.Spec.Settings(name)
	case pair.Raw() && entry.Encoding == pair.Format():
		entry.Recipe = pair.Recipe()
	}
	return entry
}
