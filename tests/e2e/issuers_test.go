package e2e

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

const (
	inUse   = v1alpha1.InUseReason
	retired = v1alpha1.RetiredReason
)

func (e *env) forceDelete(obj client.Object) {
	e.delete(obj)
	e.NoError(client.IgnoreNotFound(e.c.Client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))))
}

func TestTimedTokensAndTheirGracePeriods(t *testing.T) {
	e := setup(t, "--default-grace-period=4s")
	p, grafana, _ := e.withGrafana(directly)
	stop := e.keepTrying(p, "timed", 500*time.Millisecond)
	e.publish("timed", p.spec("timed", "every: 2s", ""))
	e.publish("patient", p.spec("patient", "gracePeriod: 1h", ""))
	old := e.data("patient")
	e.publish("patient", p.spec("patient", "gracePeriod: 1h, revision: 1", ""))

	e.awaitObject("timed", func(obj *v1alpha1.GeneratedSecret) bool { return valueStatus(obj, "cred").Version >= 4 })
	e.publish("timed", p.spec("timed", "", ""))
	e.awaitCredentials("timed", inUse)
	e.Positive(stop())
	e.Equal(1, p.active("timed"))
	e.Equal(len(e.history("timed", "cred"))+2, grafana.Issued())

	e.awaitCredentials("patient", inUse, retired)
	e.True(p.works(old))
	e.publish("patient", p.spec("patient", "gracePeriod: 0s, revision: 1", ""))
	e.awaitCredentials("patient", inUse)
	e.False(p.works(old))
}

// A rotation is under way, its old token is in its grace period, and state is lost.
func TestLosingStateLeavesNoTokenUnaccountedFor(t *testing.T) {
	for name, tc := range map[string]struct {
		lose func(e *env, oldID, newID string)
		want []string
	}{
		"finalizer removed": {func(e *env, _, _ string) { e.forceDelete(e.objectRef("db")) }, []string{v1alpha1.ReleasedReason}},
		"force-deleted": {func(e *env, oldID, newID string) {
			e.forceDelete(e.credentialRef(oldID))
			e.forceDelete(e.credentialRef(newID))
		}, []string{inUse}},
		"status cleared": {func(e *env, oldID, _ string) {
			e.clearStatus("db")
			e.NoError(e.c.Client.Status().Patch(ctx, e.credentialRef(oldID), client.RawPatch(types.MergePatchType, []byte(`{"status":null}`))))
		}, []string{inUse}},
		"record deleted":        {func(e *env, _, _ string) { e.delete(e.recordRef("db")) }, []string{inUse}},
		"admin credential gone": {func(e *env, _, _ string) { e.delete(e.secretRef("admin")) }, []string{inUse, v1alpha1.RevocationFailedReason}},
		"all else deleted": {func(e *env, _, _ string) {
			e.forceDelete(e.objectRef("db"))
			e.delete(e.secretRef("db"), e.recordRef("db"))
		}, []string{v1alpha1.OrphanedReason, v1alpha1.OrphanedReason}},
	} {
		t.Run(name, func(t *testing.T) {
			e := setup(t)
			p, grafana, _ := e.withGrafana(directly)
			e.publish("db", p.spec("shop", "gracePeriod: 5s", "deletionPolicy: Delete"))
			oldID := e.credentialID()
			data := e.publish("db", p.spec("shop", "gracePeriod: 5s, revision: 1", "deletionPolicy: Delete"))
			newID := e.credentialID()
			e.await(func() error {
				if get(e, e.credentialRef(oldID)).Spec.RevokeAt == "" {
					return errors.New("no deadline yet")
				}
				return nil
			})

			e.whileDown(func() { tc.lose(e, oldID, newID) })
			e.await(func() error { return e.load(e.credentialRef(newID)) })
			e.await(func() error {
				if p.active("shop") != len(tc.want) {
					return errors.New("the old token is still there")
				}
				return nil
			})
			e.awaitCredentials("db", tc.want...)
			e.True(p.works(data))
			e.Equal(2, grafana.Issued())
			if len(tc.want) > 1 {
				e.awaitEvent(oldID, "credential "+oldID)
			}
		})
	}
}

