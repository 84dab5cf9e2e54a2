package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

const applications = 40

func application(i int) string { return fmt.Sprint("app-", i) }

// fleet has each application's Namespace under apps/. Every fourth has its object applied by a Kustomization and a source of its own.
func (e *env) fleet(revision int) files {
	all := files{}
	for i := range applications {
		ns := application(i)
		object := manifestIn(ns, "db", peppered(revision))
		if i%4 == 0 {
			all["children/"+ns+"/db.yaml"] = object
			object = fmt.Sprintf(`apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fleet, namespace: %[1]s}
spec: {url: %[2]q, ref: {branch: main}, interval: 1h}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: child, namespace: %[1]s}
spec: {sourceRef: {kind: GitRepository, name: fleet}, path: ./children/%[1]s, prune: true, wait: true, interval: 1h, retryInterval: 1s}
`, ns, e.repo.URL)
		}
		all["apps/"+ns+".yaml"] = namespaceManifest(ns) + object
	}
	return all
}

func (e *env) fleetBytes() (all []keys) {
	for i := range applications {
		app := e.at(application(i))
		app.ready("db")
		all = append(all, app.allBytes(), app.data("db"))
	}
	return all
}

// The steps build on each other.
func TestDeletedNamespaces(t *testing.T) {
	t.Parallel()
	e := ownCluster(t)
	e.NoError(e.c.StartFlux(ctx))
	e.controller = e.run(cluster.Controller{})
	e.push(files{"apps/.keep": keep})
	e.push(e.fleet(0))
	e.kustomization("apps", "./apps", everywhere)
	e.fleetBytes()
	for i := range applications {
		app := e.at(application(i))
		app.awaitSponsor()
		if i < 4 {
			app.cli(0, "rotate", "db", "--value", "password", "--yes")
		}
	}
	before := e.fleetBytes()
	e.NotEmpty(before[0]["password before"])
	prune := func(kustomization string) {
		e.delete(e.kustomizationRef(kustomization))
		for i := range applications {
			e.awaitGone(namespaceRef(application(i)))
		}
	}

	t.Log("The Kustomization that holds the Namespaces is renamed.")
	e.Contains(e.cli(0, "plan", "--kustomization", "apps", "--path", e.tree(files{"apps/.keep": keep})).out, "stay in the backup copy")
	prune("apps")
	e.Contains(e.cli(0, "get", "-A").out, "NamespaceGone")
	e.Equal(before[0]["pepper"], e.at(application(0)).cli(0, "get", "db", "--value", "pepper").out)
	e.kustomization("renamed", "./apps", everywhere)
	e.Equal(before, e.fleetBytes())
	e.sync("renamed")
	e.at(application(1)).awaitEvent("db", "restored from its backup copy")
	e.Len(e.at(application(1)).copies(), 1)

	t.Log("It is renamed again while the controller is down, and a tenant takes one of the names meanwhile.")
	for i := range applications {
		e.at(application(i)).awaitSponsor()
	}
	e.controller.Kill()
	prune("renamed")
	taken := e.at(application(1))
	e.push(files{"apps/" + taken.ns + ".yaml": ""})
	e.kustomization("again", "./apps", everywhere)
	e.await(func() error { return e.load(e.at(application(applications - 1)).objectRef("db")) })
	taken.squat(e)
	e.controller = e.run(cluster.Controller{})
	taken.fails("db", v1alpha1.AwaitingRestoreReason, "holdfast restore db -n "+taken.ns)
	taken.fails("thief", v1alpha1.AwaitingRestoreReason)
	taken.reconcile("db")
	taken.absent(taken.secretRef("db"))
	taken.absent(taken.recordRef("db"))
	taken.absent(taken.recordRef("thief"))
	taken.cli(1, "restore", "db", "--yes", taken.tenant())
	taken.cli(1, "get", "db", "--value", "pepper", taken.tenant())
	taken.delete(taken.objectRef("thief"))

	t.Log("An administrator hands that one over.")
	taken.cli(0, "restore", "db", "--yes")
	e.Equal(before, e.fleetBytes())

	t.Log("In a new cluster, Flux applies the objects before the backup is restored.")
	byHand := e.at("by-hand")
	e.NoError(e.c.CreateNamespace(ctx, byHand.ns))
	old := byHand.publish("db", peppered(0))
	e.restoredLate(map[string]keys{application(0): before[1], application(2): before[5], byHand.ns: old})
}

