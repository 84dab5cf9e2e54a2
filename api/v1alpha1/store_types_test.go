package v1alpha1

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestDuration(t *testing.T) {
	for text, want := range map[Duration]time.Duration{"90s": 90 * time.Second, "10m0s": 10 * time.Minute, "1.5h": 90 * time.Minute, "2d12h": 60 * time.Hour} {
		got, err := text.Parse()
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, text := range []Duration{"", "10", "-1m", "1ms", "1w", "99999d", "1m\n"} {
		_, err := text.Parse()
		require.Error(t, err, text)
	}
}
