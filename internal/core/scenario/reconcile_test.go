package scenario

import (
	"maps"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/removal"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/kube/gather"
	"github.com/holdfast-dev/holdfast/internal/kube/status"
)

// process is what one run of the controller has in memory.
type process struct {
	name string
	// doomed has it die after its next write to a record.
	doomed, dead bool

	jobs     map[types.UID]map[string]ask.Outcome
	results  map[string]credential.Result
	setbacks map[string]credential.Setback
	// revoked, failures and retryAt say how the revocation of each credential went.
	revoked  map[string]bool
	failures map[string]*backend.Error
	retryAt  map[string]time.Time
}

func newProcess(name string) *process {
	return &process{
		name: name, jobs: map[types.UID]map[string]ask.Outcome{}, results: map[string]credential.Result{}, setbacks: map[string]credential.Setback{},
		revoked: map[string]bool{}, failures: map[string]*backend.Error{}, retryAt: map[string]time.Time{},
	}
}

// reconcile makes one pass over an object, in the controller's order.
func (w *world) reconcile(key client.ObjectKey) {
	obj := w.objects[key]
	if obj.DeletionTimestamp != nil {
		w.finalize(obj)
		return
	}
	facts := w.facts(obj)
	d := w.decide(facts)
	if action, _ := d.Action.(plan.Publish); action.DryRun && w.failing["policy"] != "" {
		facts.Denial = &unready.Problem{Reason: meta.ReconciliationFailedReason, Message: "a policy refuses the Secret"}
		d = w.decide(facts)
	}
	w.wake(d.WakeAt)
	if action, writes := d.Action.(plan.WriteStore); writes {
		w.writeStore(obj, action.Write)
	}
	for _, attempt := range d.Issue {
		w.issue(attempt)
	}
	if save := d.Save(); save.Record != nil {
		w.writeRecord(obj.Namespace, save.Record)
	}
	if w.process.dead {
		return
	}
	d = w.writeCopies(d)
	if wait, _ := d.Action.(plan.Wait); wait.News != "" {
		w.say("event for %s: %s", obj.Name, wait.News)
	}
	action, _ := d.Action.(plan.Publish)
	w.publish(obj, action)
	if !d.Waits() {
		w.report(obj, action, d.Problem())
	}
}

func (w *world) facts(obj *v1alpha1.GeneratedSecret) plan.Facts {
	facts, err := w.gatherer().Facts(w.t.Context(), obj.DeepCopy())
	w.must(err)
	facts.Now, facts.Nonce, facts.DefaultGrace = w.now, "nonce-"+w.next(), defaultGrace
	facts.Issuing, facts.Pruned = w.issuing(facts), w.pruned[client.ObjectKey{Namespace: obj.Namespace, Name: obj.SecretName()}]
	facts.Backups = w.shelf(obj.Namespace, append(facts.Former, facts.Target)...)
	if plan.UsesStores(obj, facts.Catalogue) {
		facts.Stores, facts.FromStore = w.readStores(obj)
	}
	return facts
}

// decide answers what the planner asks. A slow job is pending for one pass, and outcomes are kept for as long as the object waits.
func (w *world) decide(facts plan.Facts) plan.Decision {
	kept := map[string]ask.Outcome{}
	maps.Copy(kept, w.process.jobs[facts.Object.UID])
	facts.Answers.Jobs = map[string]ask.Outcome{}
	d, err := gather.Decide(facts, gather.Answerer{
		Job: func(id string, job ask.Job) ask.Outcome {
			if _, done := kept[id]; !done {
				if kept[id] = job.Run(w.random); job.Slow {
					w.busy = true
					return ask.Outcome{Pending: true}
				}
			}
			return kept[id]
		},
		Backend: w.answer,
		Workload: func(_ string, workload v1alpha1.Workload) (ask.WorkloadState, error) {
			return w.workloads[workload.Name], nil
		},
	})
	w.must(err)
	// The results of slow jobs stay, so that an object which is not Ready comes to rest too.
	if w.process.jobs[facts.Object.UID] = kept; !d.Waits() && d.Problem() == nil {
		delete(w.process.jobs, facts.Object.UID)
	}
	return d
}

// report sets the status, and prints it if it says something new.
func (w *world) report(obj *v1alpha1.GeneratedSecret, action plan.Publish, problem *unready.Problem) {
	before := obj.DeepCopy()
	obj.Status.ObservedGeneration = obj.Generation
	if action.Status != nil {
		obj.Status.Published, obj.Status.Values = action.Status.Published, action.Status.Values
		markRollout(obj, action.Rollout)
	}
	status.MarkReady(obj, problem, "the Secret is up to date")
	w.busy = w.busy || !equality.Semantic.DeepEqual(before.Status.Published, obj.Status.Published) || !equality.Semantic.DeepEqual(before.Status.Values, obj.Status.Values)
	if lines := w.describeStatus(obj); !slices.Equal(lines, w.describeStatus(before)) {
		w.busy, w.reported[obj.Name] = true, true
		for _, line := range lines {
			w.say("%s", line)
		}
	}
}

// finalize carries out deletionPolicy Delete, and lets the object go.
func (w *world) finalize(obj *v1alpha1.GeneratedSecret) {
	if !obj.Spec.Suspend {
		places, err := w.gatherer().FormerPlaces(w.t.Context(), obj, "")
		w.must(err)
		target, err := w.gatherer().Place(w.t.Context(), obj, obj.SecretName())
		w.must(err)
		for _, place := range append(places, target) {
			key := client.ObjectKey{Namespace: obj.Namespace, Name: place.Name}
			removalOf := func(place history.Place) removal.Removal {
				return removal.OfDeleted(obj, place, target, w.objectsIn(obj.Namespace), w.appliers[key], w.now, defaultGrace)
			}
			w.shelve(w.shelf(obj.Namespace, place).Going(place, removalOf))
			w.remove(key, removalOf(place))
		}
	}
	delete(w.objects, client.ObjectKeyFromObject(obj))
	w.busy = true
}
