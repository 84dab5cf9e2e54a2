package backend

import (
	"context"
	"time"
)

// An Issuer makes credentials in another service. It is safe for concurrent use,
// does nothing more once its context has ended, and fails with an *Error.
// Package conformance tests an implementation.
type Issuer interface {
	Client

	// Prepare changes nothing. It returns whatever Revoke will need beside the ID,
	// which Holdfast stores in the clear before calling Issue. Conflict means that
	// there is no room for another credential yet.
	Prepare(ctx context.Context, c Credential) (handle string, err error)

	// Issue makes the credential. It is called at most once for an ID.
	Issue(ctx context.Context, c Credential) (Issued, error)

	// Verify fails with NotFound or Deleted if the credential no longer works.
	// Otherwise it puts right any setting of it that departs from the parameters.
	Verify(ctx context.Context, c Credential) error

	// Revoke ends the credential, and undoes an Issue that stopped halfway. It
	// succeeds if there is nothing to do, and touches no other credential.
	Revoke(ctx context.Context, c Credential) error
}

// Credential names a credential, made or to be made.
type Credential struct {
	// ID is unique, and is at most 63 lower-case letters, digits and hyphens.
	ID string
	// Namespace is the one that the credential is for. The other fields are under its control.
	Namespace string
	// Parameters are the value's settings.
	Parameters map[string]string
	// Handle is what Prepare returned. In Prepare, it may be that of the account's last credential.
	Handle string
	// LookOnly, in Verify, forbids putting anything right.
	LookOnly bool
	// OwnRoleOnly forbids a role that was not created for Namespace. It is set only
	// for built-in issuers; a plugin's role must be listed by its backend.
	OwnRoleOnly bool
}

// Issued is a new credential.
type Issued struct {
	Secret []byte
	// Details are facts that are not secret, such as a user name. Each becomes a key
	// of the Secret, named <value>.<detail>, and is also stored in the clear.
	Details map[string]string
	// Expires is when the credential ends by itself, or zero for never.
	Expires time.Time
}