func TestDeletingTheNamespaceUnderDelete(t *testing.T) {
	for _, restart := range []bool{false, true} {
		t.Run(fmt.Sprint("after a restart: ", restart), func(t *testing.T) {
			metrics, err := cluster.FreeAddr()
			require.NoError(t, err)
			options := cluster.Controller{Args: append([]string{"--metrics-addr=" + metrics}, quickIssuing...)}
			e := newEnv(t, shared)
			controller := e.run(options)
			tenant := &env{Assertions: e.Assertions, t: t, c: shared, ns: e.ns + "-tenant"}
			e.NoError(shared.CreateNamespace(ctx, tenant.ns))
			p, grafana, _ := tenant.withGrafana(directly)
			tenant.publish("db", p.spec("shop", "", "deletionPolicy: Delete"))
			id := tenant.credentialID()
			tenant.awaitCredentials("db", inUse)

			tenant.delete(tenant.secretRef("admin"))
			tenant.fails("db", v1alpha1.BackendNotReadyReason)
			if restart {
				controller.Kill()
				e.run(options)
			}
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tenant.ns}}
			e.delete(namespace)
			e.awaitGone(namespace)

			report := &v1alpha1.IssuedCredential{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: id}}
			if role, _ := grafana.Account("shop"); !restart {
				e.Empty(role, "the client that was still in memory revoked it")
				e.absent(report)
				return
			}
			e.Equal(1, p.active("shop"))
			e.awaitMetric(metrics, `holdfast_issued_credentials{namespace="flux-system",state="GivenUp"} 1`)
			e.Equal("shop", get(e, report).Spec.Parameters["serviceAccount"])
			e.True(strings.HasSuffix(report.Spec.Home, "/"+tenant.ns))
			e.delete(report)
		})
	}
}

func TestNothingMoreIsIssuedWhileTheSecretCannotBeWritten(t *testing.T) {
	e := setup(t)
	p, grafana, _ := e.withGrafana(directly)
	const secret = `secret: {labels: {refuse: "yes"}, template: {a: x}}`
	data := e.publish("db", p.spec("shop", "gracePeriod: 0s", secret))
	e.policy("Deny")
	for revision := 1; revision <= 3; revision++ {
		e.declare("db", p.spec("shop", fmt.Sprintf("gracePeriod: 0s, every: 1s, revision: %d", revision), secret))
		e.fails("db", meta.ReconciliationFailedReason)
		time.Sleep(time.Second)
	}
	e.Equal(2, grafana.Issued())
	e.Equal(data, e.data("db"))
	e.True(p.works(data))

	e.declare("db", p.spec("shop", "gracePeriod: 0s, revision: 1", secret))
	e.policy("Warn")
	e.ready("db")
	e.awaitCredentials("db", inUse)
	e.Equal(2, grafana.Issued())
}

func TestRetainAndDelete(t *testing.T) {
	e := setup(t)
	p, grafana, _ := e.withGrafana(directly)
	declared := manifest("db", p.spec("shop", "gracePeriod: 0s", ""))
	e.deploy(files{"apps/db.yaml": declared})
	e.ready("db")
	data := e.data("db")
	e.update(files{"apps/db.yaml": ""})
	e.awaitCredentials("db", v1alpha1.ReleasedReason)
	e.update(files{"apps/db.yaml": declared})
	e.awaitCredentials("db", inUse)

	e.update(files{"apps/db.yaml": manifest("db", p.spec("shop", "gracePeriod: 4s", "deletionPolicy: Delete, secret: {name: renamed}"))})
	id := e.credentialID()
	e.awaitCredentials("renamed", inUse)
	e.Equal(data, e.data("renamed"))
	e.Equal(1, grafana.Issued())

	pruned := time.Now()
	e.update(files{"apps/db.yaml": ""})
	e.awaitGone(e.secretRef("renamed"))
	e.awaitGone(e.credentialRef(id))
	e.Greater(time.Since(pruned), 4*time.Second)
	role, _ := grafana.Account("shop")
	e.Empty(role)
	e.awaitGone(e.recordRef("renamed"))
	e.awaitGone(e.recordRef("db"))
}

// snapshot is a backup of an object's Secret, record and IssuedCredentials.
func (e *env) snapshot(name string) map[string][]client.Object {
	parts := map[string][]client.Object{"secret": {e.backup(e.secretRef(name))}, "record": {e.backup(e.recordRef(name))}}
	for id := range e.credentials(name) {
		live := get(e, e.credentialRef(id))
		live.ObjectMeta = metav1.ObjectMeta{Name: id, Finalizers: live.Finalizers}
		parts["credentials"] = append(parts["credentials"], live)
	}
	return parts
}

func (e *env) restorePart(objects []client.Object) {
	for _, obj := range objects {
		obj = obj.DeepCopyObject().(client.Object)
		obj.SetNamespace(e.ns)
		e.NoError(client.IgnoreAlreadyExists(e.c.Client.Create(ctx, obj)))
	}
}

