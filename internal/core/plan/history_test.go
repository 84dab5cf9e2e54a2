package plan

import (
	cryptorand "crypto/rand"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// world is a namespace with one object, and no field managers.
type world struct {
	obj      *v1alpha1.GeneratedSecret
	secrets  map[string]*corev1.Secret
	serial   int
	prefix   string // Sets its values apart from another world's.
	readings []ask.Reading
	jobs     int // How many have run.
}

func newWorld() *world {
	w := &world{secrets: map[string]*corev1.Secret{}, obj: &v1alpha1.GeneratedSecret{ObjectMeta: metav1.ObjectMeta{Name: "db", UID: "first"}}}
	w.obj.Spec.Values = map[string]v1alpha1.Value{"a": {UUID: &v1alpha1.UUID{}}}
	return w
}

func (w *world) unique() string { w.serial++; return fmt.Sprint(w.prefix, "unique-", w.serial) }

func (w *world) decide() Decision {
	f := Facts{Catalogue: provider.Requests, Object: w.obj, Stores: w.readings, Now: time.Unix(int64(w.serial), 0), Nonce: w.unique(), Answers: ask.NoAnswers()}
	for _, name := range []string{"db", "other", "third"} {
		if place := (history.Place{Name: name, Secret: w.secrets[name], Record: w.secrets[record.Name(name)]}); name == w.obj.SecretName() {
			f.Target = place
		} else {
			f.Former = append(f.Former, place)
		}
	}
	d, jobs := decideWithJobs(f)
	w.jobs += jobs
	return d
}

// decideWithJobs returns the decision, and how many jobs it took.
func decideWithJobs(f Facts) (Decision, int) {
	for {
		d := Decide(f)
		asked, _ := d.Action.(Ask)
		if len(asked.Jobs) == 0 {
			return d, len(f.Answers.Jobs)
		}
		for id, job := range asked.Jobs {
			f.Answers.Jobs[id] = job.Run(cryptorand.Reader)
		}
	}
}

// publication returns the decision's action if that is to publish, else the zero value.
func publication(d Decision) Publish {
	action, _ := d.Action.(Publish)
	return action
}

// reconcile carries out a decision, and dies after the given number of its three steps.
func (w *world) reconcile(steps int) Decision {
	d := w.decide()
	if name := record.Name(w.obj.SecretName()); d.Save().Record != nil && steps >= 1 {
		w.secrets[name] = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Type: v1alpha1.RecordType, Data: map[string][]byte{record.Key: d.Save().Record.Encode()}}
	}
	if publication(d).Secret != nil && steps >= 2 {
		w.secrets[publication(d).Secret.Desired.Name] = publication(d).Secret.Desired
	}
	if status := publication(d).Status; status != nil && steps >= 3 {
		w.obj.Status.Published, w.obj.Status.Values = status.Published, status.Values
	}
	return d
}

// After one mishap and any number of crashes, a value is what it was unless its
// revision rose, and a further reconcile has nothing to do.
func TestRandomHistoriesKeepEveryValue(t *testing.T) {
	for seed := range uint64(120) {
		rng, w := rand.New(rand.NewPCG(seed, 0)), newWorld()
		values, highest := map[string]string{}, map[string]int64{}
		backups := map[string]*corev1.Secret{}
		var log []string

		for range 25 {
			secret, name := w.obj.SecretName(), []string{"a", "b", "c"}[rng.IntN(3)]
			mishaps := map[string]func(){
				"declare": func() {
					w.obj.Spec.Values[name] = v1alpha1.Value{UUID: &v1alpha1.UUID{}, Rotation: v1alpha1.Rotation{Revision: rng.Int64N(5)}}
				},
				"undeclare": func() {
					if name != "a" {
						delete(w.obj.Spec.Values, name)
					}
				},
				"rename Secret":   func() { w.obj.Spec.Secret.Name = map[string]string{"db": "other", "other": "db"}[secret] },
				"recreate object": func() { w.obj.UID, w.obj.Status = types.UID(w.unique()), v1alpha1.GeneratedSecretStatus{} },
				"lose status":     func() { w.obj.Status = v1alpha1.GeneratedSecretStatus{} },
				"delete Secret":   func() { delete(w.secrets, secret) },
				"edit Secret": func() {
					if s := w.secrets[secret].DeepCopy(); s != nil {
						s.Data["a"], w.secrets[secret] = []byte("edited"), s
					}
				},
				"back up": func() { backups = maps.Clone(w.secrets) },
				"restore old Secret": func() {
					if old := backups[secret]; old != nil {
						w.secrets[secret] = old
					}
				},
			}
			// An undeclared value has no second copy.
			if len(w.obj.Spec.Values) >= len(values) {
				mishaps["delete or restore record"] = func() { w.secrets[record.Name(secret)] = backups[record.Name(secret)] }
			}
			mishap := dict.Keys(mishaps)[rng.IntN(len(mishaps))]
			mishaps[mishap]()
			log = append(log, mishap+" "+name)

			for range rng.IntN(3) {
				w.reconcile(rng.IntN(3))
			}
			require.Nil(t, w.reconcile(3).Problem(), "seed %d: %v", seed, log)
			require.Nil(t, publication(w.reconcile(3)).Secret, "seed %d: %v", seed, log) // It may start a grace period.
			require.False(t, w.decide().Writes(), "seed %d: %v", seed, log)

			data := w.secrets[w.obj.SecretName()].Data
			require.Equal(t, dict.Keys(w.obj.Spec.Values), dict.Keys(data))
			for name, value := range w.obj.Spec.Values {
				if old, known := values[name]; known {
					require.Equal(t, value.Rotation.Revision > highest[name], old != string(data[name]), "seed %d, %s: %v", seed, name, log)
				}
				values[name], highest[name] = string(data[name]), max(highest[name], value.Rotation.Revision)
			}
		}
	}
}

func TestPreviousIsTheLastValuePublished(t *testing.T) {
	w := newWorld()
	first := publication(w.reconcile(3)).Secret.Desired.Data["a"]
	var d Decision
	for revision := range int64(3) {
		w.obj.Spec.Values["a"] = v1alpha1.Value{UUID: &v1alpha1.UUID{}, Rotation: v1alpha1.Rotation{Revision: revision + 1}}
		d = w.reconcile(1) // The Secret cannot be written.
	}
	require.Equal(t, first, d.Save().Record.Values["a"].Previous)
}

func TestAnUndeclaredValueIsStillKnownToBeLost(t *testing.T) {
	w := newWorld()
	w.obj.Spec.Values["b"] = v1alpha1.Value{UUID: &v1alpha1.UUID{}}
	w.reconcile(3)
	delete(w.obj.Spec.Values, "b")
	w.reconcile(3)
	delete(w.secrets, record.Name("db"))
	require.Nil(t, w.reconcile(3).Problem())

	w.obj.Spec.Values["b"] = v1alpha1.Value{UUID: &v1alpha1.UUID{}}
	require.Equal(t, v1alpha1.ValueLostReason, w.reconcile(3).Problem().Reason)
}

func TestARecordThatWouldNotFitIsRefused(t *testing.T) {
	w := newWorld()
	w.secrets["db"] = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Data: map[string][]byte{"a": make([]byte, 900<<10)}}
	d := w.reconcile(3)
	require.Contains(t, d.Problem().Message, "1 MiB")
	require.False(t, d.Writes())
}
