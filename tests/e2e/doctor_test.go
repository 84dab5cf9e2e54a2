package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/internal/cli/doctor"
	"github.com/holdfast-dev/holdfast/tests/cluster"
)

type diagnosis struct {
	Findings []doctor.Finding
	Unseen   []string
}

func configMap(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {k: %q}\n", name, value)
}

func TestDoctorWithoutHoldfast(t *testing.T) {
	t.Parallel()
	c, err := cluster.StartEmpty(ctx)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Stop()) })
	e := &env{Assertions: require.New(t), t: t, c: c, ns: "shop"}
	e.NoError(c.CreateNamespace(ctx, e.ns))
	examine := func(code int, args ...string) diagnosis {
		t.Helper()
		r := e.command("", cliPath(), append([]string{"doctor", "-o", "json"}, args...)...)
		e.Equal(code, r.code, r.out+r.err)
		return decoded[diagnosis](e, r)
	}
	e.Empty(examine(0).Findings, "with no Flux either")
	e.NoError(c.Apply(ctx, "", operatorCRD+"---\n"+externalSecretCRD))
	e.NoError(c.StartFlux(ctx))

	t.Log("Commits, and one edit that Flux undoes, are healthy.")
	e.deploy(files{"apps/edited.yaml": configMap("edited", "0"), "other/fought.yaml": configMap("fought", "git"), "apps/filled.yaml": secretManifest("filled", "", "")})
	for i := range 4 {
		e.update(files{"apps/edited.yaml": configMap("edited", fmt.Sprint(i+1))})
	}
	e.kustomization("other", "./other") // Its own, because Kubernetes drops all but an object's first 25 events in a burst.
	e.sync("other")
	fight := func() {
		e.patch(&corev1.ConfigMap{ObjectMeta: e.meta("fought")}, "some-operator", `{"data":{"k":"operator"}}`)
		e.sync("other")
	}
	fight()
	e.sync("apps", "other")
	e.Empty(examine(0).Findings)

	t.Log("Three nested Kustomizations apply one ExternalSecret.")
	ill := files{"apps/team/api/key.yaml": "apiVersion: external-secrets.io/v1\nkind: ExternalSecret\nmetadata: {name: api-key}\n"}
	for i := range 8 {
		ill[fmt.Sprintf("apps/broker-%d.yaml", i)] = brokerManifest(fmt.Sprint("broker-", i))
		e.runOperator(fmt.Sprint("broker-", i), true)
	}
	e.update(ill)
	e.kustomization("team", "./apps/team")
	e.kustomization("api", "./apps/team/api")
	for range 4 {
		fight()
	}
	e.sync("team", "api")
	e.patch(e.secretRef("filled"), "some-operator", `{"stringData":{"k":"`+planted+`"}}`)
	found := map[string]doctor.Finding{}
	e.await(func() error {
		for _, finding := range examine(3).Findings {
			found[finding.Check] = finding
		}
		if len(found) != 5 || len(found["dies-with-owner"].Objects) != 8 {
			return fmt.Errorf("%+v", found)
		}
		return nil
	})
	e.Equal("Applied by each of Kustomization/shop/api (path ./apps/team/api), Kustomization/shop/apps (path ./apps), Kustomization/shop/team (path ./apps/team)", found["overlap"].Cause)
	e.Equal([]string{"ExternalSecret/shop/api-key"}, found["overlap"].Objects)
	e.Regexp(`^\[ConfigMap/shop/fought \(\d times\)\]$`, fmt.Sprint(found["drift"].Objects))
	e.Equal([]string{"Secret/shop/filled (written by some-operator)"}, found["unguarded"].Objects)
	e.Equal(doctor.Info, found["copied-labels"].Severity)
	text := e.cli(3, "doctor").out
	e.Equal([]int{5, 2}, []int{strings.Count(text, "Remedy: "), strings.Count(text, "and 3 more")})
	e.NotContains(text, planted)

	t.Log("With partial rights, it finds what it can and says what it could not see.")
	e.apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: auditor}
rules: [{apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: auditor}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: auditor}
subjects: [{kind: User, name: auditor}]`)
	partial := examine(3, "--as=auditor", "-n", e.ns)
	e.Equal([]doctor.Finding{found["overlap"]}, partial.Findings)
	e.ElementsMatch([]string{"Kustomizations outside the namespaces [shop]", "the events of Kustomizations", "Secrets in namespace shop"}, partial.Unseen)
	e.Contains(e.cli(4, "doctor", "--as=nobody").err, "could not see Kustomizations")
}

func TestDoctorOnHoldfastsOwnObjects(t *testing.T) {
	e := setup(t)
	v := e.withVault()
	e.deploy(files{"apps/db.yaml": manifest("db", v.stored("db", 0))})
	e.ready("db")
	e.sync("apps", "apps", "apps")
	e.Empty(e.cli(0, "doctor").out)

	e.publish("lone", onePassword)
	e.Contains(e.cli(0, "doctor").out, "GeneratedSecret/"+e.ns+"/lone (password)")
	e.delete(e.objectRef("lone"))
	e.Contains(e.cli(0, "doctor").out, "Secret/"+e.ns+"/lone (released: password)")

	e.runOperator("broker", false)
	e.update(files{"apps/broker.yaml": brokerManifest("broker"), "apps/keep.yaml": manifest("broker", `{values: {password: {existing: {}}}}`)})
	e.ready("broker")
	e.cli(0, "doctor")
	e.patch(e.secretRef("broker"), "broker-operator", `{"stringData":{"cookie":"x"}}`)
	e.Contains(e.cli(3, "doctor").out, "not declared: cookie")

	e.declare("broken", `{values: {a: {existing: {}}}}`)
	e.fails("broken", "ValueMissing")
	e.Contains(e.cli(3, "doctor").out, "Not Ready: ValueMissing")
}
