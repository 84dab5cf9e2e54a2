package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/backend"
)

// Generator describes a backend.GeneratorService to test.
type Generator struct {
	Service backend.GeneratorService
	// Valid are parameters that it accepts, and Invalid ones that it does not.
	Valid, Invalid map[string]string
}

// Run runs the tests.
func (s Generator) Run(t *testing.T) {
	require.NoError(t, s.Service.Check(t.Context()))
	seen := map[string]bool{"": true}
	for range 20 {
		value, err := s.Service.Generate(t.Context(), s.Valid)
		require.NoError(t, err)
		require.False(t, seen[string(value)], "a value is empty or repeats")
		seen[string(value)] = true
	}
	_, err := s.Service.Generate(t.Context(), s.Invalid)
	require.Equal(t, backend.Rejected, backend.KindOf(err), "%v", err)
}
