// Package password generates passwords that follow composition rules.
package password

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const (
	defaultLength = 32
	maxLength     = 4096

	lower       = "abcdefghijklmnopqrstuvwxyz"
	upper       = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits      = "0123456789"
	punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

	// defaultSymbols leaves out quotes, backslash, brackets, comma and dollar,
	// which shells, Helm's --set syntax and Flux's substitution interpret.
	defaultSymbols = "!#%*+-.=?@^_~"
)

// Generator makes passwords that meet its rules and, where those allow, can stand unquoted in YAML.
type Generator struct {
	classes []class
	symbols int
	repeat  bool
	prefix  string
}

// class is an alphabet and the number of characters to draw from it.
type class struct {
	name     string
	alphabet string
	count    int
}

// New returns a Generator, or says why no password can meet the rules.
func New(rules v1alpha1.Password) (*Generator, error) {
	length := int(ptr.Deref(rules.Length, defaultLength))
	if length < 1 || length > maxLength {
		return nil, fmt.Errorf("length must be between 1 and %d", maxLength)
	}
	symbolAlphabet, err := symbolsOf(rules)
	if err != nil {
		return nil, err
	}
	symbolCount, digitCount := int(ptr.Deref(rules.Symbols, 0)), int(ptr.Deref(rules.Digits, 0))
	if symbolCount < 0 || digitCount < 0 {
		return nil, errors.New("digits and symbols must not be negative")
	}
	if symbolCount+digitCount > length {
		return nil, fmt.Errorf("%d digits and %d symbols do not fit in length %d", digitCount, symbolCount, length)
	}

	rest := class{"lower-case letters", lower, length - symbolCount - digitCount}
	if !rules.NoUpper {
		rest.name, rest.alphabet = "letters", lower+upper
	}
	if rules.Digits == nil {
		rest.name, rest.alphabet = rest.name+" and digits", rest.alphabet+digits
	}

	g := &Generator{symbols: symbolCount, repeat: ptr.Deref(rules.AllowRepeat, true), prefix: rules.Prefix}
	for _, c := range []class{rest, {"digits", digits, digitCount}, {"symbols", symbolAlphabet, symbolCount}} {
		if !g.repeat && c.count > len(c.alphabet) {
			return nil, fmt.Errorf("allowRepeat is false, but %d %s are needed and only %d exist", c.count, c.name, len(c.alphabet))
		}
		if c.count > 0 {
			g.classes = append(g.classes, c)
		}
	}
	return g, nil
}

// symbolsOf returns the symbol alphabet, sorted and with no character twice.
func symbolsOf(rules v1alpha1.Password) (string, error) {
	if rules.SymbolCharacters != "" && rules.Symbols == nil {
		return "", errors.New("symbolCharacters is set but symbols is not; say how many symbols the password has")
	}
	alphabet := []rune(cmp.Or(rules.SymbolCharacters, defaultSymbols))
	for _, r := range alphabet {
		if !strings.ContainsRune(punctuation, r) {
			return "", fmt.Errorf("symbolCharacters holds %q; only ASCII punctuation is allowed", r)
		}
	}
	slices.Sort(alphabet)
	return string(slices.Compact(alphabet)), nil
}

// Generate implements backend.Generator.
func (g *Generator) Generate(random io.Reader) ([]byte, error) {
	var seed [32]byte
	if _, err := io.ReadFull(random, seed[:]); err != nil {
		return nil, err
	}
	// ChaCha8 is cryptographically strong, and rand.Rand draws from it without bias.
	return g.pick(rand.New(rand.NewChaCha8(seed))), nil //nolint:gosec // See above.
}

// pick draws until YAML would carry the password. Some rules allow no such password,
// as for a PIN or a prefix of "*", so after enough draws it settles for the least harmed.
func (g *Generator) pick(rng *rand.Rand) []byte {
	best := g.draw(rng)
	least := harmInYAML(best)
	for tries := 16 + 2*maxLength/len(best); tries > 0 && least != unharmed; tries-- {
		next := g.draw(rng)
		if harm := harmInYAML(next); harm < least {
			best, least = next, harm
		}
	}
	return best
}

func (g *Generator) draw(rng *rand.Rand) []byte {
	var password []byte
	for _, c := range g.classes {
		pool := []byte(c.alphabet)
		for range c.count {
			i := rng.IntN(len(pool))
			password = append(password, pool[i])
			if !g.repeat {
				pool = slices.Delete(pool, i, i+1)
			}
		}
	}
	// The symbols were drawn last. Any of the characters before them may lead, unless the prefix does.
	rest := password
	if others := len(password) - g.symbols; others > 0 && g.symbols > 0 && g.prefix == "" {
		i := rng.IntN(others)
		password[0], password[i], rest = password[i], password[0], password[1:]
	}
	rng.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return append([]byte(g.prefix), password...)
}

// Recipe implements backend.Generator.
func (g *Generator) Recipe() string {
	parts := []string{"password"}
	for _, c := range g.classes {
		if c.name == "symbols" {
			c.name = "of " + c.alphabet
		}
		parts = append(parts, fmt.Sprintf("%d %s", c.count, c.name))
	}
	if !g.repeat {
		parts = append(parts, "no repeats")
	}
	if g.prefix != "" {
		parts = append(parts, "prefix "+g.prefix)
	}
	return strings.Join(parts, ", ")
}

// MinSize implements derive.Sized.
func (g *Generator) MinSize() int {
	size := len(g.prefix)
	for _, c := range g.classes {
		size += c.count
	}
	return size
}
