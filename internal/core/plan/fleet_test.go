package plan

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// fleet is clusters that share a first store and a mirror, both with compare-and-set.
type fleet struct {
	clusters []*world
	entries  [2]backend.Entry
	writes   int
}

func (f *fleet) join(i int, revision int64) {
	w := newWorld()
	w.serial = (f.writes + 1 + i*1000) * 100_000 % 7_000_003 // Clocks that disagree.
	w.prefix = fmt.Sprint(i, "-", f.writes)
	w.obj.Spec.Stores = []v1alpha1.Store{{Key: "first"}, {Key: "mirror", Value: "a"}}
	w.setRevision(revision)
	f.clusters[i] = w
	f.poll(w)
}

func (w *world) setRevision(revision int64) {
	w.obj.Spec.Values["a"] = v1alpha1.Value{UUID: &v1alpha1.UUID{}, Rotation: v1alpha1.Rotation{Revision: revision}}
}

func (f *fleet) poll(w *world) {
	w.readings = []ask.Reading{{Entry: f.entries[0]}, {Entry: f.entries[1]}}
}

// step makes one reconcile on whatever the cluster last read.
func (f *fleet) step(w *world, steps int) Decision {
	d := w.reconcile(steps)
	if s, writes := d.Action.(WriteStore); writes {
		if s.Expected == f.entries[s.Index].Version {
			f.writes++
			s.Entry.Version, s.Entry.Time = fmt.Sprint(f.writes), time.Unix(int64(f.writes), 0)
			f.entries[s.Index] = s.Entry
		}
		w.readings[s.Index].Entry = f.entries[s.Index]
	}
	return d
}

// With stale reads, crashes, rebuilds and clusters at different commits, there
// is never more than one value for each revision, and all end with the same.
func TestAFleetRotatesOncePerRevision(t *testing.T) {
	for seed := range uint64(100) {
		rng, f := rand.New(rand.NewPCG(seed, 1)), &fleet{clusters: make([]*world, 3)}
		head, published := int64(1), map[string]bool{}
		for i := range f.clusters {
			f.join(i, head)
		}
		for range 60 {
			i := rng.IntN(len(f.clusters))
			switch w := f.clusters[i]; rng.IntN(12) {
			case 0:
				head++
			case 1, 2:
				w.setRevision(1 + rng.Int64N(head))
			case 3, 4:
				f.poll(w)
			case 5:
				f.join(i, 1+rng.Int64N(head))
			case 6:
				delete(w.secrets, []string{"db", record.Name("db")}[rng.IntN(2)])
			default:
				if d := f.step(w, 1+rng.IntN(3)); publication(d).Secret != nil {
					published[string(publication(d).Secret.Desired.Data["a"])] = true
				}
			}
		}

		for range 5 {
			for _, w := range f.clusters {
				w.setRevision(head)
				f.poll(w)
				f.step(w, 3)
			}
		}
		for _, w := range f.clusters {
			f.poll(w)
			d := w.decide()
			require.Nil(t, d.Problem(), "seed %d", seed)
			require.False(t, d.Writes(), "seed %d", seed)
			require.Equal(t, string(f.entries[1].Value), string(w.secrets["db"].Data["a"]), "seed %d", seed)
		}
		published[string(f.entries[1].Value)] = true
		require.LessOrEqual(t, len(published), int(head), "seed %d", seed)
	}
}
