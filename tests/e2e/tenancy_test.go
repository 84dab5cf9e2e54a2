package e2e

import (
	"fmt"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

// clusterWide returns an environment whose controller watches all namespaces.
// Its test must not be parallel, so that no other controller is running.
func clusterWide(t *testing.T) *env {
	e := newEnv(t, shared)
	e.run(cluster.Controller{})
	return e
}

// share declares a ClusterSecretBackend that is named after the test's namespace.
func (e *env) share(spec string) (ref string) {
	e.NoError(e.c.Apply(ctx, "", fmt.Sprintf("apiVersion: holdfast.dev/v1alpha1\nkind: ClusterSecretBackend\nmetadata: {name: %s}\nspec: {%s}\n", e.ns, spec)))
	return "backendRef: {kind: ClusterSecretBackend, name: " + e.ns + "}"
}

func TestADeletedNamespaceComesBackFromGit(t *testing.T) {
	e := clusterWide(t)
	app := e.ns + "-app"
	v := e.withVault()
	_, login := v.enable("kubernetes", app)
	setAside := e.share("namespaces: [" + app + "], kubernetes: {namespace: " + e.ns + "}")
	const values = `values: {a: {password: {}, rotation: {revision: 3}}, h: {bytes: {encoding: raw}, hidden: true}}, secret: {template: {t: "{{.h}}"}}`
	e.deploy(files{
		"apps/namespace.yaml": "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + app + "}\n---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: app}\n",
		"apps/vault.yaml":     backendManifest("vault", "vault: {insecure: true, address: "+v.Address()+", "+login+"}"),
		"apps/one.yaml":       manifest("in-vault", "{"+values+", stores: [{"+v.at("db")+"}]}"),
		"apps/two.yaml":       manifest("set-aside", "{"+values+", stores: [{"+setAside+", key: "+app+"/db}]}"),
	}, func(spec *kustomizev1.KustomizationSpec) { spec.TargetNamespace, spec.Wait = app, true })

	snapshot := func() (data []keys) {
		for _, name := range []string{"in-vault", "set-aside"} {
			data = append(data, dataOf(get(e, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: app, Name: name}})))
		}
		return data
	}
	before := snapshot()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: app}}
	e.delete(namespace)
	e.awaitGone(namespace)
	e.sync("apps")

	e.Equal(before, snapshot())
	v.holds("db", 1, keys{"a": before[0]["a"]})
	e.Equal(1, e.writes(app+".db"))
	e.Equal(before[1]["t"], e.data(app + ".db")["h"])
	e.True(conditions.IsReady(get(e, &v1alpha1.ClusterSecretBackend{ObjectMeta: metav1.ObjectMeta{Name: e.ns}})))
}

func TestATenantStaysInItsPrefix(t *testing.T) {
	e := clusterWide(t)
	tenant, outsider := newEnv(t, shared), newEnv(t, shared)
	v := e.withVault()
	ref := e.share(fmt.Sprintf("namespaces: [%s], keyPrefix: %s/, sharedPaths: [%[2]s/shared], vault: {address: %s, "+
		"caSecretRef: {namespace: %[2]s, name: vault, key: ca.crt}, auth: {tokenSecretRef: {namespace: %[2]s, name: vault, key: token}}}", tenant.ns, e.ns, v.front.URL))
	for _, key := range []string{"other/db", "shared/smtp", "shared-not/db", tenant.ns + "x/db"} {
		v.put(key, map[string]any{"value": "stored-at-" + key})
	}
	read := func(key string) string { return fmt.Sprintf(`{values: {a: {fromStore: {%s, key: %q}}}}`, ref, key) }
	write := func(key string) string {
		return fmt.Sprintf(`{values: {a: {uuid: {}}}, stores: [{%s, key: %q}]}`, ref, key)
	}

	own := v.key(tenant.ns)
	tenant.publish("own", write(own+"/db"))
	e.Equal("stored-at-shared/smtp", tenant.publish("shared", read(v.key("shared/smtp")))["a"])
	allowed := v.count("/data/")

	for reason, spellings := range map[string][]string{
		v1alpha1.AccessDeniedReason: {v.key("other/db"), v.key("shared-not/db"), own + "x/db", own, "secret/data/" + v.key("other/db")},
		v1alpha1.InvalidSpecReason: {
			own + "/../other/db", own + "/%2e%2e/other/db", own + `/..\db`, own + "/./../other/db", own + "//db", own + "/..;/other/db",
			own + "/db?version=1", own + "/db\n", "/" + own + "/db", v.key("shared/../other/db"),
		},
	} {
		for _, key := range spellings {
			for _, spec := range []string{read(key), write(key)} {
				tenant.declare("outside", spec)
				tenant.fails("outside", reason)
			}
		}
	}
	tenant.declare("outside", write(v.key("shared/smtp")))
	tenant.fails("outside", v1alpha1.AccessDeniedReason, "may write only keys that start with")
	outsider.declare("db", read(v.key("shared/smtp")))
	outsider.fails("db", v1alpha1.AccessDeniedReason, "does not list")
	e.Equal(allowed, v.count("/data/"), "a refused key reached Vault")

	e.patch(&v1alpha1.ClusterSecretBackend{ObjectMeta: metav1.ObjectMeta{Name: e.ns}}, "test", `{"spec":{"namespaces":["`+outsider.ns+`"]}}`)
	outsider.ready("db")
	tenant.fails("shared", v1alpha1.AccessDeniedReason)
}

