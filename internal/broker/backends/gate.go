package backends

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/tenancy"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// This file is the one gate between a namespace and a backend. A record is a
// Secret that the namespace can edit, so what it says goes through here too.

func refuse(reason, format string, args ...any) (Connection, *unready.Problem) {
	return Connection{}, &unready.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// admit returns a backend that the namespace may use.
func (b *Connector) admit(ctx context.Context, namespace string, ref v1alpha1.BackendRef) (Connection, *unready.Problem) {
	var obj Object = &v1alpha1.SecretBackend{}
	name := client.ObjectKey{Namespace: namespace, Name: ref.Name}
	var rules *v1alpha1.Tenancy
	if ref.Kind == v1alpha1.ClusterSecretBackendKind {
		if b.Caches.Confined() {
			return refuse(v1alpha1.BackendNotReadyReason, "a controller that watches one namespace cannot use %s; use a SecretBackend", ref)
		}
		shared := &v1alpha1.ClusterSecretBackend{}
		obj, name.Namespace, rules = shared, "", &shared.Spec.Tenancy
	}
	if err := b.Caches.Objects.Get(ctx, name, obj); err != nil {
		return Connection{}, unreadable(ref.String(), err)
	}
	if rules != nil {
		if err := tenancy.Admit(*rules, namespace); err != nil {
			return refuse(v1alpha1.AccessDeniedReason, "%s: %s; ask its owner", ref, err)
		}
	}
	conn, problem := b.Connect(ctx, obj)
	if problem != nil {
		return refuse(v1alpha1.BackendNotReadyReason, "%s: %s", ref, problem.Message)
	}
	conn.rules = rules
	return conn, nil
}

// ForKey returns a store in which the namespace may read, or write, a key.
func (b *Connector) ForKey(ctx context.Context, namespace string, ref v1alpha1.BackendRef, key string, write bool) (Connection, *unready.Problem) {
	conn, problem := b.admit(ctx, namespace, ref)
	switch {
	case problem != nil:
		return conn, problem
	case conn.CheckKey == nil:
		return refuse(v1alpha1.InvalidSpecReason, "%s is not a store; name another backend", ref)
	}
	if err := conn.CheckKey(key); err != nil {
		return refuse(v1alpha1.InvalidSpecReason, "key %q of %s %s", key, ref, err)
	}
	if conn.rules != nil {
		if err := tenancy.Allow(*conn.rules, conn.Separator, namespace, key, write); err != nil {
			return refuse(v1alpha1.AccessDeniedReason, "key %q of %s: %s", key, ref, err)
		}
	}
	return conn, nil
}

// ForCredential returns the backend that makes a credential or a value. Revoking needs no right to its role.
func (b *Connector) ForCredential(ctx context.Context, namespace string, c record.Credential, revoking bool) (Connection, *unready.Problem) {
	ref := credential.BackendOf(c)
	conn, problem := b.admit(ctx, namespace, ref)
	switch {
	case problem != nil:
		return conn, problem
	case !slices.Contains(conn.Sources, c.Source):
		return refuse(v1alpha1.InvalidSpecReason, "%s does not serve %s; name another backend", ref, c.Source)
	}
	wants, err := conn.Wants(c.Parameters)
	if err != nil {
		return refuse(v1alpha1.InvalidSpecReason, "%s: %s", c.Source, err)
	}
	if conn.rules != nil {
		if err = tenancy.AllowAccount(*conn.rules, conn.Separator, namespace, wants.Account); err == nil && !revoking {
			err = tenancy.AllowRole(*conn.rules, conn.Separator, namespace, wants.Role, wants.RoleIsNamed)
		}
		if err != nil {
			return refuse(v1alpha1.AccessDeniedReason, "%s: %s", ref, err)
		}
		conn.OwnRoleOnly = !slices.Contains(conn.rules.Roles, wants.Role)
	}
	return conn, nil
}
