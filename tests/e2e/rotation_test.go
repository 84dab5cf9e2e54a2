package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func (e *env) awaitVersion(object, value string, version int64) {
	e.t.Helper()
	e.awaitObject(object, func(obj *v1alpha1.GeneratedSecret) bool { return valueStatus(obj, value).Version >= version })
}

func TestSchedulesSurviveAndAnOutageRotatesOnce(t *testing.T) {
	e := setup(t)
	const spec = `{values: {a: {uuid: {}, rotation: {every: 90d}}, b: {uuid: {}}, c: {uuid: {}, rotation: {every: 1s, locked: true}}}}`
	e.publish("db", `{values: {a: {uuid: {}}, b: {uuid: {}}, c: {uuid: {}}}}`)
	e.publish("db", spec)
	status := valueStatus(e.ready("db"), "a")
	e.Equal(90*24*time.Hour, status.NextRotation.Sub(status.CreatedAt.Time))

	e.whileDown(func() { e.delete(e.objectRef("db"), e.recordRef("db")); time.Sleep(time.Second) })
	e.publish("db", spec)
	e.True(status.NextRotation.Equal(new(valueStatus(e.ready("db"), "a").NextRotation)))
	e.Len(e.history("db", "a"), 1)

	// The controller comes back years later.
	e.whileDown(func() {
		stored := e.backup(e.recordRef("db"))
		stored.Data["record.json"] = regexp.MustCompile(`"createdAt":"\d{4}`).ReplaceAll(stored.Data["record.json"], []byte(`"createdAt":"2020`))
		e.restore(stored)
	})
	e.awaitVersion("db", "a", 2)
	e.reconcile("db")
	for name, versions := range map[string]int{"a": 2, "b": 1, "c": 1} {
		e.Len(e.history("db", name), versions, name)
	}
}

func TestTimedRotationThroughAStoreHappensOnce(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	timed := strings.Replace(v.stored("db", 1), "revision: 1", "every: 3s", 1)
	e.declare("one", timed)
	e.declare("two", timed)
	e.awaitVersion("one", "password", 3)
	for _, name := range []string{"one", "two"} {
		e.publish(name, v.stored("db", 0))
	}
	e.awaitData("one", e.data("two"))
	_, version := v.read("db")
	e.Len(e.history("one", "password"), version)
	e.Equal(e.history("one", "password"), e.history("two", "password"))
}

func TestPrevious(t *testing.T) {
	e := setup(t)
	spec := func(revision int, grace string) string {
		return fmt.Sprintf(`{values: {key: {uuid: {}, rotation: {revision: %d, gracePeriod: %s}}}, secret: {template: {keys: '{{ .key }}{{ with previous "key" }},{{ . }}{{ end }}'}}}`, revision, grace)
	}
	first := e.publish("db", spec(0, "2s"))
	e.Equal(first["key"], first["keys"])
	second := e.publish("db", spec(1, "2s"))["key"]
	e.awaitData("db", keys{"key": second, "keys": second})
	e.Equal([]string{first["key"], second + "," + first["key"], second}, e.history("db", "keys"))

	third := e.publish("db", spec(2, "forever"))
	e.Equal(third["key"]+","+second, third["keys"])
	backup := e.backup(e.recordRef("db"))
	e.delete(e.recordRef("db"))
	e.fails("db", v1alpha1.ValueLostReason, `the previous value of "key"`)
	e.Equal(third, e.data("db"))

	e.restore(backup)
	e.ready("db")
	e.Equal(third, e.data("db"))
	e.Equal(third["key"], e.publish("db", spec(2, "0s"))["keys"])
}
