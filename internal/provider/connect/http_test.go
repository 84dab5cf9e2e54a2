package connect

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// silent is a server that never answers. Nothing is dialled.
type silent struct{}

func (silent) RoundTrip(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func TestARequestLastsUntilItsCallersDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lasts := func(ctx context.Context) time.Duration {
			began := time.Now()
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1/", nil)
			require.NoError(t, err)
			_, err = Guard(silent{}).Do(request) //nolint:bodyclose // There is no reply.
			require.Equal(t, "no reply in time", Safe(err).Message)
			return time.Since(began)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		require.Equal(t, 5*time.Minute, lasts(ctx))
		require.Equal(t, time.Minute, lasts(t.Context()), "with no deadline")
	})
}
