package generatedsecret

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/broker/issuers"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Limits on what an issuer returns, all of which is stored.
const (
	maxSecret  = 64 << 10
	maxHandle  = 1024
	maxDetails = 16
	maxDetail  = 1024
)

var detailName = regexp.MustCompile(`^[-\w]{1,63}$`)

// issue starts the calls that a decision asks for. Each wakes the object when it ends.
func (r *Reconciler) issue(ctx context.Context, obj *v1alpha1.GeneratedSecret, c *consultation, attempts []record.LedgerEntry) {
	for _, listed := range attempts {
		conn, problem := r.Backends.ForCredential(ctx, obj.Namespace, listed.Credential, false)
		if problem != nil || credential.Location(conn.Location) != listed.Location || !r.attempts.begin(listed) {
			continue // If it is never made, the attempt runs out and is abandoned.
		}
		key, wanted := setbackKeyOf(obj, listed.Value), issuers.Credential(obj.Namespace, listed.Credential)
		wanted.OwnRoleOnly = conn.OwnRoleOnly
		var issued backend.Issued
		r.Backends.Pool.Queue(conn.Backend).OnceBy("issue", conn.Backend.Limits.IssueDeadline(listed.IssueBy), func(ctx context.Context, client backend.Client) (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if issued, err = client.(backend.Issuer).Issue(ctx, wanted); err != nil {
				return err
			}
			return checkIssued(issued)
		}, func(err *backend.Error) {
			r.attempts.finish(listed.ID, key, credential.Result{Issued: issued, Err: err})
			c.asker.Wake()
		})
	}
}

func checkIssued(issued backend.Issued) error {
	if len(issued.Secret) == 0 || !issued.Expires.IsZero() && issued.Expires.Before(time.Now()) {
		return backend.Errorf(backend.Rejected, "the credential is empty or has already expired")
	}
	if issued.Expires.UTC().Year() > 9999 {
		return backend.Errorf(backend.Rejected, "the credential's expiry is past the year 9999")
	}
	for name, detail := range issued.Details {
		if !detailName.MatchString(name) || len(detail) > maxDetail || strings.Contains(detail, string(issued.Secret)) {
			return backend.Errorf(backend.Rejected, "a detail of the credential has an invalid name, is too long, or holds the secret")
		}
	}
	return cmp.Or(within(len(issued.Secret), maxSecret, "credential's size"), within(len(issued.Details), maxDetails, "number of details"))
}

func within(size, limit int, what string) error {
	if size > limit {
		return backend.Errorf(backend.Rejected, "the %s is over the limit of %d", what, limit)
	}
	return nil
}
