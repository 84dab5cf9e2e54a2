package pruned

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestTheLastVersionOfADeletedSecretIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		since := random.Int64N(5000)
		created := 1 + random.Int64N(5000)
		deleted := created + since + 16 + random.Int64N(5000)
		reads := 0
		at := func(version int64) (*corev1.Secret, error) {
			if reads++; version < 1 {
				return nil, errCompacted
			} else if version < created || version >= deleted {
				return nil, nil
			}
			secret := &corev1.Secret{}
			secret.ResourceVersion = strconv.FormatInt(version, 10)
			return secret, nil
		}
		s, err := takeSurvey(deleted+since, func(version int64) (sets.Set[string], error) {
			if secret, err := at(version); secret == nil {
				return nil, err
			}
			return sets.New("app"), nil
		})
		require.NoError(t, err)
		require.Zero(t, s.lastSeen("other", deleted+since))
		last, err := lastVersion(s.lastSeen("app", deleted+since), deleted+since, at)
		require.NoError(t, err, "created at %d, deleted at %d, %d ago", created, deleted, since)
		require.Equal(t, strconv.FormatInt(deleted-1, 10), last.ResourceVersion)
		require.Less(t, reads, 45)
	}
}
