package connect

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/backend"
)

func TestAddress(t *testing.T) {
	for _, typed := range []string{"https://vault.example.com:8200", " HTTPS://Vault.Example.com:8200/\n"} {
		address, err := Address(typed, false)
		require.NoError(t, err)
		require.Equal(t, "https://vault.example.com:8200", address)
	}
	for typed, want := range map[string]string{
		"vault.example.com": "starts with https://", "unix:///run/agent.sock": "starts with https://",
		"https://user:hunter2@host": "no user", "http://host": "plain HTTP", "https://169.254.0.1": "link-local",
	} {
		_, err := Address(typed, false)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

// Only the decision is tested. Nothing is dialled.
func TestLinkLocalAddressesAreRefused(t *testing.T) {
	for address, refused := range map[string]bool{"169.254.0.1:80": true, "[::ffff:169.254.0.1]:80": true, "[fe80::1]:80": true, "[fd00:ec2::1]:80": true, "127.0.0.1:80": false} {
		require.Equal(t, refused, refuseMetadata("tcp", address, nil) != nil, address)
	}
}

func TestLoginIsRenewedBeforeItEndsAndAFailureIsNotHammered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, failure := 0, error(nil)
		login := NewLogin(func(context.Context) (int, time.Duration, error) { calls++; return calls, 100 * time.Second, failure })
		after := func(d time.Duration) int {
			time.Sleep(d)
			_, _ = login.Get(t.Context())
			return calls
		}
		require.Equal(t, []int{1, 1, 2}, []int{after(0), after(79 * time.Second), after(time.Second)})
		failure = errors.New("refused")
		require.Equal(t, []int{3, 3, 4}, []int{after(time.Hour), after(time.Second), after(time.Second)})
		failure = &backend.Error{Kind: backend.Unauthenticated, RetryAfter: time.Minute}
		require.Equal(t, []int{5, 6, 6, 7}, []int{after(time.Hour), after(time.Minute), after(3 * time.Minute), after(2 * time.Minute)})
	})
}

func TestAProviderCanOnlyShortenAnAttemptToIssue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorded := time.Now().Add(time.Minute)
		for own, want := range map[time.Duration]time.Duration{0: time.Minute, time.Second: time.Second, time.Hour: time.Minute} {
			require.Equal(t, want, time.Until(Limits{IssueTimeout: own}.IssueDeadline(recorded)))
		}
	})
}
