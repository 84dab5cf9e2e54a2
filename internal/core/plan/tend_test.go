package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/order"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

func placeWith(r *record.Record) history.Place {
	return history.Place{Name: r.Secret, Record: &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: record.Name(r.Secret)}, Type: v1alpha1.RecordType, Data: map[string][]byte{record.Key: r.Encode()},
	}}
}

// retiredFacts are those of a credential whose deadline in the record passed a minute ago, two minutes after its successor came.
func retiredFacts(grace v1alpha1.GracePeriod, succeeded bool) (credential.Facts, *v1alpha1.GeneratedSecret) {
	now, obj := time.Unix(10_000, 0).UTC(), newWorld().obj
	obj.Spec.Values["a"] = v1alpha1.Value{
		GrafanaToken: &v1alpha1.GrafanaToken{BackendRef: v1alpha1.BackendRef{Name: "grafana"}, ServiceAccount: "shop", Role: "Viewer"},
		Rotation:     v1alpha1.Rotation{GracePeriod: grace},
	}
	r := &record.Record{
		Header: record.Header{Format: record.Format, Lineage: "lineage", Sequence: 2, Secret: "db", Holder: "db"}, Values: map[string]record.Entry{},
		Ledger: []record.LedgerEntry{{
			Credential: record.Credential{ID: "old", Home: "here"}, State: record.Retired, Value: "a", Version: 1,
			GraceFrom: now.Add(-2 * time.Minute), RevokeAt: now.Add(-time.Minute),
		}},
	}
	if succeeded {
		r.Values["a"] = record.Entry{Info: record.Info{Version: 2, Replaces: 1, Credential: &record.Credential{ID: "new", Home: "here"}}, Data: []byte("new"), Previous: []byte("old")}
	}
	return credential.Facts{Catalogue: provider.Requests, ID: "old", Object: &v1alpha1.IssuedCredential{}, Places: []history.Place{placeWith(r)}, Home: "here", Now: now, DefaultGrace: time.Hour}, obj
}

func TestADeadlineFollowsTheSpecAsItStands(t *testing.T) {
	for grace, revokes := range map[v1alpha1.GracePeriod]bool{"1m": true, "0s": true, "3m": false, "": false, v1alpha1.Forever: false} {
		f, obj := retiredFacts(grace, true)
		f.Places[0].Rival, f.Holders = obj.Name, map[string]*v1alpha1.GeneratedSecret{obj.Name: obj}
		require.Equal(t, revokes, credential.Tend(f).Action == credential.Revoke, "grace period %q", grace)
	}
}

func TestACredentialWithNoSuccessorStaysWhileItIsDeclared(t *testing.T) {
	for name, tc := range map[string]struct {
		edit    func(*v1alpha1.GeneratedSecret)
		revokes bool
	}{
		"the same object":            {func(*v1alpha1.GeneratedSecret) {}, false},
		"another name":               {func(obj *v1alpha1.GeneratedSecret) { obj.Name, obj.Spec.Secret.Name = "web", "db" }, false},
		"renamedFrom":                {func(obj *v1alpha1.GeneratedSecret) { obj.Name, obj.Spec.RenamedFrom = "web", "db" }, false},
		"an unrelated object":        {func(obj *v1alpha1.GeneratedSecret) { obj.Name = "web" }, true},
		"a value that is not issued": {func(obj *v1alpha1.GeneratedSecret) { obj.Spec.Values["a"] = v1alpha1.Value{UUID: &v1alpha1.UUID{}} }, true},
	} {
		f, obj := retiredFacts("1m", false)
		obj.Generation = 1
		tc.edit(obj)
		f.Declarers = []v1alpha1.GeneratedSecret{*obj}
		require.True(t, f.AwaitsReturn())
		require.Equal(t, tc.revokes, credential.Tend(f).Action == credential.Revoke, name)
	}
}

func TestNoRollbackOvertakesARevocation(t *testing.T) {
	f, obj := retiredFacts("1h", true)
	for _, revoking := range []bool{true, false} {
		r := f.Revoking(revoking)["db"]
		r.Ledger[0].RevokeAt = f.Now.Add(time.Hour) // The grace period is lengthened during the call.
		f.Places[0] = placeWith(r)
		_, err := PrepareOrder(Facts{Catalogue: provider.Requests, Object: obj, Target: f.Places[0], Now: f.Now}, order.Rollback, "a")
		require.Equal(t, revoking, err != nil, "error: %v", err)
	}
}
