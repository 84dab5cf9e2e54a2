package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// awaitBackend waits until a SecretBackend's Ready condition has the reason and the text.
func (e *env) awaitBackend(name, reason, text string) {
	e.t.Helper()
	e.await(func() error {
		b := &v1alpha1.SecretBackend{ObjectMeta: e.meta(name)}
		if err := e.load(b); err != nil {
			return err
		}
		if ready := conditions.Get(b, meta.ReadyCondition); b.Status.ObservedGeneration != b.Generation || ready.Reason != reason || !strings.Contains(ready.Message, text) {
			return fmt.Errorf("backend %s has status %+v", name, b.Status)
		}
		return nil
	})
}

func TestAnOutageIsNeverTakenForAnEmptyStore(t *testing.T) {
	answer := func(code int, body string) func(*env, *vault) {
		return func(_ *env, v *vault) {
			v.interfere(func(w http.ResponseWriter, _ *http.Request, _ func(http.ResponseWriter)) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(code)
				_, _ = io.WriteString(w, body)
			})
		}
	}
	const serverText = "text-from-the-server"
	for name, tc := range map[string]struct {
		begin         func(*env, *vault)
		reason, cause string
	}{
		"down": {func(_ *env, v *vault) {
			v.interfere(func(http.ResponseWriter, *http.Request, func(http.ResponseWriter)) { panic(http.ErrAbortHandler) })
		}, v1alpha1.BackendNotReadyReason, "the connection failed"},
		"sealed":        {func(e *env, v *vault) { e.NoError(v.Sys().Seal()) }, v1alpha1.BackendNotReadyReason, "Vault is sealed"},
		"403":           {func(_ *env, v *vault) { v.allow("create", "update") }, v1alpha1.AccessDeniedReason, "403"},
		"a proxy's 404": {answer(404, serverText), v1alpha1.BackendNotReadyReason, "404"},
		"an error":      {answer(500, `{"errors":["`+serverText+`"]}`), v1alpha1.BackendNotReadyReason, "500"},
		"nonsense":      {answer(200, serverText), v1alpha1.BackendNotReadyReason, "no valid reply"},
		"a redirect":    {answer(307, serverText), v1alpha1.BackendNotReadyReason, "redirects"},
		"a huge reply":  {answer(200, strings.Repeat(serverText, 1<<18)), v1alpha1.BackendNotReadyReason, "larger than 4 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			e := setup(t)
			server, err := sharedVault()
			if name == "sealed" {
				server, err = shared.StartVault(ctx)
			}
			e.NoError(err)
			v := e.withVaultAt(server)
			data := e.publish("db", v.stored("db", 1))

			tc.begin(e, v)
			e.fails("db", tc.reason, tc.cause)
			e.delete(e.secretRef("db"))
			e.awaitData("db", data)
			e.declare("db", v.stored("db", 2))
			e.declare("rebuilt", v.stored("db", 1))
			e.fails("db", tc.reason, tc.cause)
			e.fails("rebuilt", tc.reason, tc.cause)
			e.absent(e.recordRef("rebuilt"))
			e.Equal(data, e.data("db"))

			v.interfere(nil)
			_, err = v.Sys().Unseal(v.UnsealKey)
			e.NoError(err)
			v.allow("create", "read", "update")
			e.ready("db")
			e.awaitData("rebuilt", e.data("db"))
			v.holds("db", 2, e.data("db"))
			e.noLeaks(serverText)
		})
	}
}

func TestMendingABackendWakesItsObjects(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	e.declare("db", `{values: {a: {uuid: {}}}, stores: [{backendRef: {name: later}, key: `+v.key("db")+`}]}`)
	e.awaitEvent("db", "SecretBackend/later does not exist")

	const auth = "auth: {tokenSecretRef: {name: later, key: token}}"
	e.apply(backendManifest("later", "vault: {address: "+v.Address()+", "+auth+"}"))
	e.awaitBackend("later", v1alpha1.InvalidSpecReason, "spec.vault.address is plain HTTP")
	e.awaitEvent("db", "is plain HTTP")

	e.apply(backendManifest("later", "vault: {address: "+v.front.URL+"/, "+auth+"}"))
	e.awaitBackend("later", v1alpha1.BackendNotReadyReason, "/later does not exist")
	e.createSecret("later", keys{"token": "wrong"})
	e.awaitBackend("later", v1alpha1.BackendNotReadyReason, "certificate is not trusted")

	e.apply(v.backend("later", "mount: /secret/, "+auth))
	e.awaitBackend("later", v1alpha1.AccessDeniedReason, "the token is invalid")
	e.fails("db", v1alpha1.AccessDeniedReason)

	// Nothing but the watch on the credential can end this wait: old connections get no more answers.
	v.interfere(func(w http.ResponseWriter, r *http.Request, forward func(http.ResponseWriter)) {
		if r.Header.Get("X-Vault-Token") == "wrong" {
			<-r.Context().Done()
			return
		}
		forward(w)
	})
	e.patch(e.secretRef("later"), "test", `{"stringData":{"token":"`+v.token()+`"}}`)
	e.awaitBackend("later", meta.SucceededReason, "")
	e.ready("db")
}

func TestASlowStoreDelaysOnlyItsOwnObjects(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	const polling = 200
	for i := range polling {
		e.declare(fmt.Sprint("old-", i), strings.Replace(v.stored(fmt.Sprint("old-", i), 1), "1s", "1h", 1))
	}
	for i := range polling {
		e.ready(fmt.Sprint("old-", i))
	}

	// After a restart all of them poll, and each read waits here for its turn.
	turn := make(chan struct{})
	e.whileDown(func() {
		v.interfere(func(w http.ResponseWriter, r *http.Request, forward func(http.ResponseWriter)) {
			if strings.Contains(r.URL.Path, "/old-") {
				select {
				case <-turn:
				case <-r.Context().Done():
				}
			}
			forward(w)
		})
	})
	v.awaitReads("old-", 8)
	e.publish("local", onePassword)

	app := &corev1.ConfigMap{ObjectMeta: e.meta("app")}
	e.push(files{"secrets/new.yaml": manifest("new", v.stored("new", 1)), "app/app.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}\n"})
	e.kustomization("secrets", "./secrets", func(spec *kustomizev1.KustomizationSpec) { spec.Wait = true })
	e.kustomization("app", "./app", func(spec *kustomizev1.KustomizationSpec) {
		spec.DependsOn = []kustomizev1.DependencyReference{{Name: "secrets"}}
	})
	e.await(func() error { return e.load(e.objectRef("new")) })
	e.reconcile("local")
	e.absent(app)

	turns := 0
	e.await(func() error {
		if e.load(e.secretRef("new")) == nil {
			return nil
		}
		turn <- struct{}{}
		turns++
		return errors.New("not yet")
	})
	e.Less(turns, polling/4, "the new object did not go first")
	close(turn)
	e.await(func() error { return e.load(app) })
}
