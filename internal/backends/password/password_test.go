package password

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func count(s, alphabet string) (n int) {
	for _, r := range s {
		if strings.ContainsRune(alphabet, r) {
			n++
		}
	}
	return n
}

func TestPasswordsMeetTheirRules(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	rng, possible := rand.New(random), 0
	for range 3000 {
		length, symbols := 1+rng.Int32N(70), rng.Int32N(8)
		rules := v1alpha1.Password{Length: &length, Symbols: &symbols, NoUpper: rng.IntN(2) == 0, AllowRepeat: new(rng.IntN(2) == 0), Prefix: "p_"}
		if rng.IntN(2) == 0 {
			rules.Digits, rules.SymbolCharacters = new(rng.Int32N(14)), "-_$-"
		}
		g, err := New(rules)
		if err != nil {
			continue
		}
		possible++
		value, err := g.Generate(random)
		require.NoError(t, err)

		password, ok := strings.CutPrefix(string(value), "p_")
		require.True(t, ok)
		require.Len(t, password, int(length))
		require.EqualValues(t, length-symbols, count(password, lower+upper+digits))
		if rules.Digits != nil {
			require.EqualValues(t, *rules.Digits, count(password, digits))
			require.EqualValues(t, symbols, count(password, "-_$"))
		}
		if rules.NoUpper {
			require.Zero(t, count(password, upper))
		}
		for _, r := range password {
			require.True(t, *rules.AllowRepeat || strings.Count(password, string(r)) == 1)
		}
	}
	require.Greater(t, possible, 1500)
}

func TestImpossibleRules(t *testing.T) {
	for want, rules := range map[string]v1alpha1.Password{
		"length must be":                    {Length: new(int32(0))},
		"30 digits and 3 symbols":           {Digits: new(int32(30)), Symbols: new(int32(3))},
		"11 digits are needed and only 10":  {Digits: new(int32(11)), AllowRepeat: new(false)},
		"2 symbols are needed and only 1":   {Symbols: new(int32(2)), SymbolCharacters: "--", AllowRepeat: new(false)},
		"27 lower-case letters are needed":  {Digits: new(int32(5)), NoUpper: true, AllowRepeat: new(false)},
		"symbolCharacters is set but":       {SymbolCharacters: "-"},
		"holds '§'; only ASCII punctuation": {Symbols: new(int32(1)), SymbolCharacters: "-§"},
	} {
		_, err := New(rules)
		require.ErrorContains(t, err, want)
	}
}

// Recipes are stored, so their text is fixed.
func TestRecipe(t *testing.T) {
	for _, tc := range []struct {
		rules v1alpha1.Password
		want  string
	}{
		{v1alpha1.Password{}, "password, 32 letters and digits"},
		{v1alpha1.Password{Length: new(int32(32)), Symbols: new(int32(0)), AllowRepeat: new(true)}, "password, 32 letters and digits"},
		{
			v1alpha1.Password{Length: new(int32(9)), Digits: new(int32(2)), Symbols: new(int32(1)), SymbolCharacters: "_-", NoUpper: true, AllowRepeat: new(false), Prefix: "k"},
			"password, 6 lower-case letters, 2 digits, 1 of -_, no repeats, prefix k",
		},
	} {
		g, err := New(tc.rules)
		require.NoError(t, err)
		require.Equal(t, tc.want, g.Recipe())
	}
}
