package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// cost is what a piece of work took. A zero field was not measured, except for requests.
type cost struct {
	time, cpu time.Duration
	// requests leaves out lists, watches and discovery.
	requests int
	// setup is those of them that are made once: for the backup namespace, and for the note on another namespace.
	setup int
	peak  mebibytes
}

type mebibytes float64

func median(costs []cost) cost {
	middle := func(order func(a, b cost) int) cost {
		return slices.SortedFunc(slices.Values(costs), order)[len(costs)/2]
	}
	c := middle(func(a, b cost) int { return cmp.Compare(a.time, b.time) })
	c.peak = middle(func(a, b cost) int { return cmp.Compare(a.peak, b.peak) }).peak
	return c
}

// target is a figure, with a format for it, and the most that it may be.
type target struct {
	format       string
	figure, most float64
}

func (b *bench) report(work string, c cost, targets ...target) {
	var verdicts []string
	for _, t := range targets {
		verdict := fmt.Sprintf(t.format+" (at most %g)", t.figure, t.most)
		if t.figure > t.most {
			verdict = "**missed:** " + verdict
			b.missed++
		}
		verdicts = append(verdicts, verdict)
	}
	measured := func(format string, figure float64) string {
		if figure == 0 {
			return ""
		}
		return fmt.Sprintf(format, figure)
	}
	fmt.Printf("| %s | %s | %d | %s | %s | %s |\n", work, measured("%.2f s", c.time.Seconds()), c.requests,
		measured("%.1f s", c.cpu.Seconds()), measured("%.0f MiB", float64(c.peak)), strings.Join(verdicts, "; "))
}

func peakAtMost(c cost, most float64) target { return target{"%.0f MiB", float64(c.peak), most} }

func readyAtOnce(c cost) target { return target{"Ready after %.2f s", c.time.Seconds(), 1} }
