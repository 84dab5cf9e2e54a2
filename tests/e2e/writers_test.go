package e2e

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const certManager = "cert-manager-certificates-issuing"

// writePair gives Secret "tls" a certificate and its key in one write, with no owner reference.
func (e *env) writePair(manager, generation string) keys {
	data := keys{"tls.crt": generation + "-certificate", "tls.key": generation + "-private-key"}
	if e.load(e.secretRef("tls")) != nil {
		e.NoError(e.c.Client.Create(ctx, &corev1.Secret{ObjectMeta: e.meta("tls"), StringData: data, Type: corev1.SecretTypeTLS}, client.FieldOwner(manager)))
	} else {
		e.patch(e.secretRef("tls"), manager, fmt.Sprintf(`{"stringData":{"tls.crt":%q,"tls.key":%q}}`, data["tls.crt"], data["tls.key"]))
	}
	return data
}

// pairsMatch requires that a Secret never had a certificate beside the key of another.
func (e *env) pairsMatch(name string) {
	e.t.Helper()
	for _, event := range e.seen() {
		if s := event.Object.(*corev1.Secret); s.Name == name {
			e.Equal(s.Data["tls.crt"][:3], s.Data["tls.key"][:3], "Secret %s at version %s", name, s.ResourceVersion)
		}
	}
}

const readsPair = `{values: {tls.crt: {fromSecret: {name: tls}}, tls.key: {fromSecret: {name: tls}}}}`

func TestAnExistingValueFollowsAProgramThatIsNoOwner(t *testing.T) {
	e := setup(t)
	e.writePair(certManager, "first")
	e.publish("tls", `{values: {tls.crt: {existing: {}}}}`)
	e.publish("reader", readsPair)
	backup := get(e, e.secretRef("tls"))

	renewed := e.writePair(certManager, "second")
	e.awaitRecorded("tls", "tls.crt", renewed["tls.crt"])
	e.awaitData("reader", renewed)

	t.Log("Half of a renewal by hand is not undone, and the reader waits.")
	byHand := e.writePair("kubectl-edit", "third")
	e.fails("tls", v1alpha1.SecretConflictReason, "together with")
	e.reconcile("reader")
	e.Equal(renewed, e.data("reader"))
	e.cli(0, "resolve", "tls", "--take", "secret", "--yes")
	e.awaitData("reader", byHand)

	t.Log("Nor is an old backup followed, though it has the program's field manager.")
	time.Sleep(time.Second) // Kubernetes has its times in seconds.
	e.whileDown(func() {
		e.delete(e.secretRef("tls"))
		backup.ResourceVersion, backup.UID = "", ""
		e.NoError(e.c.Client.Create(ctx, backup.DeepCopy(), client.FieldOwner("velero-server")))
		restored := get(e, e.secretRef("tls"))
		restored.ManagedFields = backup.ManagedFields
		e.NoError(e.c.Client.Update(ctx, restored, client.FieldOwner("velero-server")))
	})
	e.fails("tls", v1alpha1.SecretConflictReason, "together with")
	e.Equal(byHand["tls.crt"], e.value("tls", "tls.crt"))
	e.pairsMatch("tls")
	e.pairsMatch("reader")

	t.Log("The next renewal ends that, and the key stays when it is no longer declared.")
	renewed = e.writePair(certManager, "fourth")
	e.awaitData("reader", renewed)
	e.Equal(renewed["tls.crt"], e.publish("tls", `{values: {tls.key: {existing: {}}}}`)["tls.crt"])
}

func TestALockOnOneKeyHoldsBackThoseWrittenWithIt(t *testing.T) {
	e := setup(t)
	first := e.writePair(certManager, "first")
	e.publish("tls", `{values: {tls.crt: {existing: {}}, tls.key: {existing: {}, rotation: {locked: true}}}}`)
	e.writePair(certManager, "second")
	e.fails("tls", v1alpha1.SecretConflictReason, "is locked")
	e.Equal(first["tls.crt"], e.value("tls", "tls.crt"))

	e.cli(0, "resolve", "tls", "--value", "tls.key", "--take", "record", "--yes")
	e.Equal(first, e.data("tls"))
	e.pairsMatch("tls")
}

func TestReadersSeeOnlyWhatWasPublished(t *testing.T) {
	e := setup(t)
	source := `{values: {password: {password: {}, rotation: {revision: %d}}}, secret: {template: {url: "db://{{ .password }}"}}, suspend: %t}`
	e.publish("db", fmt.Sprintf(source, 0, false))
	old := e.backup(e.secretRef("db"))
	data := e.publish("db", fmt.Sprintf(source, 1, false))
	e.publish("reader", `{values: {password: {fromSecret: {name: db}}}}`)
	e.publish("url-reader", `{values: {url: {fromSecret: {name: db}}}}`)

	// Suspended, the source leaves each of these in place for as long as the readers need.
	e.publish("db", fmt.Sprintf(source, 1, true))
	for _, harm := range []func(){
		func() { e.patch(e.secretRef("db"), "kubectl-edit", `{"stringData":{"password":"typo","url":"typo"}}`) },
		func() { e.restore(old) },
		func() {
			e.NoError(e.c.Client.Update(ctx, &corev1.Secret{ObjectMeta: e.meta("db"), StringData: keys{"password": "typo", "url": "typo"}}, client.FieldOwner("kubectl-replace")))
		},
	} {
		harm()
		e.reconcile("reader")
		e.reconcile("url-reader")
	}
	e.Equal(data, e.publish("db", fmt.Sprintf(source, 1, false)))
	e.ready("reader")
	e.Equal([]string{data["password"]}, e.history("reader", "password"))
	e.Equal([]string{data["url"]}, e.history("url-reader", "url"))
}

func TestAProgramThatAppliesWithoutForceCanGoOn(t *testing.T) {
	e := setup(t)
	apply := func(token string) {
		secret := corev1ac.Secret("db", e.ns).WithData(map[string][]byte{"token": []byte(token)})
		e.NoError(e.c.Client.Apply(ctx, secret, client.FieldOwner("refresher")))
	}
	apply("the-first-token")
	e.publish("db", `{values: {token: {existing: {}}}}`)
	e.publish("reader", `{values: {token: {fromSecret: {name: db}}}}`)
	for _, token := range []string{"the-second-token", "the-third-token"} {
		apply(token)
		e.awaitData("reader", keys{"token": token})
	}
}

func TestConsentCountsOnceItsSpecIsPublished(t *testing.T) {
	root := wholeCluster(t)
	db, shop := root.in(t, "db"), root.in(t, "shop")
	db.publish("db", `{values: {password: {password: {}}, admin: {password: {}}}}`)
	shop.declare("app", `{values: {admin: {fromSecret: {namespace: db, name: db}}}}`)
	db.declare("db", `{values: {password: {password: {}}, x: {existing: {}}}, shareWith: {namespaces: [shop]}}`)
	db.fails("db", v1alpha1.ValueMissingReason)
	shop.reconcile("app")
	shop.absent(shop.secretRef("app"))
}
