package postgres

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/generator/derive"
	"github.com/holdfast-dev/holdfast/internal/generator/pwhash"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// session is one transaction. Statements about roles are transactional, so a
// call does all of its work or none.
type session struct{ tx pgx.Tx }

// transact runs do while holding a lock on the given name.
func transact(ctx context.Context, config *pgx.ConnConfig, lock string, do func(session) error) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return translate(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	return translate(pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		// With no search path, no one's function or table can stand in for the catalogue's.
		if _, err := tx.Exec(ctx, "SELECT pg_catalog.set_config('search_path', '', true), pg_catalog.pg_advisory_xact_lock(pg_catalog.hashtext($1))", "holdfast "+lock); err != nil {
			return err
		}
		return do(session{tx})
	}))
}

// run executes a statement that takes no parameters. The server does the
// quoting: %I in the template is an identifier and %L a literal.
func (s session) run(ctx context.Context, template string, args ...string) error {
	var statement string
	if err := s.tx.QueryRow(ctx, "SELECT format($1, VARIADIC $2::text[])", template, args).Scan(&statement); err != nil {
		return err
	}
	_, err := s.tx.Exec(ctx, statement)
	return err
}

// verifier returns what the server stores of a password, which therefore never reaches it or its log.
func verifier(password string) (string, error) {
	hasher, err := pwhash.NewSCRAM(v1alpha1.SCRAM{})
	if err != nil {
		return "", err
	}
	text, err := hasher.Derive([]derive.Input{{Data: []byte(password)}}, time.Time{})
	return string(text), err
}

// translate keeps only an error's code. Its text can quote the statement.
func translate(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case !ok && strings.Contains(err.Error(), "server refused TLS"):
		return backend.Errorf(backend.Rejected, "the server does not offer TLS; turn it on, or set insecure to true")
	case !ok:
		return connect.Safe(err)
	case strings.HasPrefix(refusal.Code, "28"):
		return backend.Errorf(backend.Unauthenticated, "PostgreSQL refused the login; check the user name, the password and pg_hba.conf")
	}
	switch refusal.Code {
	case "42501":
		return backend.Errorf(backend.Denied, "PostgreSQL denied it; the backend's user needs CREATEROLE, and ADMIN OPTION on an existing role")
	case "42939":
		return backend.Errorf(backend.Rejected, "PostgreSQL reserves that name")
	case "3D000":
		return backend.Errorf(backend.Rejected, "the database does not exist")
	case "25006":
		return backend.Errorf(backend.Unavailable, "the server is read-only")
	}
	return backend.Errorf(backend.Unavailable, "PostgreSQL answered SQLSTATE %.5q", refusal.Code)
}
