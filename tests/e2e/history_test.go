package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func (e *env) remove(object string) {
	e.t.Helper()
	e.delete(e.objectRef(object))
	e.awaitGone(e.objectRef(object))
}

func TestDeleteSparesWhatAnEarlierObjectOfTheNameLeft(t *testing.T) {
	e := setup(t)
	kept := e.publish("app", `{values: {key: {bytes: {}}}, secret: {name: backup-key}}`)
	e.remove("app")
	for _, spec := range []string{
		`{deletionPolicy: Delete, values: {cookie: {bytes: {}}}, secret: {name: sessions}}`,
		`{deletionPolicy: Delete, values: {key: {bytes: {}}}, secret: {name: sessions}}`,
		`{deletionPolicy: Delete, values: {key: {password: {length: 2, digits: 3}}}, secret: {name: backup-key}}`,
	} {
		e.declare("app", spec)
		e.reconcile("app")
		e.remove("app")
		e.absent(e.secretRef("sessions"))
		e.absent(e.recordRef("sessions"))
		e.Equal(kept, e.data("backup-key"))
		e.awaitRecorded("backup-key", "key", kept["key"])
	}
}

func TestDeleteGivesAnAdoptedSecretItsKeysBack(t *testing.T) {
	e := setup(t)
	data := keys{"a": "made-by-hand", "b": "also-made-by-hand", "c": "theirs"}
	e.createSecret("db", data)
	e.publish("db", `{deletionPolicy: Delete, values: {a: {existing: {}, hidden: true}, b: {password: {}}}}`)
	e.Equal(keys{"c": "theirs"}, e.publish("db", `{deletionPolicy: Delete, values: {a: {existing: {}, hidden: true}}}`))
	e.remove("db")
	e.Equal(data, e.data("db"))

	t.Log("An immutable one cannot take them, so the record keeps them.")
	e.createSecret("frozen", data)
	e.publish("frozen", `{deletionPolicy: Delete, values: {a: {existing: {}, hidden: true}}, secret: {immutable: true}}`)
	e.remove("frozen")
	e.Equal(data["a"], e.value("frozen", "a"))

	t.Log("A Secret that only has the name gets nothing.")
	e.publish("db", `{values: {a: {existing: {}}}}`)
	e.remove("db")
	e.delete(e.secretRef("db"))
	e.createSecret("db", keys{"other": "someone-elses"})
	e.cli(0, "forget", "db", "--yes")
	e.Equal(keys{"other": "someone-elses"}, e.data("db"))
}

func TestAForgottenValueIsNotSetAside(t *testing.T) {
	e := setup(t)
	old := e.publish("db", `{values: {a: {uuid: {}}, legacy: {password: {}}}}`)["legacy"]
	e.publish("db", `{values: {a: {uuid: {}}}}`)
	e.cli(0, "forget", "db", "--value", "legacy", "--yes")
	e.NotContains(e.kept(), old)
}

func TestALostEntryNeverBeatsItsBytes(t *testing.T) {
	e := setup(t)
	data := e.publish("db", named("one", 1, ""))
	e.publish("db", named("two", 1, ""))
	e.whileDown(func() {
		e.delete(e.recordRef("two"))
		e.declare("db", named("one", 1, ""))
	})
	e.ready("db")
	e.Equal(data["t"], e.value("db", "h"))

	t.Log("With no revert, the place that was left behind fills the hole.")
	e.publish("db", named("two", 1, ""))
	e.delete(e.recordRef("two"))
	e.awaitRecorded("two", "h", data["t"])
}

func TestWhatIsFoundIsRecordedBeforeAConflictIsReported(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	v.put("db", map[string]any{"a": "the-stores-a"})
	e.createSecret("db", keys{"a": "the-secrets-a", "b": "the-secrets-b"})
	e.declare("db", `{values: {a: {password: {}}, b: {password: {}}}, stores: [{`+v.at("db")+`}]}`)
	e.fails("db", v1alpha1.StoreConflictReason)
	e.delete(e.secretRef("db"))

	v.put("db", map[string]any{"a": "the-secrets-a"})
	e.reconcile("db")
	e.awaitData("db", keys{"a": "the-secrets-a", "b": "the-secrets-b"})
}

