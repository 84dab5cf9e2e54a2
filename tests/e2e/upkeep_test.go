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
		"a missing input":      {`x: {fromSecret: {name: nowhere}}`, `template: {t: "{{ .h }}{{ .x }}"}`, "", v1alpha1.KeyNotFoundReason},
		"a broken template":    {"", `template: {t: "{{ .typo }}"}`, "", v1alpha1.TemplateFailedReason},
		"an invalid spec":      {`x: {password: {length: 2, digits: 3}}`, "", "", v1alpha1.InvalidSpecReason},
		"a missing store":      {"", "", "stores: [{backendRef: {name: nowhere}, key: db}]", v1alpha1.BackendNotReadyReason},
		"a held-up rename":     {`x: {existing: {}}`, "name: other", "", v1alpha1.ValueMissingReason},
		"a rename that adopts": {`x: {existing: {}}, z: {existing: {}}`, "name: taken", "", v1alpha1.ValueMissingReason},
		"a refused label":      {"x: {uuid: {}}", `labels: {refuse: "yes"}`, "", meta.ReconciliationFailedReason},
	} {
		t.Run(name, func(t *testing.T) {
			e := setup(t)
			p, _, _ := e.withGrafana(directly)
			e.createSecret("taken", keys{"z": "someone-elses"})
			e.policy("Deny")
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
	for _, problem := range []struct{ value, reason string }{
		{"x: {fromSecret: {name: nowhere}}", v1alpha1.KeyNotFoundReason},
		{"x: {password: {length: 2, digits: 3}}", v1alpha1.InvalidSpecReason},
	} {
		e.declare("reader", strings.Replace(readsPair, "values: {", "values: {"+problem.value+", ", 1))
		e.fails("reader", problem.reason)
		set(second)
		e.awaitData("reader", keys{"tls.crt": second["tls.crt"], "tls.key": second["tls.key"]})
		first, second = second, first
	}
}

const shortCertificate = `tls: {certificate: {commonName: db, duration: 15s, renewBefore: 9s}}`

func TestAConflictOverOneKeyStopsNoOther(t *testing.T) {
	for name, cause := range map[string]func(*scene){
		"an edit that there is no room for": func(s *scene) { s.write("kubectl-edit", "a", strings.Repeat("x", 800<<10)) },
		"a later copy of a locked value":    func(s *scene) { s.restoreLaterCopy() },
	} {
		t.Run(name, func(t *testing.T) {
			s := &scene{env: setup(t)}
			spec := `{values: {a: ` + lockedValue + `, b: {uuid: {}}, ` + shortCertificate + `}}`
			data := s.publish("db", spec)
			cause(s)
			s.fails("db", secretConflict)
			theirs := s.data("db")["a"]
			s.patch(s.secretRef("db"), "kubectl-edit", `{"data":{"b":null}}`)
			s.awaitChange("b", "")
			s.awaitChange("tls.crt", data["tls.crt"])

			t.Log("Creating the object again settles nothing.")
			s.remove("db")
			s.declare("db", spec)
			s.fails("db", secretConflict)
			s.Equal([]string{theirs, data["b"], data["a"]}, []string{s.data("db")["a"], s.data("db")["b"], s.value("db", "a")})
		})
	}
}

func TestTheFormerSecretIsLookedAfterWhileARenameIsHeldUp(t *testing.T) {
	e := setup(t)
	e.apply(workloadManifest("Deployment"))
	const rollout = `rollout: [{kind: Deployment, name: app}]`
	data := e.publish("db", `{values: {a: {uuid: {}}, `+shortCertificate+`}, `+rollout+`}`)
	e.publish("reader", `{values: {a: {fromSecret: {name: db}}}}`)
	e.declare("db", `{values: {a: {uuid: {}}, x: {existing: {}}, `+shortCertificate+`}, secret: {name: other}, `+rollout+`}`)
	e.fails("db", v1alpha1.ValueMissingReason)
	for i := range 5 {
		e.patch(e.secretRef("db"), "kubectl-edit", fmt.Sprintf(`{"stringData":{"a":"typo-%d"}}`, i))
		e.awaitChange("a", fmt.Sprint("typo-", i))
	}
	e.Equal([]string{data["a"]}, e.history("reader", "a"))
	e.Equal("typo-0", e.cli(0, "get", "db", "--set-aside", "1").out)
	e.await(func() error {
		if e.workload("Deployment").GetGeneration() == 1 {
			return errors.New("no renewal has restarted it")
		}
		return nil
	})
}

func TestAFailingSpecIsNotPublishedWhenTheRecordIsLost(t *testing.T) {
	e := setup(t)
	data := e.publish("db", onePassword)
	e.declare("db", `{values: {password: {password: {}}, x: {existing: {}}}, secret: {immutable: true, type: example.com/new, labels: {new: label}}}`)
	e.fails("db", v1alpha1.ValueMissingReason)
	before := get(e, e.secretRef("db"))
	e.delete(e.recordRef("db"))
	e.awaitRecorded("db", "password", data["password"])
	e.reconcile("db")
	after := get(e, e.secretRef("db"))
	e.Equal([]any{before.UID, before.Labels, before.Immutable}, []any{after.UID, after.Labels, after.Immutable})
}

func TestAFailingSpecAndTheLastGoodOneDoNotTakeTurns(t *testing.T) {
	e := setup(t)
	p, _, _ := e.withGrafana(directly)
	e.createSecret("db", keys{"a": "one", "other": "another"})
	e.publish("db", p.spec("shop", "", ""))
	e.publish("db", p.spec("shop", "revision: 1", ""))
	e.declare("db", `{values: {a: {existing: {}}, cred: {`+p.source("shop")+`}, more: {grafanaToken: {backendRef: {name: typo}, serviceAccount: x, role: Editor}}}}`)
	e.fails("db", v1alpha1.BackendNotReadyReason)
	for range 5 { // Adopting "a" and stamping the last good Secret take several passes.
		e.reconcile("db")
	}
	writes := e.writes("db.holdfast-record")
	for range 5 {
		e.reconcile("db")
	}
	e.LessOrEqual(e.writes("db.holdfast-record"), writes+1)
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
