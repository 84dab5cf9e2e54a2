package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// No pod runs here. Each restart is a new generation of the workload, and the tests write its status.

func workloadManifest(kind string) string {
	return "apiVersion: apps/v1\nkind: " + kind + `
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}, annotations: {from: git}}
    spec: {containers: [{name: app, image: app}]}
`
}

func (e *env) workload(kind string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind(kind))
	u.SetNamespace(e.ns)
	u.SetName("app")
	return get(e, u)
}

func (e *env) awaitRestarts(kind string, n int64) {
	e.t.Helper()
	e.await(func() error {
		if got := e.workload(kind).GetGeneration() - 1; got != n {
			return fmt.Errorf("%s was restarted %d times, not %d", kind, got, n)
		}
		return nil
	})
}

var rolledOut = keys{
	"Deployment": `"replicas":1,"updatedReplicas":1,"readyReplicas":1,"availableReplicas":1,` +
		`"conditions":[{"type":"Available","status":"True"},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]`,
	"StatefulSet": `"replicas":1,"updatedReplicas":1,"readyReplicas":1,"currentReplicas":1,"currentRevision":"r","updateRevision":"r"`,
	"DaemonSet":   `"desiredNumberScheduled":1,"currentNumberScheduled":1,"updatedNumberScheduled":1,"numberAvailable":1,"numberReady":1`,
}

func (e *env) setWorkloadStatus(kind, status string) {
	u := e.workload(kind)
	e.NoError(e.c.Client.Status().Patch(ctx, u, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"observedGeneration":%d,%s}}`, u.GetGeneration(), status))))
}

func (e *env) awaitRollout(reason string) *v1alpha1.GeneratedSecret {
	e.t.Helper()
	return e.awaitObject("db", func(obj *v1alpha1.GeneratedSecret) bool {
		return conditions.GetReason(obj, v1alpha1.RollingOutCondition) == reason
	})
}

func TestOneRestartPerChangeAndFluxLeavesItAlone(t *testing.T) {
	e := setup(t)
	spec := func(revision int, more string) files {
		return files{"apps/db.yaml": manifest("db", fmt.Sprintf(`{values: {a: {uuid: {}, rotation: {revision: %d}}, b: {uuid: {}}}, secret: {%s},
  rollout: [{kind: Deployment, name: app}, {kind: StatefulSet, name: app}, {kind: DaemonSet, name: app}]}`, revision, more))}
	}
	restarts := func(n int64) {
		e.t.Helper()
		e.ready("db")
		for kind, status := range rolledOut {
			e.awaitRestarts(kind, n)
			e.setWorkloadStatus(kind, status)
		}
		e.awaitRollout("")
		e.sync("apps", "apps")
		e.reconcile("db")
		for kind := range rolledOut {
			e.Equal(n+1, e.workload(kind).GetGeneration(), kind)
		}
	}
	e.createSecret("db", keys{"a": "adopted"})
	all := spec(0, "")
	for kind := range rolledOut {
		all["apps/"+kind+".yaml"] = workloadManifest(kind)
	}
	e.deploy(all, forced)
	restarts(0)

	e.update(spec(1, ""))
	restarts(1)

	e.update(spec(1, "labels: {new: label}"))
	data := e.data("db")
	e.patch(e.secretRef("db"), "kubectl-edit", `{"stringData":{"a":"edited"}}`)
	e.awaitData("db", data)
	for _, lost := range []client.Object{e.secretRef("db"), e.recordRef("db")} {
		e.whileDown(func() { e.delete(lost); e.clearStatus("db") })
		e.ready("db")
	}
	restarts(1)

	e.update(spec(1, "template: {t: text}"))
	restarts(2)
}

func TestTheGracePeriodWaitsForTheRollout(t *testing.T) {
	e := setup(t)
	p, grafana, _ := e.withGrafana(directly)
	e.apply(workloadManifest("Deployment"))
	e.setWorkloadStatus("Deployment", rolledOut["Deployment"])
	const rollout = "rollout: [{kind: Deployment, name: app}, %s]"
	old := e.publish("db", p.spec("shop", "gracePeriod: 0s", fmt.Sprintf(rollout, "")))

	e.publish("db", p.spec("shop", "gracePeriod: 0s, revision: 1", fmt.Sprintf(rollout, "{kind: DaemonSet, name: typo}")))
	e.awaitRestarts("Deployment", 1)
	e.awaitEvent("db", "DaemonSet/typo does not exist")

	e.setWorkloadStatus("Deployment", `"conditions":[{"type":"Progressing","status":"False","reason":"ProgressDeadlineExceeded"}]`)
	e.publish("db", p.spec("shop", "gracePeriod: 0s, revision: 1, every: 1s", fmt.Sprintf(rollout, "")))
	e.Contains(conditions.GetMessage(e.awaitRollout(v1alpha1.RolloutStuckReason), v1alpha1.RollingOutCondition), "progress deadline")
	e.whileDown(func() { time.Sleep(2 * time.Second) })
	e.reconcile("db")
	e.True(p.works(old))
	e.Equal(2, grafana.Issued(), "timed rotation waits too")

	e.publish("db", p.spec("shop", "gracePeriod: 0s, revision: 1", fmt.Sprintf(rollout, "")))
	e.setWorkloadStatus("Deployment", rolledOut["Deployment"])
	e.reconcile("db")
	e.awaitCredentials("db", inUse)
	e.False(p.works(old))
	e.awaitRestarts("Deployment", 1)
}

func TestAReturnOrARestoreStillRestarts(t *testing.T) {
	e := setup(t)
	p, _, _ := e.withGrafana(directly)
	e.apply(workloadManifest("Deployment"))
	spec := func(revision int) string {
		return p.spec("shop", fmt.Sprintf("revision: %d, gracePeriod: 1h", revision), "deletionPolicy: Delete, rollout: [{kind: Deployment, name: app}]")
	}
	roll := func(restarts int64) {
		e.awaitRestarts("Deployment", restarts)
		e.setWorkloadStatus("Deployment", rolledOut["Deployment"])
		e.awaitRollout("")
	}
	e.publish("db", spec(0))
	id := e.credentialID()
	e.delete(e.objectRef("db"))
	e.awaitGone(e.objectRef("db"))
	e.publish("db", spec(0))
	e.await(func() error {
		if deadline := get(e, e.credentialRef(id)).Spec.RevokeAt; deadline != "" {
			return fmt.Errorf("what the pods still use is to be revoked at %s", deadline)
		}
		return nil
	})
	roll(1)

	secret, record := e.backup(e.secretRef("db")), e.backup(e.recordRef("db"))
	e.publish("db", spec(1))
	roll(2)
	e.whileDown(func() { e.restore(secret, record); e.clearStatus("db") })
	roll(3)
}
