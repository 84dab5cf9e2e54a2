package plan

import (
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/keys"
)

func (p *planner) checkLost() *Problem {
	var lost []string
	for _, name := range p.names {
		// A derived value may yet be found in a store, or follow a new input.
		if entry, known := p.record.Values[name]; known && entry.Lost() && !p.derives(name) && (!p.rotationRequested(name) || p.refusal(name) != "") {
			lost = append(lost, name)
		}
	}
	if len(lost) > 0 {
		return p.lost(lost)
	}
	return nil
}

func (p *planner) lost(names []string) *Problem {
	first := names[0]
	problem := problemf(v1alpha1.ValueLostReason, "the current value of %s is in neither Secret %q nor record %q; restore them from a backup",
		quoted(names), p.Target.Name, record.Name(p.Target.Name))
	switch {
	case p.issues(first), p.reads(first):
	case p.stamp.Wrote(first) || p.live.fluxManages(first) || p.copiedIn && p.live.Data[first] != nil:
		problem.Message += ", or put the right bytes in the Secret and run " + p.resolveWith(record.SecretSide, first)
	default:
		problem.Message += ", or put the right bytes in the Secret under the value's name"
	}
	if s := p.firstStore(first); s != nil && s.held[first].Data != nil {
		problem.Message += "; to use the other bytes in " + s.title + ", run " + p.resolveWith(record.StoreSide, first)
	}
	if p.canMake(first) {
		problem.Message += "; for a new value, raise rotation.revision above " + itoa(p.record.Values[first].Revision)
		if p.parts[first].Rotation.Locked {
			problem.Message += " and unset rotation.locked"
		}
	}
	return problem
}

// unpublished reports whether this object made the record's value and nobody has
// seen it yet. A key that reached the Secret first then wins, as it would have
// had the cache shown it in time.
func (p *planner) unpublished(name string) bool {
	entry := p.record.Values[name]
	// `kubectl replace` drops the stamp, and the status may be missing or late. The field managers then still tell.
	wasWritten := p.stamp == nil && len(p.status.Values) == 0 && p.stored != nil && p.stored.Digest != "" && p.live.managers[v1alpha1.ControllerName] != nil
	return !wasWritten && entry.MadeFor == p.Object.UID && entry.Replaces == 0 && p.lastPublished(name).Version == 0 && p.movedFrom == ""
}

// lastPublished returns the highest version and revision that a stamp or the status has for a value.
func (p *planner) lastPublished(name string) record.Info {
	var info record.Info
	if p.stamp != nil {
		info = p.stamp.Values[name]
	}
	for _, place := range p.Former {
		// The status can miss a publication that a rename followed closely.
		if m, _ := read(place); m.stamp != nil && p.record != nil && m.stamp.Lineage == p.record.Lineage && writtenHere(place) {
			if theirs := m.stamp.Values[name]; info.Version < theirs.Version && theirs.Version <= p.record.Values[name].Version {
				info = theirs
			}
		}
	}
	if seen := p.reported(name); seen.Name != "" {
		info.Version, info.Revision = max(info.Version, seen.Version, 1), max(info.Revision, seen.Revision)
	}
	return info
}

// checkMissing reports the values that were never known and may not be generated.
func (p *planner) checkMissing() *Problem {
	var missing, encrypted []string
	for _, name := range p.names {
		switch _, known := p.record.Values[name]; {
		case known:
		case isCiphertext(p.live.Data[name]) && (!p.canMake(name) || p.ruling(dispute{name, record.RecordSide, p.live.Data[name], []record.Side{record.RecordSide}}) == ""):
			encrypted = append(encrypted, name)
		case !p.canMake(name) || p.renameUnmet:
			missing = append(missing, name)
		}
	}
	switch {
	case len(encrypted) > 0:
		return problemf(v1alpha1.ValueMissingReason, "Secret %q holds SOPS ciphertext in %s; have Flux decrypt it, or run %s to generate a new value and keep the ciphertext", p.Target.Name, quoted(encrypted), p.resolveWith(record.RecordSide, encrypted...))
	case len(missing) > 0 && p.renameUnmet:
		return problemf(v1alpha1.ValueMissingReason, "spec.renamedFrom: no Secret or record goes by the name %q; correct the name, restore them, or remove the field to generate %s", p.spec.RenamedFrom, quoted(missing))
	case len(missing) > 0:
		return problemf(v1alpha1.ValueMissingReason, "Secret %q has no value for %s, declared as existing; put it in the Secret, or choose a source that generates", p.Target.Name, quoted(missing))
	}
	return nil
}

func (p *planner) canMake(name string) bool {
	return p.parts[name].Generator != nil || p.parts[name].Request != nil || p.derives(name)
}

