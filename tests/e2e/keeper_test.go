package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/tools"
)

func (e *env) exec(input, tool string, args ...string) string {
	e.t.Helper()
	path, err := tools.Find(ctx, tool)
	e.NoError(err)
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(input), &stderr, []string{"HOME=" + e.t.TempDir()}
	out, err := cmd.Output()
	e.NoError(err, stderr.String())
	return string(out)
}

// encrypted returns a Secret with the given stringData, encrypted by sops for decrypting.
func (e *env) encrypted(name, stringData string) string {
	if e.load(e.secretRef("age")) != nil {
		e.createSecret("age", keys{"key.agekey": e.exec("", "age-keygen")})
	}
	recipient := regexp.MustCompile(`age1\w+`).FindString(e.data("age")["key.agekey"])
	return e.exec(fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: {%s}\n", name, stringData),
		"sops", "--encrypt", "--age", recipient, "--encrypted-regex", "^stringData$", "--input-type", "yaml", "--output-type", "yaml", "/dev/stdin")
}

func decrypting(spec *kustomizev1.KustomizationSpec) {
	spec.Decryption = &kustomizev1.Decryption{Provider: "sops", SecretRef: &meta.LocalObjectReference{Name: "age"}}
}

// awaitKeeper waits until the status names the keeper of the value "password".
func (e *env) awaitKeeper(object, keeper string) *v1alpha1.GeneratedSecret {
	e.t.Helper()
	return e.awaitObject(object, func(obj *v1alpha1.GeneratedSecret) bool {
		status := valueStatus(obj, "password")
		return status.Name != "" && status.KeptBy == keeper
	})
}

func rotating(revision int) string {
	return fmt.Sprintf(`{values: {password: {password: {}, rotation: {revision: %d}}}}`, revision)
}

func TestHandOverFromSOPSInTwoCommits(t *testing.T) {
	e := setup(t)
	e.deploy(files{"apps/sops.yaml": e.encrypted("db", "password: first-from-sops")}, decrypting, forced)

	e.update(files{"apps/db.yaml": manifest("db", rotating(1))})
	obj := e.awaitKeeper("db", "Kustomization/"+e.ns+"/apps")
	e.Equal(v1alpha1.OriginAdopted, valueStatus(obj, "password").Origin)

	// While Git has the key, Git decides.
	e.update(files{"apps/sops.yaml": e.encrypted("db", "password: second-from-sops")})
	e.awaitRecorded("db", "password", "second-from-sops")
	e.update(files{"apps/db.yaml": manifest("db", rotating(2))})
	e.Contains(valueStatus(e.ready("db"), "password").Note, "kept by Kustomization/")
	e.Equal(v1alpha1.RotationRefusedReason, e.awaitEvent("db", "revision 2 did not rotate").Reason)

	e.update(files{"apps/sops.yaml": ""})
	e.awaitKeeper("db", "")
	e.Equal([]string{"first-from-sops", "second-from-sops"}, e.history("db", "password"))

	// Now it is Holdfast's.
	e.update(files{"apps/db.yaml": manifest("db", rotating(3))})
	e.ready("db")
	e.sync("apps")
	e.reconcile("db")
	e.Len(e.history("db", "password"), 3)
	e.Len(e.data("db")["password"], 32)
}

func TestHandOverOfOneKey(t *testing.T) {
	e := setup(t)
	inGit := func(metadata, data string) files {
		return files{"apps/secret.yaml": fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: db, %s}\nstringData: {%s}\n", metadata, data)}
	}
	e.deploy(inGit("", "password: from-git, user: app"))
	e.update(files{"apps/db.yaml": manifest("db", rotating(1))})
	e.awaitKeeper("db", "Kustomization/"+e.ns+"/apps")

	// Flux skips an apply that would change only ownership, hence the annotation.
	e.update(inGit("annotations: {handed-over: password}", "user: app"))
	e.awaitKeeper("db", "")
	e.Equal([]string{"from-git"}, e.history("db", "password"))

	e.update(files{"apps/db.yaml": manifest("db", rotating(2))})
	e.ready("db")
	e.Len(e.history("db", "password"), 2)
	e.Equal([]string{"app"}, e.history("db", "user"))
}

func TestFluxPlaceholderIsNotFought(t *testing.T) {
	e := setup(t)
	e.deploy(files{"apps/secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: ''}\n"})
	e.update(files{"apps/db.yaml": manifest("db", onePassword)})
	e.fails("db", v1alpha1.SecretConflictReason, "Kustomization/", "placeholder")
	e.Equal(1, e.writes("db"))
}

// operator stands in for one that makes a Secret for its custom resource, here a
// ConfigMap, and copies that resource's labels to it.
func (e *env) operator(owner *corev1.ConfigMap, data keys) {
	secret := &corev1.Secret{ObjectMeta: e.meta("broker"), StringData: data}
	secret.Labels = owner.Labels
	secret.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
	e.NoError(e.c.Client.Create(ctx, secret, client.FieldOwner("operator")))
}

func TestValueOutlivesItsControllerOwner(t *testing.T) {
	e := setup(t)
	e.deploy(files{"apps/owner.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: cluster}\n"}, forced)
	e.operator(get(e, &corev1.ConfigMap{ObjectMeta: e.meta("cluster")}), keys{"password": "first-by-operator", "port": "5672"})
	e.update(files{"apps/keep.yaml": manifest("broker", `{values: {password: {existing: {}}}}`)})
	e.awaitKeeper("broker", "ConfigMap/cluster")

	e.sync("apps") // Copied labels, with prune and force on.
	e.patch(e.secretRef("broker"), "operator", `{"stringData":{"password":"second-by-operator"}}`)
	e.awaitRecorded("broker", "password", "second-by-operator")
	e.patch(e.secretRef("broker"), "kubectl-edit", `{"stringData":{"password":"by-hand"}}`)
	e.awaitData("broker", keys{"password": "second-by-operator", "port": "5672"})

	e.update(files{"apps/owner.yaml": ""})
	e.awaitKeeper("broker", "")
	e.Equal([]string{"first-by-operator", "second-by-operator", "by-hand", "second-by-operator", gone, "second-by-operator"}, e.history("broker", "password"))
}

