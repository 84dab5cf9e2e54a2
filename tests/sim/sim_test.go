package sim

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	histories   = flag.Uint64("histories", 500, "how many random histories to play")
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first")
	shortest    = flag.Int("steps", 4, "how many steps a history has at least")
	most        = flag.Int("failures", 1, "after how many failures to stop")
	examples    = flag.Int("examples", 2, "how many failures of each rule to shrink and show")
	needed      = flag.String("with", "", "words, joined by +, without which a history is skipped")
	fewestWords = flag.Int("words", 0, "how many words a setting must have, or its history is skipped")
	replay      = flag.String("replay", "", "a history to play, in the text form that a failure prints")
)

func explain(t *testing.T, h history, v *violation) {
	var trace []string
	h.run(t, &trace)
	t.Errorf("%s is broken: %s\n-replay '%s'\n%s", v.promise, v.text, h, strings.Join(trace, "\n"))
}

// Each of these broke a promise once.
func TestKnownHistories(t *testing.T) {
	text, err := os.ReadFile("testdata/histories.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			if v := parse(line).run(t, nil); v != nil {
				explain(t, parse(line), v)
			}
		}
	}
}

func TestRandomHistories(t *testing.T) {
	if *replay != "" {
		var trace []string
		if h := parse(*replay); h.run(t, &trace) != nil {
			explain(t, h, h.run(t, nil))
		} else {
			t.Log(strings.Join(trace, "\n"))
		}
		return
	}
	// Of the failures that break one rule, only the first few are shrunk and shown.
	seeds, failures := map[string][]uint64{}, 0
	for seed := *firstSeed; seed < *firstSeed+*histories && failures < *most; seed++ {
		if s := generate(seed).setting; len(s) < *fewestWords || *needed != "" && slices.ContainsFunc(strings.Split(*needed, "+"), func(word string) bool { return !s.has(word) }) {
			continue
		}
		// A subtest, so that what each history registers for cleanup does not pile up.
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			v := generate(seed).run(t, nil)
			if v == nil {
				return
			}
			failures++
			if seeds[v.rule] = append(seeds[v.rule], seed); len(seeds[v.rule]) <= *examples {
				h := generate(seed).shrink(t, v.rule)
				explain(t, h, cmp.Or(h.run(t, nil), v))
			}
		})
	}
	for _, rule := range slices.Sorted(maps.Keys(seeds)) {
		t.Errorf("%d times %s, as with the seeds %v", len(seeds[rule]), rule, seeds[rule][:min(5, len(seeds[rule]))])
	}
}
