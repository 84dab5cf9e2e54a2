package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// issuerAddress is where every backend that issues credentials points.
const issuerAddress = "issuer"

func (w *world) issuing(facts plan.Facts) credential.Issuing {
	issuing := credential.Issuing{
		Home: w.home(facts.Object.Namespace), Process: w.process.name, Timeout: issueTimeout,
		Announced: map[string]bool{}, Orphans: map[string]string{}, Results: map[string]credential.Result{}, Setbacks: w.process.setbacks,
	}
	var known []string
	for _, place := range append(slices.Clip(facts.Former), facts.Target) {
		known = append(known, place.CredentialIDs()...)
	}
	for _, id := range known {
		if result, called := w.process.results[id]; called {
			issuing.Results[id] = result
		}
	}
	for _, key := range sorted(w.listings) {
		switch listing := w.listings[key]; {
		case key.Namespace != facts.Object.Namespace || listing.DeletionTimestamp != nil:
		case slices.Contains(known, key.Name):
			issuing.Announced[key.Name] = true
		case listing.Spec.SecretName == facts.Target.Name:
			issuing.Orphans[listing.Spec.Value] = key.Name
		}
	}
	return issuing
}

// answer replies to the calls that change nothing, which are not printed.
func (w *world) answer(q ask.Question, about record.Credential) ask.Reading {
	reading, fails := failures[w.failing[about.Backend]]
	switch reading.Location = issuerAddress; {
	case fails:
	case q.Call == ask.Verify && !w.working[about.ID]:
		reading.Err = backend.Errorf(backend.NotFound, "is not known to the issuer")
	case q.Call == ask.Generate:
		reading.Entry.Value = fmt.Appendf(nil, "%016x", w.random.Uint64())
	}
	return reading
}

// call makes a change at the issuer, unless that is out of order, and prints how it went.
func (w *world) call(verb string, c record.Credential, change func()) (err *backend.Error) {
	switch w.busy = true; w.failing[c.Backend] {
	case "":
		change()
		w.say("%s %s", verb, c.ID)
		return nil
	case "losing-replies":
		change()
		err = backend.Errorf(backend.Unavailable, "the reply was lost")
	case "refusing":
		err = backend.Errorf(backend.Rejected, "the issuer refuses")
	default:
		err = backend.Errorf(backend.Unavailable, "no answer")
	}
	w.say("%s %s: %s", verb, c.ID, err.Message)
	return err
}

// issue calls the issuer once for an attempt.
func (w *world) issue(attempt record.LedgerEntry) {
	if _, called := w.process.results[attempt.ID]; called || !w.now.Before(attempt.IssueBy) {
		return
	}
	var result credential.Result
	if result.Err = w.call("issue", attempt.Credential, func() { w.working[attempt.ID] = true }); result.Err != nil {
		w.process.setbacks[attempt.Value] = credential.Setback{Message: result.Err.Message, NotBefore: w.now.Add(retryAfter)}
	} else {
		result.Secret = fmt.Appendf(nil, "%016x", w.random.Uint64())
		w.names.call(result.Secret, w.names.credential(attempt.ID))
		if attempt.Source == "postgresUser" {
			result.Details = map[string]string{"username": []string{"app_b", "app_a"}[attempt.Version%2]}
		}
		if lifetime, err := time.ParseDuration(attempt.Parameters["secondsToLive"] + "s"); err == nil {
			result.Expires = w.now.Add(lifetime)
		}
	}
	w.process.results[attempt.ID] = result
}

// credentialKeys returns the credentials that anything in the cluster knows, the oldest first.
func (w *world) credentialKeys() []client.ObjectKey {
	keys, namespaces := maps.Clone(w.listings), map[string]bool{}
	for key := range w.secrets {
		namespaces[key.Namespace] = true
	}
	for namespace := range namespaces {
		for _, place := range w.places(namespace) {
			for _, id := range place.CredentialIDs() {
				keys[client.ObjectKey{Namespace: namespace, Name: id}] = nil
			}
		}
	}
	return slices.SortedStableFunc(slices.Values(sorted(keys)), func(a, b client.ObjectKey) int {
		return cmp.Compare(w.names.credential(a.Name), w.names.credential(b.Name))
	})
}

