package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/generator/password"
)

// A credential is one of the two logins, named by its handle, while that login
// has LOGIN and the credential's ID in its comment. Nothing is ever dropped.

type issuer struct{ config *pgx.ConnConfig }

// mark is the comment on a role that Holdfast created. It is a stored format.
type mark struct {
	Namespace  string `json:"holdfast.dev/namespace"`
	Credential string `json:"credential"`
	Role       string `json:"role"`
}

type login struct {
	mark
	exists, active bool
}

func (s session) login(ctx context.Context, name string) (l login, _ error) {
	var comment string
	err := s.tx.QueryRow(ctx, `SELECT rolcanlogin AND coalesce(rolvaliduntil > now(), true), coalesce(shobj_description(oid, 'pg_authid'), '')
		FROM pg_roles WHERE rolname = $1`, name).Scan(&l.active, &comment)
	if errors.Is(err, pgx.ErrNoRows) {
		return l, nil
	}
	l.exists = true
	_ = json.Unmarshal([]byte(comment), &l.mark) // Any other comment is someone else's.
	return l, err
}

func (l login) holds(c backend.Credential) bool {
	return l.Namespace == c.Namespace && l.Credential == c.ID
}

// checkOwner refuses a role that Holdfast did not create for this namespace.
func (l login) checkOwner(name string, c backend.Credential) error {
	if l.exists && (l.Namespace != c.Namespace || l.Credential == "") {
		return backend.Errorf(backend.Rejected, "role %q exists and Holdfast did not create it for this namespace as a login; set another postgresUser.name", name)
	}
	return nil
}

// privileges returns the privilege role, if the credential may have it.
func (s session) privileges(ctx context.Context, c backend.Credential) (login, error) {
	role, err := s.login(ctx, c.Parameters[roleParameter])
	if err == nil && c.OwnRoleOnly && role.exists && role.Namespace != c.Namespace {
		err = backend.Errorf(backend.Denied, "role %q exists, Holdfast did not create it for this namespace, and the backend's spec.roles does not list it", c.Parameters[roleParameter])
	}
	return role, err
}

// with runs do on the login that a credential's handle names.
func (p *issuer) with(ctx context.Context, c backend.Credential, do func(session, login) error) error {
	if names := logins(c.Parameters); !slices.Contains(names[:], c.Handle) {
		return backend.Errorf(backend.Rejected, "the handle is not one of the two logins")
	}
	return transact(ctx, p.config, c.Parameters[nameParameter], func(s session) error {
		l, err := s.login(ctx, c.Handle)
		if err != nil {
			return err
		}
		return do(s, l)
	})
}

func (p *issuer) Check(ctx context.Context) error {
	return transact(ctx, p.config, "", func(s session) error {
		var may bool
		if err := s.tx.QueryRow(ctx, "SELECT rolcreaterole OR rolsuper FROM pg_roles WHERE rolname = current_user").Scan(&may); err != nil || may {
			return err
		}
		return backend.Errorf(backend.Denied, "the backend's user needs CREATEROLE")
	})
}

func (p *issuer) Prepare(ctx context.Context, c backend.Credential) (idle string, _ error) {
	names := logins(c.Parameters)
	err := transact(ctx, p.config, c.Parameters[nameParameter], func(s session) error {
		if _, err := s.privileges(ctx, c); err != nil {
			return err
		}
		for _, name := range slices.Backward(names[:]) {
			l, err := s.login(ctx, name)
			if err := cmp.Or(err, l.checkOwner(name, c)); err != nil {
				return err
			}
			if !l.active {
				idle = name
			}
		}
		if idle == "" {
			return backend.Errorf(backend.Conflict, "logins %q and %q are both active; another object, or a value that is no longer declared, may hold one; if nothing uses it, ALTER ROLE it NOLOGIN", names[0], names[1])
		}
		return nil
	})
	return idle, err
}

