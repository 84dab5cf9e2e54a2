package backoff

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var policy = Policy{First: time.Second, Longest: 9 * time.Second}

func TestDelaysGrowFromTheFirstToTheLongest(t *testing.T) {
	for failures, bounds := range map[int][2]float64{0: {1, 1}, 1: {1, 1}, 2: {2, 2.4}, 3: {4, 4.8}, 4: {8, 9}, 5: {9, 9}, math.MaxInt: {9, 9}} {
		for subject := range 100 {
			delay := policy.Delay(fmt.Sprint(subject), failures).Seconds()
			require.True(t, bounds[0] <= delay && delay <= bounds[1], "%gs after %d failures", delay, failures)
		}
	}
}

func TestJitterDiffersOnlyBySubjectAndProcess(t *testing.T) {
	t.Cleanup(func() { seed = "" })
	delay, next := policy.Delay("a", 2), policy.Delays("a")
	require.Equal(t, []time.Duration{time.Second, delay}, []time.Duration{next(), next()})
	require.NotEqual(t, delay, policy.Delay("b", 2))
	Randomize()
	require.NotEqual(t, delay, policy.Delay("a", 2))
}
