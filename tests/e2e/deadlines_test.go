package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/clouds"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

func TestACredentialOutlastsTheReturnOfAnObjectThatFails(t *testing.T) {
	e := setup(t)
	p, _, _ := e.withGrafana(directly)
	data := e.publish("db", p.spec("shop", "gracePeriod: 4s", "deletionPolicy: Delete"))
	e.remove("db")
	pruned := time.Now()
	failing := fmt.Sprintf(`{deletionPolicy: Delete, values: {cred: {%s}, x: {fromStore: {backendRef: {name: nowhere}, key: x}}}}`, p.source("shop"))
	e.declare("db", failing)
	e.fails("db", v1alpha1.BackendNotReadyReason)
	time.Sleep(time.Until(pruned.Add(6 * time.Second)))
	e.True(p.works(data))

	e.True(p.works(e.publish("db", p.spec("shop", "gracePeriod: 0s", "deletionPolicy: Delete"))))
	e.awaitCredentials("db", inUse)
	e.False(p.works(data))
}

func TestAQueuedRevocationIsDecidedAgain(t *testing.T) {
	e := setup(t)
	grafana := clouds.NewGrafana()
	var throttle, throttled atomic.Bool
	const pause = 6 * time.Second
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete && throttle.Swap(false) {
			w.Header().Set("Retry-After", fmt.Sprint(pause.Seconds()))
			w.WriteHeader(http.StatusTooManyRequests)
			throttled.Store(true)
			return
		}
		grafana.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	e.connectGrafana(server.URL)
	const spec = `{values: {cred: {grafanaToken: {backendRef: {name: issuer}, serviceAccount: shop, role: Editor}, rotation: {revision: %d, gracePeriod: %s}}}}`
	first := e.publish("db", fmt.Sprintf(spec, 0, "1h"))
	e.publish("db", fmt.Sprintf(spec, 1, "1h"))

	throttle.Store(true)
	e.declare("db", fmt.Sprintf(spec, 1, "0s"))
	e.awaitCredentials("db", inUse, v1alpha1.RevocationFailedReason)
	resumes := time.Now().Add(pause)
	time.Sleep(2 * time.Second) // The retry is now in the queue.
	e.True(throttled.Load())
	e.declare("db", fmt.Sprintf(spec, 1, "1h"))
	e.reconcile("db")
	e.command("", cliPath(), "-n", e.ns, "rollback", "db", "--value", "cred", "--yes") // It may find the issuer still throttled.

	time.Sleep(time.Until(resumes.Add(time.Second)))
	e.True(grafana.Accepts(first["cred"]))
	e.awaitData("db", first)
	e.ready("db")
}

// A namespace may have been restored into another cluster, or the whole cluster cloned, and the original cannot tell.
func TestDeletingANamespaceOnlyReportsTheCredentialsInUse(t *testing.T) {
	e := newEnv(t, shared)
	e.run(cluster.Controller{Args: quickIssuing})
	tenant := &env{Assertions: e.Assertions, t: t, c: shared, ns: e.ns + "-tenant"}
	e.NoError(shared.CreateNamespace(ctx, tenant.ns))
	p, _, _ := tenant.withGrafana(directly)
	old, oldID := tenant.publish("db", p.spec("shop", "", "")), tenant.credentialID()
	data, id := tenant.publish("db", p.spec("shop", "revision: 1", "")), tenant.credentialID()
	tenant.awaitCredentials("db", inUse, retired)

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tenant.ns}}
	e.delete(namespace)
	e.awaitGone(namespace)
	e.True(p.works(data) && p.works(old))
	for _, id := range []string{oldID, id} {
		report := get(e, &v1alpha1.IssuedCredential{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: id}})
		e.True(report.Spec.GivenUp)
		e.delete(report)
	}
}

func TestANamesakeRevokesNoCredentialThatItNeverDeclared(t *testing.T) {
	e := setup(t, "--default-grace-period=0s")
	p, _, _ := e.withGrafana(directly)
	old := e.publish("app", `{values: {password: {password: {}}, cred: {`+p.source("shop")+`}}, secret: {name: backup-key}}`)
	e.remove("app")
	e.publish("app", `{values: {password: {password: {}}}, secret: {name: sessions}, deletionPolicy: Delete}`)
	e.remove("app")
	e.awaitGone(e.recordRef("sessions"))
	e.awaitCredentials("backup-key", v1alpha1.ReleasedReason)
	e.True(p.works(old))
}
