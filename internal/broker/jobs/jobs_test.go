package jobs

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/internal/core/ask"
)

func key(name string) types.NamespacedName {
	namespace, name, _ := strings.Cut(name, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func TestNamespacesAndObjectsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := New(t.Context(), 1), time.Now()
		done := map[string]time.Duration{}
		ask := func(name string, jobs int) {
			o := r.For(key(name), "", func() { done[name] = time.Since(start) })
			for i := range jobs {
				require.True(t, o.Ask(fmt.Sprint(i), ask.Job{Slow: true, Run: func(io.Reader) ask.Outcome { time.Sleep(time.Second); return ask.Outcome{} }}).Pending)
			}
		}
		ask("big/many", 100)
		ask("big/one", 1)
		for i := range 50 {
			ask(fmt.Sprint("big/", i), 1)
		}
		ask("small/one", 1)
		time.Sleep(time.Hour)
		synctest.Wait()
		require.LessOrEqual(t, done["small/one"], 3*time.Second)
		require.LessOrEqual(t, done["big/one"], 4*time.Second)
		require.Equal(t, 152*time.Second, done["big/many"])
	})
}

func TestAPanicIsAnOutcome(t *testing.T) {
	outcome := New(t.Context(), 1).For(key("a/b"), "", nil).Ask("x", ask.Job{Run: func(io.Reader) ask.Outcome { panic("secret") }})
	require.EqualError(t, outcome.Err, "a library failed on this input")
}

func TestOutcomesLastAsLongAsTheyAreNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, runs := New(t.Context(), 1), 0
		job := ask.Job{Run: func(io.Reader) ask.Outcome { runs++; return ask.Outcome{Data: []byte{byte(runs)}} }}
		pass := func(uid types.UID, waited bool, ids ...string) {
			o, asked := r.For(key("a/b"), uid, func() {}), map[string]ask.Outcome{}
			for _, id := range ids {
				asked[id] = o.Ask(id, job)
			}
			o.Keep(asked, waited)
		}
		pass("first", true, "x")
		time.Sleep(time.Hour)
		pass("first", true)
		pass("first", false, "x")
		pass("first", false, "x")
		require.Equal(t, 1, runs, "however long it waits, and over a retry")

		time.Sleep(shelfLife)
		pass("first", false, "x")
		require.Equal(t, 2, runs, "but not for ever")
		pass("second", false, "x")
		require.Equal(t, 3, runs, "nor for another object of the same name")
		pass("second", false)
		require.Empty(t, r.objects)
	})
}
