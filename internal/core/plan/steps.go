package plan

import (
	"cmp"
	"time"

	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/input"
	"github.com/holdfast-dev/holdfast/internal/core/publish"
	"github.com/holdfast-dev/holdfast/internal/core/replica"
	"github.com/holdfast-dev/holdfast/internal/core/stage"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/value"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

func open(f Facts, p progress) progress { return p.unless(f.open()) }

// open returns the first draft. With a problem, it is as far as opening got.
func (f Facts) open() (draft.Draft, *unready.Problem) {
	s, problem := f.compile()
	if problem != nil {
		return draft.Blank(f.given(s)), problem
	}
	return draft.Open(f.given(s))
}

func follow(f Facts, p progress) progress {
	d, conflict := value.Follow(p.draft)
	d, restored := f.Backups.Absorb(value.AdoptPruned(value.Set(d), f.Pruned))
	p.draft, p.collected = credential.Collect(credential.Claim(d), f.Issuing.Results)
	if p.collected {
		// A credential's secret exists nowhere else, so nothing may come between it and the record.
		_, next, problem := p.draft.Seal()
		return p.do(stop(problem, Save{f.Target, next}))
	}
	// Not what comes from stores, which stays there: a reconcile that fails must not get ahead of the Secret.
	p.found = new(p.draft)
	if f.Target.IsCopy() { // At once, or any other failure would store a record of its keys.
		if p = checkWithheld(f, p); p.action != nil {
			return p
		}
	}
	return p.unless(p.draft, cmp.Or(conflict, restored, f.Denial))
}

func survey(f Facts, p progress) progress {
	d := p.draft
	var needs stage.Needs
	if !d.Spec.Suspend {
		var recovery *replica.Write
		p.stores, recovery, needs = replica.Survey(d, f.Stores)
		p = p.with(d, needs)
		if recovery != nil {
			return p.do(WriteStore{*recovery})
		}
		p.fetched, needs = input.FromStores(d.Spec, f.FromStore, needs.Awaits(stage.Changes))
		p = p.with(d, needs)
	}
	copies, needs := input.FromSecrets(d, f.Neighbours)
	p = p.with(d, needs)
	p.fetched = dict.Overlay(p.fetched, copies)
	if p.needs.Stops(stage.Changes) || d.Spec.Suspend && needsBackends(d) {
		return p.holdStill()
	}
	return p
}

// needsBackends reports whether a value cannot be told without calling a backend, which a suspended object does not.
func needsBackends(d draft.Draft) bool {
	return d.Spec.Any(func(name string) bool {
		held, part := d.Entry(name), d.Spec.Parts[name]
		if part.FromStore != nil {
			return held.Lost() || held.Recipe != input.Recipe(d.Spec, name)
		}
		return held.Lost() && (part.Request != nil || len(d.Spec.Stores) > 0) || d.Spec.IsIssued(name) && held.Credential == nil
	})
}

func pull(f Facts, p progress) progress {
	return run(f, p,
		func(_ Facts, p progress) progress { return p.unless(replica.Pull(p.draft, p.stores)) },
		func(_ Facts, p progress) progress { return p.unless(input.Take(p.draft, p.fetched)) },
		func(_ Facts, p progress) progress { return p.unless(publish.CheckRefilled(p.draft, *p.found)) },
		func(_ Facts, p progress) progress { return p.unless(value.CheckSupplanted(p.draft, p.stores)) },
		func(_ Facts, p progress) progress {
			return p.unless(p.draft, f.Backups.Hint(p.draft, value.CheckLost(p.draft, p.stores)))
		},
	)
}

func checkAbsent(f Facts, p progress) progress {
	p.pulled = new(p.draft)
	if f.leavesToFlux(p.draft) {
		return p.do(Wait{For: Flux})
	}
	if p = checkWithheld(f, p); p.action != nil {
		return p
	}
	if p = p.unless(value.CheckPruned(p.draft, f.Pruned)); p.action != nil {
		return p
	}
	return p.unless(value.CheckAbsent(p.draft))
}

func checkWithheld(f Facts, p progress) progress {
	switch problem, first := f.Backups.CheckWithheld(p.draft), f.Target.Record == nil; {
	// A store has no previous values and may have been edited, so a namespace that may yet turn out to be an heir does not start from there.
	case f.awaitsInventory() && (problem != nil || first && f.Backups.Withholds(f.Target.Name)):
		return p.do(Wait{For: Flux})
	case problem != nil && first: // A record of what was found would begin a history that stands in the copy's way.
		return p.do(Fail{Problem: problem})
	case problem != nil:
		return p.fail(problem)
	}
	return p
}

// awaitsInventory reports whether Flux has only just applied the object. Its inventory, which may show that the namespace is an heir, comes last.
func (f Facts) awaitsInventory() bool {
	const longest = 10 * time.Second
	return f.Source.AppliedBy != "" && f.Now.Sub(f.Object.CreationTimestamp.Time) < longest
}

// leavesToFlux reports whether Flux may be between deleting the Secret and creating it
// anew, as it does under force. Getting in first would fail its apply, every time.
func (f Facts) leavesToFlux(d draft.Draft) bool {
	const longest = 2 * time.Minute
	return !d.Live.Exists && f.Now.Sub(f.SecretApplyBegan) < longest
}

func issue(f Facts, p progress) progress {
	d := value.Obey(p.draft, p.stores)
	p.draft = d
	if !d.Spec.Suspend {
		p = p.maintain(f, d.Spec.Where(d.Spec.IsIssued))
	}
	if !d.Spec.Any(func(name string) bool { return d.Spec.IsIssued(name) && d.Entry(name).Lost() }) {
		return p
	}
	// Until every credential is there, nothing is generated. Only the attempts are stored.
	found := p.draft.WithRecordOf(*p.found).Edit()
	found.Update(func(r *record.Record) { r.Ledger = p.draft.Record().Ledger })
	p.found = &found.Draft
	if !found.LedgerChanged() {
		return p.fail(p.needs.Problem(stage.Readiness))
	}
	_, next, problem := found.Seal()
	return p.do(stop(cmp.Or(problem, p.needs.Problem(stage.Readiness)), Save{f.Target, next}))
}

func (p progress) maintain(f Facts, issued []string) progress {
	d, health, needs := credential.Maintain(p.draft, issued, f.Issuing, f.Answers)
	p.health = health
	return p.with(d, needs)
}

func generate(f Facts, p progress) progress {
	p = p.with(value.Make(p.draft, value.Materials{Stores: p.stores, Neighbours: f.Neighbours, Answers: f.Answers}))
	if !p.needs.Ask.Empty() || p.needs.Stops(stage.Changes) {
		return p.holdStill()
	}
	return p
}
