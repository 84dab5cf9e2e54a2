package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/cli/doctor"
)

func TestObjectsThatShareAStoredValueAreWarned(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	spec := func(value string) string {
		return fmt.Sprintf(`{values: {%s: {password: {}}}, stores: [{%s}]}`, value, v.at("app"))
	}
	awaitWarning := func(name string, want bool) string {
		return conditions.GetMessage(e.awaitObject(name, func(obj *v1alpha1.GeneratedSecret) bool {
			return conditions.IsReady(obj) && conditions.IsTrue(obj, v1alpha1.SharedEntryCondition) == want
		}), v1alpha1.SharedEntryCondition)
	}
	e.deploy(files{"apps/db.yaml": manifest("db", spec("password"))})
	e.ready("db")
	e.publish("cache", spec("password"))
	e.Contains(awaitWarning("db", true), `"cache"`)
	e.Contains(awaitWarning("cache", true), `"db"`)
	for _, name := range []string{"db", "cache"} {
		e.Equal(corev1.EventTypeWarning, e.awaitEvent(name, "also keep").Type)
		e.reconcile(name)
		e.Len(slices.DeleteFunc(e.events(name), func(event corev1.Event) bool { return event.Reason != v1alpha1.SharedValueReason }), 1)
	}

	findings := decoded[diagnosis](e, e.cli(3, "doctor", "-o", "json")).Findings
	i := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Check == "shared-entry" })
	e.GreaterOrEqual(i, 0)
	e.Len(findings[i].Objects, 2)

	t.Log("The warning goes when the other object is edited or deleted.")
	e.publish("cache", spec("another"))
	awaitWarning("db", false)
	awaitWarning("cache", false)
	e.publish("cache", spec("password"))
	awaitWarning("db", true)
	e.delete(e.objectRef("cache"))
	awaitWarning("db", false)

	e.foresee(files{"apps/queue.yaml": manifest("queue", spec("password"))}, "generated queue/password", "shared db", "shared queue")
}