func TestARestoreInAnyOrderRevokesNothingInUse(t *testing.T) {
	e := setup(t)
	p, grafana, _ := e.withGrafana(directly)
	spec := p.spec("shop", "gracePeriod: 0s", "")
	data := e.publish("db", spec)
	id := e.credentialID()
	backup := e.snapshot("db")

	for order := range strings.FieldsSeq(`credentials,secret,record,object credentials,record,object,secret secret,object,credentials,record
		record,credentials,object,secret secret,credentials,record,object record,secret,object,credentials`) {
		e.whileDown(func() {
			e.delete(e.objectRef("db"), e.secretRef("db"), e.recordRef("db"))
			e.forceDelete(e.credentialRef(id))
		})
		for part := range strings.SplitSeq(order, ",") {
			if e.restorePart(backup[part]); part == "object" {
				e.publish("db", spec)
			} else {
				e.await(func() error {
					if e.credentials("db")[id] == "" {
						return errors.New("not seen yet")
					}
					return nil
				})
			}
		}
		e.awaitCredentials("db", inUse)
		e.Equal(data, e.data("db"), order)
		e.True(p.works(data), order)
	}
	e.Equal(1, grafana.Issued())

	t.Log("A backup from before a rotation: its credential is gone, and the newer one is left alone.")
	newer := e.publish("db", p.spec("shop", "gracePeriod: 0s, revision: 1", ""))
	e.awaitCredentials("db", inUse)
	e.whileDown(func() {
		e.delete(e.objectRef("db"), e.secretRef("db"), e.recordRef("db"))
		e.restorePart(append(backup["secret"], backup["record"]...))
		e.declare("db", spec)
	})
	e.fails("db", v1alpha1.ExpiredReason, id)
	e.awaitCredentials("db", inUse, v1alpha1.OrphanedReason)
	e.True(p.works(newer))
}

func TestACopyElsewhereRevokesNothingUntilClaimed(t *testing.T) {
	for _, where := range []string{"cluster", "namespace"} {
		t.Run("another "+where, func(t *testing.T) {
			e := setup(t)
			p, grafana, url := e.withGrafana(directly)
			old := e.publish("db", p.spec("shop", "", ""))
			data := e.publish("db", p.spec("shop", "revision: 1", ""))
			e.awaitCredentials("db", inUse, retired)

			clone := newEnv(t, shared)
			if where == "cluster" {
				c, err := cluster.Start(ctx)
				e.NoError(err)
				t.Cleanup(func() { e.NoError(c.Stop()) })
				clone = newEnvIn(t, c, e.ns)
			}
			clone.connectGrafana(url)
			for _, part := range e.snapshot("db") {
				clone.restorePart(part)
			}
			clone.start()
			e.Equal(data, clone.publish("db", p.spec("shop", "revision: 1, every: 1s, gracePeriod: 0s", "")))
			clone.awaitCredentials("db", v1alpha1.UnclaimedReason, v1alpha1.UnclaimedReason)
			time.Sleep(2 * time.Second)
			note := valueStatus(clone.reconcile("db"), "cred").Note
			e.Equal(2, grafana.Issued())
			e.True(p.works(old) && p.works(data))

			e.controller.Kill()
			clone.publish("db", p.spec("shop", "revision: 1, gracePeriod: 0s", ""))
			_, home, _ := strings.Cut(note, v1alpha1.ClaimAnnotation+"=")
			clone.patch(clone.objectRef("db"), "test", fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.ClaimAnnotation, home))
			clone.awaitCredentials("db", inUse)
			e.False(p.works(old))
			e.True(p.works(data))
		})
	}
}

func TestExpiryAndDeletionAtTheProvider(t *testing.T) {
	e := setup(t)
	var down atomic.Bool
	p, grafana, _ := e.withGrafana(func(call func()) bool { return !down.Load() && directly(call) })

	e.publish("db", p.spec("shop", "", "interval: 1s"))
	grafana.DeleteTokens("shop")
	e.fails("db", v1alpha1.ExpiredReason, "no longer in Grafana", "raise rotation.revision")
	e.Equal(1, grafana.Issued(), "someone may have meant it")
	e.True(p.works(e.publish("db", p.spec("shop", "revision: 1", ""))))

	e.publish("short", strings.Replace(p.spec("short", "", ""), "role: Editor", "role: Editor, lifetime: 9s", 1))
	first := valueStatus(e.ready("short"), "cred")
	e.True(first.NextRotation.Before(&first.ExpiresAt))
	stop := e.keepTrying(p, "short", 0)
	e.awaitObject("short", func(obj *v1alpha1.GeneratedSecret) bool { return valueStatus(obj, "cred").Version == 2 })
	stop()

	down.Store(true)
	e.fails("short", v1alpha1.IssueFailedReason)
	e.fails("short", v1alpha1.ExpiredReason, "has expired")
	down.Store(false)
	e.ready("short")
	e.True(p.works(e.data("short")))
}

