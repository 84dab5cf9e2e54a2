package e2e

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func TestPostgresClientSeesNoFailedLoginOverTenRotations(t *testing.T) {
	e := setup(t)
	p, db := e.withPostgres(nil)
	role := e.ns + `"; DROP ROLE é' %I --`
	spec := func(revision int) string {
		return p.spec(role, fmt.Sprintf("revision: %d, gracePeriod: 3s", revision), "deletionPolicy: Delete")
	}
	as := func(data keys, sql string) error {
		return db.As(ctx, data["cred.username"], data["cred"], func(conn *pgx.Conn) error { _, err := conn.Exec(ctx, sql); return err })
	}
	first := e.publish("db", spec(0))
	e.NoError(db.Exec(ctx, "GRANT CREATE ON SCHEMA public TO "+pgx.Identifier{role}.Sanitize()))
	e.NoError(as(first, "CREATE TABLE orders AS SELECT 1 AS n"))

	stop := e.keepTrying(p, "db", 700*time.Millisecond)
	for revision := 1; revision <= 10; revision++ {
		e.declare("db", spec(revision))
		e.awaitObject("db", func(obj *v1alpha1.GeneratedSecret) bool { return valueStatus(obj, "cred").Revision == int64(revision) })
		e.NoError(as(e.data("db"), fmt.Sprintf("ALTER TABLE orders ADD COLUMN c%d int", revision)), "only an owner may")
	}
	e.Greater(stop(), 10)
	e.Len(e.history("db", "cred"), 11)
	e.Error(as(first, "SELECT"))

	log, err := os.ReadFile(db.Log)
	e.NoError(err)
	e.Contains(string(log), "SCRAM-SHA-256$4096:")
	for _, password := range e.history("db", "cred") {
		e.NotContains(string(log), password)
	}

	e.delete(e.objectRef("db"))
	e.awaitCredentials("db")
	e.Zero(p.active(role))
	owners, err := db.Strings(ctx, "SELECT tableowner FROM pg_tables, orders WHERE tablename = 'orders'")
	e.NoError(err)
	e.Equal([]string{role}, owners)
}

func TestPostgresTakesOverNoRole(t *testing.T) {
	e := setup(t)
	p, db := e.withPostgres(nil)
	e.NoError(db.Exec(ctx, fmt.Sprintf(`CREATE ROLE "%s_b" NOLOGIN`, e.ns)))
	e.declare("db", p.spec(e.ns, "", ""))
	e.fails("db", v1alpha1.IssueFailedReason, "Holdfast did not create it")
	e.Empty(e.credentials("db"))

	other := newEnv(t, shared)
	other.start()
	otherProvider, _ := other.withPostgres(nil)
	data := e.publish("db", p.spec(e.ns+"-shared", "", ""))
	other.declare("db", otherProvider.spec(e.ns+"-shared", "", ""))
	other.fails("db", v1alpha1.IssueFailedReason, "for this namespace")

	e.publish("twin", p.spec(e.ns+"-shared", "", ""))
	e.declare("twin", p.spec(e.ns+"-shared", "revision: 1", ""))
	e.fails("twin", v1alpha1.IssueFailedReason, "are both active")
	e.True(p.works(data))
}

func TestPostgresReplacesABrokenLoginDuringAGracePeriod(t *testing.T) {
	e := setup(t)
	p, db := e.withPostgres(nil)
	old := e.publish("db", p.spec(e.ns, "", ""))
	broken := e.publish("db", p.spec(e.ns, "revision: 1", ""))
	e.NoError(db.Exec(ctx, fmt.Sprintf(`ALTER ROLE %q NOLOGIN`, broken["cred.username"])))
	e.declare("db", p.spec(e.ns, "revision: 2", ""))
	e.awaitVersion("db", "cred", 3)
	e.True(p.works(old) && p.works(e.data("db")))

	e.NoError(db.Exec(ctx, fmt.Sprintf(`DROP ROLE %q`, e.ns)))
	e.reconcile("db")
	e.fails("db", v1alpha1.ExpiredReason, "no longer a member")
}

func TestASharedPostgresGivesNoRoleForItsNameAlone(t *testing.T) {
	e := clusterWide(t)
	_, db := e.withPostgres(nil)
	ref := e.share(fmt.Sprintf("namespaces: [%s], postgres: {insecure: true, address: %s, auth: {username: admin-%[1]s, passwordSecretRef: {namespace: %[1]s, name: admin, key: password}}}", e.ns, db.Addr))
	spec := func(role string, revision int) string {
		return fmt.Sprintf(`{values: {cred: {postgresUser: {%s, role: %s_%s}, rotation: {revision: %d}}}}`, ref, e.ns, role, revision)
	}
	e.NoError(db.Exec(ctx, fmt.Sprintf(`CREATE ROLE "%s_dba"`, e.ns)))
	e.declare("db", spec("dba", 0))
	e.fails("db", v1alpha1.IssueFailedReason, "spec.roles does not list it")
	e.NotEqual(e.publish("db", spec("app", 0)), e.publish("db", spec("app", 1)))
}