func TestOwnerThatResetsTheSecretIsNotFought(t *testing.T) {
	e := setup(t)
	owner := &corev1.ConfigMap{ObjectMeta: e.meta("cluster")}
	e.NoError(e.c.Client.Create(ctx, owner))
	e.operator(owner, keys{"password": "by-operator"})
	data := e.publish("broker", `{values: {password: {existing: {}}, extra: {uuid: {}}}}`)

	const reset = `{"metadata":{"annotations":null},"data":{"extra":null}}`
	e.patch(e.secretRef("broker"), "operator", reset)
	e.awaitData("broker", data)
	e.patch(e.secretRef("broker"), "operator", reset)
	e.fails("broker", v1alpha1.SecretConflictReason, "ConfigMap/cluster", `keeps removing "extra"`)
	e.Equal(keys{"password": "by-operator"}, e.data("broker"))

	e.reconcile("broker")
	e.Equal(data, e.data("broker"))
}

func TestEndlessEditsAreNotFought(t *testing.T) {
	e := setup(t)
	data := e.publish("db", onePassword)
	for range 10 {
		e.delete(e.secretRef("db"))
		e.awaitData("db", data)
		e.reconcile("db")
		e.patch(e.secretRef("db"), "syncer", `{"stringData":{"password":"theirs"}}`)
		e.awaitData("db", data)
	}
	e.patch(e.secretRef("db"), "syncer", `{"stringData":{"password":"theirs"}}`)
	e.fails("db", v1alpha1.SecretConflictReason, `keeps being edited or deleted by "syncer"`)
	e.awaitRecorded("db", "password", data["password"])
}

const secretInGit = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: from-git, user: app}\n"

func TestFluxStaysKeeperAfterAHandEdit(t *testing.T) {
	e := setup(t)
	e.deploy(files{"apps/secret.yaml": secretInGit})
	e.update(files{"apps/db.yaml": manifest("db", rotating(1))})
	e.awaitKeeper("db", "Kustomization/"+e.ns+"/apps")
	e.patch(e.secretRef("db"), "kubectl-edit", `{"stringData":{"password":"by-hand"}}`)
	e.awaitData("db", keys{"password": "from-git", "user": "app"})

	for _, spec := range []string{rotating(2), `{values: {other: {uuid: {}}}}`} {
		e.update(files{"apps/db.yaml": manifest("db", spec)})
		e.ready("db")
	}
	e.Equal([]string{"from-git", "by-hand", "from-git"}, e.history("db", "password"))

	e.update(files{"apps/secret.yaml": "", "apps/db.yaml": manifest("db", rotating(2))})
	e.awaitKeeper("db", "")
}

func TestFluxMayRecreateASharedSecret(t *testing.T) {
	e := setup(t)
	others := "" // They keep Flux busy between its delete and its apply.
	for i := range 30 {
		others += fmt.Sprintf("---\napiVersion: v1\nkind: Secret\nmetadata: {name: other-%d}\n", i)
	}
	e.deploy(files{"apps/secret.yaml": secretInGit, "apps/others.yaml": others}, forced)
	e.update(files{"apps/db.yaml": manifest("db", onePassword)})
	e.awaitKeeper("db", "Kustomization/"+e.ns+"/apps")

	e.update(files{"apps/secret.yaml": secretInGit + "type: kubernetes.io/basic-auth\n"})
	e.True(conditions.IsReady(e.reconcile("db")))
	e.Equal(corev1.SecretTypeBasicAuth, get(e, e.secretRef("db")).Type)
	e.Equal([]string{"app", gone, "app"}, e.history("db", "user"))
}

func TestAStampInGitIsNotFought(t *testing.T) {
	e := setup(t)
	e.publish("db", onePassword)
	stamp := get(e, e.secretRef("db")).Annotations[v1alpha1.StampAnnotation]
	e.deploy(files{"apps/secret.yaml": fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: db, annotations: {holdfast.dev/stamp: %q}}\n", stamp)})
	e.declare("db", `{values: {password: {password: {}}, more: {uuid: {}}}}`)
	e.reconcile("db")
	e.sync("apps")
	e.fails("db", v1alpha1.SecretConflictReason, "applies a copy of the annotation")
}

func TestUnderAnOwner(t *testing.T) {
	e := setup(t)
	owner := &corev1.ConfigMap{ObjectMeta: e.meta("cluster")}
	e.NoError(e.c.Client.Create(ctx, owner))
	e.operator(owner, keys{"bundle": strings.Repeat("1", 400_000)})
	data := e.publish("broker", `{values: {bundle: {existing: {}}, ours: {uuid: {}}}}`)

	e.patch(e.secretRef("broker"), "a-dashboard", `{"stringData":{"ours":"typo"}}`)
	e.awaitData("broker", data)

	e.patch(e.secretRef("broker"), "operator", `{"stringData":{"ours":"reset"}}`)
	e.awaitRecorded("broker", "ours", "reset")

	tooBigToKeepTwice := strings.Repeat("2", 400_000)
	e.patch(e.secretRef("broker"), "operator", `{"stringData":{"bundle":"`+tooBigToKeepTwice+`"}}`)
	e.awaitRecorded("broker", "bundle", tooBigToKeepTwice)
}
