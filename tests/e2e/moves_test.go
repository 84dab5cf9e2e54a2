package e2e

import (
	"errors"
	"strings"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

func TestMovesBetweenNamespaces(t *testing.T) {
	t.Parallel()
	e := ownCluster(t)
	e.NoError(e.c.StartFlux(ctx))
	e.run(cluster.Controller{})
	with := func(fields string) string { return strings.Replace(peppered(1), "{", "{"+fields+", ", 1) }
	noWait := func(spec *kustomizev1.KustomizationSpec) { spec.TargetNamespace = "" }
	media, photos := e.at("media"), e.at("photos")
	e.deploy(files{
		"apps/photos.yaml":  namespaceManifest("photos"),
		"apps/media.yaml":   namespaceManifest("media"),
		"apps/consent.yaml": manifestIn("media", "consent", with("deletionPolicy: Delete, shareWith: {namespaces: [photos]}")),
		"apps/private.yaml": manifestIn("media", "private", with("shareWith: {namespaces: [photos], keys: [password]}")),
		"apps/unaware.yaml": manifestIn("media", "unaware", peppered(1)),
		"apps/doomed.yaml":  namespaceManifest("doomed") + manifestIn("doomed", "whole", with("shareWith: {namespaces: [photos]}")),
	}, noWait)
	before := map[string]keys{}
	for name, from := range map[string]*env{"consent": media, "private": media, "unaware": media, "whole": e.at("doomed")} {
		from.ready(name)
		before[name] = from.data(name)
	}

	t.Log("A reader gets no hidden value by calling itself the successor.")
	photos.declare("thief", with("renamedFrom: media/consent"))
	photos.fails("thief", v1alpha1.ValueMissingReason)
	photos.delete(photos.objectRef("thief"))

	t.Log("One commit moves all four, and deletes one of the namespaces.")
	e.update(files{
		"apps/consent.yaml": manifestIn("photos", "consent", with("renamedFrom: media/consent")),
		"apps/private.yaml": manifestIn("photos", "private", with("renamedFrom: media/private")),
		"apps/unaware.yaml": manifestIn("photos", "unaware", peppered(1)),
		"apps/doomed.yaml":  manifestIn("photos", "whole", with("renamedFrom: doomed/whole")),
	})
	for _, name := range []string{"consent", "whole"} {
		photos.ready(name)
		e.Equal(before[name], photos.data(name))
	}

	t.Log("With renamedFrom left in, the object is recovered like any other.")
	photos.delete(photos.recordRef("consent"), photos.secretRef("consent"))
	photos.awaitData("consent", before["consent"])

	t.Log("Without consent, the object waits for the command.")
	photos.fails("private", v1alpha1.ValueMissingReason, "holdfast move private -n media --to-namespace photos")
	photos.absent(photos.secretRef("private"))
	media.cli(1, "move", "private", "--to-namespace", "photos", "--yes", photos.tenant())
	media.cli(0, "move", "private", "--to-namespace", "photos", "--yes")
	photos.ready("private")
	e.Equal(before["private"], photos.data("private"))

	t.Log("Without renamedFrom, it looks like a move, and the advice brings the values back.")
	photos.awaitCondition("unaware", v1alpha1.PossibleMoveCondition, true)
	e.Equal(corev1.EventTypeWarning, photos.awaitEvent("unaware", `looks like a move from namespace "media"`).Type)
	e.Contains(photos.cli(3, "doctor").out, "possible-move")
	e.Contains(media.cli(3, "move", "unaware", "--to-namespace", "photos", "--yes").err, "--take backup")
	photos.cli(0, "resolve", "unaware", "--take", "backup", "--yes")
	photos.awaitData("unaware", before["unaware"])
	photos.awaitCondition("unaware", v1alpha1.PossibleMoveCondition, false)

	t.Log("A move that is reverted after a rotation is noticed too.")
	photos.cli(0, "rotate", "private", "--value", "password", "--yes")
	rotated := photos.data("private")
	e.update(files{"apps/private.yaml": manifestIn("media", "private", peppered(1))})
	media.awaitEvent("private", `has a later version of "password"`)
	photos.cli(0, "move", "private", "--to-namespace", "media", "--yes")
	media.awaitData("private", rotated)
	media.awaitCondition("private", v1alpha1.PossibleMoveCondition, false)

	t.Log("A consent that has been used gives nothing to a tenant who takes the new namespace's name.")
	old, taken := e.at("old"), e.at("taken")
	e.NoError(errors.Join(e.c.CreateNamespace(ctx, old.ns), e.c.CreateNamespace(ctx, taken.ns)))
	old.declare("app", with("shareWith: {namespaces: [taken]}"))
	old.delete(old.ready("app"))
	moved := taken.publish("app", with("renamedFrom: old/app"))
	taken.deleteNamespace()
	e.NoError(e.c.CreateNamespace(ctx, taken.ns))
	taken.publish("unrelated", onePassword)
	taken.declare("mine", with("renamedFrom: old/app"))
	taken.fails("mine", v1alpha1.AwaitingRestoreReason, "`holdfast restore app -n taken`")
	taken.absent(taken.recordRef("mine"))
	recipient := strings.TrimSpace(e.exec(e.exec("", "age-keygen"), "age-keygen", "-y"))
	e.Contains(taken.cli(4, "export", "-r", recipient).err, "taken/mine wait in a backup copy")
	taken.cli(0, "restore", "app", "--yes")
	taken.awaitData("mine", moved)

	t.Log("With rights in the two namespaces alone, the name of a pruned object finds its Secret.")
	old.declare("named", `{secret: {name: login}, values: {password: {password: {}}}}`)
	old.delete(old.ready("named"))
	old.tenant()
	old.cli(0, "move", "named", "--to-namespace", taken.ns, "--yes", taken.tenant())
	e.Equal(old.data("login"), taken.publish("login", onePassword))
}
