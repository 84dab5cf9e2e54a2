package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// A short-lived token can wait for its turn to be signed until it has expired.
func TestAnExpiredTokenDoesNotBlameACA(t *testing.T) {
	obj := newWorld().obj
	obj.Spec.Values["token"] = v1alpha1.Value{JWT: &v1alpha1.JWT{SignedBy: "a", Duration: "10s"}}
	f := Facts{Object: obj, Target: Place{Name: "db"}, Now: time.Unix(1000, 0), NewLineage: "lineage", Outcomes: map[string]Outcome{}}
	for d := Decide(f); len(d.Ask.Jobs) > 0; d = Decide(f) {
		for id, job := range d.Ask.Jobs {
			f.Outcomes[id] = job.Run()
		}
	}
	f.Now = f.Now.Add(time.Minute)
	problem := Decide(f).Problem
	require.Equal(t, v1alpha1.ExpiredReason, problem.Reason)
	require.NotContains(t, problem.Message, "CA")
}
