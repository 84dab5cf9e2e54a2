package password

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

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

// chiSquare returns how many standard deviations the counts are from the expected ones.
func chiSquare(counts map[byte]float64, expected map[byte]float64) float64 {
	var sum float64
	for c, want := range expected {
		sum += (counts[c] - want) * (counts[c] - want) / want
	}
	freedom := float64(len(expected) - 1)
	return (math.Cbrt(sum/freedom) - 1 + 2/(9*freedom)) / math.Sqrt(2/(9*freedom)) // Wilson and Hilferty.
}

func TestNoCharacterOrPositionIsFavoured(t *testing.T) {
	const samples = 20000
	for _, tc := range []struct {
		rules v1alpha1.Password
		// share is the part of a password that each alphabet is to have.
		share map[string]float64
	}{
		{v1alpha1.Password{}, map[string]float64{lower + upper + digits: 1}},
		{v1alpha1.Password{Digits: new(int32(16)), NoUpper: true}, map[string]float64{lower: 0.5, digits: 0.5}},
		{
			v1alpha1.Password{Length: new(int32(20)), Digits: new(int32(5)), Symbols: new(int32(2)), AllowRepeat: new(false)},
			map[string]float64{lower + upper: 0.65, digits: 0.25, defaultSymbols: 0.1},
		},
	} {
		g, err := New(tc.rules)
		require.NoError(t, err)
		random := rand.NewChaCha8([32]byte{2})
		const anywhere = -1
		counts := map[int]map[byte]float64{}
		for range samples {
			password, err := g.Generate(random)
			require.NoError(t, err)
			for i, c := range password {
				for _, at := range []int{i, anywhere} {
					if counts[at] == nil {
						counts[at] = map[byte]float64{}
					}
					counts[at][c]++
				}
			}
		}
		for at, seen := range counts {
			total, expected := float64(samples), map[byte]float64{}
			if at == anywhere {
				total *= float64(len(counts) - 1)
			}
			// No symbol comes first, so the other positions have a little more of them.
			length, symbols := float64(len(counts)-1), tc.share[defaultSymbols]
			here := symbols * length / (length - 1)
			switch at {
			case anywhere:
				here = symbols
			case 0:
				here = 0
			}
			for alphabet, share := range tc.share {
				if share *= (1 - here) / (1 - symbols); alphabet == defaultSymbols {
					share = here
				}
				for _, c := range []byte(alphabet) {
					if share > 0 {
						expected[c] = total * share / float64(len(alphabet))
					}
				}
			}
			require.Len(t, seen, len(expected))
			require.Less(t, chiSquare(seen, expected), 4.5, "position %d of %s", at, g.Recipe())
		}
	}
}

// skewed is a source under which the default alphabet gives little but what numbers are made of.
type skewed struct{ *rand.Rand }

func (s skewed) Uint64() uint64 {
	const alphabet = lower + upper + digits
	c := "00011189"[s.IntN(8)]
	if s.IntN(20) == 0 {
		c = "eExXob"[s.IntN(6)]
	}
	return math.MaxUint64/uint64(len(alphabet))*uint64(strings.IndexByte(alphabet, c)) + 1<<40
}

// Fair draws would give a number once in 10^23 passwords, so these are not fair.
func TestADefaultPasswordIsNeverANumber(t *testing.T) {
	g, err := New(v1alpha1.Password{})
	require.NoError(t, err)
	rng := rand.New(skewed{rand.New(rand.NewPCG(3, 0))})
	isText := func(password []byte) bool {
		var read any
		require.NoError(t, yaml.Unmarshal(password, &read))
		return read == string(password)
	}
	numbers := 0
	for range 3000 {
		if !isText(g.draw(rng)) {
			numbers++
		}
		password := g.pick(rng)
		require.True(t, isText(password), "%s", password)
	}
	require.Greater(t, numbers, 300, "without the rule, this source gives numbers")

	for _, text := range []string{"0x1F2e3d4c", "0o12345670", "0b10101010", "12345e678", "1_000_000", "-1.5e+100", "190:20:30"} {
		require.Regexp(t, number, text)
	}
	pin, err := New(v1alpha1.Password{Length: new(int32(8)), Digits: new(int32(8))})
	require.NoError(t, err)
	require.Regexp(t, `^\d{8}$`, string(pin.pick(rng)))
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