func (p *issuer) Issue(ctx context.Context, c backend.Credential) (backend.Issued, error) {
	generator, _ := password.New(v1alpha1.Password{}) // The default rules are possible.
	secret, err := generator.Generate(rand.Reader)
	if err != nil {
		return backend.Issued{}, err
	}
	stored, err := verifier(string(secret))
	if err != nil {
		return backend.Issued{}, err
	}
	name, role := c.Handle, c.Parameters[roleParameter]
	comment, _ := json.Marshal(mark{c.Namespace, c.ID, role})
	roleComment, _ := json.Marshal(mark{Namespace: c.Namespace})

	return backend.Issued{Secret: secret, Details: map[string]string{usernameDetail: name}}, p.with(ctx, c, func(s session, l login) error {
		privileges, err := s.privileges(ctx, c)
		former, formerErr := s.login(ctx, l.Role)
		if err := cmp.Or(err, formerErr, l.checkOwner(name, c)); err != nil {
			return err
		}
		if l.active {
			return backend.Errorf(backend.Conflict, "login %q has become active", name)
		}
		for _, step := range []struct {
			needed   bool
			template string
			args     []string
		}{
			{!privileges.exists, "CREATE ROLE %I NOLOGIN", []string{role}},
			{!privileges.exists, "COMMENT ON ROLE %I IS %L", []string{role, string(roleComment)}},
			{!l.exists, "CREATE ROLE %I", []string{name}},
			{former.exists && l.Role != role, "REVOKE %I FROM %I", []string{l.Role, name}},
			{true, "GRANT %I TO %I", []string{role, name}},
			// So that what either login creates belongs to the role.
			{true, "ALTER ROLE %I SET role = %L", []string{name, role}},
			{true, "ALTER ROLE %I LOGIN PASSWORD %L VALID UNTIL 'infinity'", []string{name, stored}},
			{true, "COMMENT ON ROLE %I IS %L", []string{name, string(comment)}},
		} {
			if step.needed {
				if err := s.run(ctx, step.template, step.args...); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (p *issuer) Verify(ctx context.Context, c backend.Credential) error {
	return p.with(ctx, c, func(s session, l login) error {
		if !l.holds(c) || !l.active {
			return backend.Errorf(backend.NotFound, "is no longer the active password of login %q", c.Handle)
		}
		var member bool
		err := s.tx.QueryRow(ctx, "SELECT count(*) > 0 FROM pg_roles WHERE rolname = $2 AND pg_has_role($1::name, oid, 'MEMBER')", c.Handle, l.Role).Scan(&member)
		if err == nil && !member {
			return backend.Errorf(backend.Deleted, "is of a login that is no longer a member of its role")
		}
		return err
	})
}

// Revoke finds the login by its comment, because a renamed one keeps its password.
func (p *issuer) Revoke(ctx context.Context, c backend.Credential) error {
	return p.with(ctx, c, func(s session, l login) error {
		holders, err := s.holders(ctx, c)
		if err != nil {
			return err
		}
		for _, name := range holders {
			if err := s.run(ctx, "ALTER ROLE %I NOLOGIN PASSWORD NULL", name); err != nil {
				return err
			}
		}
		if len(holders) > 0 {
			return nil
		}
		// A standby that is behind may not have the credential yet.
		var standby bool
		switch err := s.tx.QueryRow(ctx, "SELECT pg_is_in_recovery()").Scan(&standby); {
		case err != nil:
			return err
		case standby:
			return backend.Errorf(backend.Unavailable, "the server is read-only")
		case l.active && l.Credential == "":
			return backend.Errorf(backend.Rejected, "login %q is active and lacks Holdfast's comment, so it may still have this password; if nothing needs it, ALTER ROLE it NOLOGIN", c.Handle)
		}
		return nil
	})
}

// holders returns the names of the roles whose comment says that they have a credential.
func (s session) holders(ctx context.Context, c backend.Credential) (names []string, _ error) {
	rows, _ := s.tx.Query(ctx, `SELECT rolname, description FROM pg_roles JOIN pg_shdescription ON objoid = oid AND classoid = 'pg_authid'::regclass
		WHERE strpos(description, $1) > 0`, c.ID) // The rows carry the error.
	var name, comment string
	_, err := pgx.ForEachRow(rows, []any{&name, &comment}, func() error {
		var l login
		if json.Unmarshal([]byte(comment), &l.mark) == nil && c.ID != "" && l.holds(c) {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
