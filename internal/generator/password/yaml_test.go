package password

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func rulesOf(length, digits, symbols int32, alphabet string) v1alpha1.Password {
	rules := v1alpha1.Password{Length: &length, Symbols: &symbols, SymbolCharacters: alphabet}
	if digits >= 0 {
		rules.Digits = &digits
	}
	return rules
}

func eachPassword(t *testing.T, rules v1alpha1.Password, samples int, check func(string)) {
	t.Helper()
	g, err := New(rules)
	require.NoError(t, err)
	random := rand.NewChaCha8([32]byte{4})
	for range samples {
		password, err := g.Generate(random)
		require.NoError(t, err)
		check(string(password))
	}
}

func TestAPasswordBeginsWithALetterOrDigit(t *testing.T) {
	for _, rules := range []v1alpha1.Password{rulesOf(32, -1, 4, ""), rulesOf(8, 1, 7, ""), rulesOf(4096, -1, 4095, punctuation)} {
		eachPassword(t, rules, 100, func(password string) { require.Contains(t, lower+upper+digits, password[:1]) })
	}
}

func TestAPasswordSurvivesUnquotedInYAML(t *testing.T) {
	for name, rules := range map[string]v1alpha1.Password{
		"default symbols": rulesOf(32, -1, 4, ""),
		"all punctuation": rulesOf(12, -1, 6, punctuation),
		"colons":          rulesOf(8, -1, 4, ":"),
		"digits, colons":  rulesOf(6, 4, 2, ":"),
		"only symbols":    rulesOf(3, -1, 3, punctuation),
		"one symbol":      rulesOf(1, -1, 1, punctuation),
		"y and n":         rulesOf(1, -1, 0, ""),
		"no and on":       rulesOf(2, 0, 0, ""),
		"exponents":       rulesOf(4, 3, 0, ""),
		"decimals":        rulesOf(6, 5, 1, ""),
	} {
		t.Run(name, func(t *testing.T) {
			eachPassword(t, rules, 2000, func(password string) {
				var read map[string]any
				require.NoError(t, yaml.Unmarshal([]byte("key: "+password+"\n"), &read), password)
				require.Equal(t, password, read["key"])
			})
		})
	}
}

func TestRulesThatYAMLCannotCarryStillGivePasswords(t *testing.T) {
	eachPassword(t, rulesOf(4, -1, 4, "!"), 1, func(password string) { require.Equal(t, "!!!!", password) })
	first := map[byte]bool{}
	eachPassword(t, rulesOf(4, 4, 0, ""), 200, func(pin string) { first[pin[0]] = true })
	require.Len(t, first, 10)
}
