package e2e

import (
	"bytes"
	"os"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

// The fixture is what the controller of the first release left in two namespaces, with field managers and status:
// values of every kind, a rotation in its grace period, a rename, an adopted Secret, a reader, a store and a credential.
func TestTheStateOfFormat1OpensWithNoWriteToASecret(t *testing.T) {
	e := newEnvIn(t, shared, "released")
	e.NoError(shared.CreateNamespace(ctx, "released-store"))
	e.withGrafana(directly)
	text, err := os.ReadFile("testdata/format-1.yaml")
	e.NoError(err)
	objects, err := ssautils.ReadObjects(bytes.NewReader(text))
	e.NoError(err)
	var declared, secrets []*unstructured.Unstructured
	for _, obj := range objects {
		status := obj.Object["status"]
		e.NoError(shared.Client.Create(ctx, obj))
		if obj.GetKind() == v1alpha1.GeneratedSecretKind {
			obj.Object["status"], declared = status, append(declared, obj)
			e.NoError(shared.Client.Status().Update(ctx, obj))
		} else if obj.GetKind() == "Secret" && !record.IsName(obj.GetName()) {
			secrets = append(secrets, obj)
		}
	}
	e.Len(declared, 9)

	e.run(cluster.Controller{})
	for _, obj := range declared {
		want := meta.SucceededReason
		if obj.GetName() == "issued" {
			want = v1alpha1.ExpiredReason // This Grafana is not the one that issued it.
		}
		e.Equal(want, conditions.GetReason(e.reconcile(obj.GetName()), meta.ReadyCondition), obj.GetName())
	}
	for _, secret := range secrets {
		e.Equal(secret.GetResourceVersion(), get(e, secret.DeepCopy()).GetResourceVersion(), "Secret %s was written", secret.GetName())
	}

	t.Log("It is whole: each Secret comes back from its record, hidden and previous values included.")
	for _, name := range []string{"kinds", "rotated", "after-rename"} {
		data := e.data(name)
		e.delete(e.secretRef(name))
		e.awaitData(name, data)
	}
}
