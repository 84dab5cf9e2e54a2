package plan

import (
	"bytes"
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// Someone types a vendor's new key into a Secret, and Holdfast undoes the edit. That key may exist nowhere
// else. So before bytes are overwritten, in the Secret, a store or the record itself, they are set aside in the record.

// maxAsides keeps a program that rewrites a key for ever from filling the record.
const maxAsides = 100

// aside returns the bytes' place among those set aside, to read or change, or nil.
func (p *planner) aside(key string, data []byte) *record.Aside {
	if i := slices.IndexFunc(p.asides, func(a record.Aside) bool { return a.Is(key, data) }); i >= 0 {
		return &p.asides[i]
	}
	return nil
}

// setAside keeps bytes, and returns their place. It returns nil if the record has no room.
func (p *planner) setAside(key string, from record.Side, data []byte) *record.Aside {
	current := cmp.Or(p.record, &record.Record{})
	since := current.Values[key].CreatedAt
	next := record.Aside{Key: key, Data: data, From: from, At: later(p.Now.UTC(), since)}
	asides := append(slices.DeleteFunc(slices.Clone(p.asides), func(a record.Aside) bool { return a.Is(key, data) }), next)
	if old := p.aside(key, data); old != nil {
		// An edit that is made a second time becomes the newest again.
		if old.Ruling != "" || old.Held || from != record.SecretSide || !old.At.Before(since) && newestAside(p.asides, key, from).Is(key, data) {
			return old
		}
	} else {
		trial := *current
		if trial.SetAside = asides; len(asides) > maxAsides || len(trial.Encode()) > corev1.MaxSecretSize {
			return nil
		}
	}
	p.asides = asides
	return &asides[len(asides)-1]
}

// newestAside returns the last bytes that a side had for a key, or the zero Aside.
func newestAside(asides []record.Aside, key string, from record.Side) record.Aside {
	for _, a := range slices.Backward(asides) {
		if a.Key == key && a.From == from {
			return a
		}
	}
	return record.Aside{}
}

// preserve makes it safe to overwrite bytes outside the record.
func (p *planner) preserve(key string, from record.Side, data []byte) *Problem {
	entry := p.record.Values[key]
	if len(data) == 0 || bytes.Equal(data, entry.Data) || bytes.Equal(data, entry.Previous) || p.setAside(key, from, data) != nil {
		return nil
	}
	return p.noRoom(key, from)
}

func (p *planner) noRoom(key string, from record.Side) *Problem {
	problem := conflictf("the %s has other bytes for %q, which may exist nowhere else, and record %q has no room to keep them; copy them if you need them, and put back what `holdfast get %s` prints, or make room with `holdfast forget %s --set-aside`",
		from, key, record.Name(p.Target.Name), p.reference(key), p.reference(""))
	if from == record.StoreSide {
		problem.Reason = v1alpha1.StoreConflictReason
	}
	return problem
}

// preserveKeys sets aside what a write would take out of the Secret, and returns the keys for which that was new.
func (p *planner) preserveKeys(keys []string) (kept []string, _ *Problem) {
	for _, key := range keys {
		data := p.live.Data[key]
		if p.supersededByUs(key) {
			continue
		}
		if problem := p.preserve(key, record.SecretSide, data); problem != nil {
			return nil, problem
		}
		if p.aside(key, data) != nil && len(data) > 0 {
			kept = append(kept, key)
		}
	}
	return kept, nil
}

// supersededByUs reports whether a key is as Holdfast wrote it, and needs no keeping
// because it was made from values that the record has, or was replaced as asked.
func (p *planner) supersededByUs(key string) bool {
	// A backup can have an edit in it, so a key that was restored is intact only if the record knows the Secret's data.
	intact := p.live.ours(dataKey(key)) ||
		p.stamp.Wrote(key) && p.stored != nil && digestOf(p.live.Data, slices.Concat(p.stamp.Keys, p.stamp.Templates)) == p.stored.Digest
	if p.foreign || !intact {
		return false
	}
	was, entry := p.lastPublished(key), p.record.Values[key]
	if p.stamp != nil && slices.Contains(p.stamp.Templates, key) || p.stamp == nil && entry.Version == 0 && slices.Contains(p.status.Published.Keys, key) {
		return !p.renderedFromLost()
	}
	return remakeable(entry) || entry.Origin == v1alpha1.OriginRead ||
		was.Version == entry.Version && was.Spelling != entry.Spelling ||
		entry.Replaces > 0 && was.Version == entry.Replaces && len(entry.Previous) == 0 // Dropped to make room.
}

// renderedFromLost reports whether the Secret's templates may show the last copy of a value that the record lacks.
func (p *planner) renderedFromLost() bool {
	if p.stamp == nil {
		return false
	}
	return slices.ContainsFunc(sortedKeys(p.stamp.Values), func(name string) bool {
		entry, known := p.starting[name]
		return known && (entry.Lost() || p.stamp.Values[name].PreviousInUse && len(entry.Previous) == 0)
	})
}

// remakeable reports whether Holdfast derived an entry's bytes itself.
func remakeable(entry record.Entry) bool { return derive.IsRecipe(entry.Recipe) && !entry.Verbatim }

// conserve sets aside in r whatever the stored record has, and r would lose without anyone having asked.
func (p *planner) conserve(r *record.Record) {
	if p.stored == nil {
		return
	}
	for _, name := range sortedKeys(p.stored.Values) {
		old := p.stored.Values[name]
		next, kept := r.Values[name]
		reencoded := next.Version == old.Version && next.CreatedAt.Equal(old.CreatedAt) && next.Spelling != old.Spelling && !next.Lost()
		if !kept && name == p.forgotten || reencoded || remakeable(old) || old.Origin == v1alpha1.OriginRead {
			continue
		}
		lose := [][]byte{old.Data}
		if next.Version <= old.Version || old.Lost() {
			lose = append(lose, old.Previous) // Only a further change displaces it.
		}
		for _, data := range lose {
			if len(data) > 0 && !r.Holds(name, data) {
				r.SetAside = append(r.SetAside, record.Aside{Key: name, Data: data, From: record.RecordSide, At: p.Now.UTC()})
			}
		}
	}
}

// bringAsides adds those of another record.
func (p *planner) bringAsides(from *record.Record) {
	for _, a := range from.SetAside {
		if p.aside(a.Key, a.Data) == nil && len(a.Data) > 0 {
			a.Ruling, a.RuledAt, a.Held = "", 0, false
			p.asides = append(p.asides, a)
		}
	}
}

// unsavedAsides reports whether something has been set aside in this pass.
func (p *planner) unsavedAsides() bool {
	saved := cmp.Or(p.stored, p.carried, &record.Record{}).SetAside
	return slices.ContainsFunc(p.asides, func(a record.Aside) bool {
		return !slices.ContainsFunc(saved, func(b record.Aside) bool { return b.Is(a.Key, a.Data) })
	})
}
