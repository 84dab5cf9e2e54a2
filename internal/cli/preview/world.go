// Package preview runs the controller's planner on a copy of a cluster, to tell what it would do.
package preview

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/plan"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

type key = types.NamespacedName

// World is the objects and Secrets as they would be. Nothing that is done to it leaves memory.
type World struct {
	Objects map[key]*v1alpha1.GeneratedSecret
	// Holders has, for each Secret with a record or a stamp, the object that last wrote it.
	Holders map[key]string
	// Load returns a place as it is now, Labels those of a namespace, and Appliers the Flux objects that would list a Secret.
	Load     func(ctx context.Context, secret key) (history.Place, error)
	Labels   func(ctx context.Context, namespace string) (map[string]string, error)
	Appliers func(secret key) []string
	// Copies and Shelf, unless nil, return the backup copies under a name, and those that an object would find.
	Copies func(ctx context.Context, name key) ([]backupcopy.Copy, error)
	Shelf  func(ctx context.Context, obj *v1alpha1.GeneratedSecret) (backup.Shelf, error)
	// Pruned has the Secrets that would just have gone or lost a key, as they were before.
	Pruned map[key]*corev1.Secret

	places   map[key]history.Place
	outcomes map[key]*Outcome
	settling map[key]bool
}

// Outcome is what becomes of one object.
type Outcome struct {
	Object *v1alpha1.GeneratedSecret
	// Before is the values that it starts with, wherever they are, and After its record in the end.
	Before, After *record.Record
	// Was and Is are its Secret.
	Was, Is *corev1.Secret
	// Restored is true if its record would come back from a backup copy.
	Restored bool
	// Problem is why it is not Ready, if so, and Values is what its status would say of them.
	Problem *unready.Problem
	Values  []v1alpha1.ValueStatus

	status *plan.Status
}

// Place returns a Secret and its record as they would be.
func (w *World) Place(ctx context.Context, secret key) (place history.Place, err error) {
	place, loaded := w.places[secret]
	if !loaded {
		if place, err = w.Load(ctx, secret); err == nil {
			w.Put(secret.Namespace, place)
		}
	}
	return place, err
}

// Put replaces a Secret and its record.
func (w *World) Put(namespace string, place history.Place) {
	if w.places == nil {
		w.places, w.outcomes = map[key]history.Place{}, map[key]*Outcome{}
	}
	w.places[key{Namespace: namespace, Name: place.Name}] = place
}

// Settle reconciles an object, after those that it reads from, until it has published or cannot.
func (w *World) Settle(ctx context.Context, name key) (*Outcome, error) {
	if outcome, settled := w.outcomes[name]; settled {
		return outcome, nil
	}
	obj := w.Objects[name]
	if err := w.settleSources(ctx, obj); err != nil {
		return nil, err
	}

	outcome, backends := &Outcome{Object: obj}, standIns{}
	for round := range 8 { // Issuing a credential takes three.
		facts, err := w.facts(ctx, obj)
		if err != nil {
			return nil, err
		}
		if round == 0 || outcome.Restored && len(outcome.Before.Values) == 0 {
			outcome.Before, outcome.Was = plan.Starting(facts), facts.Target.Secret
		}
		decision, err := backends.decide(facts, outcome.Before)
		if err != nil {
			return nil, err
		}
		// The gathered place is decoded, and the copies of such a place must not be replaced.
		place := history.Place{Name: facts.Target.Name, Secret: facts.Target.Secret, Record: facts.Target.Record}
		if decision.Save().Place.Name == place.Name { // The upkeep of another Secret is no outcome of the commit.
			place = written(place, obj.Namespace, decision)
		}
		w.Put(obj.Namespace, place)
		if wait, waits := decision.Action.(plan.Wait); waits && wait.News != "" {
			outcome.Restored = true
		}
		if !decision.Waits() {
			if published, _ := decision.Action.(plan.Publish); published.Status != nil {
				outcome.Values, outcome.status = published.Status.Values, published.Status
			}
			outcome.Problem = decision.Problem()
			outcome.After, _ = place.Values() // What cannot be read is the Problem.
			outcome.Is, w.outcomes[name] = place.Secret, outcome
			return outcome, nil
		}
	}
	return nil, errors.New("the planner does not come to rest on " + name.String())
}

func (w *World) facts(ctx context.Context, obj *v1alpha1.GeneratedSecret) (plan.Facts, error) {
	facts, err := w.gatherer().Facts(ctx, obj)
	facts.DefaultGrace, facts.Pruned.Secret = time.Hour, w.Pruned[key{Namespace: obj.Namespace, Name: obj.SecretName()}]
	if err == nil && w.Shelf != nil {
		facts.Backups, err = w.Shelf(ctx, obj)
	}
	return facts, err
}

// settleSources settles the objects whose Secrets an object may read. In a cycle, it skips those that are waiting for this one.
func (w *World) settleSources(ctx context.Context, obj *v1alpha1.GeneratedSecret) error {
	if w.settling == nil {
		w.settling = map[key]bool{}
	}
	w.settling[client.ObjectKeyFromObject(obj)] = true
	defer delete(w.settling, client.ObjectKeyFromObject(obj))
	for _, secret := range spec.SecretsOf(obj) {
		owners, err := w.gatherer().Sharing(ctx, secret, obj.Namespace)
		if err != nil {
			return err
		}
		for i := range owners {
			if name := client.ObjectKeyFromObject(&owners[i]); !w.settling[name] {
				if _, err := w.Settle(ctx, name); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// written returns a place after a decision's writes.
func written(place history.Place, namespace string, decision plan.Decision) history.Place {
	if next := decision.Save().Record; next != nil {
		place.Record = &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: record.Name(place.Name), Labels: next.Labels},
			Type:       v1alpha1.RecordType, Data: map[string][]byte{record.Key: next.Encode()},
		}
	}
	d, _ := decision.Action.(plan.Publish)
	if d.Secret == nil {
		return place
	}
	next := d.Secret.Desired.DeepCopy()
	if old := place.Secret; old != nil {
		stamp, _ := record.ReadStamp(old)
		for key, data := range old.Data {
			if _, rewritten := next.Data[key]; !rewritten && !stamp.Wrote(key) && !slices.Contains(d.Secret.Remove.Keys, key) {
				next.Data[key] = data
			}
		}
	}
	place.Secret = next
	return place
}

// Owner returns the object that declares a Secret, or nil.
func (w *World) Owner(secret key) (owner *v1alpha1.GeneratedSecret) {
	for _, obj := range w.Objects {
		if obj.Namespace == secret.Namespace && obj.SecretName() == secret.Name &&
			(owner == nil || obj.Name == w.Holders[secret] || owner.Name != w.Holders[secret] && obj.Name < owner.Name) {
			owner = obj
		}
	}
	return owner
}

// Changed reports whether the Secret's data would change.
func (o *Outcome) Changed() bool {
	return o.Is != nil && (o.Was == nil || !maps.EqualFunc(o.Was.Data, o.Is.Data, slices.Equal))
}