func TestNoBackendGetsTheControllersIdentity(t *testing.T) {
	e := clusterWide(t)
	v := e.withVault()
	e.awaitBackend("vault", meta.SucceededReason, "")
	before := v.count("")
	address := "vault: {insecure: true, address: " + v.front.URL + ", "
	asController := "auth: {jwt: {role: any, serviceAccountRef: {name: holdfast-controller, namespace: " + cluster.Namespace + "}}}}"

	for spec, message := range (keys{
		address + asController: "names another namespace",
		address + "auth: {tokenSecretRef: {name: any, namespace: kube-system, key: token}}}": "names another namespace",
		"kubernetes: {namespace: " + cluster.Namespace + "}":                                 "only a ClusterSecretBackend",
	}) {
		e.apply(backendManifest("bad", spec))
		e.awaitBackend("bad", v1alpha1.InvalidSpecReason, message)
	}

	token := &corev1.Secret{ObjectMeta: e.meta("legacy"), Type: corev1.SecretTypeServiceAccountToken, StringData: keys{"token": "for-the-api-server"}}
	token.Annotations = keys{corev1.ServiceAccountNameKey: "default"}
	e.NoError(e.c.Client.Create(ctx, token))
	e.apply(v.backend("bad", "auth: {tokenSecretRef: {name: legacy, key: token}}"))
	e.awaitBackend("bad", v1alpha1.BackendNotReadyReason, "which Holdfast sends nowhere")

	for i, user := range []string{"tokenFile: /nonexistent", "client-key: /nonexistent", "auth-provider: {name: oidc}", "exec: {command: /nonexistent}"} {
		name := fmt.Sprint("remote-", i)
		e.createSecret(name, keys{"config": e.kubeconfig(user)})
		e.apply(backendManifest(name, "kubernetes: {namespace: default, kubeConfigSecretRef: {name: "+name+", key: config}}"))
		e.awaitBackend(name, v1alpha1.BackendNotReadyReason, "names a plugin or a file")
	}

	beside := *e // Someone who may create backends in the controller's own namespace.
	beside.ns = cluster.Namespace
	beside.apply(backendManifest("bad", address+asController))
	beside.awaitBackend("bad", v1alpha1.AccessDeniedReason, "is the controller's own")
	e.Equal(before, v.count(""))
}

func TestKubernetesStoreInAnotherCluster(t *testing.T) {
	e := setup(t)
	remote := newEnv(t, shared) // Reached only through the kubeconfig.
	e.createSecret("remote", keys{"config": e.kubeconfig("token: " + remote.account("store", "edit"))})
	e.apply(backendManifest("cloud", "kubernetes: {namespace: "+remote.ns+", kubeConfigSecretRef: {name: remote, key: config}}"))
	e.publish("db", single("shop/db", 1))
	data := e.publish("db", single("shop/db", 2))
	e.forget("db")
	e.Equal(data, e.publish("db", single("shop/db", 2)))
	e.Equal(data["a"], remote.data("shop.db")["value"])
	e.Equal(2, remote.writes("shop.db"))
}
