package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// awaitChange waits until a key of Secret "db" has other bytes.
func (e *env) awaitChange(key, old string) {
	e.t.Helper()
	e.await(func() error {
		if s := e.secretRef("db"); e.load(s) != nil || string(s.Data[key]) == old {
			return fmt.Errorf("%s is as it was", key)
		}
		return nil
	})
}

func TestTheLastGoodSecretIsRepairedAndRenewedWhateverFails(t *testing.T) {
	for name, tc := range map[string]struct{ value, secret, more, reason string }{
		"a missing input":   {`x: {fromSecret: {name: nowhere}}`, `template: {t: "{{ .h }}{{ .x }}"}`, "", v1alpha1.KeyNotFoundReason},
		"a broken template": {"", `template: {t: "{{ .typo }}"}`, "", v1alpha1.TemplateFailedReason},
		"an invalid spec":   {`x: {password: {length: 2, digits: 3}}`, "", "", v1alpha1.InvalidSpecReason},
		"a missing store":   {"", "", "stores: [{backendRef: {name: nowhere}, key: db}]", v1alpha1.BackendNotReadyReason},
		"a held-up rename":  {`x: {existing: {}}`, "name: other", "", v1alpha1.ValueMissingReason},
	} {
		t.Run(name, func(t *testing.T) {
			e := setup(t)
			p, _, _ := e.withGrafana(directly)
			values := `a: {uuid: {}, rotation: {revision: %d}}, h: {uuid: {}, hidden: true}, tls: {certificate: {commonName: db, duration: 15s, renewBefore: 9s}},
				cred: {` + strings.Replace(p.source("shop"), "role: Editor", "role: Editor, lifetime: 12s", 1) + `}`
			data := e.publish("db", `{values: {`+fmt.Sprintf(values, 0)+`}, secret: {template: {t: "{{ .h }}"}}}`)
			e.declare("db", fmt.Sprintf(`{values: {%s, %s}, secret: {%s}, %s}`, fmt.Sprintf(values, 1), tc.value, tc.secret, tc.more))
			e.fails("db", tc.reason)

			e.delete(e.secretRef("db"))
			e.awaitChange("a", "")
			e.patch(e.secretRef("db"), "kubectl-edit", `{"stringData":{"t":"typo"}}`)
			e.awaitChange("t", "typo")
			e.awaitChange("tls.crt", data["tls.crt"])
			e.awaitChange("cred", data["cred"])

			now := e.data("db")
			e.True(p.works(now))
			e.Equal([]string{data["a"], data["t"], data["tls.key"]}, []string{now["a"], now["t"], now["tls.key"]})
			e.fails("db", tc.reason)
		})
	}
}

func TestACopyOfACertificateIsFollowedWhileAnotherInputIsMissing(t *testing.T) {
	e := setup(t)
	e.writePair(certManager, "first")
	first, second := e.opensslCA("First", nil, p256...), e.opensslCA("Second", nil, p256...)
	set := func(data keys) {
		e.patch(e.secretRef("tls"), certManager, fmt.Sprintf(`{"stringData":{"tls.crt":%q,"tls.key":%q}}`, data["tls.crt"], data["tls.key"]))
	}
	set(first)
	e.publish("reader", readsPair)
	e.declare("reader", strings.Replace(readsPair, "values: {", "values: {x: {fromSecret: {name: nowhere}}, ", 1))
	e.fails("reader", v1alpha1.KeyNotFoundReason)
	set(second)
	e.awaitData("reader", keys{"tls.crt": second["tls.crt"], "tls.key": second["tls.key"]})
}

func TestExpiredWinsOverARefusedWrite(t *testing.T) {
	e := setup(t)
	e.policy("Warn")
	e.publish("db", `{values: {a: {uuid: {}}, tls: {certificate: {commonName: db, duration: 12s, renewBefore: 3s}}}, secret: {labels: {refuse: "yes"}}}`)
	e.policy("Deny")
	e.fails("db", v1alpha1.ExpiredReason, `expired at`, `cannot apply Secret "db"`)
	e.policy("Warn")
	e.ready("db")

	e.Regexp(`--max-retry-delay duration .*\(default 1m0s\)`, e.command("", controllerPath, "--help").err)
}

func TestARecordGetsTheLabelsThatAPolicyDemands(t *testing.T) {
	e := setup(t, "--record-labels=cluster=test")
	name := e.ns + "-labels"
	e.NoError(e.c.Apply(ctx, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [secrets]}]
  validations: [{expression: "object.metadata.name.startsWith('marker-') || has(object.metadata.labels) && 'team' in object.metadata.labels"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`, name, e.ns)))
	e.await(func() error {
		if e.c.Client.Create(ctx, &corev1.Secret{ObjectMeta: e.meta("probe")}, client.DryRunAll) == nil {
			return errors.New("the policy is not in force yet")
		}
		return nil
	})
	const spec = `{values: {a: {uuid: {}}}, secret: {labels: {team: shop, selected: "yes"}, recordLabels: {%s}}}`
	e.declare("db", fmt.Sprintf(spec, ""))
	e.fails("db", meta.ReconciliationFailedReason, "spec.secret.recordLabels")
	e.publish("db", fmt.Sprintf(spec, "team: shop, old: label"))
	e.publish("db", fmt.Sprintf(spec, "team: shop"))
	e.Equal(keys{"team": "shop", "cluster": "test", "app.kubernetes.io/managed-by": "holdfast"}, get(e, e.recordRef("db")).Labels)
	e.Equal(1, e.writes("db"))
	e.patch(e.recordRef("db"), "kubectl-label", `{"metadata":{"labels":{"cluster":null}}}`)
	e.reconcile("db")
	e.Equal("test", get(e, e.recordRef("db")).Labels["cluster"])
	e.declare("db", fmt.Sprintf(spec, "team: not valid"))
	e.fails("db", v1alpha1.InvalidSpecReason, "spec.secret.recordLabels[team]")
}
