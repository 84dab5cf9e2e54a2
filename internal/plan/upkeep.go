package plan

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/templates"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/certificate"
)

// A commit adds a value whose input is missing, and nobody notices for a month. Pods still run with the
// Secret from before, and its certificate comes due. So whenever the present spec cannot be published, a
// second planner looks after the last good Secret, from the spec that the record kept. It repairs that
// Secret and renews what would expire. It generates and rotates nothing, and writes to no store.

// upkeep is what sets such a planner apart.
type upkeep struct {
	// renews is false if the Secret is only to be put back as it was.
	renews bool
	// former is true if the Secret is one that the object no longer declares.
	former bool
	// guessed is true if the record has no spec, and the present one stands in for it.
	guessed bool
	// outdated is true if the record has one, but is from before the last publication.
	outdated bool
	// frozen has the text of the templates that cannot be rendered, because they show something that is lost.
	frozen map[string][]byte
}

func (u *upkeep) freezes() bool { return u != nil && len(u.frozen) > 0 }

// keepUp adds the upkeep of the last good Secret to a decision that publishes nothing. It returns the planner that knows that Secret best.
func (p *planner) keepUp(failed Decision) (Decision, *planner) {
	u := p.lastGood(failed.Problem != nil && !p.spec.Suspend)
	if u == nil || firstProblem(u.expand, u.open) != nil {
		return failed, p
	}
	u.wakeAt, u.toIssue = p.wakeAt, p.toIssue
	if p.spec.Suspend || u.foreign {
		return failed, u
	}
	d, ok := u.maintainSecret(p)
	switch {
	case !u.ask.Empty():
		return failed, u
	case u.outlook.pending:
		return Decision{Wait: ForBackend}, u
	case !ok:
		u.published = false
		return failed, u
	}
	if d.Problem == nil || d.Problem.Reason != v1alpha1.ExpiredReason {
		d.Problem = failed.Problem
	} else if failed.Problem != nil {
		d.Problem = problemf(d.Problem.Reason, "%s; also, %s", d.Problem.Message, failed.Problem.Message)
	}
	if d.Wait = failed.Wait; u.upkeep.former {
		d.Former = &u.Target
	}
	// The status is the witness of what was published, so it follows the Secret, but it does not begin with a spec that failed.
	same := d.Secret == nil && equality.Semantic.DeepEqual(d.Published, p.status.Published) && (d.Rollout != nil) == p.rolloutReported()
	if len(p.status.Values) == 0 || same && d.Rollout == nil {
		d.Values = nil
	}
	return d, u
}

// followFormer stores what a program has just written to the Secret that the object is leaving, so that the
// values which move are the latest. It returns nil if there is nothing new.
func (p *planner) followFormer() *Decision {
	if p.carried == nil || p.spec.Suspend || !slices.ContainsFunc(p.names, func(name string) bool { return p.parts[name].Existing != nil }) {
		return nil
	}
	u := p.lastGood(true)
	if u == nil || u.Target.Name != p.movedFrom || firstProblem(u.expand, u.open) != nil || u.stored == nil || u.foreign {
		return nil
	}
	_ = u.keep() // The keys in dispute stay as they are.
	if !u.hasNewBytes(u.record) {
		return nil
	}
	if next, _ := u.seal(u.record); next != nil {
		return &Decision{Former: &u.Target, Record: next, Wait: ForBackend}
	}
	return nil
}

// maintainSecret decides the upkeep. present is the planner of the spec that failed. It reports whether there is a decision.
func (p *planner) maintainSecret(present *planner) (Decision, bool) {
	if (p.upkeep.guessed || p.upkeep.outdated) && !p.givesLastGood(present) {
		return Decision{}, false
	}
	_ = p.keep() // The keys in dispute stay as they are.
	if p.collect() {
		next, problem := p.seal(p.record)
		return Decision{Record: next}, problem == nil
	}
	if p.leaveToFlux() || !p.freeze() {
		return Decision{}, false
	}
	if p.upkeep.renews {
		p.followExpiring(present)
		for _, name := range p.names {
			if p.issues(name) && isIssued(present.spec.Values[name]) && !p.record.Values[name].Lost() {
				p.maintain(name)
			}
		}
		p.deriveAll()
	}
	// Without a reason, no record is written that would stand in the way of a backup. See fail.
	holes := p.stored == nil && len(p.holes(p.record)) > 0 && len(p.made)+len(p.record.Ledger) == 0
	if !p.ask.Empty() || p.outlook.pending || holes || !p.giveWay() {
		return Decision{}, false
	}
	d, problem := p.conclude()
	return d, problem == nil && (p.upkeep.renews || p.stored != nil && p.record.Digest == p.stored.Digest)
}

