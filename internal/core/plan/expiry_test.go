package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// A short-lived token can wait for its turn to be signed until it has expired.
func TestAnExpiredTokenDoesNotBlameACA(t *testing.T) {
	obj := newWorld().obj
	obj.Spec.Values["token"] = v1alpha1.Value{JWT: &v1alpha1.JWT{SignedBy: "a", Duration: "10s"}}
	f := Facts{Catalogue: provider.Requests, Object: obj, Target: history.Place{Name: "db"}, Now: time.Unix(1000, 0), Nonce: "lineage", Answers: ask.NoAnswers()}
	decideWithJobs(f)
	f.Now = f.Now.Add(time.Minute)
	problem := Decide(f).Problem()
	require.Equal(t, v1alpha1.ExpiredReason, problem.Reason)
	require.NotContains(t, problem.Message, "CA")
}