func TestAnUndoneEditIsKept(t *testing.T) {
	e := setup(t)
	data := e.publish("db", withHidden)
	for _, key := range []string{"password", "mixed"} {
		e.patch(e.secretRef("db"), "kubectl-edit", `{"stringData":{"`+key+`":"typed-into-`+key+`"}}`)
		e.awaitData("db", data)
	}
	e.Regexp(`1 +password +secret`, e.cli(0, "describe", "db").out)
	e.Equal("typed-into-password", e.cli(0, "get", "db", "--set-aside", "1").out)
	e.Equal("typed-into-mixed", e.cli(0, "get", "db", "--set-aside", "2").out)

	e.cli(1, "resolve", "db", "--take", "secret", "--yes")
	e.cli(0, "resolve", "db", "--value", "password", "--take", "secret", "--yes")
	e.Equal("typed-into-password", e.data("db")["password"])
	e.Contains(e.cli(1, "resolve", "db", "--value", "password", "--take", "secret", "--yes").err, "no conflict")
	e.Contains(e.kept(), data["password"])

	e.cli(0, "forget", "db", "--set-aside=1", "--yes")
	e.NotContains(e.kept(), "typed-into-mixed")
	e.Equal(data["password"], e.cli(0, "get", "db", "--set-aside", "1").out)
	e.cli(0, "forget", "db", "--set-aside", "--yes")
	e.Contains(e.cli(1, "get", "db", "--set-aside", "1").err, "nothing is set aside")
}

func TestAPreviousValueIsKeptOrReportedLost(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	spec := `{values: {key: {bytes: {}, rotation: {revision: %d, gracePeriod: %s}}}, secret: {template: {ring: '{{ .key }},{{ previous "key" }}'}}, stores: [{` + v.at("db") + `}]}`
	e.publish("db", fmt.Sprintf(spec, 0, "forever"))
	data := e.publish("db", fmt.Sprintf(spec, 1, "forever"))

	e.delete(e.recordRef("db"))
	e.fails("db", v1alpha1.ValueLostReason, "previous")
	e.delete(e.secretRef("db"))
	e.reconcile("db")
	e.fails("db", v1alpha1.ValueLostReason, "previous")

	e.Equal(data["key"]+",", e.publish("db", fmt.Sprintf(spec, 1, "0s"))["ring"])
	e.EqualValues(2, valueStatus(e.ready("db"), "key").Version)
	e.Len(slices.DeleteFunc(e.events("db"), func(event corev1.Event) bool { return !strings.Contains(event.Message, "rotated") }), 1)
}

func TestValuesThatComeBackFromAStoreRestartNothing(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	e.apply(workloadManifest("Deployment"))
	spec := `{values: {a: {uuid: {}, rotation: {revision: %d}}}, secret: {name: %s}, rollout: [{kind: Deployment, name: app}], stores: [{` + v.at("db") + `}]}`
	e.publish("db", fmt.Sprintf(spec, 0, "one"))
	e.publish("db", fmt.Sprintf(spec, 0, "two"))
	data := e.publish("db", fmt.Sprintf(spec, 1, "two"))
	e.awaitRestarts("Deployment", 1)
	e.setWorkloadStatus("Deployment", rolledOut["Deployment"])
	e.awaitRollout("")

	e.whileDown(func() { e.delete(e.secretRef("two"), e.recordRef("two")) })
	e.awaitData("two", data)
	e.reconcile("db")
	e.awaitRollout("")
	e.awaitRestarts("Deployment", 1)
}

func TestAnAdoptedPreviousValueIsNotReencoded(t *testing.T) {
	e := setup(t)
	adopted := strings.Repeat("ab", 32)
	e.createSecret("db", keys{"key": adopted})
	const spec = `{values: {key: {bytes: {encoding: %s}, rotation: {revision: %d}}}, secret: {template: {old: '{{ previous "key" }}'}}}`
	e.publish("db", fmt.Sprintf(spec, "hex", 0))
	e.publish("db", fmt.Sprintf(spec, "hex", 1))
	data := e.publish("db", fmt.Sprintf(spec, "base64", 1))
	e.Len(data["key"], 44)
	e.Equal(adopted, data["old"])

	t.Log("A generated one is.")
	e.publish("db", fmt.Sprintf(spec, "base64", 2))
	e.Len(e.publish("db", fmt.Sprintf(spec, "hex", 2))["old"], 64)
}

func TestTheOldRootStaysThroughANewSignature(t *testing.T) {
	e := setup(t)
	const spec = `{values: {ca: {certificate: {commonName: Root, isCA: true, duration: %s}, rotation: {revision: %d, gracePeriod: 30d}}},
		secret: {template: {bundle: '{{ value "ca.crt" }}{{ previous "ca.crt" }}'}}}`
	old := e.publish("ca", fmt.Sprintf(spec, "365d", 0))["ca.crt"]
	e.publish("ca", fmt.Sprintf(spec, "365d", 1))
	data := e.publish("ca", fmt.Sprintf(spec, "730d", 1))
	e.Equal(data["ca.crt"]+old, data["bundle"])
}
