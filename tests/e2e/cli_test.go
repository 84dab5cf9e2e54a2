package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
	"github.com/holdfast-dev/holdfast/tests/tools"
)

func TestGetAndDescribe(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	commit := e.deploy(files{"apps/db.yaml": manifest("db", `{stores: [{`+v.at("db")+`, value: password}], values: {
		password: {password: {}, rotation: {every: 90d}}, pepper: {bytes: {}, hidden: true}, id: {sshKey: {}}}}`)})
	data := e.data(e.ready("db").SecretName())
	old := e.publish("old", onePassword)
	e.delete(e.objectRef("old"))
	e.declare("broken", `{values: {a: {existing: {}}}}`)
	e.fails("broken", v1alpha1.ValueMissingReason)

	table := e.cli(0, "get").out
	e.Regexp(`db +Ready +password +generated +\d+\w+ +in \d+d +vault:`+v.key("db")+` +main@sha1:`+commit[:8]+`\n`, table)
	e.Regexp(`broken +ValueMissing`, table)
	e.Regexp(`RELEASED SECRET.*\n`+e.ns+` +old +old\n$`, table)
	e.Contains(e.cli(0, "get", "-A").out, e.ns)
	listed := decoded[struct {
		GeneratedSecrets []struct {
			Values []struct{ Name, Store string }
		}
	}](e, e.cli(0, "get", "db", "-o", "json"))
	e.Len(listed.GeneratedSecrets[0].Values, 4)

	e.Contains(e.cli(0, "describe", "broken").out, "declared as existing")
	e.Contains(e.cli(0, "describe", "db", "--public-keys").out, data["id.pub"])
	e.NotContains(e.cli(0, "describe", "db", "--public-keys", "-o", "yaml").out, "PRIVATE")
	e.Equal(data["password"], e.cli(0, "get", "db", "--value", "password").out)
	e.Equal(old["password"], e.cli(0, "get", "old", "--value", "password").out)
	e.Len(e.cli(0, "get", "db", "--value", "pepper").out, 64)

	e.Contains(e.cli(1, "describe", "typo").err, `has no GeneratedSecret "typo"`)
	for _, wrong := range [][]string{{"gte"}, {"get", "-o", "xml"}, {"describe"}, {"rotate", "db"}, {"get", "--value", "password"}, {"install"}} {
		e.Empty(e.cli(2, wrong...).out)
	}
	e.Contains(e.command("", cliPath(), "__complete", "rotate", "-n", e.ns, "").out, "broken\ndb\n")
	e.Contains(e.command("", cliPath(), "__complete", "rotate", "db", "-n", e.ns, "--value", "").out, "id\npassword\npepper\n")
	e.Contains(e.cli(0, "completion", "bash").out, "__start_holdfast")
}

func TestTheCLIAsAPlugin(t *testing.T) {
	e := setup(t)
	e.publish("db", onePassword)
	kubectl, err := tools.Find(ctx, "kubectl")
	e.NoError(err)
	dir := t.TempDir()
	for name, target := range (keys{"kubectl": kubectl, "kubectl-holdfast": cliPath(), "flux-holdfast": cliPath()}) {
		e.NoError(os.Symlink(target, filepath.Join(dir, name)))
	}
	e.Regexp(`db +Ready`, e.command("", filepath.Join(dir, "kubectl"), "holdfast", "get", "-n", e.ns).out)
	e.Contains(e.command("", filepath.Join(dir, "flux-holdfast"), "get", "--help").out, "flux holdfast get [NAME]")
}

func TestRotateAndRollBack(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	spec := `{stores: [{` + v.at("db") + `}], values: {password: {password: {}, rotation: {revision: %d}}, hash: {bcrypt: {from: password, cost: 4}},
		key: {bytes: {}, rotation: {locked: true}}, tls: {certificate: {commonName: db}}}}`
	e.deploy(files{"apps/db.yaml": manifest("db", fmt.Sprintf(spec, 0))})
	first := e.data(e.ready("db").SecretName())

	e.Contains(e.answering("n\n", 1, "rotate", "db", "--value", "password").err, "nothing was changed")
	e.cli(1, "rotate", "db", "--value", "password")
	for value, why := range (keys{"key": "locked", "typo": `"password"`, "tls.ca.crt": "private key"}) {
		e.Contains(e.cli(1, "rotate", "db", "--value", value, "--yes").err, why)
	}
	e.Contains(e.cli(1, "rollback", "db", "--value", "password", "--yes").err, "no previous value")
	e.Equal(1, e.writes("db"))

	e.Contains(e.answering("y\n", 0, "rotate", "db", "--value", "password").err, "every cluster that shares")
	second := e.data("db")
	e.htpasswdAccepts("u:"+second["hash"], "u", second["password"])
	e.cli(0, "rollback", "db", "--value", "password", "--yes")
	e.htpasswdAccepts("u:"+e.data("db")["hash"], "u", first["password"])
	v.holds("db", 3, keys{"password": first["password"]})
	e.awaitEvent("db", `rolled back "password"`)
	e.cli(0, "rotate", "db", "--value", "tls", "--yes")
	e.NotEqual(first["tls.key"], e.data("db")["tls.key"])

	t.Log("Nothing is left to happen again, and Git's revision still counts.")
	e.NotContains(e.ready("db").Annotations, v1alpha1.OrderAnnotation)
	e.whileDown(func() {
		e.Contains(e.cli(1, "rotate", "db", "--value", "password", "--yes", "--timeout=1s").err, "no result after 1s")
		e.sync("apps")
	})
	e.cli(0, "reconcile", "db")
	e.Equal([]string{first["password"], second["password"], first["password"]}, e.history("db", "password"))
	e.update(files{"apps/db.yaml": manifest("db", fmt.Sprintf(spec, 1))})
	e.ready("db")
	e.Len(e.history("db", "password"), 4)
}