// renew generates, rotates and re-encodes. Issued and derived values have their own ways.
func (p *planner) renew() {
	for _, name := range p.names {
		entry, known := p.record.Values[name]
		if known && p.rotationRequested(name) {
			// A refused request is used up. Left pending, it would fire on the
			// day the lock or the keeper goes away, when nobody expects it.
			if entry.Refusal = p.refusal(name); entry.Refusal != "" {
				entry.Revision = p.parts[name].Rotation.Revision
			}
		}
		switch {
		case p.issues(name), p.derives(name):
		case known && entry.Revision >= p.parts[name].Rotation.Revision && !p.due(name) && !p.ordered(Rotate, name), p.outOfStep(name):
			entry = p.respell(name, p.redeclare(name, entry))
		default:
			if fresh := p.fresh(name); len(fresh) > 0 {
				entry, p.made[name] = p.replace(name, entry, fresh, v1alpha1.OriginGenerated), true
			} else {
				p.awaited[name] = true
			}
		}
		if entry.Version > 0 || known {
			p.record.Values[name] = entry
		}
	}
}

func (p *planner) rotationRequested(name string) bool {
	return p.parts[name].Rotation.Revision > p.record.Values[name].Revision || p.ordered(Rotate, name)
}

// refusal says why the value may not rotate now, if so.
func (p *planner) refusal(name string) string {
	switch keeper := p.keeper(name); {
	case p.parts[name].Rotation.Locked:
		return "it was locked"
	case !p.canMake(name):
		return "its source does not generate"
	case keeper != "" && !p.record.Values[name].Lost():
		return "it was kept by " + keeper
	}
	return ""
}

// replace returns the entry for a value's next version.
func (p *planner) replace(name string, old record.Entry, data []byte, origin v1alpha1.Origin) record.Entry {
	next := supersede(old, record.Info{
		Version:   old.Version + 1,
		Revision:  p.parts[name].Rotation.Revision,
		Replaces:  old.Version,
		Origin:    origin,
		CreatedAt: p.Now.UTC().Truncate(time.Second),
		Source:    record.Source(p.Source),
		Verbatim:  origin != v1alpha1.OriginGenerated,
	})
	next.Data, next.MadeFor = data, p.Object.UID
	next.Recipe, next.Spelling = p.settings(name)
	switch last := p.lastPublished(name).Version; {
	case old.Lost():
		next.Previous, next.PreviousSpelling, next.Replaces = nil, "", 0
	case last == 0 && old.MadeFor == p.Object.UID && old.Replaces == 0:
		next.Replaces = 0 // Nobody has seen it.
	case last > 0 && last < old.Version && len(old.Previous) > 0:
		next.Previous, next.PreviousSpelling, next.Replaces = old.Previous, old.PreviousSpelling, old.Replaces // The version being replaced never reached the Secret.
	}
	return next
}

// standingFor returns an entry whose bytes only stand in for another's, so that what came before those is still the previous value.
func standingFor(old, next record.Entry) record.Entry {
	next.Previous, next.PreviousSpelling, next.Replaces = old.Previous, old.PreviousSpelling, old.Replaces
	next.PreviousInUse, next.GraceFrom = old.PreviousInUse, old.GraceFrom
	return next
}

// redeclare follows a corrected description of an adopted key. Holdfast knows
// of such a key only what it was told, and a raw one cannot be told from its bytes.
func (p *planner) redeclare(name string, entry record.Entry) record.Entry {
	switch pair, isKey := p.parts[name].Generator.(*keys.Pair); {
	case !isKey || !entry.Verbatim:
	case entry.Recipe == "" || !p.isPublished(name):
		entry.Recipe, entry.Spelling = p.settings(name)
	case pair.Raw() && entry.Spelling == pair.Format():
		entry.Recipe = pair.Recipe()
	}
	return entry
}

// respell re-encodes a generated value, or an adopted key, if its format, and nothing else, was edited.
// A lock makes the edit wait: the application may use the text itself as its key.
func (p *planner) respell(name string, entry record.Entry) record.Entry {
	formatter, ok := p.parts[name].Generator.(backend.Formatter)
	_, converts := formatter.(*keys.Pair)
	if !ok || entry.Verbatim && !converts || entry.Recipe != formatter.Recipe() || entry.Spelling == formatter.Format() || p.keeper(name) != "" || p.locked(name) {
		return entry
	}
	// Bytes that do not decode stay as they are, and status notes the pending edit.
	if data, err := formatter.Reformat(entry.Data, entry.Spelling); err == nil {
		from := entry.PreviousSpelling
		if converts && from == "" {
			from = entry.Spelling // A key says what it is, whoever made it.
		}
		if previous, err := formatter.Reformat(entry.Previous, from); err == nil && from != "" {
			entry.Previous, entry.PreviousSpelling = previous, formatter.Format()
		}
		entry.Data, entry.Spelling = data, formatter.Format()
	}
	return entry
}

// settings returns what a value's source says of the values that it would make now.
// A derived value gets its recipe only once it has been checked.
func (p *planner) settings(name string) (recipe, spelling string) {
	if request := p.parts[name].Request; request != nil {
		return request.Recipe(), ""
	}
	generator := p.parts[name].Generator
	if generator != nil {
		recipe = generator.Recipe()
	}
	if formatter, ok := generator.(backend.Formatter); ok {
		spelling = formatter.Format()
	}
	return recipe, spelling
}