// squat creates the namespace as a tenant, who makes it look as much like Flux's as a tenant can.
func (e *env) squat(admin *env) {
	labels := keys{"kustomize.toolkit.fluxcd.io/name": "again", "kustomize.toolkit.fluxcd.io/namespace": admin.ns}
	namespace := namespaceRef(e.ns)
	namespace.Labels = labels
	e.NoError(e.c.Client.Create(ctx, namespace, client.FieldOwner("kustomize-controller")))
	e.NoError(e.c.CreateNamespace(ctx, "accomplice"))
	for _, ns := range []string{e.ns, "accomplice"} {
		forged := cluster.Kustomization(ns, "forged", "./")
		forged.Spec.Suspend = true
		e.NoError(e.c.Client.Create(ctx, forged))
		e.NoError(e.c.Client.Status().Patch(ctx, forged, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {
			"conditions": [{"type": "Ready", "status": "True", "reason": "ReconciliationSucceeded", "message": "", "lastTransitionTime": %q}],
			"inventory": {"entries": [{"id": "_%s__Namespace", "v": "v1"}, {"id": "%[2]s_db_holdfast.dev_GeneratedSecret", "v": "v1alpha1"}]}}}`,
			time.Now().Add(time.Minute).Format(time.RFC3339), e.ns))))
	}
	e.declare("db", peppered(0))
	text, _ := json.Marshal(labels)
	e.patch(e.objectRef("db"), "kustomize-controller", fmt.Sprintf(`{"metadata": {"labels": %s}}`, text))
	e.declare("thief", `{renamedFrom: db, values: {password: {password: {}}}}`)
}

// restoredLate has a new cluster apply some of the applications, and then restores this one's Secrets into it, skipping what exists.
func (e *env) restoredLate(want map[string]keys) {
	var saved corev1.SecretList
	e.NoError(e.c.Client.List(ctx, &saved))
	fresh := ownCluster(e.t)
	e.NoError(fresh.c.StartFlux(ctx))
	fresh.run(cluster.Controller{})
	fresh = fresh.at(e.ns)
	e.NoError(fresh.c.CreateNamespace(ctx, e.ns))
	apps := files{}
	for ns := range want {
		if ns == "by-hand" {
			e.NoError(fresh.c.CreateNamespace(ctx, ns))
			fresh.at(ns).declare("db", peppered(0))
		} else {
			apps["apps/"+ns+".yaml"] = namespaceManifest(ns) + manifestIn(ns, "db", peppered(0))
		}
	}
	fresh.deploy(apps, everywhere)
	for ns := range want {
		fresh.at(ns).ready("db")
	}
	for _, secret := range saved.Items {
		secret.UID, secret.ResourceVersion = "", ""
		if err := fresh.c.Client.Create(ctx, &secret); !apierrors.IsNotFound(err) {
			e.NoError(client.IgnoreAlreadyExists(err))
		}
	}
	generated := map[string]keys{}
	for ns := range want {
		fresh.at(ns).fails("db", v1alpha1.SecretConflictReason, "backup copy", "--take backup")
		generated[ns] = fresh.at(ns).data("db")
	}
	fresh.cli(0, "resolve", "--all", "-A", "--take", "backup", "--yes")
	for ns, data := range want {
		app := fresh.at(ns)
		app.awaitData("db", data)
		app.ready("db")
		e.Equal(generated[ns]["password"], app.cli(0, "get", "db", "--value", "password", "--previous").out)
		app.awaitCopies(1)
	}
}
