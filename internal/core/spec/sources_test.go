package spec

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func TestDefaults(t *testing.T) {
	for pattern, value := range map[string]v1alpha1.Value{
		`^[a-zA-Z0-9]{32}$`: {Password: &v1alpha1.Password{}},
		`^[0-9a-f]{64}$`:    {Bytes: &v1alpha1.Bytes{}},
		`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`: {UUID: &v1alpha1.UUID{}},
	} {
		parts, err := noProviders.Parts(map[string]v1alpha1.Value{"a": value}, "a")
		require.NoError(t, err)
		g := parts[0].Generator
		made, err := g.Generate(rand.Reader)
		require.NoError(t, err)
		require.Regexp(t, pattern, string(made))

		_, err = g.Generate(strings.NewReader("short"))
		require.Error(t, err, "too little randomness must not give a value")
	}
}

func TestExactlyOneSource(t *testing.T) {
	_, err := noProviders.Parts(map[string]v1alpha1.Value{"a": {}}, "a")
	require.ErrorContains(t, err, "password: {}")
	_, err = noProviders.Parts(map[string]v1alpha1.Value{"a": {UUID: &v1alpha1.UUID{}, Existing: &v1alpha1.Existing{}}}, "a")
	require.ErrorContains(t, err, "both uuid and existing")
}
