package backup

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
)

// Timers run on real time, whatever the clock says. Any event causes a further look.
func TestAJumpOfTheClockTakesAtMostAStepOffTheRetention(t *testing.T) {
	const retention = 30 * 24 * time.Hour
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 200 {
		var note backupcopy.Note
		var passed time.Duration
		clock, jumps := created, 0
		for {
			var again time.Time
			if note, again = count(note, retention, clock); again.IsZero() {
				break
			}
			wait := again.Sub(clock)
			if random.IntN(2) == 0 {
				wait = time.Duration(random.Int64N(int64(wait)))
			}
			passed, clock = passed+wait, clock.Add(wait)
			if jumps < round%4 && random.IntN(20) == 0 {
				jumps, clock = jumps+1, clock.AddDate(random.IntN(21)-10, 0, 0)
			}
		}
		slack := time.Duration(jumps) * retention / steps
		require.GreaterOrEqual(t, passed, retention-slack)
		require.LessOrEqual(t, passed, retention+slack)
	}
}
