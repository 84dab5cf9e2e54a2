package generatedsecret

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/caches"
	"github.com/holdfast-dev/holdfast/internal/kube/gather"
	"github.com/holdfast-dev/holdfast/internal/kube/view"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// gather returns the facts about an object, apart from what its backends say.
func (r *Reconciler) gather(ctx context.Context, v view.View, obj *v1alpha1.GeneratedSecret) (plan.Facts, error) {
	origin := r.Caches.Inventory.Source(v1alpha1.GeneratedSecretKind, obj)
	facts, err := r.Backups.Gatherer(ctx, v).Facts(ctx, obj)
	if err != nil {
		return facts, err
	}
	facts.Source, facts.DefaultGrace, facts.RecordLabels = origin, r.DefaultGrace, r.RecordLabels
	if facts.Backups, err = r.Backups.Shelf(ctx, v, obj.Namespace, obj, append(slices.Clip(facts.Former), facts.Target)); err != nil {
		return facts, err
	}
	if facts.Pruned, err = r.Pruned.Find(ctx, obj, facts.Target); err != nil {
		return facts, err
	}
	err = r.gatherIssuing(ctx, &facts)
	return facts, err
}

// gatherIssuing makes no request for an object that has nothing to do with issuers.
func (r *Reconciler) gatherIssuing(ctx context.Context, facts *plan.Facts) (err error) {
	obj := facts.Object
	var ids []string
	for _, place := range append(slices.Clip(facts.Former), facts.Target) {
		ids = append(ids, place.CredentialIDs()...)
	}
	if len(ids) == 0 && len(provider.Requests.BackendsOf(obj)) == 0 {
		return nil
	}
	facts.Issuing = credential.Issuing{Process: r.Issuers.Process, Timeout: r.Issuers.Timeout, Announced: map[string]bool{}, Orphans: map[string]string{}}
	if len(ids) > 0 || provider.Requests.IssuesFor(obj) {
		if facts.Issuing.Home, err = r.Issuers.Home(ctx, obj.Namespace); err != nil {
			return err
		}
	}
	for _, id := range ids {
		var announcement v1alpha1.IssuedCredential
		err := r.Caches.Objects.Get(ctx, client.ObjectKey{Namespace: obj.Namespace, Name: id}, &announcement)
		facts.Issuing.Announced[id] = err == nil && announcement.DeletionTimestamp.IsZero()
	}
	var all v1alpha1.IssuedCredentialList
	if err := r.Caches.Objects.List(ctx, &all, client.InNamespace(obj.Namespace), caches.InPlace(obj.SecretName())); err != nil {
		return err
	}
	for _, c := range all.Items {
		if !slices.Contains(ids, c.Name) && !c.Spec.GivenUp && c.DeletionTimestamp.IsZero() {
			facts.Issuing.Orphans[c.Spec.Value] = max(facts.Issuing.Orphans[c.Spec.Value], c.Name)
		}
	}
	r.attempts.recall(&facts.Issuing, ids, setbackKeyOf(obj, ""), slices.Collect(maps.Keys(obj.Spec.Values)))
	return nil
}

// decide runs the planner, and answers what it asks of jobs, backends and workloads.
func (r *Reconciler) decide(ctx context.Context, facts plan.Facts, c *consultation) (plan.Decision, error) {
	work := r.Jobs.For(client.ObjectKeyFromObject(facts.Object), facts.Object.UID, c.asker.Wake)
	facts.Answers.Jobs = map[string]ask.Outcome{}
	d, err := gather.Decide(facts, gather.Answerer{
		Job:     work.Ask,
		Backend: func(q ask.Question, about record.Credential) ask.Reading { return c.answer(ctx, &facts, q, about) },
		Workload: func(secret string, w v1alpha1.Workload) (ask.WorkloadState, error) {
			return r.inspect(ctx, facts.Object, secret, w)
		},
	})
	if err == nil {
		work.Keep(facts.Answers.Jobs, d.Waits())
	}
	return d, err
}
