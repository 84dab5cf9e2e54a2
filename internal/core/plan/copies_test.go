package plan

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// settleAt declares a revision of "a" and returns its value once all is written.
func (w *world) settleAt(revision int64) string {
	w.obj.Spec.Values["a"] = v1alpha1.Value{UUID: &v1alpha1.UUID{}, Rotation: v1alpha1.Rotation{Revision: revision, GracePeriod: v1alpha1.Forever}}
	for range 3 {
		w.reconcile(3)
	}
	return string(w.secrets[w.obj.SecretName()].Data["a"])
}

func TestARestoredKeyringKeepsThePreviousValueThatTheRecordLacks(t *testing.T) {
	before, rebuilt := newWorld(), newWorld()
	before.obj.Spec.Secret.Template = map[string]string{"keys": `{{ .a }},{{ previous "a" }}`}
	before.settleAt(0)
	current := before.settleAt(1)

	rebuilt.prefix, rebuilt.obj.Spec = "rebuilt", before.obj.Spec
	rebuilt.secrets["db"] = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Type: corev1.SecretTypeOpaque, Data: map[string][]byte{"a": []byte(current)}}
	require.Equal(t, current, rebuilt.settleAt(1))

	rebuilt.secrets["db"] = before.secrets["db"]
	d := rebuilt.decide()
	require.Nil(t, publication(d).Secret)
	require.Equal(t, v1alpha1.SecretConflictReason, d.Problem().Reason)
}

func TestARecordFromAnAbandonedRotationDoesNotReplaceTheValueInUse(t *testing.T) {
	w := newWorld()
	w.settleAt(0)
	older := maps.Clone(w.secrets)
	abandoned := w.settleAt(1)
	newer := maps.Clone(w.secrets)

	w.secrets, w.obj.Status = older, v1alpha1.GeneratedSecretStatus{}
	inUse := w.settleAt(1)
	require.NotEqual(t, abandoned, inUse)
	w.secrets["db"].ManagedFields = []metav1.ManagedFieldsEntry{{
		Manager: v1alpha1.ControllerName, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(`{"f:data": {"f:a": {}}}`),
	}}

	w.secrets[record.Name("db")] = newer[record.Name("db")]
	require.Equal(t, inUse, w.settleAt(1))
}

func TestARenamedFromThatWasActedOnIsNotFollowedAgain(t *testing.T) {
	former, successor := newWorld(), newWorld()
	successor.obj.Name, successor.obj.UID, successor.obj.Spec.RenamedFrom, successor.secrets = "other", "second", "db", former.secrets
	taken := former.settleAt(0)
	require.Equal(t, taken, successor.settleAt(0))
	former.settleAt(1)
	former.settleAt(2)

	successor.obj.Spec.Secret.Name = "third"
	require.Equal(t, taken, successor.settleAt(0))
}
