package e2e

import (
	"testing"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func TestResolvingMany(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	e.publish("calm", onePassword)
	e.Contains(e.cli(0, "resolve", "--all", "--take", "store").err, "no conflict")
	for _, name := range []string{"one", "two"} {
		e.publish(name, onePassword)
		v.put(name, map[string]any{"password": "the-stores-" + name})
		e.declare(name, v.stored(name, 0))
		e.fails(name, storeConflict)
	}
	for _, wrong := range [][]string{{"one", "--take", "both"}, {"--take", "store"}, {"one", "--all", "--take", "store"}, {"one", "-A", "--take", "store"}} {
		e.cli(2, append([]string{"resolve"}, wrong...)...)
	}
	e.Contains(e.answering("n\n", 1, "resolve", "--all", "--take", "store").err, "nothing was changed")
	e.Contains(e.cli(1, "resolve", "one", "--value", "typo", "--take", "store", "--yes").err, `declares no value "typo"`)

	e.cli(0, "resolve", "--all", "--take", "store", "--yes")
	e.Equal(keys{"password": "the-stores-one"}, e.data("one"))
	e.Equal(keys{"password": "the-stores-two"}, e.data("two"))
	e.Equal(1, e.writes("calm"))
}

func TestTakingTheStoreTakesTheOneThatWasReported(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	e.publish("db", onePassword)
	v.put("first", map[string]any{"password": "the-first-stores"})
	v.put("mirror", map[string]any{"password": "the-mirrors-own"})
	e.declare("db", `{values: {password: {password: {}}}, stores: [{`+v.at("first")+`}, {`+v.at("mirror")+`}]}`)
	e.fails("db", storeConflict, v.key("first"))
	e.Contains(e.cli(3, "resolve", "db", "--take", "store", "--yes").err, "has another conflict")
	e.Equal(keys{"password": "the-first-stores"}, e.data("db"))
	e.cli(0, "resolve", "db", "--take", "record", "--yes")
	v.holds("first", 1, keys{"password": "the-first-stores"})
	v.holds("mirror", 2, keys{"password": "the-first-stores"})
}

func TestResolvingUsesUpNoRotation(t *testing.T) {
	e := setup(t)
	data := e.publish("db", rotating(0))
	e.patch(e.secretRef("db"), "kubectl-edit", `{"stringData":{"password":"typed-by-hand"}}`)
	e.awaitData("db", data)
	e.declare("db", `{values: {password: {password: {}, rotation: {revision: 1}}}, secret: {template: {t: "{{ .typo }}"}}}`)
	e.fails("db", v1alpha1.TemplateFailedReason)
	e.Contains(e.cli(1, "resolve", "db", "--value", "password", "--take", "secret", "--yes").err, "has taken that choice")
	e.awaitData("db", keys{"password": "typed-by-hand"})
	e.Len(e.publish("db", rotating(1))["password"], 32)
}
