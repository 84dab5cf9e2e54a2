package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/hashicorp/vault/api"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

func (v *vault) write(path string, data map[string]any) *api.Secret {
	v.e.t.Helper()
	answer, err := v.Logical().Write(path, data)
	v.e.NoError(err)
	return answer
}

// account creates a ServiceAccount, binds a ClusterRole to it unless that is "", and returns a token for the API server.
func (e *env) account(name, clusterRole string) string {
	e.apply("apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: " + name + "}\n")
	if clusterRole != "" {
		e.NoError(e.c.Apply(ctx, "", fmt.Sprintf("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: %s-%s}\n"+
			"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %q}\nsubjects: [{kind: ServiceAccount, namespace: %[1]s, name: %[2]s}]\n", e.ns, name, clusterRole)))
	}
	token := &authenticationv1.TokenRequest{}
	e.NoError(e.c.Client.SubResource("token").Create(ctx, &corev1.ServiceAccount{ObjectMeta: e.meta(name)}, token))
	return token.Status.Token
}

// enable sets up an auth method that admits ServiceAccount "app" of a namespace,
// or an AppRole, and returns its mount and a backend's settings for it.
func (v *vault) enable(method, namespace string) (mount, settings string) {
	e := v.e
	mount = v.folder + "-" + method
	e.NoError(v.Sys().EnableAuthWithOptions(mount, &api.EnableAuthOptions{Type: method}))
	config, role := "auth/"+mount+"/config", "auth/"+mount+"/role/app"
	switch method {
	case "kubernetes":
		v.write(config, map[string]any{"kubernetes_host": e.c.Config.Host, "kubernetes_ca_cert": string(e.c.Config.CAData),
			"disable_local_ca_jwt": true, "token_reviewer_jwt": e.account("reviewer", "system:auth-delegator")})
		v.write(role, map[string]any{"bound_service_account_names": "app", "bound_service_account_namespaces": namespace, "audience": "vault", "token_policies": v.folder})
	case "jwt":
		v.write(config, map[string]any{"jwt_validation_pubkeys": []string{e.c.TokenSigner}})
		v.write(role, map[string]any{"role_type": "jwt", "user_claim": "sub", "bound_subject": "system:serviceaccount:" + namespace + ":app", "bound_audiences": "vault", "token_policies": v.folder})
	case "approle":
		v.write(role, map[string]any{"role_id": "app", "token_policies": v.folder, "token_no_default_policy": true})
		e.createSecret("approle", keys{"id": v.write(role+"/secret-id", nil).Data["secret_id"].(string)})
		return mount, "auth: {appRole: {mount: " + mount + ", roleID: app, secretIDRef: {name: approle, key: id}}}"
	}
	return mount, "auth: {" + method + ": {mount: " + mount + ", role: app, serviceAccountRef: {name: app}}}"
}

func TestVaultLogins(t *testing.T) {
	for _, method := range []string{"kubernetes", "jwt", "approle"} {
		t.Run(method, func(t *testing.T) {
			e := setup(t)
			v := e.withVault()
			e.account("app", "")
			mount, settings := v.enable(method, e.ns)
			e.apply(v.backend("vault", settings))
			e.awaitBackend("vault", meta.SucceededReason, "")

			for i := range 10 {
				e.declare(fmt.Sprint("db-", i), v.stored(fmt.Sprint("db-", i), 1))
			}
			for i := range 10 {
				e.ready(fmt.Sprint("db-", i))
			}
			e.declare("denied", `{values: {a: {fromStore: {backendRef: {name: vault}, key: not/ours}}}}`)
			e.fails("denied", v1alpha1.AccessDeniedReason)
			e.Equal(1, v.count("/login"))

			e.NoError(v.Sys().RevokePrefix("auth/" + mount))
			v.awaitReads("db-0", 3)
			e.publish("db-0", v.stored("db-0", 2))
			e.Equal(2, v.count("/login"), "one more after the token was revoked")
		})
	}
}

func TestVaultRefusesAnotherServiceAccount(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	_, settings := v.enable("kubernetes", "another-namespace")
	e.apply(v.backend("vault", settings))
	e.awaitBackend("vault", v1alpha1.BackendNotReadyReason, "ServiceAccount/"+e.ns+"/app does not exist")
	e.account("app", "")
	e.awaitBackend("vault", v1alpha1.BackendNotReadyReason, "Vault refused the login")
}

func TestVaultMountMustBeVersion2(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	e.NoError(v.Sys().Mount(e.ns, &api.MountInput{Type: "kv"}))
	e.patch(e.secretRef("vault"), "test", `{"stringData":{"token":"`+v.Token()+`"}}`)
	e.apply(v.backend("vault", "mount: "+e.ns+", auth: {tokenSecretRef: {name: vault, key: token}}"))
	e.declare("db", v.stored("db", 1))
	e.awaitEvent("db", "is not a KV version 2 engine")
	e.Zero(v.count("PUT "))
}

// Namespaces are a paid feature of Vault, so only the header can be checked.
func TestVaultGetsTheBackendsNamespaceAndNothingOfTheControllers(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	v := e.withVault()
	e.account("app", "")
	_, settings := v.enable("jwt", e.ns)
	e.apply(v.backend("vault", "namespace: team/a, "+settings))
	var wrong atomic.Int32
	v.interfere(func(w http.ResponseWriter, r *http.Request, forward func(http.ResponseWriter)) {
		if r.Header.Get("X-Vault-Namespace") != "team/a" || strings.Contains(fmt.Sprint(r.Header), "ambient") {
			wrong.Add(1)
		}
		r.Header.Del("X-Vault-Namespace")
		forward(w)
	})
	e.run(cluster.Controller{Only: e.ns, Env: []string{"VAULT_TOKEN=ambient", "VAULT_NAMESPACE=ambient", `VAULT_HEADERS={"Extra":"ambient"}`, "VAULT_AGENT_ADDR=http://127.0.0.1:1"}})
	e.publish("db", v.stored("db", 1))
	e.Zero(wrong.Load())
}
