package spec

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
)

func TestMinSizeIsJustBelowTheRealOne(t *testing.T) {
	sources := []string{
		`password: {length: 100, symbols: 3, prefix: abc}`,
		`bytes: {length: 1000, prefix: abc}`, `bytes: {length: 1000, encoding: base32, padding: false}`, `bytes: {encoding: raw}`,
		`keyPair: {algorithm: RSA, size: 2048}`, `keyPair: {algorithm: RSA, size: 2048, format: JWK}`, `keyPair: {algorithm: RSA, format: PKCS1}`,
		`keyPair: {}`, `keyPair: {size: 521, format: SEC1}`, `keyPair: {size: 384, format: JWK}`, `keyPair: {algorithm: X25519, format: JWK}`, `keyPair: {algorithm: Ed25519, format: raw}`,
		`sshKey: {comment: me}`, `sshKey: {algorithm: ECDSA}`, `sshKey: {algorithm: ECDSA, size: 521}`, `sshKey: {algorithm: RSA, size: 2048}`,
		`certificate: {commonName: a, usages: [client], privateKey: {algorithm: Ed25519}}`,
		`certificate: {dnsNames: [a.example], ipAddresses: ["::1"], uris: ["spiffe://a/b"], organizations: [a, b], privateKey: {algorithm: RSA, size: 2048}}`,
		`certificate: {commonName: root, isCA: true, privateKey: {size: 521}}`,
		`certificate: {commonName: intermediate, isCA: true, signedBy: v18}`,
		`certificate: {commonName: leaf, signedBy: v19}`,
		`jwt: {signedBy: v0, claims: {a: ` + strings.Repeat("x", 1000) + `}}`,
	}
	values, parts, made := map[string]v1alpha1.Value{}, map[string]Part{}, map[string]derive.Input{}
	for i, source := range sources {
		var value v1alpha1.Value
		require.NoError(t, yaml.UnmarshalStrict([]byte(source), &value))
		values[fmt.Sprint("v", i)] = value
		list, err := noProviders.Parts(values, fmt.Sprint("v", i))
		require.NoError(t, err)
		for _, part := range list {
			var data []byte
			if parts[part.Name] = part; part.Generator != nil {
				data, err = part.Generator.Generate(rand.Reader)
			} else {
				var inputs []derive.Input
				for _, in := range part.Inputs {
					inputs = append(inputs, made[in.Key])
				}
				data, err = part.Deriver.Derive(inputs, time.Now())
			}
			require.NoError(t, err, source)
			made[part.Name] = derive.Input{Data: data}
			assert.LessOrEqual(t, MinSize(parts, part.Name), len(data), "%s of %s", part.Name, source)
			assert.Greater(t, MinSize(parts, part.Name), len(data)*3/4, "%s of %s", part.Name, source)
		}
	}
}