func TestAnOrderIsCarriedOutOnce(t *testing.T) {
	e := setup(t)
	e.publish("db", onePassword)
	obj := e.ready("db")
	order := fmt.Sprintf(`{"metadata":{"annotations":{%q:"rotate password version 1 of %s generation 1"}}}`, v1alpha1.OrderAnnotation, obj.UID)
	e.patch(e.objectRef("db"), "test", order) // As a CLI that was killed leaves it.
	e.awaitObject("db", func(obj *v1alpha1.GeneratedSecret) bool { return valueStatus(obj, "password").Version == 2 })
	e.whileDown(func() { e.clearStatus("db"); e.delete(e.recordRef("db")) })
	e.reconcile("db")
	e.Len(e.history("db", "password"), 2)

	e.publish("copy", onePassword)
	e.patch(e.objectRef("copy"), "test", order)
	e.reconcile("copy")
	e.Equal(1, e.writes("copy"))
}

func TestRollingBackAndForgettingACredential(t *testing.T) {
	e := setup(t)
	issuer, _ := e.withPostgres(directly)
	first := e.publish("db", issuer.spec(e.ns, "gracePeriod: 1h", ""))
	e.cli(0, "rotate", "db", "--value", "cred", "--yes")
	second := e.data("db")
	e.cli(0, "rollback", "db", "--value", "cred", "--yes")
	e.Equal(first, e.data("db"))

	e.publish("db", issuer.spec(e.ns, "gracePeriod: 1s", ""))
	e.awaitCredentials("db", v1alpha1.InUseReason)
	e.Equal([]bool{true, false}, []bool{issuer.works(first), issuer.works(second)})
	e.Contains(e.cli(1, "rollback", "db", "--value", "cred", "--yes").err, "has been revoked")

	e.Contains(e.cli(1, "forget", "db", "--yes").err, "is not released")
	e.delete(e.objectRef("db"))
	e.awaitCredentials("db", v1alpha1.ReleasedReason)
	e.Contains(e.cli(0, "doctor").out, "`holdfast forget` revokes them")
	e.Contains(e.cli(1, "forget", "db").err, `the credential "cred" will be revoked`)
	e.True(issuer.works(first))
	e.cli(0, "forget", "db", "--yes")
	e.False(issuer.works(first))
	e.absent(e.secretRef("db"))
	e.awaitGone(e.recordRef("db"))
}

func TestForget(t *testing.T) {
	e := setup(t)
	both := `{values: {a: {uuid: {}}, b: {uuid: {}}}}`
	first := e.publish("db", both)
	e.Contains(e.cli(1, "forget", "db", "--value", "b", "--yes").err, "still declared")
	e.publish("db", `{values: {a: {uuid: {}}}}`)
	e.Contains(e.cli(0, "describe", "db").out, "still kept: b")
	e.Contains(e.cli(0, "forget", "db", "--value", "b", "--yes").err, `"b" will be lost for good`)
	again := e.publish("db", both)
	e.Equal(first["a"], again["a"])
	e.NotEqual(first["b"], again["b"])

	t.Log("A Secret that a rename left behind goes, and an adopted one stays.")
	e.publish("db", `{values: {a: {uuid: {}}, b: {uuid: {}}}, secret: {name: new}}`)
	e.cli(0, "forget", "db", "--yes")
	e.absent(e.secretRef("db"))
	e.Equal(again, e.data(e.reconcile("db").SecretName()))
	e.createSecret("theirs", keys{"password": planted})
	e.publish("theirs", onePassword)
	e.delete(e.objectRef("theirs"))
	e.Contains(e.cli(0, "forget", "theirs", "--yes").err, "stays in the Secret")
	e.Equal(keys{"password": planted}, e.data("theirs"))
	e.absent(e.recordRef("theirs"))
	e.NotContains(e.cli(0, "get").out, "RELEASED")
}

