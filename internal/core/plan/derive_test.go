package plan

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

func (w *world) declareToken(subject string) {
	w.obj.Spec.Values["token"] = v1alpha1.Value{JWT: &v1alpha1.JWT{SignedBy: "a"}}
	w.obj.Spec.Values["tls"] = v1alpha1.Value{Certificate: &v1alpha1.Certificate{CommonName: subject}}
}

// After one mishap and any number of crashes, a derived value has changed
// exactly if its input or its settings have, and a further reconcile computes nothing.
func TestDerivedValuesFollowOnlyTheirInputs(t *testing.T) {
	for seed := range uint64(15) {
		rng, w := rand.New(rand.NewPCG(seed, 2)), newWorld()
		w.declareToken("first")
		last, revision := maps.Clone(publication(w.reconcile(3)).Secret.Desired.Data), int64(0)
		for range 20 {
			var changes []string
			switch secret := w.obj.SecretName(); rng.IntN(6) {
			case 0:
				revision++
				w.setRevision(revision)
				changes = []string{"a", "token"}
			case 1:
				w.declareToken(w.unique())
				changes = []string{"tls.ca.crt", "tls.crt"}
			case 2:
				delete(w.secrets, secret)
			case 3:
				delete(w.secrets, record.Name(secret))
			case 4:
				w.obj.UID, w.obj.Status = types.UID(w.unique()), v1alpha1.GeneratedSecretStatus{}
			case 5:
				w.obj.Spec.Secret.Name = map[string]string{"db": "other", "other": "db"}[secret]
			}
			for range rng.IntN(3) {
				w.reconcile(rng.IntN(3))
			}
			require.Nil(t, w.reconcile(3).Problem(), "seed %d", seed)
			w.reconcile(3) // It may start a grace period.
			jobs := w.jobs
			require.False(t, w.decide().Writes(), "seed %d", seed)
			require.Equal(t, jobs, w.jobs, "seed %d", seed)

			var changed []string
			data := w.secrets[w.obj.SecretName()].Data
			for _, key := range dict.Keys(data) {
				if string(data[key]) != string(last[key]) {
					changed = append(changed, key)
				}
			}
			require.Equal(t, changes, changed, "seed %d", seed)
			last = data
		}
	}
}

// Clusters that want different certificates leave the store alone, and end with one when they want the same.
func TestAFleetDoesNotFightOverACertificate(t *testing.T) {
	for seed := range uint64(10) {
		rng, f := rand.New(rand.NewPCG(seed, 3)), &fleet{clusters: make([]*world, 3)}
		settle := func() {
			for range 3 {
				for _, w := range f.clusters {
					f.poll(w)
					f.step(w, 3)
					f.step(w, 3) // A write to a store wakes the object.
					f.step(w, 3)
				}
			}
		}
		for i := range f.clusters {
			f.join(i, 1)
			f.clusters[i].obj.Spec.Stores[1].Value = "tls.crt"
			f.clusters[i].declareToken("first")
		}
		for range 30 {
			switch w := f.clusters[rng.IntN(len(f.clusters))]; rng.IntN(4) {
			case 0:
				w.declareToken([]string{"first", "second", "third"}[rng.IntN(3)])
			case 1:
				f.poll(w)
			default:
				f.step(w, 1+rng.IntN(3))
			}
		}
		settle()
		writes := f.writes
		settle()
		require.Equal(t, writes, f.writes, "seed %d", seed)

		for _, w := range f.clusters {
			w.declareToken("last")
		}
		settle()
		for _, w := range f.clusters {
			require.Nil(t, w.decide().Problem(), "seed %d", seed)
			require.Equal(t, f.clusters[0].secrets["db"].Data, w.secrets["db"].Data, "seed %d", seed)
			require.Equal(t, f.entries[1].Value, w.secrets["db"].Data["tls.crt"], "seed %d", seed)
		}
	}
}
