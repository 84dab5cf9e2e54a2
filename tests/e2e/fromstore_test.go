package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

func TestFromStoreForms(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	v.put("app", map[string]any{"password": "version-one"})
	v.put("app", map[string]any{"password": "version-two", "port": 123456789012, "blob": "AP/+\nAA=="})
	v.put("single", map[string]any{"value": "as-it-is"})
	e.Equal(keys{
		"whole": `{"blob":"AP/+\nAA==","password":"version-two","port":123456789012}`, "single": "as-it-is",
		"property": "version-two", "number": "123456789012", "pinned": "version-one", "binary": "\x00\xff\xfe\x00",
	}, e.publish("db", fmt.Sprintf(`{values: {whole: {fromStore: {%s}}, single: {fromStore: {%s}},
  property: {fromStore: {%[1]s, property: password}}, number: {fromStore: {%[1]s, property: port, version: latest}},
  pinned: {fromStore: {%[1]s, property: password, version: 1}}, binary: {fromStore: {%[1]s, property: blob, decode: base64}}}}`, v.at("app"), v.at("single"))))
	e.Equal(v1alpha1.OriginRead, valueStatus(e.ready("db"), "whole").Origin)
}

func TestOnlyThePolledKeyChanges(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	v.put("smtp", map[string]any{"password": "first-from-vault"})
	data := e.publish("db", `{interval: 1s, values: {own: {password: {}}, smtp: {fromStore: {property: password, `+v.at("smtp")+`}}}}`)

	v.put("smtp", map[string]any{"password": "second-from-vault"})
	e.awaitData("db", keys{"own": data["own"], "smtp": "second-from-vault"})
	v.awaitReads("smtp", 2)
	e.Equal(2, e.writes("db"))
}

func (e *env) awaitMetric(addr, series string) {
	e.t.Helper()
	e.await(func() error {
		response, err := http.Get("http://" + addr + "/metrics")
		if err != nil {
			return err
		}
		text, err := io.ReadAll(response.Body)
		if !strings.Contains(string(text), series) {
			err = errors.New("no series " + series)
		}
		return errors.Join(err, response.Body.Close())
	})
}

func TestMissingKeysAreReportedTruthfully(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	metrics, err := cluster.FreeAddr()
	e.NoError(err)
	e.run(cluster.Controller{Only: e.ns, Args: []string{"--metrics-addr=" + metrics}})
	awaitMetric := func(reason string) {
		e.awaitMetric(metrics, fmt.Sprintf(`holdfast_generatedsecrets{namespace=%q,reason=%q} 1`, e.ns, reason))
	}
	v := e.withVault()
	e.declare("db", fmt.Sprintf(`{interval: 1s, values: {own: {uuid: {}}, a: {fromStore: {%s, property: p}}, b: {fromStore: {%s, property: p}}}}`, v.at("a"), v.at("b")))
	e.fails("db", v1alpha1.KeyNotFoundReason, `"a": key "`+v.key("a")+`" of SecretBackend/vault does not exist`, `"b": key "`+v.key("b"))
	awaitMetric(v1alpha1.KeyNotFoundReason)
	v.put("a", map[string]any{"p": "first-a"})
	v.awaitReads("a", 2)
	e.absent(e.secretRef("db"))

	v.put("b", map[string]any{"p": "first-b"})
	e.ready("db")
	awaitMetric("Succeeded")
	good := e.data("db")

	latest := func() []int { _, version := v.read("b"); return []int{version} }
	for cause, remove := range map[string]func(){
		`has no property "p"`: func() { v.put("b", map[string]any{"other": "x"}) },
		"is deleted":          func() { e.NoError(v.kv().Delete(ctx, v.key("b"))) },
		"is destroyed":        func() { e.NoError(v.kv().Destroy(ctx, v.key("b"), latest())) },
		"does not exist":      func() { e.NoError(v.kv().DeleteMetadata(ctx, v.key("b"))) },
	} {
		remove()
		e.fails("db", v1alpha1.KeyNotFoundReason, cause)
		v.put("a", map[string]any{"p": "meanwhile"})
		v.awaitReads("a", 2)
		e.delete(e.secretRef("db"))
		e.awaitData("db", good)

		v.put("a", map[string]any{"p": "first-a"})
		v.awaitReads("a", 2)
		v.put("b", map[string]any{"p": "first-b"})
		e.ready("db")
	}
	e.Equal([]string{"first-a"}, e.published("db", "a"))
}

func TestFromStoreDoesNotOverwriteAtFirstContact(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	v.put("k", map[string]any{"value": "in-the-store"})
	e.createSecret("db", keys{"a": "in-the-secret"})
	e.declare("db", `{values: {a: {fromStore: {`+v.at("k")+`}}}}`)
	e.fails("db", v1alpha1.SecretConflictReason, `another value for "a"`)
	e.Equal(1, e.writes("db"))
}