// freeze keeps the Secret's text for each template that shows something lost. It reports whether the Secret is whole that way.
func (p *planner) freeze() bool {
	holes := p.holes(p.record)
	if slices.ContainsFunc(p.names, func(name string) bool {
		return p.record.Values[name].Lost() && (!p.parts[name].Hidden || p.record.Values[name].Version == 0)
	}) {
		return false
	}
	p.upkeep.frozen = map[string][]byte{}
	for key, text := range p.spec.Secret.Template {
		if len(holes) == 0 || !p.showsAny(key, text, holes) {
			continue
		}
		if !p.stamp.Wrote(key) || p.live.edited(key) || p.live.Data[key] == nil {
			return false
		}
		p.upkeep.frozen[key] = p.live.Data[key]
	}
	return true
}

// showsAny reports whether a template's text depends on what some values had lost at the start, by rendering it with two stand-ins.
func (p *planner) showsAny(key, text string, holes []string) bool {
	var results [2][]byte
	for i, standIn := range [][]byte{[]byte("one"), []byte("another")} {
		values := map[string][]byte{}
		for _, name := range p.names {
			entry := p.record.Values[name]
			if values[name] = entry.Data; entry.Lost() || slices.Contains(holes, name) && p.starting[name].Lost() {
				values[name] = standIn
			}
			for detail, text := range cmp.Or(entry.Credential, &record.Credential{}).Details {
				values[name+"."+detail] = []byte(text)
			}
		}
		rendered, err := templates.All(map[string]string{key: text}, values, func(name string) []byte {
			if slices.Contains(holes, name) {
				return standIn
			}
			return nil
		})
		if err != nil {
			return true
		}
		results[i] = rendered[key]
	}
	return !bytes.Equal(results[0], results[1])
}

// followExpiring follows the sources whose copies would expire. All that is read from one of them is followed, or none, so that no pair is split.
func (p *planner) followExpiring(present *planner) {
	p.surveySecrets()
	for _, name := range p.names {
		// Stores are read for the present spec alone.
		from, r := p.parts[name].FromStore, p.Sources[name]
		if from != nil && equality.Semantic.DeepEqual(from, present.spec.Values[name].FromStore) && r.Problem == nil {
			p.fetched[name], _ = extract(from, r)
		}
	}
	groups := map[string][]string{}
	for _, name := range p.names {
		if from := p.parts[name].FromStore; from != nil {
			groups[from.BackendRef.String()] = append(groups[from.BackendRef.String()], name)
		} else if p.parts[name].FromSecret != nil {
			groups[p.sourceSecret(name).String()] = append(groups[p.sourceSecret(name).String()], name)
		}
	}
	for _, names := range groups {
		if slices.ContainsFunc(names, p.wouldExpire) && !slices.ContainsFunc(names, func(name string) bool {
			data := p.fetched[name]
			return len(data) == 0 || p.locked(name) && !bytes.Equal(data, p.record.Values[name].Data)
		}) {
			for _, name := range names {
				_ = p.takeSource(name, p.fetched[name]) // With no lock in the way, only a lack of room can refuse it.
			}
		}
	}
}

// wouldExpire reports whether a copied value is a certificate, or comes from an object that has anything with an end.
func (p *planner) wouldExpire(name string) bool {
	if certificate.Is(p.record.Values[name].Data) {
		return true
	}
	if p.parts[name].FromSecret == nil {
		return false
	}
	owner := p.Neighbours.Secrets[p.sourceSecret(name)].Owner
	return owner != nil && slices.ContainsFunc(owner.Status.Values, func(v v1alpha1.ValueStatus) bool { return v.Credential != "" || !v.ExpiresAt.IsZero() })
}

// giveWay leaves to others the keys and the metadata that they would set back, and edits that there is no room to keep, so that a conflict over one key stops no other.
func (p *planner) giveWay() bool {
	if _, problem := p.render(p.showsPrevious); problem != nil {
		return false
	}
	for key, data := range p.content.all() {
		if bytes.Equal(data, p.live.Data[key]) || p.disputed[key] {
			continue
		}
		if p.claimant(key) != "" && !p.overruled[key] {
			p.disputed[key] = true
		} else if _, noRoom := p.preserveKeys([]string{key}); noRoom != nil {
			p.disputed[key] = true
		}
	}
	unclaimed := func(declared, live map[string]string, at func(string) field) map[string]string {
		declared = maps.Clone(declared)
		maps.DeleteFunc(declared, func(key, value string) bool { return live[key] != value && p.live.claimant(at(key)) != "" })
		return declared
	}
	secret := &p.spec.Secret
	secret.Labels, secret.Annotations = unclaimed(secret.Labels, p.live.Labels, label), unclaimed(secret.Annotations, p.live.Annotations, annotation)
	secret.Immutable = secret.Immutable && (cmp.Or(p.live.flux, p.live.owner) == "" || ptr.Deref(p.live.Immutable, false))
	return true
}
