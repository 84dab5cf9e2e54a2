package plan

import (
	"bytes"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// locked reports whether a value's bytes must stay as they are. A public key is locked with its
// private half. A certificate is not, because it must be renewed.
func (p *planner) locked(name string) bool {
	part := p.parts[name]
	if _, dated := part.Deriver.(derive.Expiring); part.Companion && !dated {
		return p.spec.Values[part.Of].Rotation.Locked
	}
	return part.Rotation.Locked
}

// unseen reports whether this object generated a value and has yet to publish it. Nothing can depend on such bytes.
func (p *planner) unseen(name string) bool {
	return p.unpublished(name) && p.starting[name].Origin == v1alpha1.OriginGenerated
}

// checkLocks stands between every stage and the record. A stage that meets a lock says so in its own
// words, so this is met only if one forgot. A public key follows its private half, which is checked.
func (p *planner) checkLocks(r *record.Record) *Problem {
	for _, name := range p.names {
		was := p.starting[name]
		if p.locked(name) && !p.parts[name].Companion && !p.mayChange[name] && !was.Lost() && !p.unseen(name) && !bytes.Equal(was.Data, r.Values[name].Data) {
			return conflictf("%q is locked, and this change would replace it; undo the change", name)
		}
	}
	return nil
}

// feedsLocked reports whether a locked hash or token is made from a value.
func (p *planner) feedsLocked(input string) bool {
	return slices.ContainsFunc(p.derived, func(name string) bool {
		part := p.parts[name]
		return p.locked(name) && !part.Companion && !p.record.Values[name].Lost() && part.Inputs[0].Secret == nil && part.Inputs[0].Key == input
	})
}

// checkRefilled is for a locked value that went with its record, and has just been read again from a store or a
// source. That may have changed meanwhile. If a template shows the value, the Secret can tell.
func (p *planner) checkRefilled() *Problem {
	refilled := slices.DeleteFunc(slices.Clone(p.names), func(name string) bool {
		return !p.locked(name) || p.mayChange[name] || p.starting[name].Version == 0 || !p.starting[name].Lost() || p.record.Values[name].Lost() || !p.found.Values[name].Lost()
	})
	if len(refilled) == 0 || p.stamp == nil || len(p.status.Values) > 0 && p.status.Published.Generation != p.Object.Generation {
		return nil
	}
	if _, problem := p.render(func(name string) bool { return p.record.Values[name].PreviousInUse }); problem != nil {
		return nil // It is reported in its turn.
	}
	for _, name := range refilled {
		contradicts := slices.ContainsFunc(p.stamp.Templates, func(key string) bool {
			text, declared := p.spec.Secret.Template[key]
			return declared && !p.live.edited(key) && !bytes.Equal(p.content.derived[key], p.live.Data[key]) && p.showsAny(key, text, []string{name})
		})
		if contradicts && p.ruling(dispute{name, record.StoreSide, p.record.Values[name].Data, []record.Side{record.StoreSide}}) == "" {
			return problemf(v1alpha1.ValueLostReason, "%q is locked, record %q lacks it, and the templates of Secret %q were rendered from other bytes than its store or source has now; restore the record from a backup, or run %s to use those and keep the templates' text",
				name, record.Name(p.Target.Name), p.Target.Name, p.resolveWith(record.StoreSide, name))
		}
	}
	return nil
}
