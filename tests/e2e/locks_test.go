package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// value returns what the CLI says that a value is.
func (e *env) value(object, name string) string {
	e.t.Helper()
	return e.cli(0, "get", object, "--value", name).out
}

func TestALockHoldsBackEditsOfTheEncoding(t *testing.T) {
	e := setup(t)
	spec := func(encoding, format string, cost int, locked bool) string {
		return fmt.Sprintf(`{values: {key: {bytes: {encoding: %s}, rotation: {locked: %t}}, pair: {keyPair: {format: %s}, rotation: {locked: %[2]t}},
			password: {password: {}}, hash: {bcrypt: {from: password, cost: %[4]d}, rotation: {locked: %[2]t}}}}`, encoding, locked, format, cost)
	}
	data := e.publish("db", spec("hex", "PKCS8", 4, true))
	e.Equal(data, e.publish("db", spec("base64", "SEC1", 5, true)))
	e.Contains(valueStatus(e.ready("db"), "key").Note, "locked")
	e.Equal(corev1.EventTypeWarning, e.awaitEvent("db", "apply once it is unlocked").Type)

	unlocked := e.publish("db", spec("base64", "SEC1", 5, false))
	e.Len(unlocked["key"], 44)
	e.Contains(unlocked["pair"], "EC PRIVATE KEY")
	e.Contains(unlocked["hash"], "$05$")
}

func TestALockedValueIsNotFollowedOrFoughtOver(t *testing.T) {
	e := setup(t)
	chart := func(password string) files {
		return files{"apps/secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: " + password + "}\n"}
	}
	e.deploy(chart("first-random-text"))
	e.publish("db", `{values: {password: {existing: {}, rotation: {locked: true}}, other: {uuid: {}}}}`)
	data := e.data("db")

	e.update(chart("second-random-text"))
	e.fails("db", v1alpha1.SecretConflictReason, "is locked", "holdfast resolve")
	e.Equal("first-random-text", e.value("db", "password"))

	t.Log("The conflict stops no repair of another key.")
	e.patch(e.secretRef("db"), "kubectl-edit", `{"data":{"other":null}}`)
	data["password"] = "second-random-text"
	e.awaitData("db", data)
	e.sync("apps")
	e.reconcile("db")
	e.Equal([]string{"first-random-text", "second-random-text"}, e.history("db", "password"))

	e.update(chart("first-random-text"))
	e.ready("db")
}

func TestALockedValueDoesNotFollowAnotherClustersEncoding(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	spec := `{interval: 1s, values: {key: {bytes: {encoding: %s}, rotation: {locked: %t, revision: %d}}}, stores: [{` + v.at("db") + `}]}`
	data := e.publish("here", fmt.Sprintf(spec, "hex", true, 0))
	e.publish("there", fmt.Sprintf(spec, "hex", false, 0))
	rotated := e.publish("there", fmt.Sprintf(spec, "hex", false, 1))
	e.awaitData("here", rotated)

	e.publish("there", fmt.Sprintf(spec, "base64", false, 1))
	e.fails("here", v1alpha1.StoreConflictReason, "is locked")
	e.Equal([]string{data["key"], rotated["key"]}, e.history("here", "key"))
}

// copyTo does what `kubectl get -o yaml | kubectl apply -n` does, with annotations.
func (e *env) copyTo(other *env, name string) {
	secret := e.backup(e.secretRef(name))
	secret.Namespace = other.ns
	other.NoError(client.IgnoreNotFound(e.c.Client.Delete(ctx, other.secretRef(name))))
	other.NoError(client.IgnoreAlreadyExists(e.c.Client.Create(ctx, secret, client.FieldOwner("kubectl-create"))))
}

func TestACopiedSecretIsNotAnObjectsPast(t *testing.T) {
	prod := setup(t)
	staging := newEnv(t, shared)
	staging.start()
	const spec = `{values: {password: {password: {}, rotation: {locked: true}}}, secret: {name: %s}}`
	theirs := prod.publish("db", rotating(0))
	prod.publish("same", rotating(0))
	prod.copyTo(staging, "db")
	prod.copyTo(staging, "same")

	own := staging.publish("db", fmt.Sprintf(spec, "db-own"))
	staging.NotEqual(theirs, own)
	adopted := staging.publish("same", fmt.Sprintf(spec, "same"))

	for revision := 1; revision <= 2; revision++ {
		prod.publish("db", rotating(revision))
		prod.publish("same", rotating(revision))
	}
	staging.whileDown(func() {
		prod.copyTo(staging, "db")
		prod.copyTo(staging, "same")
	})
	staging.reconcile("db")
	staging.Equal([]string{own["password"]}, staging.history("db-own", "password"))
	staging.awaitData("same", adopted)
}

func TestALockedValueDoesNotFollowAnEditOnTopOfARotation(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	spec := `{values: {key: {password: {}, rotation: {locked: %t, revision: %d}}}, stores: [{` + v.at("db") + `}], suspend: %t}`
	data := e.publish("here", fmt.Sprintf(spec, true, 0, false))
	e.publish("here", fmt.Sprintf(spec, true, 0, true))
	e.publish("there", fmt.Sprintf(spec, false, 0, false))
	e.publish("there", fmt.Sprintf(spec, false, 1, false))
	entry, _ := v.read("db")
	entry["key"] = "an-edit-in-the-store"
	v.put("db", entry)
	e.declare("here", fmt.Sprintf(spec, true, 0, false))
	e.fails("here", v1alpha1.StoreConflictReason, "is locked")
	e.Equal(data, e.data("here"))
}

func TestLosingTheRecordDoesNotSettleAConflictOverALockedValue(t *testing.T) {
	for name, source := range (keys{"store": "password: {}", "source": "fromSecret: {name: source}"}) {
		t.Run("in a "+name, func(t *testing.T) {
			e := setup(t)
			v := e.withVault()
			e.createSecret("source", keys{"a": "the-first-bytes"})
			data := e.publish("db", `{interval: 1s, values: {a: {`+source+`, hidden: true, rotation: {locked: true}}, b: {uuid: {}}},
				secret: {template: {t: "key={{ .a }}"}}, stores: [{`+v.at("db")+`}]}`)
			e.whileDown(func() {
				e.patch(e.secretRef("source"), "kubectl-edit", `{"stringData":{"a":"the-second-bytes"}}`)
				entry, _ := v.read("db")
				entry["a"] = "the-second-bytes"
				v.put("db", entry)
				e.delete(e.recordRef("db"))
			})
			e.fails("db", v1alpha1.ValueLostReason, "--take store")
			e.Equal(data, e.data("db"))

			e.cli(0, "resolve", "db", "--take", "store", "--yes")
			e.Equal("key=the-second-bytes", e.data("db")["t"])
			e.Contains(e.kept(), data["t"])
		})
	}
}
