package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

const withHidden = `{values: {password: {password: {}}, pepper: {bytes: {}, hidden: true}}, secret: {template: {mixed: "{{.pepper | sha256sum}}"}}}`

// backup copies a Secret as backup tools do: with no UID, owners or field managers.
func (e *env) backup(ref *corev1.Secret) *corev1.Secret {
	s := get(e, ref)
	s.ObjectMeta = metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, Labels: s.Labels, Annotations: s.Annotations}
	return s
}

// restore writes backups, over whatever is there.
func (e *env) restore(backups ...*corev1.Secret) {
	e.t.Helper()
	for _, s := range backups {
		err := e.c.Client.Update(ctx, s.DeepCopy(), client.FieldOwner("restore"))
		if client.IgnoreNotFound(err) == nil && err != nil {
			err = e.c.Client.Create(ctx, s.DeepCopy(), client.FieldOwner("restore"))
		}
		e.NoError(err)
	}
}

func TestDriftIsUndone(t *testing.T) {
	e := setup(t)
	data := e.publish("db", withHidden)
	for _, edit := range []string{
		`{"stringData":{"password":"edited","mixed":"edited"}}`,
		`{"data":null}`,
		`{"stringData":{"password":"edited","mixed":"edited"},"metadata":{"annotations":null}}`,
		`{"stringData":{"password":"edited"},"metadata":{"annotations":{"holdfast.dev/stamp":"junk"}}}`,
	} {
		e.patch(e.secretRef("db"), "kubectl-edit", edit)
		e.awaitData("db", data)
	}
	e.awaitEvent("db", `undid an edit by "kubectl-edit"`)

	e.delete(e.secretRef("db"))
	e.awaitData("db", data)

	e.whileDown(func() {
		e.delete(e.secretRef("db"))
		e.createSecret("db", keys{"password": "replaced", "theirs": "stays"})
	})
	data["theirs"] = "stays"
	e.awaitData("db", data)
}

func TestDeletedRecordIsRebuilt(t *testing.T) {
	e := setup(t)
	data := e.publish("db", rotating(3))
	lineage := e.ready("db").Status.Published.Lineage

	e.whileDown(func() {
		e.delete(e.recordRef("db"), e.objectRef("db"))
		e.declare("db", rotating(1))
	})
	obj := e.ready("db")
	e.Equal(v1alpha1.OriginRestored, valueStatus(obj, "password").Origin)
	e.Equal(lineage, obj.Status.Published.Lineage)
	e.awaitRecorded("db", "password", data["password"])

	e.publish("db", rotating(3))
	e.Len(e.history("db", "password"), 1, "the stamp remembered revision 3")
}

func TestRestoreWithoutUIDsOrStatus(t *testing.T) {
	for _, order := range [][]string{{"record", "secret", "object"}, {"secret", "record", "object"}, {"secret", "object", "record"}, {"record", "object"}} {
		t.Run(strings.Join(order, ","), func(t *testing.T) {
			e := setup(t)
			data := e.publish("db", withHidden)
			backups := map[string]*corev1.Secret{"secret": e.backup(e.secretRef("db")), "record": e.backup(e.recordRef("db"))}
			e.whileDown(func() { e.delete(e.objectRef("db"), e.secretRef("db"), e.recordRef("db")) })

			for _, part := range order {
				if part != "object" {
					e.NoError(e.c.Client.Create(ctx, backups[part]), "something took its place")
					continue
				}
				e.declare("db", withHidden)
				e.reconcile("db")
			}
			e.Len(e.ready("db").Status.Values, 2)
			e.Equal([]string{data["password"]}, e.published("db", "password"))
			e.Equal([]string{data["mixed"]}, e.published("db", "mixed"))

			e.Equal(keys{"password": data["password"]}, e.publish("db", onePassword), "keys can still be removed")
		})
	}
}

func TestOldCopiesRollNothingBack(t *testing.T) {
	e := setup(t)
	e.publish("db", rotating(1))
	oldSecret, oldRecord := e.backup(e.secretRef("db")), e.backup(e.recordRef("db"))
	data := e.publish("db", rotating(2))

	e.restore(oldRecord)
	e.awaitRecorded("db", "password", data["password"])
	e.whileDown(func() { e.restore(oldRecord); e.clearStatus("db") })
	e.awaitRecorded("db", "password", data["password"])
	e.ready("db")
	e.Len(e.history("db", "password"), 2)

	e.restore(oldSecret)
	e.awaitData("db", data)

	e.whileDown(func() { e.restore(oldRecord); e.delete(e.secretRef("db")) })
	e.fails("db", v1alpha1.ValueLostReason)
	e.absent(e.secretRef("db"))
}

