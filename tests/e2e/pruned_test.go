package e2e

import (
	"flag"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

var outage = flag.Duration("outage", time.Second, "how long the controller stays paused or stopped after a commit that prunes Secrets")

func plainSecret(name, stringData string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: {%s}\n---\n", name, stringData)
}

func TestSecretsLeaveGitInOneCommit(t *testing.T) {
	const secrets = 200
	signal := func(e *env, s syscall.Signal) { e.NoError(syscall.Kill(e.controller.PID(), s)) }
	for name, around := range map[string]func(e *env, commit func()){
		"running": func(_ *env, commit func()) { commit() },
		"paused": func(e *env, commit func()) {
			signal(e, syscall.SIGSTOP)
			commit()
			time.Sleep(*outage)
			signal(e, syscall.SIGCONT)
		},
		"stopped": func(e *env, commit func()) { e.whileDown(func() { commit(); time.Sleep(*outage) }) },
	} {
		t.Run(name, func(t *testing.T) {
			e := setup(t)
			var inGit, declared strings.Builder
			for i := 1; i < secrets; i++ {
				inGit.WriteString(plainSecret(fmt.Sprint("db-", i), fmt.Sprint("password: from-git-", i)))
				declared.WriteString(manifest(fmt.Sprint("db-", i), onePassword) + "---\n")
			}
			e.deploy(files{"apps/db.yaml": inGit.String(), "apps/sops.yaml": e.encrypted("db-0", "password: from-git-0")}, decrypting)
			around(e, func() {
				e.update(files{"apps/db.yaml": declared.String(), "apps/sops.yaml": manifest("db-0", onePassword)})
			})
			for i := range secrets {
				name := fmt.Sprint("db-", i)
				e.Equal(v1alpha1.OriginAdopted, valueStatus(e.ready(name), "password").Origin)
				e.awaitData(name, keys{"password": fmt.Sprint("from-git-", i)})
			}
		})
	}
}

func TestOtherWaysOfLeavingInOneCommit(t *testing.T) {
	e := setup(t)
	owner := &corev1.ConfigMap{ObjectMeta: e.meta("external")}
	e.deploy(files{
		"apps/keys.yaml":     plainSecret("keys", "password: taken-out-of-git, user: stays-in-git"),
		"apps/early.yaml":    plainSecret("early", "password: pruned-earlier"),
		"apps/external.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: external}}\n",
	})
	owned := &corev1.Secret{ObjectMeta: e.meta("owned"), StringData: keys{"password": "from-an-operator"}}
	e.NoError(controllerutil.SetControllerReference(get(e, owner), owned, e.c.Client.Scheme()))
	e.NoError(e.c.Client.Create(ctx, owned, client.FieldOwner("external-secrets")))
	e.createSecret("by-hand", keys{"password": "meant-to-be-gone"})

	t.Log("A record that an earlier object left does not beat the bytes that Git has had since.")
	e.publish("again", onePassword)
	e.delete(e.objectRef("again"), e.secretRef("again"))
	existing := manifest("again", `{values: {password: {existing: {}}}}`)
	time.Sleep(time.Second) // Times are stored in whole seconds.
	e.update(files{"apps/again.yaml": plainSecret("again", "password: later-in-git")})
	e.update(files{"apps/again.yaml": existing})
	e.awaitData("again", keys{"password": "later-in-git"})

	t.Log("Nor does it where only that key leaves Git.")
	e.ready("again")
	e.update(files{"apps/again.yaml": ""})
	time.Sleep(time.Second)
	e.update(files{"apps/again.yaml": plainSecret("again", "password: later-still, user: stays-in-git")})
	e.whileDown(func() { e.update(files{"apps/again.yaml": plainSecret("again", "user: stays-in-git") + existing}) })
	e.awaitData("again", keys{"password": "later-still", "user": "stays-in-git"})

	e.whileDown(func() {
		// Secrets are far older than a commit takes.
		began := time.Now()
		for i := 0; time.Since(began) < 5*time.Second; i++ {
			e.patch(owner, "test", fmt.Sprintf(`{"data": {"version": "%d"}}`, i))
			time.Sleep(10 * time.Millisecond)
		}
		e.delete(e.secretRef("by-hand"))
		e.update(files{"apps/early.yaml": "", "apps/external.yaml": ""})
		e.awaitGone(owned)
		e.update(files{
			"apps/keys.yaml": plainSecret("keys", "user: stays-in-git") + manifest("keys", onePassword),
			"apps/late.yaml": strings.Join([]string{manifest("early", onePassword), manifest("owned", onePassword), manifest("by-hand", onePassword)}, "---\n"),
		})
		e.patch(e.secretRef("keys"), "reloader", `{"metadata": {"annotations": {"seen": "yes"}}}`)
	})
	for name, want := range (keys{"keys": "taken-out-of-git", "early": "pruned-earlier", "owned": "from-an-operator"}) {
		e.ready(name)
		e.Equal(want, e.data(name)["password"])
	}
	e.Equal(v1alpha1.OriginGenerated, valueStatus(e.ready("by-hand"), "password").Origin)
}

func TestAPrunedSecretThatCannotBeRead(t *testing.T) {
	t.Parallel()
	e := ownCluster(t, "etcd-compaction-interval=1s")
	e.controller = e.run(cluster.Controller{})
	byFlux := func(name string) *corev1.Secret {
		secret := &corev1.Secret{ObjectMeta: e.meta(name), StringData: keys{"password": "it-was-in-git"}}
		e.NoError(e.c.Client.Create(ctx, secret, client.FieldOwner("kustomize-controller")))
		return secret
	}
	e.publish("running", onePassword)
	e.delete(byFlux("entered"), byFlux("given-up"), byFlux("mistyped"))
	e.declare("mistyped", `{values: {password: {password: {length: 4, digits: 5}}}}`)
	e.fails("mistyped", v1alpha1.InvalidSpecReason)
	last := byFlux("afterwards")
	e.await(func() error {
		e.createSecret("tick-"+rand.String(8), nil)
		exactly := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: last.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchExact}}
		if err := e.c.Client.List(ctx, &corev1.SecretList{}, exactly); !apierrors.IsResourceExpired(err) {
			return fmt.Errorf("not compacted yet: %w", err)
		}
		return nil
	})

	for _, name := range []string{"entered", "given-up"} {
		e.declare(name, onePassword)
		e.fails(name, v1alpha1.SecretPrunedReason, "from Git's history")
	}
	e.controller.Kill()
	e.run(cluster.Controller{})
	e.Equal(v1alpha1.SecretPrunedReason, conditions.GetReason(e.reconcile("entered"), meta.ReadyCondition))
	e.absent(e.secretRef("entered"))
	e.declare("mistyped", onePassword)
	e.fails("mistyped", v1alpha1.SecretPrunedReason)
	e.answering("it-was-in-git\n", 0, "set", "entered", "--value", "password")
	e.Equal(keys{"password": "it-was-in-git"}, e.data("entered"))
	e.cli(0, "resolve", "given-up", "--take", "record", "--yes")
	e.Len(e.data("given-up")["password"], 32)
}

func TestASecretOfADeletedNamespaceIsNotAdopted(t *testing.T) {
	e := setup(t)
	e.publish("running", onePassword)
	e.NoError(e.c.Client.Create(ctx, &corev1.Secret{ObjectMeta: e.meta("db"), StringData: keys{"password": "of-the-earlier-tenant"}}, client.FieldOwner("kustomize-controller")))
	e.deleteNamespace()
	e.NoError(e.c.CreateNamespace(ctx, e.ns))
	e.NotEqual("of-the-earlier-tenant", e.publish("db", onePassword)["password"])
	e.whileDown(func() {
		e.NoError(e.c.Client.Create(ctx, &corev1.Secret{ObjectMeta: e.meta("unseen"), StringData: keys{"password": "of-the-earlier-tenant"}}, client.FieldOwner("kustomize-controller")))
		e.deleteNamespace()
		e.NoError(e.c.CreateNamespace(ctx, e.ns))
		e.declare("unseen", onePassword)
		e.patch(e.objectRef("unseen"), "kustomize-controller", `{"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"}}}`)
	})
	e.Equal(v1alpha1.OriginGenerated, valueStatus(e.ready("unseen"), "password").Origin)
}
