package e2e

import (
	"fmt"
	"testing"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// named declares a visible and a hidden value for a Secret.
func named(secret string, revision int, more string) string {
	return fmt.Sprintf(`{values: {a: {uuid: {}, rotation: {revision: %d}}, h: {uuid: {}, hidden: true}}, secret: {name: %s, template: {t: "{{.h}}"}}, %s}`, revision, secret, more)
}

func TestRenameTheObject(t *testing.T) {
	for _, policy := range []string{"Retain", "Delete"} {
		t.Run(policy, func(t *testing.T) {
			e := setup(t)
			spec := named("db", 1, "deletionPolicy: "+policy)
			e.deploy(files{"apps/db.yaml": manifest("old", spec)})
			e.ready("old")
			e.update(files{"apps/db.yaml": manifest("new", spec)})
			e.awaitGone(e.objectRef("old"))
			e.ready("new")
			e.Len(e.history("db", "a"), 1)
			e.Len(e.history("db", "t"), 1)
		})
	}
}

func TestRenameTheSecretAndBack(t *testing.T) {
	e := setup(t)
	data := e.publish("db", named("one", 1, ""))
	e.Equal(data, e.publish("db", named("two", 1, "")))
	e.Equal(data, e.data("one"), "pods may still mount the old one")

	rotated := e.publish("db", named("two", 2, ""))
	e.Equal(rotated, e.publish("db", named("one", 2, "")))

	e.delete(e.objectRef("db"))
	e.Equal(rotated, e.publish("db", named("three", 2, "")), "the records alone tell which is newest")
}

func TestRenameBoth(t *testing.T) {
	for _, from := range []string{"old", "old-secret"} {
		t.Run("from "+from, func(t *testing.T) {
			e := setup(t)
			e.deploy(files{"apps/db.yaml": manifest("old", named("old-secret", 1, "deletionPolicy: Delete"))})
			e.ready("old")
			data := e.data("old-secret")

			e.whileDown(func() { e.update(files{"apps/db.yaml": manifest("new", named("new-secret", 1, "renamedFrom: "+from))}) })
			e.ready("new")
			e.awaitGone(e.objectRef("old"))
			e.Equal(data, e.data("new-secret"))

			// The old name, put to other use, no longer matters.
			e.publish("old", named("old-secret", 2, ""))
			e.publish("old", named("old-secret", 3, ""))
			e.reconcile("new")
			e.ready("new")
			e.Len(e.history("new-secret", "a"), 1)
		})
	}
}

func TestRenamedFromMistakes(t *testing.T) {
	e := setup(t)
	data := e.publish("old", named("old", 1, ""))
	e.delete(e.objectRef("old"))

	e.declare("new", named("new", 1, "renamedFrom: typo"))
	e.fails("new", v1alpha1.ValueMissingReason, `spec.renamedFrom`, `"typo"`)
	e.absent(e.secretRef("new"))

	e.createSecret("new", keys{"user": "app"})
	e.reconcile("new")
	e.fails("new", v1alpha1.ValueMissingReason)
	e.delete(e.secretRef("new"))

	forgot := e.publish("new", named("new", 1, ""))
	e.declare("new", named("new", 1, "renamedFrom: old"))
	e.fails("new", v1alpha1.SecretConflictReason, `former Secret "old"`)
	e.Equal(forgot, e.data("new"))

	e.delete(e.secretRef("new"), e.recordRef("new"))
	e.ready("new")
	e.Equal(data, e.data("new"))
}

func TestRenameOntoSomeoneElsesSecret(t *testing.T) {
	e := setup(t)
	e.createSecret("theirs", keys{"a": "in-use"})
	data := e.publish("db", named("db", 1, ""))

	e.declare("db", named("theirs", 1, ""))
	e.fails("db", v1alpha1.SecretConflictReason, `in "a"`)
	e.Equal(1, e.writes("theirs"))
	e.Equal(data, e.publish("db", named("db", 1, "")))
}

func TestDeletionPolicyDelete(t *testing.T) {
	e := setup(t)
	const policy = "deletionPolicy: Delete"
	remove := func(name string) { e.delete(e.objectRef(name)); e.awaitGone(e.objectRef(name)) }

	e.publish("own", named("before", 1, policy))
	e.publish("own", named("after", 1, policy))
	remove("own")
	for _, name := range []string{"before", "after"} {
		e.absent(e.secretRef(name))
		e.absent(e.recordRef(name))
	}

	e.createSecret("adopted", keys{"a": "made-by-hand"})
	data := e.publish("adopter", named("adopted", 1, policy))
	remove("adopter")
	e.Equal(data, e.data("adopted"))
	e.absent(e.recordRef("adopted"))

	data = e.publish("holder", named("held", 1, ""))
	e.declare("rival", named("held", 1, policy))
	e.fails("rival", v1alpha1.SecretConflictReason)
	remove("holder")
	e.ready("rival")
	e.publish("rival", named("held", 1, policy+", suspend: true"))
	remove("rival")
	e.Equal(data, e.data("held"))

	e.publish("changed", named("changed", 1, policy))
	e.publish("changed", named("changed", 1, ""))
	e.whileDown(func() { remove("changed") })
	e.Len(e.data("changed"), 2)
}

func TestRenameRevertRotateRename(t *testing.T) {
	e := setup(t)
	e.publish("old", named("old", 1, ""))
	e.publish("new", named("new", 1, "renamedFrom: old"))
	e.delete(e.objectRef("new"))
	inUse := e.publish("old", named("old", 2, ""))

	e.declare("new", named("new", 2, "renamedFrom: old"))
	e.fails("new", v1alpha1.SecretConflictReason, `still declared by GeneratedSecret "old"`)
	e.delete(e.objectRef("old"))
	e.ready("new")
	e.Equal(inUse, e.data("new"))
}

func TestRenameTheSecretToTheObjectsOldName(t *testing.T) {
	e := setup(t)
	data := e.publish("db", named("db-credentials", 1, ""))
	e.delete(e.objectRef("db"))
	e.Equal(data, e.publish("generator", named("db", 1, "renamedFrom: db")))
}

func TestRenameTheObjectBack(t *testing.T) {
	e := setup(t)
	e.publish("a", named("one", 1, ""))
	data := e.publish("a", named("two", 2, ""))
	e.delete(e.objectRef("a"))
	e.publish("b", named("two", 2, ""))
	e.delete(e.objectRef("b"))
	e.Equal(data, e.publish("a", named("two", 2, "")))
}

func TestSuccessorWaitsUntilTheValuesHaveMoved(t *testing.T) {
	e := setup(t)
	data := e.publish("a", named("one", 1, ""))
	e.declare("a", named("two", 1, "suspend: true"))
	e.declare("b", named("one", 2, ""))
	e.fails("b", v1alpha1.SecretConflictReason)
	e.Equal(data, e.publish("a", named("two", 1, "")))
	e.ready("b")
}

func TestAPruneDoesNotHandTheSecretToARival(t *testing.T) {
	e := setup(t)
	data := e.publish("db", onePassword)
	const rival = `{values: {other: {uuid: {}}}, secret: {name: db}, %s}`
	e.declare("rival", fmt.Sprintf(rival, ""))
	e.delete(e.objectRef("db"))
	e.awaitEvent("rival", `holds "password" for GeneratedSecret "db"`)
	e.Equal(data, e.publish("db", onePassword))
	e.Equal(1, e.writes("db"))

	e.delete(e.objectRef("db"))
	e.NotContains(e.publish("rival", fmt.Sprintf(rival, "renamedFrom: db")), "password")
}