func (w *world) credentialFacts(key client.ObjectKey) credential.Facts {
	f := credential.Facts{
		ID: key.Name, Object: w.listings[key].DeepCopy(), Holders: map[string]*v1alpha1.GeneratedSecret{}, NamespaceGoing: w.going[key.Namespace],
		Revoked: w.process.revoked[key.Name], Failure: w.process.failures[key.Name],
		Catalogue: provider.Requests, Home: w.home(key.Namespace), Now: w.now, DefaultGrace: defaultGrace, GiveUpAfter: giveUpAfter,
	}
	add := func(wanted func(history.Place) bool) {
		for _, place := range w.places(key.Namespace) {
			if !wanted(place) || slices.ContainsFunc(f.Places, func(p history.Place) bool { return p.Name == place.Name }) {
				continue
			}
			place, err := w.gatherer().Place(w.t.Context(), &v1alpha1.GeneratedSecret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace}}, place.Name)
			w.must(err)
			f.Places = append(f.Places, place)
			if holder := w.objects[client.ObjectKey{Namespace: key.Namespace, Name: place.Holder()}]; holder != nil && holder.DeletionTimestamp == nil {
				f.Holders[holder.Name] = holder.DeepCopy()
			}
		}
	}
	add(func(p history.Place) bool {
		return slices.Contains(p.CredentialIDs(), f.ID) || f.Object != nil && f.Object.Spec.SecretName == p.Name
	})
	stray := f.StrayLineages()
	add(func(p history.Place) bool { return p.Stored() != nil && slices.Contains(stray, p.Stored().Lineage) })
	for _, place := range f.Places {
		copies, _ := w.copiesNamed(w.t.Context(), client.ObjectKey{Namespace: key.Namespace, Name: place.Name})
		for _, held := range copies {
			copied, err := held.Record()
			w.must(err)
			f.Copied = append(f.Copied, copied)
		}
	}
	if f.AwaitsReturn() {
		f.Declarers = w.objectsIn(key.Namespace)
	}
	return f
}

// tend makes one pass over a credential, in the controller's order.
func (w *world) tend(key client.ObjectKey) {
	facts := w.credentialFacts(key)
	fate := credential.Tend(facts)
	if fate.Spec == nil {
		return
	}
	w.wake(fate.WakeAt)
	if fate.Action == credential.GiveUp {
		w.say("report %s as GivenUp, outside the namespace", key.Name)
	}
	if fate.Action.Drops() {
		w.say("delete listing %s", key.Name)
		delete(w.listings, key)
		delete(w.process.revoked, key.Name)
		w.busy = true
	} else {
		w.writeListing(key, fate)
	}
	w.writeRecords(key.Namespace, fate.Records)
	if fate.Action == credential.Revoke && !w.now.Before(w.process.retryAt[key.Name]) {
		w.revoke(key, credential.Of(key.Name, *fate.Spec))
	}
	w.wake(w.process.retryAt[key.Name])
}

func (w *world) writeRecords(namespace string, records map[string]*record.Record) {
	for _, name := range dict.Keys(records) {
		w.writeOrDeleteRecord(namespace, records[name])
	}
}

// writeListing keeps the IssuedCredential, and prints its state if that is new.
func (w *world) writeListing(key client.ObjectKey, fate credential.Fate) {
	listing := cmp.Or(w.listings[key], &v1alpha1.IssuedCredential{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}})
	w.busy = w.busy || !equality.Semantic.DeepEqual(listing.Spec, *fate.Spec)
	if conditions.GetReason(listing, meta.ReadyCondition) != fate.State || conditions.GetMessage(listing, meta.ReadyCondition) != fate.Message {
		w.say("%s is %s: %s", key.Name, fate.State, fate.Message)
		conditions.MarkTrue(listing, meta.ReadyCondition, fate.State, "%s", fate.Message)
	}
	listing.Spec, w.listings[key] = *fate.Spec, listing
}

// revoke marks the records, calls the issuer, and takes the mark back if the answer shows that the credential is alive.
func (w *world) revoke(key client.ObjectKey, c record.Credential) {
	marked := w.credentialFacts(key).Revoking(true)
	if w.writeRecords(key.Namespace, marked); w.process.dead {
		return
	}
	err := w.call("revoke", c, func() { delete(w.working, c.ID) })
	if w.process.revoked[c.ID], w.process.failures[c.ID] = err == nil, err; err == nil {
		return
	}
	if w.process.retryAt[c.ID] = w.now.Add(retryAfter); err.Kind != backend.Unavailable && len(marked) > 0 {
		w.writeRecords(key.Namespace, w.credentialFacts(key).Revoking(false))
	}
}

func (w *world) deleteAtIssuer(c command) { delete(w.working, w.credentialID(c)) }

func (w *world) deleteListing(c command) {
	w.listings[w.key(w.credentialID(c))].DeletionTimestamp = new(metav1.NewTime(w.now))
}

func (w *world) credentialID(c command) string {
	ids := dict.Where(w.names.credentials, func(_, name string) bool { return name == c.word(0) })
	require.Len(w.t, ids, 1, "%s: there is no credential %q", c.Pos, c.word(0))
	return ids[0]
}