func TestGrafanaAccounts(t *testing.T) {
	e := setup(t)
	p, grafana, url := e.withGrafana(directly)
	e.apply(backendManifest("issuer", "grafana: {insecure: true, orgID: 2, address: "+url+", auth: {basic: {username: admin, passwordSecretRef: {name: admin, key: password}}}}"))
	const name = `a&b=c "é"/..`
	for i := range 1500 { // They push it off the first page of the search.
		grafana.SetRole(fmt.Sprint(name, i), "Admin")
	}
	grafana.SetRole("theirs", "Viewer")
	spec := func(account string) string {
		return p.spec(account, "gracePeriod: 0s", "deletionPolicy: Delete, interval: 1s")
	}
	awaitRole := func(account, want string) {
		e.await(func() error {
			if role, _ := grafana.Account(account); role != want {
				return fmt.Errorf("%s has role %q", account, role)
			}
			return nil
		})
	}
	remove := func(object string) { e.delete(e.objectRef(object)); e.awaitGone(e.recordRef(object)) }

	data := e.publish("one", spec(name))
	grafana.SetRole(name, "Admin")
	awaitRole(name, "Editor")
	e.Equal(data, e.publish("one", strings.Replace(spec(name), "Editor", "Viewer", 1)))
	awaitRole(name, "Viewer")
	e.publish("one", spec(name))

	e.publish("two", spec(name))
	remove("one")
	e.True(p.works(e.data("two")))
	remove("two")
	awaitRole(name, "")

	e.publish("three", spec("theirs"))
	remove("three")
	awaitRole("theirs", "Editor")
	e.Zero(p.active("theirs"))
}

func TestIssuingDoesNotOverwriteOrWander(t *testing.T) {
	e := setup(t)
	p, grafana, _ := e.withGrafana(directly)
	e.createSecret("theirs", keys{"cred": "made-by-hand"})
	e.declare("theirs", p.spec("shop", "", ""))
	e.fails("theirs", v1alpha1.SecretConflictReason, "what it did not issue")
	e.declare("wrong", `{values: {cred: {postgresUser: {backendRef: {name: issuer}, role: shop}}}}`)
	e.fails("wrong", v1alpha1.InvalidSpecReason, "does not serve postgresUser")
	e.Zero(grafana.Issued())

	old := e.publish("db", p.spec("shop", "gracePeriod: 0s", ""))
	e.delete(e.secretRef("admin"))
	e.withGrafana(directly) // The backend now points at another server.
	e.publish("db", p.spec("shop", "gracePeriod: 0s, revision: 1", ""))
	e.awaitCredentials("db", inUse, v1alpha1.RevocationFailedReason)
	e.True(p.works(old))
}

func TestSharedIssuersConfineTheirTenants(t *testing.T) {
	e := clusterWide(t)
	_, grafana, url := e.withGrafana(directly)
	ref := e.share(fmt.Sprintf("namespaces: [%s], roles: [Viewer], grafana: {insecure: true, address: %s, auth: {tokenSecretRef: {namespace: %[1]s, name: admin, key: token}}}", e.ns, url))
	spec := func(account, role string) string {
		return fmt.Sprintf(`{values: {cred: {grafanaToken: {%s, serviceAccount: %s, role: %s}}}}`, ref, account, role)
	}
	e.declare("db", spec("another--app", "Viewer"))
	e.fails("db", v1alpha1.AccessDeniedReason, "accounts whose names start with")
	e.declare("db", spec(e.ns+"--app", "Admin"))
	e.fails("db", v1alpha1.AccessDeniedReason, `does not list "Admin"`)
	e.Zero(grafana.Issued())

	e.publish("db", spec(e.ns+"--app", "Viewer"))
	e.declare("db", spec(e.ns+"--app", "Admin"))
	e.False(conditions.IsReady(e.fails("db", v1alpha1.AccessDeniedReason)))
	role, _ := grafana.Account(e.ns + "--app")
	e.Equal("Viewer", role)
}
