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
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/tenancy"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/plan"
)

type key = types.NamespacedName

// World is the objects and Secrets as they would be. Nothing that is done to it leaves memory.
type World struct {
	Objects map[key]*v1alpha1.GeneratedSecret
	// Holders has, for each Secret with a record or a stamp, the object that last wrote it.
	Holders map[key]string
	// Load returns a place as it is now, Labels those of a namespace, and Appliers the Flux objects that would list a Secret.
	Load     func(ctx context.Context, secret key) (plan.Place, error)
	Labels   func(ctx context.Context, namespace string) (map[string]string, error)
	Appliers func(secret key) []string

	places   map[key]plan.Place
	outcomes map[key]*Outcome
	settling []key
}

// Outcome is what becomes of one object.
type Outcome struct {
	Object *v1alpha1.GeneratedSecret
	// Before is the values that it starts with, wherever they are, and After its record in the end.
	Before, After *record.Record
	// Was and Is are its Secret.
	Was, Is *corev1.Secret
	// Decision is the last one.
	plan.Decision
}

// Place returns a Secret and its record as they would be.
func (w *World) Place(ctx context.Context, secret key) (place plan.Place, err error) {
	place, loaded := w.places[secret]
	if !loaded {
		if place, err = w.Load(ctx, secret); err == nil {
			w.Put(secret.Namespace, place)
		}
	}
	return place, err
}

// Put replaces a Secret and its record.
func (w *World) Put(namespace string, place plan.Place) {
	if w.places == nil {
		w.places, w.outcomes = map[key]plan.Place{}, map[key]*Outcome{}
	}
	w.places[key{Namespace: namespace, Name: place.Name}] = place
}

// Settle reconciles an object, after those that it reads from, until it has published or cannot.
func (w *World) Settle(ctx context.Context, name key) (*Outcome, error) {
	if outcome, settled := w.outcomes[name]; settled {
		return outcome, nil
	}
	w.settling = append(w.settling, name)
	defer func() { w.settling = w.settling[:len(w.settling)-1] }()
	obj := w.Objects[name]
	neighbours, err := w.neighbours(ctx, obj)
	if err != nil {
		return nil, err
	}

	outcome, backends := &Outcome{Object: obj}, standIns{}
	for pass := range 8 { // Issuing a credential takes three.
		facts, err := w.facts(ctx, obj)
		if err != nil {
			return nil, err
		}
		if facts.Neighbours = neighbours; pass == 0 {
			outcome.Before, outcome.Was = plan.Starting(facts), facts.Target.Secret
		}
		outcome.Decision = backends.decide(facts, outcome.Before)
		place := facts.Target
		if outcome.Former == nil { // The upkeep of another Secret is no outcome of the commit.
			place = written(place, obj.Namespace, outcome.Decision)
		}
		w.Put(obj.Namespace, place)
		if outcome.Wait == 0 {
			outcome.After, _ = plan.Recall(place) // What cannot be read is the Problem.
			outcome.Is, w.outcomes[name] = place.Secret, outcome
			return outcome, nil
		}
	}
	return nil, errors.New("the planner does not come to rest on " + name.String())
}

// written returns a place after a decision's writes.
func written(place plan.Place, namespace string, d plan.Decision) plan.Place {
	if d.Record != nil {
		place.Record = &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: record.Name(place.Name), Labels: d.Record.Labels},
			Type:       v1alpha1.RecordType, Data: map[string][]byte{record.Key: d.Record.Encode()},
		}
	}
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

func (w *World) facts(ctx context.Context, obj *v1alpha1.GeneratedSecret) (facts plan.Facts, err error) {
	target := key{Namespace: obj.Namespace, Name: obj.SecretName()}
	facts = plan.Facts{Object: obj, SecretAppliers: w.Appliers(target), Now: time.Now(), DefaultGrace: time.Hour, NewLineage: string(uuid.NewUUID())}
	if facts.Target, err = w.placeFor(ctx, obj, target.Name); err != nil {
		return facts, err
	}
	renamedFrom := obj.Spec.RenamedFrom
	if plan.RenameDone(obj, facts.Target) {
		renamedFrom = ""
	}
	former := []string{obj.Status.Published.SecretName, renamedFrom}
	for secret, holder := range w.Holders {
		if secret.Namespace == obj.Namespace && holder != "" && (holder == obj.Name || holder == renamedFrom) {
			former = append(former, secret.Name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(former))) {
		if name == "" || name == target.Name {
			continue
		}
		place, err := w.placeFor(ctx, obj, name)
		if err != nil {
			return facts, err
		}
		facts.Former = append(facts.Former, place)
	}
	return facts, nil
}

func (w *World) placeFor(ctx context.Context, obj *v1alpha1.GeneratedSecret, name string) (plan.Place, error) {
	place, err := w.Place(ctx, key{Namespace: obj.Namespace, Name: name})
	// An object that names another Secret now would have moved on by the time that it matters.
	if holder := w.Objects[key{Namespace: obj.Namespace, Name: plan.Holder(place)}]; holder != nil && holder.Name != obj.Name && holder.SecretName() == name {
		place.Rival = holder.Name
	}
	return place, err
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

func (w *World) neighbours(ctx context.Context, obj *v1alpha1.GeneratedSecret) (n plan.Neighbours, err error) {
	n.Secrets = map[key]plan.Neighbour{}
	for _, secret := range plan.SecretsOf(obj) {
		owner := w.Owner(secret)
		if secret.Namespace != obj.Namespace {
			if n.Labels, err = w.Labels(ctx, obj.Namespace); err != nil {
				return n, err
			}
			if owner == nil || !tenancy.Shares(owner.Spec.ShareWith, obj.Namespace, n.Labels) {
				continue
			}
		}
		if owner != nil {
			name := key{Namespace: owner.Namespace, Name: owner.Name}
			if i := slices.Index(w.settling, name); i >= 0 {
				for _, member := range append([]key{w.settling[len(w.settling)-1]}, w.settling[i:]...) {
					n.Cycle = append(n.Cycle, member.String())
				}
			} else if _, err := w.Settle(ctx, name); err != nil {
				return n, err
			}
		}
		place, err := w.Place(ctx, secret)
		if err != nil {
			return n, err
		}
		n.Secrets[secret] = plan.Neighbour{Secret: place.Secret, Record: place.Record, Owner: owner}
	}
	return n, nil
}

// Changed reports whether the Secret's data would change.
func (o *Outcome) Changed() bool {
	return o.Is != nil && (o.Was == nil || !maps.EqualFunc(o.Was.Data, o.Is.Data, slices.Equal))
}
