// Package derive defines values that are made from other values: hashes,
// tokens, certificates and public keys.
package derive

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Input is a value that another is derived from.
type Input struct {
	Data []byte
	// Recipe and Encoding are the settings that it was made or adopted under, if any.
	Recipe string
	// Its name in JSON goes into a digest that records keep.
	Encoding string `json:"Spelling"`
}

// A Deriver makes one value from its inputs. Most results are salted or dated,
// so they are kept like any value and made again only when Check finds fault.
type Deriver interface {
	// Recipe is the result of this package's Recipe for the settings that shape the value.
	Recipe() string
	// Derive returns a new value. Its errors quote no input.
	Derive(inputs []Input, now time.Time) ([]byte, error)
	// Check judges a value that anyone may have made. It costs no more than the costliest Derive.
	Check(value []byte, inputs []Input) Verdict
}

// Verdict is how a value stands to a Deriver's inputs and settings.
type Verdict struct {
	// Matches is true if it was made from the inputs.
	Matches bool
	// Differs names a respect in which it is not what the settings ask for, as in "its cost".
	Differs string
	// Behind is true if that is because it embeds an earlier version of an input.
	Behind bool
}

// Matching returns the Verdict on a value that matches, and differs in the first respect that is true.
func Matching(respects ...Respect) Verdict {
	for _, respect := range respects {
		if respect.Differs {
			return Verdict{Matches: true, Differs: respect.Name}
		}
	}
	return Verdict{Matches: true}
}

// Respect is one comparison of a value with its settings.
type Respect struct {
	Name    string
	Differs bool
}

// Slow is implemented by Derivers and Generators that can take more than milliseconds.
type Slow interface{ Slow() bool }

// Sized is implemented by Derivers and Generators whose values can be long enough to fill a record.
type Sized interface {
	// MinSize returns a length that no new value is shorter than, and that most are close to.
	MinSize() int
}

// Expiring is implemented by Derivers whose values can end.
type Expiring interface {
	// Term returns when to renew a value and when it expires. Zero is never.
	Term(value []byte) (renewAt, expiresAt time.Time)
}

// Successor is implemented by Derivers whose new value must carry on from the last one.
type Successor interface {
	// Succeeding returns the Deriver that makes the successor of a value, which may be empty.
	Succeeding(value []byte) Deriver
}

// ErrExpired is the error of a Derive whose input is no longer valid.
var ErrExpired = errors.New("has expired")

const recipePrefix = "derived "

// Recipe returns a short, stable name for settings that hold no secret.
func Recipe(kind string, settings ...any) string {
	text, _ := json.Marshal(settings) // Plain data cannot fail.
	return fmt.Sprintf("%s%s %.6x", recipePrefix, kind, sha256.Sum256(text))
}

// IsRecipe reports whether a stored recipe is a Deriver's.
func IsRecipe(recipe string) bool { return strings.HasPrefix(recipe, recipePrefix) }
