// Package pwhash derives salted password hashes.
package pwhash

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

// cost is a cost parameter with its bounds. They also limit the work of checking an adopted hash.
type cost struct {
	name                   string
	least, most, byDefault int
}

// choose returns the setting, or the default for zero.
func (c cost) choose(setting int32) (int, error) {
	n := cmp.Or(int(setting), c.byDefault)
	if n < c.least || n > c.most {
		return 0, fmt.Errorf("%s must be between %d and %d", c.name, c.least, c.most)
	}
	return n, nil
}

// scheme is a hash whose text holds its costs, then its salt, then its result.
type scheme struct {
	name  string
	costs []cost
	// pattern captures each cost and the salt.
	pattern *regexp.Regexp
	// salt reads a salt as the text has it.
	salt func(string) ([]byte, error)
	hash func(password, salt []byte, costs []int) (string, error)
}

// Hasher derives a hash of its one input.
type Hasher struct {
	scheme
	chosen []int
}

func (s scheme) with(settings ...int32) (h *Hasher, err error) {
	h = &Hasher{s, make([]int, len(settings))}
	for i, setting := range settings {
		if h.chosen[i], err = s.costs[i].choose(setting); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// Slow implements derive.Slow.
func (*Hasher) Slow() bool { return true }

// Recipe implements derive.Deriver.
func (h *Hasher) Recipe() string { return derive.Recipe(h.name, h.chosen) }

// Derive implements derive.Deriver. The salt is text, which Django requires and the others allow.
func (h *Hasher) Derive(inputs []derive.Input, _ time.Time) ([]byte, error) {
	text, err := h.hash(inputs[0].Data, []byte(rand.Text()), h.chosen)
	return []byte(text), err
}

// Check implements derive.Deriver.
func (h *Hasher) Check(value []byte, inputs []derive.Input) derive.Verdict {
	match := h.pattern.FindStringSubmatch(strings.TrimSpace(string(value)))
	if match == nil {
		return derive.Verdict{}
	}
	costs := make([]int, len(h.costs))
	for i, c := range h.costs {
		if costs[i], _ = strconv.Atoi(match[i+1]); costs[i] < 1 || costs[i] > c.most {
			return derive.Verdict{}
		}
	}
	salt, err := h.salt(match[len(match)-1])
	if err != nil {
		return derive.Verdict{}
	}
	again, err := h.hash(inputs[0].Data, salt, costs)
	if err != nil || subtle.ConstantTimeCompare([]byte(again), []byte(match[0])) != 1 {
		return derive.Verdict{}
	}
	return derive.Matching(derive.Respect{Name: "its cost", Differs: !slices.Equal(costs, h.chosen)})
}
