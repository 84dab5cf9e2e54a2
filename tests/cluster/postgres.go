package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5"
	"k8s.io/client-go/util/cert"

	"github.com/holdfast-dev/holdfast/tests/tools"
)

// Postgres is a running server. It logs every statement, and offers TLS with the certificate CA.
type Postgres struct {
	*Process
	Addr, CA string
}

const postgresPassword = "superuser-password"

// StartPostgres runs PostgreSQL.
func (c *Cluster) StartPostgres(ctx context.Context) (*Postgres, error) {
	initdb, err := tools.Find(ctx, "initdb")
	if err != nil {
		return nil, err
	}
	server, err := tools.Find(ctx, "postgres")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(c.Dir, "postgres-data-")
	if err != nil {
		return nil, err
	}
	addr, addrErr := FreeAddr()
	certPEM, keyPEM, certErr := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	in := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(addrErr, certErr,
		os.WriteFile(in("password"), []byte(postgresPassword), 0o600), os.WriteFile(in("tls.crt"), certPEM, 0o600), os.WriteFile(in("tls.key"), keyPEM, 0o600),
	); err != nil {
		return nil, err
	}

	path, args := unprivileged(initdb, "--pgdata", in("data"), "--username=postgres", "--pwfile", in("password"), "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync")
	if out, err := exec.CommandContext(ctx, path, args...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w: %s", err, out)
	}
	host, port, _ := net.SplitHostPort(addr)
	path, args = unprivileged(server, "-D", in("data"), "-h", host, "-p", port, "-k", "", "-F", "-l",
		"--log_statement=all", "--ssl_cert_file="+in("tls.crt"), "--ssl_key_file="+in("tls.key"))
	process, err := c.start(path, nil, args)
	if err != nil {
		return nil, err
	}
	c.onStop(func() error { process.end(syscall.SIGINT); return nil }) // A kill would leave its shared memory behind.

	p := &Postgres{process, addr, string(certPEM)}
	return p, Await(ctx, func() error { return p.Exec(ctx, "SELECT") })
}

// unprivileged makes root look like an ordinary user, because PostgreSQL refuses to run as root.
func unprivileged(program string, args ...string) (string, []string) {
	if os.Geteuid() != 0 {
		return program, args
	}
	return "unshare", append([]string{"--map-user=65534", "--map-group=65534", program}, args...)
}

// As runs do on a new connection.
func (p *Postgres) As(ctx context.Context, user, password string, do func(*pgx.Conn) error) error {
	config, err := pgx.ParseConfig("postgres://" + p.Addr + "/postgres?sslmode=disable")
	if err != nil {
		return err
	}
	config.User, config.Password = user, password
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	return errors.Join(do(conn), conn.Close(ctx))
}

// Exec runs statements as the superuser.
func (p *Postgres) Exec(ctx context.Context, sql string) error {
	return p.As(ctx, "postgres", postgresPassword, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql)
		return err
	})
}

// Strings runs a query of one column as the superuser.
func (p *Postgres) Strings(ctx context.Context, sql string, args ...any) (column []string, err error) {
	err = p.As(ctx, "postgres", postgresPassword, func(conn *pgx.Conn) (err error) {
		rows, _ := conn.Query(ctx, sql, args...) // CollectRows has the error.
		column, err = pgx.CollectRows(rows, pgx.RowTo[string])
		return err
	})
	return column, err
}
