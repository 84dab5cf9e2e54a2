package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func TestSwappingInAnIssuerWaitsForARotation(t *testing.T) {
	e := setup(t)
	p, _, _ := e.withGrafana(directly)
	data := e.publish("db", `{values: {cred: {password: {}}}}`)
	e.declare("db", p.spec("shop", "", ""))
	e.fails("db", v1alpha1.ValueMissingReason, "grafanaToken did not issue")
	e.Equal(data, e.data("db"))
	e.True(p.works(e.publish("db", p.spec("shop", "revision: 1", ""))))

	e.declare("db", `{values: {cred: {postgresUser: {backendRef: {name: none}, role: shop}}}}`)
	e.fails("db", v1alpha1.ValueMissingReason, "postgresUser did not issue")
}

func TestGrafanaRolesAreNotFoughtOver(t *testing.T) {
	e := setup(t)
	p, grafana, _ := e.withGrafana(directly)
	as := func(role string) string { return strings.Replace(p.spec("shop", "", ""), "Editor", role, 1) }
	e.publish("a", as("Editor"))
	e.publish("a", as("Viewer, lifetime: 30d"))
	e.declare("b", as("Admin"))
	e.fails("b", v1alpha1.IssueFailedReason, "wants another role")
	role, _ := grafana.Account("shop")
	e.Equal("Viewer", role)
}

func TestSuspendAndARenamedBackend(t *testing.T) {
	e := setup(t)
	p, grafana, _ := e.withGrafana(directly)
	old := e.publish("db", p.spec("shop", "", ""))
	e.publish("db", p.spec("shop", "revision: 1, gracePeriod: 3s", ""))
	e.whileDown(func() {
		e.declare("db", p.spec("shop", "revision: 1, gracePeriod: 3s", "suspend: true"))
		e.alias("renamed")
	})
	time.Sleep(4 * time.Second)
	e.True(p.works(old))

	renamed := func(rotation string) string {
		return strings.Replace(p.spec("shop", rotation+", gracePeriod: 0s", "deletionPolicy: Delete"), "name: issuer", "name: renamed", 1)
	}
	e.whileDown(func() {
		e.delete(&v1alpha1.SecretBackend{ObjectMeta: e.meta("issuer")})
		e.declare("db", renamed("revision: 1"))
	})
	e.Empty(valueStatus(e.ready("db"), "cred").Note)
	e.awaitCredentials("db", inUse)

	// With its last token goes the sign that Holdfast made the account. The record still knows.
	grafana.DeleteTokens("shop")
	e.publish("db", renamed("revision: 2"))
	e.awaitCredentials("db", inUse)
	e.delete(e.objectRef("db"))
	e.awaitCredentials("db")
	role, _ := grafana.Account("shop")
	e.Empty(role)
}

func TestAnObjectRestoredBeforeItsSecretsIssuesNothing(t *testing.T) {
	e := setup(t)
	p, grafana, _ := e.withGrafana(directly)
	data := e.publish("db", p.spec("shop", "", ""))
	backup := e.snapshot("db")
	e.forget("db")
	e.declare("db", p.spec("shop", "", ""))
	e.fails("db", v1alpha1.ValueLostReason, "was issued before")
	e.restorePart(backup["record"])
	e.awaitData("db", data)
	e.Equal(1, grafana.Issued())
}
