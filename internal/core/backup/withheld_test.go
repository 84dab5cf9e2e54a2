package backup

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

func TestAConsentLapsesForANamespaceThatIsCreatedLater(t *testing.T) {
	released := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	declared := history.Abroad(types.NamespacedName{Namespace: "media", Name: "app"}, &record.Record{})
	pruned := declared
	pruned.ReleasedAt = released
	for after, counts := range map[time.Duration]bool{-time.Hour: true, SameCommit: true, SameCommit + time.Second: false} {
		shelf := Shelf{CreatedAt: released.Add(after)}
		require.Equal(t, counts, len(shelf.Granted([]history.Place{pruned})) == 1, after)
		require.Len(t, shelf.Granted([]history.Place{declared}), 1, after)
	}
}
