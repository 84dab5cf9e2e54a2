package conformance

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/backend"
)

// Issuer describes a backend.Issuer to test.
type Issuer struct {
	// Open returns a new client. All clients must reach the same service.
	Open func(t *testing.T) backend.Issuer
	// Parameters returns valid parameters for an account that goes by the given unique name.
	Parameters func(name string) map[string]string
	// Works tries the credential as an application would.
	Works func(t *testing.T, issued backend.Issued) bool
}

func unique() string { return "k" + strings.ToLower(rand.Text()) }

// Run runs the tests. Each call goes to a new client, as it would after a restart.
func (s Issuer) Run(t *testing.T) {
	for name, test := range map[string]func(*testing.T, map[string]string){
		"rotation":                     s.rotation,
		"revoking what was not issued": s.neverIssued,
		"ended context":                s.cancelled,
	} {
		t.Run(name, func(t *testing.T) { test(t, s.Parameters(unique())) })
	}
}

func (s Issuer) prepare(t *testing.T, parameters map[string]string) (c backend.Credential) {
	t.Helper()
	c = backend.Credential{ID: unique(), Namespace: "conformance", Parameters: parameters}
	var err error
	c.Handle, err = s.Open(t).Prepare(t.Context(), c)
	require.NoError(t, err)
	return c
}

func (s Issuer) issue(t *testing.T, parameters map[string]string) (backend.Credential, backend.Issued) {
	t.Helper()
	c := s.prepare(t, parameters)
	issued, err := s.Open(t).Issue(t.Context(), c)
	require.NoError(t, err)
	require.NotEmpty(t, issued.Secret)
	for _, detail := range issued.Details {
		require.NotContains(t, detail, string(issued.Secret))
	}
	s.isLive(t, c, issued)
	return c, issued
}

func (s Issuer) isLive(t *testing.T, c backend.Credential, issued backend.Issued) {
	t.Helper()
	require.NoError(t, s.Open(t).Verify(t.Context(), c))
	require.True(t, s.Works(t, issued))
}

func (s Issuer) isGone(t *testing.T, c backend.Credential) {
	t.Helper()
	err := s.Open(t).Verify(t.Context(), c)
	require.Contains(t, []backend.Kind{backend.NotFound, backend.Deleted}, backend.KindOf(err), "%v", err)
}

func (s Issuer) rotation(t *testing.T, parameters map[string]string) {
	require.NoError(t, s.Open(t).Check(t.Context()))
	var revoked []backend.Credential
	old, oldSecret := s.issue(t, parameters)
	for range 3 {
		next, nextSecret := s.issue(t, parameters)
		s.isLive(t, old, oldSecret)

		// Repeats of earlier revocations too, which a restored backup causes.
		revoked = append(revoked, old)
		for _, c := range revoked {
			require.NoError(t, s.Open(t).Revoke(t.Context(), c))
			s.isGone(t, c)
		}
		require.False(t, s.Works(t, oldSecret))
		s.isLive(t, next, nextSecret)
		old, oldSecret = next, nextSecret
	}
}

func (s Issuer) neverIssued(t *testing.T, parameters map[string]string) {
	abandoned := s.prepare(t, parameters)
	s.isGone(t, abandoned)
	require.NoError(t, s.Open(t).Revoke(t.Context(), abandoned))

	c, issued := s.issue(t, parameters)
	require.NoError(t, s.Open(t).Revoke(t.Context(), abandoned))
	s.isGone(t, abandoned)
	s.isLive(t, c, issued)
}

func (s Issuer) cancelled(t *testing.T, parameters map[string]string) {
	c, issuer := s.prepare(t, parameters), s.Open(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := issuer.Issue(ctx, c)
	require.Equal(t, backend.Unavailable, backend.KindOf(err), "%v", err)
	s.isGone(t, c)
}
