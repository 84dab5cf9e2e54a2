package spec

import (
	"crypto/rand"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

func partsOf(t *testing.T, source string) []Part {
	var value v1alpha1.Value
	require.NoError(t, yaml.UnmarshalStrict([]byte(source), &value))
	parts, err := noProviders.Parts(map[string]v1alpha1.Value{"a": value}, "a")
	require.NoError(t, err)
	return parts
}

func generate(t *testing.T, g backend.Generator) derive.Input {
	data, err := g.Generate(rand.Reader)
	require.NoError(t, err)
	in := derive.Input{Data: data, Recipe: g.Recipe()}
	if formatter, ok := g.(backend.Formatter); ok {
		in.Encoding = formatter.Format()
	}
	return in
}

// Recipes are stored. A derived value whose recipe changed would be checked anew, and an adopted one replaced.
func TestRecipesAreFixed(t *testing.T) {
	for source, want := range map[string]string{
		`sshKey: {}`: "SSH Ed25519 key; derived public key cb78202c7118",
		`keyPair: {algorithm: X25519, format: raw, padding: false}`: "X25519 key raw base64-unpadded; derived public key c95582086cd3",
		`keyPair: {algorithm: RSA}`:                                 "RSA-3072 key PKCS8; derived public key a426739c102b",
		`ageKey: {}`:                                                "age key; derived age recipient 74234e98afe7",
		`certificate: {dnsNames: [a.example]}`:                      "ECDSA-256 key PKCS8; derived certificate 4b707e1cc05c; derived root certificate 74234e98afe7",
		`htpasswd: {from: p, username: u}`:                          "derived bcrypt 2b2aac9665b7",
		`argon2id: {from: p}`:                                       "derived argon2id 0656a6548f6b",
		`pbkdf2: {from: p, format: Django}`:                         "derived pbkdf2_sha256 8a0fb144bcb9",
		`scram: {from: p}`:                                          "derived scram-sha-256 9075dd4b6887",
		`jwt: {signedBy: p, claims: {a: 1}}`:                        "derived jwt cbc537960528",
	} {
		var recipes []string
		for _, part := range partsOf(t, source) {
			if part.Deriver != nil {
				recipes = append(recipes, part.Deriver.Recipe())
			} else {
				in := generate(t, part.Generator)
				recipes = append(recipes, strings.TrimSpace(in.Recipe+" "+in.Encoding))
			}
		}
		require.Equal(t, want, strings.Join(recipes, "; "), source)
	}
}

// A Deriver finds no fault with its own work, never accepts that of another input, and survives any damage.
func TestDeriversRecogniseTheirWork(t *testing.T) {
	rng, now := mathrand.New(mathrand.NewPCG(1, 2)), time.Now()
	damage := func(data []byte) []byte {
		data = slices.Clone(data)
		if i := rng.IntN(len(data)); rng.IntN(2) == 0 {
			return data[:i]
		}
		data[rng.IntN(len(data))] = byte(rng.Uint32())
		return data
	}
	for _, tc := range [][2]string{
		{`sshKey: {algorithm: ECDSA, comment: c}`}, {`ageKey: {}`}, {`keyPair: {format: JWK, size: 521}`}, {`keyPair: {algorithm: X25519, format: JWK}`},
		{`keyPair: {algorithm: ECDSA, size: 384, format: raw, encoding: base32}`}, {`keyPair: {algorithm: Ed25519, format: raw, encoding: raw}`},
		{`certificate: {uris: ["spiffe://a/b"], ipAddresses: ["::1"], organizations: [b, a], usages: [client]}`},
		{`password: {}`, `htpasswd: {from: p, username: u, cost: 4}`}, {`password: {}`, `argon2id: {from: p, memory: 1024, iterations: 1}`},
		{`password: {}`, `pbkdf2: {from: p, format: Authelia, iterations: 1000}`}, {`password: {}`, `pbkdf2: {from: p, format: Django, iterations: 1000}`},
		{`bytes: {encoding: raw}`, `scram: {from: p}`}, {`bytes: {}`, `jwt: {signedBy: p, algorithm: HS512, claims: {"n": 1.5, m: {a: [null]}}, duration: 1h}`},
		{`keyPair: {format: JWK, size: 521}`, `jwt: {signedBy: p}`}, {`sshKey: {}`, `jwt: {signedBy: p}`},
	} {
		parts := partsOf(t, tc[0])
		if tc[1] != "" {
			parts = append(parts[:1], partsOf(t, tc[1])...)
		}
		deriver, inputs := parts[1].Deriver, []derive.Input{generate(t, parts[0].Generator)}
		value, err := deriver.Derive(inputs, now)
		require.NoError(t, err, tc)
		require.Equal(t, derive.Verdict{Matches: true}, deriver.Check(value, inputs), tc)
		require.False(t, deriver.Check(value, []derive.Input{generate(t, parts[0].Generator)}).Matches, tc)

		for range 20 {
			deriver.Check(damage(value), inputs)
			broken := inputs[0]
			broken.Data = damage(broken.Data)
			if _, err := deriver.Derive([]derive.Input{broken}, now); err != nil && len(broken.Data) > 16 {
				require.NotContains(t, err.Error(), string(broken.Data[len(broken.Data)/2:][:8]), tc)
			}
		}
	}
}

// Checking these would take days, or all memory.
func TestAnAdoptedHashCannotCostMoreThanADeclaredOne(t *testing.T) {
	for source, hash := range map[string]string{
		`bcrypt: {from: p}`:                 "$2a$31$" + strings.Repeat("a", 53),
		`argon2id: {from: p}`:               "$argon2id$v=19$m=4294967295,t=9999,p=0$c2FsdHNhbHQ$aGFzaA",
		`pbkdf2: {from: p, format: Django}`: "pbkdf2_sha256$99999999999999999999$salt$aGFzaA==",
	} {
		require.False(t, partsOf(t, source)[0].Deriver.Check([]byte(hash), []derive.Input{{Data: []byte("p")}}).Matches)
	}
}

var noProviders Catalogue = func(v1alpha1.Value) []Request { return nil }