func TestSuspendAndResume(t *testing.T) {
	e := setup(t)
	e.deploy(files{"apps/db.yaml": manifest("db", onePassword)})
	data := e.data(e.ready("db").SecretName())
	e.cli(0, "suspend", "db")
	e.delete(e.secretRef("db"))
	e.update(files{"apps/db.yaml": manifest("db", `{values: {password: {password: {}}}, interval: 1m}`)})
	e.True(e.fails("db", "Suspended").Spec.Suspend, "Flux leaves it suspended")
	e.Contains(e.cli(1, "reconcile", "db").err, "suspended")
	e.cli(0, "resume", "db")
	e.Equal(data, e.data("db"))

	e.declare("broken", `{values: {a: {existing: {}}}}`)
	e.Contains(e.cli(1, "reconcile", "broken").err, "ValueMissing")
}

func TestExportToANewCluster(t *testing.T) {
	fresh := wholeCluster(t)
	fresh.NoError(fresh.c.StartFlux(ctx))
	old := newEnv(t, shared)
	old.start()
	issuer, _, url := old.withGrafana(directly)
	git := files{
		"apps/db.yaml":    manifest("db", `{values: {p: {password: {}, rotation: {revision: 3}}, h: {bytes: {}, hidden: true}, tls: {certificate: {commonName: db}}}, secret: {template: {t: "{{ .h }}"}}}`),
		"apps/token.yaml": manifest("token", issuer.spec("app", "", "")),
		"apps/taken.yaml": manifest("taken", onePassword),
	}
	old.deploy(git)
	want := map[string]keys{}
	for _, name := range []string{"db", "token", "taken"} {
		want[name] = old.data(old.ready(name).SecretName())
	}
	identity, export := old.exec("", "age-keygen"), old.file("")
	recipient, key := strings.TrimSpace(old.exec(identity, "age-keygen", "-y")), old.file(identity)
	old.NotContains(old.cli(2, "export", "-r", identity).err, "AGE-SECRET")
	old.cli(0, "export", "-r", recipient, "-f", export)
	old.logs = append(old.logs, export)
	old.Contains(old.exec("", "age", "--decrypt", "-i", key, export), `"format":1`)
	old.controller.Kill()

	t.Log("A damaged file or another key imports nothing.")
	importing := func(code int, key, export string) string {
		r := fresh.command("", cliPath(), "import", "-i", key, "-f", export)
		fresh.Equal(code, r.code, r.err)
		return r.err
	}
	fresh.Contains(importing(1, fresh.file(fresh.exec("", "age-keygen")), export), "not encrypted to this identity")
	text := old.read(export)
	fresh.Contains(importing(1, key, fresh.file(text[:len(text)-200])), "not a whole age file")

	fresh.Contains(importing(0, key, fresh.file(strings.ReplaceAll(text, "\n", "\r\n"))), "creating namespace "+old.ns)
	e := fresh.in(t, old.ns)
	e.delete(e.recordRef("taken"))
	e.createSecret("taken", keys{"password": planted})
	e.Contains(importing(3, key, export), `another value for "password"`)
	e.connectGrafana(url)
	delete(git, "apps/.keep")
	e.deploy(git)
	want["taken"] = keys{"password": planted}
	for name, data := range want {
		e.Equal(data, e.data(e.ready(name).SecretName()))
	}

	t.Log("An import fills a lost value, and takes back no rotation.")
	e.cli(0, "rotate", "db", "--value", "p", "--yes")
	rotated := e.data("db")
	fresh.controller.Kill()
	fresh.controller = fresh.run(cluster.Controller{Args: []string{"--backup-namespace="}})
	e.delete(e.recordRef("db"))
	e.fails("db", v1alpha1.ValueLostReason)
	e.Contains(e.cli(4, "export", "-r", recipient, "-f", export).err, `"h" of GeneratedSecret`)
	e.Equal(text, e.read(export), "the last whole export stays")
	importing(3, key, export)
	e.Equal(rotated, e.data(e.ready("db").SecretName()))

	e.awaitCredentials("token", v1alpha1.UnclaimedReason)
	e.Contains(e.cli(3, "doctor").out, "holdfast claim")
	e.cli(1, "claim", "token")
	e.cli(0, "claim", "token", "--yes")
	e.awaitCredentials("token", v1alpha1.InUseReason)
	e.Equal(1, issuer.active("app"))
}

func TestInstallExport(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	dir := e.tree(files{"kustomization.yaml": "components: [holdfast]\n"})
	e.Contains(e.cli(1, "install", "--export", "--dir", dir).err, "has other files")
	for range 2 {
		e.cli(0, "install", "--export", "--image", "registry.example.com/holdfast:v1", "--dir", filepath.Join(dir, "holdfast"))
	}
	built, err := cluster.Build(dir)
	e.NoError(err)
	e.Equal(built, e.cli(0, "install", "--export", "--image", "registry.example.com/holdfast:v1").out)
	e.Equal(strings.Replace(built, "registry.example.com/holdfast:v1", "holdfast-controller", 1), e.build("resources: [config/default]", nil))
	e.cli(2, "install", "--export", "--image", "not an\nimage")
}
