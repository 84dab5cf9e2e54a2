package plan

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// A credential is issued in steps, each a pass of its own:
//
//  1. The attempt goes in the record's ledger. Of two controllers, one wins that write.
//  2. Its IssuedCredential appears, which outlives the record.
//  3. The process that won calls the provider, once.
//  4. The result becomes the value, if the ledger still has the attempt as pending.
//
// An attempt that stops anywhere is abandoned and revoked. See Tend.

// Issuing is what the process that decides knows of issuing.
type Issuing struct {
	// Home is this cluster and namespace, and Process this run of the controller.
	Home, Process string
	// Timeout is how long an attempt may take.
	Timeout time.Duration
	// Announced has the IDs whose IssuedCredential exists.
	Announced map[string]bool
	// Orphans has, by value, the ID of an IssuedCredential of the target Secret that no record knows.
	Orphans map[string]string
	// Results has the outcomes of this process's calls, by ID.
	Results map[string]IssueResult
	// Setbacks has the last failure for each value.
	Setbacks map[string]Setback
}

// IssueResult is what a provider answered.
type IssueResult struct {
	backend.Issued
	Err *backend.Error
}

// Setback is a failed attempt, and when to make the next.
type Setback struct {
	Message   string
	NotBefore time.Time
}

func (p *planner) issues(name string) bool {
	return p.parts[name].Request != nil && p.parts[name].Request.Issued
}

func (p *planner) unclaimed(entry record.Entry) bool {
	return entry.Credential != nil && entry.Credential.Home != p.Issuing.Home
}

// BackendOf returns the backend that issued a credential.
func BackendOf(c record.Credential) v1alpha1.BackendRef {
	return v1alpha1.BackendRef{Kind: c.BackendKind, Name: c.Backend}
}

// collect takes the providers' answers into the record, and reports whether there were any.
func (p *planner) collect() (collected bool) {
	for i, debt := range p.record.Ledger {
		result, answered := p.Issuing.Results[debt.ID]
		// A restored record can bring back an attempt whose version has come and gone.
		if debt.State != record.Pending || !answered || p.record.Values[debt.Value].Version >= debt.Version {
			continue
		}
		if p.locked(debt.Value) && !p.record.Values[debt.Value].Lost() && result.Err == nil {
			result.Err = backend.Errorf(backend.Rejected, "the value was locked while a new credential was being issued")
		}
		if collected = true; result.Err != nil {
			debt.State, debt.Failure, debt.RevokeAt = record.Abandoned, result.Err.Message, debt.SettlesAt
			if result.Err.Kind != backend.Unavailable {
				debt.RevokeAt = p.Now.UTC() // The provider has answered, so nothing is still under way.
			}
			p.record.Ledger[i] = debt
			continue
		}
		debt.Expires, debt.Details = result.Expires.UTC(), result.Details
		if p.record.Values[debt.Value].Version == 0 {
			p.reprieve(debt.Value)
		}
		next := p.replace(debt.Value, p.record.Values[debt.Value], result.Secret, v1alpha1.OriginGenerated)
		next.Credential, next.Recipe, next.Spelling, next.Verbatim = &debt.Credential, debt.Recipe, "", true
		next.Revision = max(p.record.Values[debt.Value].Revision, debt.Revision)
		p.record.Values[debt.Value] = next
	}
	return collected
}

// reprieve restarts the wait for a value that was deleted under Delete and is back.
func (p *planner) reprieve(name string) {
	for i, debt := range p.record.Ledger {
		if debt.Value == name && debt.State == record.Retired {
			p.record.Ledger[i].GraceFrom, p.record.Ledger[i].RevokeAt = time.Time{}, time.Time{}
		}
	}
}

// claim makes this the home of all the record's credentials, if the object says so.
func (p *planner) claim() {
	if p.Issuing.Home == "" || p.Object.Annotations[v1alpha1.ClaimAnnotation] != p.Issuing.Home {
		return
	}
	for name, entry := range p.record.Values {
		if p.unclaimed(entry) {
			claimed := *entry.Credential
			claimed.Home, entry.Credential = p.Issuing.Home, &claimed
			p.record.Values[name] = entry
		}
	}
	for i := range p.record.Ledger {
		p.record.Ledger[i].Home = p.Issuing.Home
	}
}

// tendCredentials verifies and replaces issued values. It reports whether all have bytes to publish.
func (p *planner) tendCredentials() (complete bool) {
	complete = true
	for _, name := range p.names {
		if !p.issues(name) {
			continue
		}
		entry, known := p.record.Values[name]
		complete = complete && !entry.Lost()
		_, inSecret := p.live.value(name)
		switch {
		case p.spec.Suspend:
		case !known && inSecret && !p.wrote(name) && p.ruling(p.inSecret(name, record.RecordSide)) == "":
			p.trouble(conflictf("Secret %q already has the key %q, and Holdfast cannot verify or revoke what it did not issue; declare it as existing, or run %s to issue a new one and keep those bytes",
				p.Target.Name, name, p.resolveWith(record.RecordSide, name)))
		case !known && p.Issuing.Orphans[name] != "" && p.ruling(dispute{name, record.RecordSide, nil, []record.Side{record.RecordSide}}) == "":
			p.trouble(problemf(v1alpha1.ValueLostReason, "%q was issued before, as IssuedCredential %s, and is in neither Secret %q nor its record; restore them, or run %s to issue a new one and leave that one working",
				name, p.Issuing.Orphans[name], p.Target.Name, p.resolveWith(record.RecordSide, name)))
		case entry.Lost():
			p.attempt(name)
		default:
			p.maintain(name)
		}
	}
	return complete
}

