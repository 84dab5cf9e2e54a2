package issuedcredential

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

type scriptedIssuer struct {
	backend.Issuer
	verdict error
	revoked bool
}

func (s *scriptedIssuer) Verify(context.Context, backend.Credential) error { return s.verdict }

func (s *scriptedIssuer) Revoke(context.Context, backend.Credential) error {
	s.revoked = true
	return nil
}

func TestAnotherAddressRevokesOnlyWhatItKnows(t *testing.T) {
	for name, tc := range map[string]struct {
		location string
		verdict  error
		revokes  bool
	}{
		"the same address": {"old", backend.Errorf(backend.NotFound, "is gone"), true},
		"known":            {"new", nil, true},
		"known, expired":   {"new", backend.Errorf(backend.Deleted, "has expired"), true},
		"unknown":          {"new", backend.Errorf(backend.NotFound, "is gone"), false},
		"a lost reply":     {"new", backend.Errorf(backend.Unavailable, "no reply in time"), false},
	} {
		t.Run(name, func(t *testing.T) {
			issuer := &scriptedIssuer{verdict: tc.verdict}
			err := revokeAt(t.Context(), issuer, tc.location, "shop", record.Credential{ID: "a", Location: "old"})
			require.Equal(t, tc.revokes, issuer.revoked)
			require.Equal(t, tc.revokes, err == nil, "error: %v", err)
		})
	}
}
