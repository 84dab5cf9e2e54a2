package e2e

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/tests/cluster"
	"github.com/holdfast-dev/holdfast/tests/tools"
)

// The steps share one cluster and its controller, and each has a namespace of its own.
func TestBackupCopies(t *testing.T) {
	t.Parallel()
	const retention = 4 * time.Second
	e := ownCluster(t)
	metrics := e.freeAddr()
	in := func(t *testing.T, namespace string) *env {
		e.NoError(e.c.CreateNamespace(ctx, namespace))
		other := e.at(namespace)
		other.t, other.Assertions = t, require.New(t)
		return other
	}

	t.Run("an upgrade makes copies, but not in a namespace that a tenant made first", func(t *testing.T) {
		app := in(t, "upgraded")
		without := e.run(cluster.Controller{Args: []string{"--backup-namespace="}})
		app.publish("db", peppered(0))
		app.publish("released", onePassword)
		app.delete(app.objectRef("released"))
		app.absent(namespaceRef(backupNamespace))
		version := get(app, app.secretRef("db")).ResourceVersion
		without.Kill()

		app.NoError(e.c.CreateNamespace(ctx, backupNamespace))
		e.controller = e.run(cluster.Controller{Args: []string{"--backup-retention=" + retention.String(), "--record-labels=team=platform", "--metrics-addr=" + metrics}})
		app.True(conditions.IsReady(app.awaitCondition("db", v1alpha1.BackupFailedCondition, true)))
		app.declare("new", onePassword)
		message := conditions.GetMessage(app.fails("new", v1alpha1.BackupFailedReason, "did not create the backup namespace"), meta.ReadyCondition)
		app.absent(app.secretRef("new"))
		var held corev1.SecretList
		app.NoError(e.c.Client.List(ctx, &held, client.InNamespace(backupNamespace)))
		app.Empty(held.Items)

		t.Log("An administrator approves it, as the message says.")
		home := e.at(cluster.Namespace)
		home.patch(home.secretRef(backupcopy.AnchorName), "kubectl-patch", regexp.MustCompile(`-p '(.*?)'`).FindStringSubmatch(message)[1])
		app.Equal(backupNamespace, app.awaitCondition("db", v1alpha1.BackupFailedCondition, false).Status.BackupNamespace)
		app.ready("new")
		app.awaitCopies(3)
		app.Equal("platform", app.copies()[0].Object.Labels["team"])
		app.Equal(version, get(app, app.secretRef("db")).ResourceVersion)
		app.awaitMetric(metrics, `holdfast_backup_copies{namespace="upgraded",state="Released"} 1`)

		t.Log("A backup namespace that is deleted is made and filled again.")
		e.at(backupNamespace).delete(namespaceRef(backupNamespace))
		app.await(func() error {
			if ns := namespaceRef(backupNamespace); app.load(ns) != nil || ns.Annotations["kustomize.toolkit.fluxcd.io/prune"] != "disabled" {
				return errors.New("it is not back")
			}
			return nil
		})
		app.awaitCopies(3)
	})

	t.Run("a deleted or an old record is made whole", func(t *testing.T) {
		app := in(t, "records")
		app.publish("db", peppered(0))
		old := []*corev1.Secret{get(app, app.secretRef("db")), get(app, app.recordRef("db"))}
		data := app.publish("db", peppered(1))
		all := app.allBytes()
		app.delete(app.recordRef("db"))
		app.awaitEvent("db", "restored from its backup copy")
		app.Equal(all, app.allBytes())

		app.delete(app.objectRef("db"))
		for _, secret := range old {
			secret.UID, secret.ResourceVersion, secret.ManagedFields = "", "", nil
			app.NoError(e.c.Client.Update(ctx, secret, client.FieldOwner("velero")))
		}
		app.Equal(data, app.publish("db", peppered(1)))
		app.Equal(all, app.allBytes())
	})

	t.Run("a refusing backup namespace holds up only new values", func(t *testing.T) {
		app := in(t, "refused")
		data := app.publish("db", peppered(0))
		app.NoError(e.c.Apply(ctx, "", refusingPolicy))
		app.awaitBackupsRefused()
		app.delete(app.secretRef("db"))
		app.awaitData("db", data)
		app.declare("db", peppered(1))
		app.fails("db", v1alpha1.BackupFailedReason, "ValidatingAdmissionPolicy 'no-backups'")
		app.Equal(data, app.data("db"))
		app.Contains(app.cli(3, "doctor").out, "backup-failed")
		app.awaitMetric(metrics, `holdfast_backup_failed_generatedsecrets{namespace="refused"} 1`)

		app.delete(&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: "no-backups"}})
		app.False(conditions.Has(app.ready("db"), v1alpha1.BackupFailedCondition))
		app.NotEqual(data["password"], app.data("db")["password"])
	})

	t.Run("a full backup namespace holds up only new Secrets", func(t *testing.T) {
		app := in(t, "full")
		data := app.publish("db", peppered(0))
		// The test cluster has no controller that counts, so the status says that nothing is left.
		none := corev1.ResourceList{corev1.ResourceSecrets: resource.MustParse("0")}
		quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: backupNamespace, Name: "full"}, Spec: corev1.ResourceQuotaSpec{Hard: none}}
		app.NoError(e.c.Client.Create(ctx, quota))
		quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
		app.NoError(e.c.Client.Status().Update(ctx, quota))
		app.awaitBackupsRefused()
		app.declare("cache", onePassword)
		app.fails("cache", v1alpha1.BackupFailedReason, "exceeded quota: full")
		app.absent(app.secretRef("cache"))
		app.delete(app.recordRef("db"))
		app.delete(app.secretRef("db"))
		app.awaitData("db", data)

		app.delete(quota)
		app.False(conditions.Has(app.ready("cache"), v1alpha1.BackupFailedCondition))
		app.awaitCopies(2)
	})

	t.Run("a copy goes with its record only when that is asked", func(t *testing.T) {
		app := in(t, "forgotten")
		first := app.publish("db", `{deletionPolicy: Delete, values: {password: {password: {}}}}`)
		app.delete(app.objectRef("db"))
		app.awaitGone(app.objectRef("db"))
		app.Empty(app.copies())
		for _, as := range [][]string{{app.tenant()}, nil} {
			next := app.publish("db", onePassword)
			app.NotEqual(first, next)
			app.delete(app.objectRef("db"))
			app.cli(0, append([]string{"forget", "db", "--yes"}, as...)...)
			app.Empty(app.copies())
			app.absent(app.recordRef("db"))
			first = next
		}

		t.Log("Set-aside bytes that are forgotten do not come back from the copy.")
		data := app.publish("db", onePassword)
		app.patch(app.secretRef("db"), "kubectl-edit", `{"stringData": {"password": "typed-in-by-hand"}}`)
		app.awaitData("db", data)
		app.cli(0, "forget", "db", "--set-aside", "--yes", app.tenant())
		app.reconcile("db")
		app.NotContains(app.cli(0, "describe", "db").out, "SET ASIDE")
	})

	t.Run("a credential that comes back is in use again, and no longer reported", func(t *testing.T) {
		app := in(t, "issuing")
		p, _, _ := app.withGrafana(directly)
		backend, admin := get(app, &v1alpha1.SecretBackend{ObjectMeta: app.meta("issuer")}), get(app, app.secretRef("admin"))
		data := app.publish("db", p.spec("shop", "", ""))
		app.awaitCredentials("db", inUse)
		report := &v1alpha1.IssuedCredential{ObjectMeta: e.at(cluster.Namespace).meta(app.credentialID())}
		app.deleteNamespace()
		app.NoError(e.c.CreateNamespace(ctx, app.ns))
		get(app, report)
		app.cli(0, "restore", "db", "--yes")
		for _, obj := range []client.Object{admin, backend} {
			obj.SetResourceVersion("")
			app.NoError(e.c.Client.Create(ctx, obj))
		}
		app.Equal(data, app.publish("db", p.spec("shop", "", "")))
		app.awaitCredentials("db", inUse)
		app.awaitGone(report)
	})

	t.Run("an object that waits in a namespace with no copy lists nothing", func(t *testing.T) {
		app := in(t, "waiting")
		lists := func() int {
			all, err := e.c.Requests()
			app.NoError(err)
			return len(slices.DeleteFunc(all, func(r cluster.Request) bool { return r.Verb != "list" || r.ObjectRef.Namespace != backupNamespace }))
		}
		before := lists()
		app.declare("db", `{values: {key: {existing: {}}}}`)
		app.fails("db", v1alpha1.ValueMissingReason, "holdfast set")
		app.reconcile("db")
		app.Equal(before, lists())
	})

	t.Run("a copy outlives its namespace for the retention", func(t *testing.T) {
		app := in(t, "expiring")
		app.publish("db", onePassword)
		app.delete(namespaceRef(app.ns))
		var lastSeen time.Time
		app.await(func() error {
			if now := time.Now(); app.load(namespaceRef(app.ns)) == nil {
				lastSeen = now
				return errors.New("it is still there")
			}
			return nil
		})
		app.awaitCopies(0)
		app.GreaterOrEqual(time.Since(lastSeen), retention)
	})
}

const refusingPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-backups}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [secrets]}]
  validations: [{expression: "request.namespace != 'holdfast-backup'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-backups}
spec: {policyName: no-backups, validationActions: [Deny]}
`

// As the README has it: an administrator's kubeconfig, and nothing installed but the CRDs.
func TestAControllerOnAWorkstationKeepsCopies(t *testing.T) {
	t.Parallel()
	c, err := cluster.StartEmpty(ctx)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Stop()) })
	e := newEnv(t, c)
	crds, err := cluster.Build(filepath.Join(tools.Root(), "config", "crd"))
	e.NoError(err)
	e.NoError(c.Apply(ctx, "", crds))
	e.run(cluster.Controller{Config: c.Config, Args: []string{"--guard=false"}})
	e.publish("db", peppered(0))
	renamed := strings.Replace(peppered(1), "secret: {", "secret: {name: renamed, ", 1)
	data := e.publish("db", renamed)

	t.Log("With no Flux, nothing shows who is the heir of a namespace. The object's name finds the values that it last had.")
	e.deleteNamespace()
	e.Equal(data["password"], e.cli(0, "get", "db", "--value", "password").out)
	e.NoError(c.CreateNamespace(ctx, e.ns))
	e.declare("db", renamed)
	e.fails("db", v1alpha1.AwaitingRestoreReason)
	e.cli(0, "restore", "db", "--yes")
	e.Equal(data, e.data("renamed"))
	e.cli(0, "restore", "--all", "--yes")
	e.cli(1, "forget", "--earlier-namespaces", "--yes")

	t.Log("Forgetting the copy lets the object start afresh.")
	e.deleteNamespace()
	e.NoError(c.CreateNamespace(ctx, e.ns))
	e.declare("db", peppered(0))
	e.fails("db", v1alpha1.AwaitingRestoreReason)
	e.cli(0, "forget", "db", "--yes")
	e.ready("db")
	e.NotEqual(data["password"], e.data("db")["password"])
	e.Len(e.copies(), 1)
}

func TestOneOfSeveralEarlierNamespacesIsRestored(t *testing.T) {
	t.Parallel()
	e := ownCluster(t)
	e.run(cluster.Controller{})
	e = e.at("reused")
	again := func() {
		e.deleteNamespace()
		e.NoError(e.c.CreateNamespace(ctx, e.ns))
	}
	e.NoError(e.c.CreateNamespace(ctx, e.ns))
	first := e.publish("db", onePassword)
	lineage := e.ready("db").Status.Published.Lineage
	again()

	t.Log("The next namespace brings a Secret of its own.")
	own := e.secretRef("db")
	own.StringData = keys{"password": "the-second-tenants"}
	e.NoError(e.c.Client.Create(ctx, own))
	e.publish("db", onePassword)
	again()

	e.declare("db", onePassword)
	e.fails("db", v1alpha1.AwaitingRestoreReason, "holdfast restore")
	e.Contains(e.cli(1, "restore", "db", "--yes").err, "--lineage")
	e.cli(0, "restore", "db", "--yes", "--lineage", lineage[:8])
	e.Equal(first, e.data("db"))
}