// maintain verifies a value that has bytes, and replaces it when that is due.
func (p *planner) maintain(name string) {
	entry, source := p.record.Values[name], p.parts[name].Request.Source
	fromSource := entry.Credential != nil && entry.Credential.Source == source
	if fromSource {
		p.verify(name)
	}
	wanted := p.rotationRequested(name) && p.refusal(name) == "" || p.due(name)
	switch {
	case p.attempting(name) != nil:
		p.attempt(name)
	case !wanted && !fromSource:
		p.trouble(problemf(v1alpha1.ValueMissingReason, "%q holds a value that %s did not issue; to replace it, raise rotation.revision above %d while it is neither locked nor kept by another", name, source, entry.Revision))
	case !wanted, p.awaitsTurn(name):
	case p.isPublished(name):
		p.attempt(name)
	default: // Not while the last one has yet to reach the Secret.
		p.outlook.unsettled = true
	}
}

// trouble notes a reason not to be Ready that stops no write.
func (p *planner) trouble(problem *Problem) { p.outlook.trouble = cmp.Or(p.outlook.trouble, problem) }

// attempting returns a value's pending attempt, if there is one here.
func (p *planner) attempting(name string) *record.Debt { return p.debtOf(name, record.Pending) }

func (p *planner) debtOf(name string, state record.State) *record.Debt {
	i := slices.IndexFunc(p.record.Ledger, func(d record.Debt) bool {
		return d.Value == name && d.State == state && d.Home == p.Issuing.Home && p.record.Using(d.ID) == "" &&
			BackendOf(d.Credential).String() == p.parts[name].Request.Backend.String()
	})
	if i < 0 {
		return nil
	}
	return &p.record.Ledger[i]
}

// awaitsTurn reports whether the next credential needs the place of one that is still in its
// grace period. If the current one is dead, it can have that one's place.
func (p *planner) awaitsTurn(name string) bool {
	return p.issues(name) && p.parts[name].Request.TakesTurns && p.health[name] != dead && p.debtOf(name, record.Retired) != nil
}

// attempt takes the next step towards a new credential. There is one attempt at
// a time, and none until a failed one has been cleared away.
func (p *planner) attempt(name string) {
	request, setback := p.parts[name].Request, p.Issuing.Setbacks[name]
	failed := func(cause string) {
		p.trouble(problemf(v1alpha1.IssueFailedReason, "%q: %s did not issue it: %s; Holdfast keeps trying", name, request.Backend, cause))
	}
	if pending := p.attempting(name); pending != nil {
		if p.outlook.unsettled = true; pending.Issuer == p.Issuing.Process && p.Issuing.Announced[pending.ID] {
			p.toIssue = append(p.toIssue, *pending)
		}
		return
	}
	credential := p.wanted(name)
	if last := p.record.Values[name].Credential; last != nil && request.SameAccount(BackendOf(*last), last.Parameters) {
		credential.Handle = last.Handle
	}
	r := p.answer(Question{Prepare, name}, credential)
	abandoned := slices.IndexFunc(p.record.Ledger, func(d record.Debt) bool {
		return d.Value == name && d.State == record.Abandoned && d.Home == p.Issuing.Home && d.Location == Location(r.Location)
	})
	switch {
	case abandoned >= 0:
		failed(p.record.Ledger[abandoned].Failure)
	case !setback.NotBefore.IsZero() && !p.passed(setback.NotBefore):
		failed(setback.Message)
	case r.Problem != nil:
		p.trouble(problemf(r.Problem.Reason, "%q: %s", name, r.Problem.Message))
	case r.Err != nil:
		failed(r.Err.Message)
	case r.Pending:
		p.outlook.unsettled = true
	default:
		credential.ID, credential.Handle, credential.Location = digest(p.NewLineage+name)+digest(name+p.NewLineage), string(r.Entry.Value), Location(r.Location)
		issueBy := p.Now.UTC().Add(p.Issuing.Timeout)
		p.record.Ledger = append(p.record.Ledger, record.Debt{
			Credential: credential, State: record.Pending, Value: name, Version: p.record.Values[name].Version + 1,
			Issuer: p.Issuing.Process, IssueBy: issueBy, SettlesAt: issueBy.Add(p.Issuing.Timeout / 2),
			Revision: p.parts[name].Rotation.Revision, Recipe: request.Recipe(),
		})
		p.outlook.unsettled = true
	}
}

// Location returns the stored form of a backend's location.
func Location(location string) string { return digest(location) }

// balance makes r account for every credential that the stored record or the stamp did.
func (p *planner) balance(r *record.Record) {
	if p.stored != nil {
		for _, debt := range p.stored.Ledger {
			if r.Debt(debt.ID) == nil {
				r.Ledger = append(r.Ledger, debt)
			}
		}
		for _, name := range sortedKeys(p.stored.Values) {
			r.Retire(name, p.stored.Values[name])
		}
	}
	for _, name := range sortedKeys(p.recalled) {
		r.Retire(name, p.recalled[name])
	}
	r.Ledger = slices.DeleteFunc(r.Ledger, func(d record.Debt) bool { return r.Using(d.ID) != "" })
}

// ledgerChanged reports whether r, once balanced, has another ledger than the stored record.
func (p *planner) ledgerChanged(r *record.Record) bool {
	p.balance(r)
	stored := record.Record{Ledger: cmp.Or(p.stored, &record.Record{}).Ledger}
	return len(r.Ledger) > 0 && !bytes.Equal((&record.Record{Ledger: r.Ledger}).Encode(), stored.Encode())
}
