package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/tests/clouds"
)

func TestGrafanaRevokesByOrganisationAndAccount(t *testing.T) {
	e := setup(t)
	p, grafana, _ := e.withGrafana(directly)
	rotate := func(revision int) keys {
		return e.publish("db", p.spec("shop", fmt.Sprint("gracePeriod: 0s, revision: ", revision), ""))
	}
	logInWith := func(token string) {
		e.patch(e.secretRef("admin"), "kubectl-edit", fmt.Sprintf(`{"stringData":{"token":%q}}`, token))
	}
	first := rotate(0)
	grafana.Rename("shop", "renamed")
	second := rotate(1)
	e.awaitCredentials("db", inUse)
	e.False(p.works(first))

	e.whileDown(func() { logInWith(clouds.GrafanaOtherToken) })
	rotate(2)
	e.awaitCredentials("db", inUse, v1alpha1.RevocationFailedReason)
	e.True(p.works(second))
	e.whileDown(func() { logInWith(clouds.GrafanaToken) })
	e.awaitCredentials("db", inUse)
	e.False(p.works(second))
}

func TestPostgresRevokesALoginThatWasEditedByHand(t *testing.T) {
	e := setup(t)
	p, db := e.withPostgres(nil)
	rotate := func(role string, revision int) keys {
		return e.publish(role, p.spec(role, fmt.Sprint("gracePeriod: 0s, revision: ", revision), ""))
	}

	t.Log("A renamed login keeps its password.")
	role := e.ns + "-renamed"
	old := rotate(role, 0)
	e.NoError(db.Exec(ctx, fmt.Sprintf(`ALTER ROLE %q RENAME TO "%s-moved"`, old["cred.username"], role)))
	old["cred.username"] = role + "-moved"
	e.True(p.works(old))
	rotate(role, 1)
	e.awaitCredentials(role, inUse)
	e.False(p.works(old))

	t.Log("Without its comment, nothing says whose password a login has.")
	role = e.ns + "-commented"
	old = e.publish(role, p.spec(role, "gracePeriod: 1h", ""))
	e.publish(role, p.spec(role, "gracePeriod: 1h, revision: 1", ""))
	e.NoError(db.Exec(ctx, fmt.Sprintf(`COMMENT ON ROLE %q IS 'the shop'`, old["cred.username"])))
	rotate(role, 1)
	e.awaitCredentials(role, inUse, v1alpha1.RevocationFailedReason)
	e.True(p.works(old))
	e.NoError(db.Exec(ctx, fmt.Sprintf(`ALTER ROLE %q NOLOGIN`, old["cred.username"])))
	e.awaitCredentials(role, inUse)
}

func TestASlowIssuerGetsTheWholeIssueTimeout(t *testing.T) {
	e := setup(t, "--issue-timeout=50s")
	var fake atomic.Pointer[clouds.Grafana]
	p, grafana, _ := e.withGrafana(func(call func()) bool {
		if call(); fake.Load() != nil && fake.Load().Issued() > 0 && fake.Swap(nil) != nil {
			time.Sleep(22 * time.Second) // Longer than any other call may take.
		}
		return true
	})
	fake.Store(grafana)
	e.True(p.works(e.publish("db", p.spec("shop", "", ""))))
	e.Equal(1, grafana.Issued())
}
