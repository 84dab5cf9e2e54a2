package e2e

import (
	"errors"
	"fmt"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// Every test ends with noLeaks. These two try to cause one.

const planted = "PlantedValue7fc1e9d2"

func TestFailingTemplatesLeakNothing(t *testing.T) {
	e := setup(t)
	e.createSecret("db", keys{"a": planted})
	for _, template := range []string{
		`{{ value .a }}`, `{{ index . .a }}`, `{{ range .a }}{{ end }}`, `{{ .a.field }}`, `{{ .a | fromJson }}`,
		`{{ printf "!%s" .a | b64dec }}`, `{{ required .a "" }}`, `{{ repeat .a .a }}`, `{{ eq .a 1 }}`, `{{ call .a }}`, `{{ slice .a .a }}`,
	} {
		e.declare("db", fmt.Sprintf(`{values: {a: {existing: {}}}, secret: {template: {t: %q}}}`, template))
		e.fails("db", v1alpha1.TemplateFailedReason)
		e.noLeaks(planted)
	}
}

// policy installs an admission policy that quotes the Secret when it objects to the label "refuse".
func (e *env) policy(action string) {
	name := e.ns + "-quotes"
	e.NoError(e.c.Apply(ctx, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}}
    objectSelector: {matchLabels: {refuse: "yes"}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [secrets]}]
  validations: [{expression: "false", messageExpression: "'I saw ' + string(object.data.a)"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [%[3]s]}
`, name, e.ns, action)))
	e.await(func() error {
		probe := &corev1.Secret{ObjectMeta: e.meta("probe"), StringData: keys{"a": "x"}}
		probe.Labels = keys{"refuse": "yes"}
		if err := e.c.Client.Create(ctx, probe, client.DryRunAll); (err != nil) != (action == "Deny") {
			return errors.New("the policy is not in force yet")
		} else if err != nil {
			e.ErrorContains(err, "I saw ")
		}
		return nil
	})
}

func TestRefusedWritesLeakAndLoseNothing(t *testing.T) {
	e := setup(t)
	e.policy("Deny")
	e.createSecret("db", keys{"a": planted})
	e.declare("db", `{values: {a: {existing: {}}}, secret: {labels: {refuse: "yes"}}}`)
	e.fails("db", meta.ReconciliationFailedReason, `cannot apply Secret "db"`, "ValidatingAdmissionPolicy '"+e.ns+"-quotes'")

	e.publish("frozen", `{values: {a: {uuid: {}}}, secret: {immutable: true}}`)
	e.declare("frozen", `{values: {a: {uuid: {}, rotation: {revision: 1}}}, secret: {immutable: true, labels: {refuse: "yes"}}}`)
	e.fails("frozen", meta.ReconciliationFailedReason, "cannot recreate")
	e.Equal(1, e.writes("frozen"), "it is not deleted while its successor would be refused")

	e.policy("Warn")
	e.ready("db")
	e.EqualValues(2, valueStatus(e.ready("frozen"), "a").Version)
	e.noLeaks(planted)
}