func TestBothCopiesDeleted(t *testing.T) {
	lose := func(t *testing.T) (*env, keys, *corev1.Secret) {
		e := setup(t)
		data := e.publish("db", rotating(1))
		backup := e.backup(e.recordRef("db"))
		e.whileDown(func() { e.delete(e.secretRef("db"), e.recordRef("db")) })
		obj := e.fails("db", v1alpha1.ValueLostReason, `"password"`, "backup", "rotation.revision above 1")
		e.Len(obj.Status.Values, 1)

		e.whileDown(func() {
			e.declare("db", `{values: {password: {password: {length: 9}, rotation: {revision: 1}}, new: {uuid: {}}}}`)
		})
		e.reconcile("db")
		e.fails("db", v1alpha1.ValueLostReason)
		e.absent(e.secretRef("db"))
		e.absent(e.recordRef("db"))
		return e, data, backup
	}
	t.Run("until a backup is restored", func(t *testing.T) {
		e, data, backup := lose(t)
		e.restore(backup)
		e.ready("db")
		e.Equal(data["password"], e.data("db")["password"])
	})
	t.Run("until it is put back by hand", func(t *testing.T) {
		e, data, _ := lose(t)
		e.createSecret("db", data)
		e.ready("db")
		e.awaitRecorded("db", "password", data["password"])
	})
	t.Run("until a rotation is requested", func(t *testing.T) {
		e, data, _ := lose(t)
		e.NotEqual(data, e.publish("db", rotating(2)))
	})
}

func TestLossesThatOnlyTheStampShows(t *testing.T) {
	e := setup(t)
	e.publish("hidden", withHidden)
	e.publish("edited", onePassword)
	e.whileDown(func() {
		for _, name := range []string{"hidden", "edited"} {
			e.delete(e.recordRef(name))
			e.clearStatus(name)
		}
		e.patch(e.secretRef("edited"), "kubectl-edit", `{"stringData":{"password":"not-the-value"}}`)
	})
	e.fails("hidden", v1alpha1.ValueLostReason, `"pepper"`)
	e.Equal(1, e.writes("hidden"))

	e.fails("edited", v1alpha1.ValueLostReason, "--take secret")
	e.cli(0, "resolve", "edited", "--take", "secret", "--yes")
	e.Equal(keys{"password": "not-the-value"}, e.data("edited"))
}

func TestSeparateHistoriesAreAConflict(t *testing.T) {
	e := setup(t)
	original := e.publish("db", onePassword)
	backup := e.backup(e.secretRef("db"))
	e.whileDown(func() { e.delete(e.objectRef("db"), e.secretRef("db"), e.recordRef("db")) })
	tooEarly := e.publish("db", onePassword)

	e.restore(backup)
	e.fails("db", v1alpha1.SecretConflictReason, "separate histories")
	e.Equal(original, e.data("db"))
	e.awaitRecorded("db", "password", tooEarly["password"])

	e.delete(e.recordRef("db"))
	e.ready("db")
	e.Equal(original, e.data("db"))
}

func TestUnreadableRecordGeneratesNothing(t *testing.T) {
	e := setup(t)
	data := e.publish("db", onePassword)
	good := e.backup(e.recordRef("db"))
	bad := good.DeepCopy()
	bad.Data[record.Key] = bad.Data[record.Key][:len(bad.Data[record.Key])-3]
	e.whileDown(func() { e.restore(bad); e.delete(e.secretRef("db")); e.clearStatus("db") })

	e.fails("db", v1alpha1.SecretConflictReason, "is damaged")
	e.absent(e.secretRef("db"))
	e.restore(good)
	e.awaitData("db", data)
}

func TestMetadataCanBeRemovedAfterARestore(t *testing.T) {
	e := setup(t)
	for name, secret := range (keys{"mutable": "", "immutable": "immutable: true"}) {
		e.publish(name, `{values: {a: {uuid: {}}}, secret: {labels: {share: "yes"}, annotations: {note: text}, `+secret+`}}`)
		backup := e.backup(e.secretRef(name))
		e.whileDown(func() { e.delete(e.secretRef(name)); e.restore(backup) })

		e.publish(name, `{values: {a: {uuid: {}}}}`)
		got := get(e, e.secretRef(name))
		e.Equal(ownLabel, got.Labels)
		e.NotContains(got.Annotations, "note")
		e.Nil(got.Immutable)
	}
}

func TestAHiddenValueLeavesNoOldCopyToComeBack(t *testing.T) {
	e := setup(t)
	e.createSecret("db", keys{"a": "compromised"})
	const spec = `{values: {a: {password: {}, hidden: true, rotation: {revision: %d}}}, secret: {template: {url: "x:{{.a}}"}}}`
	e.Equal(keys{"url": "x:compromised"}, e.publish("db", fmt.Sprintf(spec, 1)))
	rotated := e.publish("db", fmt.Sprintf(spec, 2))

	e.delete(e.recordRef("db"))
	e.fails("db", v1alpha1.ValueLostReason)
	e.Equal(rotated, e.data("db"))
}
