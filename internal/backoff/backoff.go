// Package backoff computes the delays between the tries of something that keeps failing.
package backoff

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// jitter is the largest share of a delay that is added to it.
const jitter = 0.2

var seed string

// Randomize gives this process a jitter of its own, so that controllers which fail together do not retry together.
// It must be called before any delay is computed. Without it every run has the same delays, which the simulator relies on.
func Randomize() { seed = rand.Text() }

// Policy is an exponential backoff. The first delay is exactly First, and none is longer than Longest.
// Those in between are lengthened by up to a fifth.
type Policy struct {
	First, Longest time.Duration
	// Factor is how much each delay grows over the one before it. The default is 2.
	Factor float64
}

// Delay returns how long to wait after a number of failures in a row. subject names what has failed.
//
// A caller may compute one delay many times while it waits. So the jitter is a hash of the subject and the
// number of failures, and not a random draw as in package wait.
func (p Policy) Delay(subject string, failures int) time.Duration {
	if failures <= 1 {
		return min(p.First, p.Longest)
	}
	steps := wait.Backoff{Duration: p.First, Cap: p.Longest, Factor: cmp.Or(p.Factor, 2), Steps: failures - 1}
	for steps.Steps > 0 {
		steps.Step()
	}
	hash := sha256.Sum256(fmt.Appendln(nil, seed, subject, failures))
	share := jitter * float64(binary.BigEndian.Uint32(hash[:])) / math.MaxUint32
	return min(steps.Duration+time.Duration(share*float64(steps.Duration)), p.Longest)
}

// Delays returns the delays one after another, for a caller that waits in a loop.
func (p Policy) Delays(subject string) wait.DelayFunc {
	failures := 0
	return func() time.Duration {
		failures++
		return p.Delay(subject, failures)
	}
}
