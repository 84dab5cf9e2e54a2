package plan

import (
	"bytes"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/backends/derive"
	"github.com/holdfast-dev/holdfast/internal/record"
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
			return conflictf("%q is locked, and this change would replace it; undo the change, or unset rotation.locked", name)
		}
	}
	return nil
}
