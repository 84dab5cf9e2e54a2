package grafana

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

type issuer struct {
	api
	// declaredOrg is spec.orgID, and shared is true for a ClusterSecretBackend.
	declaredOrg int64
	shared      bool
}

func (a *account) hasTokenEnding(suffix string) bool {
	return slices.ContainsFunc(a.tokens, func(t token) bool { return strings.HasPrefix(t.Name, tokenPrefix) && strings.HasSuffix(t.Name, suffix) })
}

func (a *account) madeByHoldfast() bool { return a.hasTokenEnding("-" + ownAccount) }

func (g *issuer) Check(ctx context.Context) error {
	_, err := g.search(ctx, "holdfast-check")
	return err
}

func (g *issuer) Prepare(ctx context.Context, c backend.Credential) (string, error) {
	org, err := g.org(ctx)
	if err != nil {
		return "", err
	}
	found, err := g.byName(ctx, c.Parameters[accountParameter])
	if err != nil {
		return "", err
	}
	next, err := nextHandle(parseHandle(c.Handle), org, found, c.Parameters[accountParameter])
	return next.String(), err
}

// nextHandle decides where a token goes. last is the handle of its predecessor, and found what byName returned.
func nextHandle(last handle, org int64, found *account, name string) (handle, error) {
	if found == nil {
		return handle{org: org, own: true}, nil
	}
	sameAsLast := last.org == org && (last.account == found.ID || last.account == 0 && found.createdAs(name))
	switch {
	case found.IsDisabled:
		return handle{}, backend.Errorf(backend.Rejected, "the service account is disabled in Grafana")
	case !strings.EqualFold(found.Name, name) && !sameAsLast && !found.hasTokenEnding(""):
		return handle{}, backend.Errorf(backend.Rejected, "a service account that Holdfast does not use was created under this name and renamed, so Grafana allows no new one; choose another name")
	}
	return handle{org, found.ID, sameAsLast && last.own || found.madeByHoldfast()}, listedInFull(found)
}

func (g *issuer) Issue(ctx context.Context, c backend.Credential) (issued backend.Issued, _ error) {
	unlock, err := g.lock(ctx, c)
	if err != nil {
		return issued, err
	}
	defer unlock()

	h := parseHandle(c.Handle)
	found, err := g.accountFor(ctx, c, h)
	if err != nil {
		return issued, err
	}
	name := tokenPrefix + c.ID
	if h.own {
		name += "-" + ownAccount
	}
	seconds, _ := strconv.Atoi(c.Parameters[secondsToLive]) // Zero is no expiry.
	if seconds > 0 {
		issued.Expires = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	var made token
	if err := g.call(ctx, http.MethodPost, found.path()+"/tokens", map[string]any{"name": name, "secondsToLive": seconds}, &made); backend.KindOf(err) == backend.Rejected {
		return issued, backend.Errorf(backend.Rejected, "%s; if Grafana limits how long tokens may live, set a lifetime within that", err)
	} else if err != nil {
		return issued, err
	}
	issued.Secret = []byte(made.Key)
	return issued, nil
}

// accountFor returns the account to issue on, with its role set. Revoke will look only where the handle says, so it is nowhere else.
func (g *issuer) accountFor(ctx context.Context, c backend.Credential, h handle) (found *account, _ error) {
	org, err := g.org(ctx)
	if err = cmp.Or(err, otherOrg(h.org, org)); err != nil {
		return nil, err
	}
	name := c.Parameters[accountParameter]
	if h.account != 0 {
		found, err = g.byID(ctx, h.account)
	} else {
		found, err = g.byName(ctx, name)
	}
	switch {
	case err != nil:
		return nil, err
	case found == nil && h.account == 0:
		found = &account{}
		return found, g.call(ctx, http.MethodPost, accounts, map[string]string{"name": name, "role": c.Parameters[roleParameter]}, found)
	case found == nil || !found.goesBy(name):
		return nil, backend.Errorf(backend.Conflict, "the service account has just been deleted or renamed")
	}
	return found, g.keepRole(ctx, found, c)
}

func (g *issuer) keepRole(ctx context.Context, found *account, c backend.Credential) error {
	if c.LookOnly || found.Role == c.Parameters[roleParameter] {
		return nil
	}
	return g.call(ctx, http.MethodPatch, found.path(), map[string]string{"name": found.Name, "role": c.Parameters[roleParameter]}, &struct{}{})
}

func (g *issuer) Verify(ctx context.Context, c backend.Credential) error {
	found, err := g.locate(ctx, c)
	if err != nil {
		return err
	}
	if !found.holds(c) {
		return backend.Errorf(backend.NotFound, "is no longer in Grafana")
	}
	if t := found.tokens[slices.IndexFunc(found.tokens, isOurs(c))]; t.HasExpired || t.IsRevoked || found.IsDisabled {
		return backend.Errorf(backend.Deleted, "has expired, is revoked, or belongs to a disabled account")
	}
	return g.keepRole(ctx, found, c)
}

func (g *issuer) Revoke(ctx context.Context, c backend.Credential) error {
	unlock, err := g.lock(ctx, c)
	if err != nil {
		return err
	}
	defer unlock()

	found, err := g.locate(ctx, c)
	if errors.Is(err, errUnknownOrg) {
		return backend.Errorf(backend.Rejected, "the token is not in the backend's organisation, and the release that issued it did not record its own; if Grafana has no token named %s%s, delete this object", tokenPrefix, c.ID)
	} else if found == nil || err != nil {
		return err
	}
	// With no token of ours on it, the account may be another that was given the name since.
	own := (parseHandle(c.Handle).own || found.madeByHoldfast()) && (found.holds(c) || found.createdAs(c.Parameters[accountParameter]))
	if found.holds(c) {
		if err := g.deleteToken(ctx, found, c); err != nil {
			return err
		}
	}
	// Deleting an account deletes its tokens, so look once more before that.
	if !own || len(found.tokens) > 0 {
		return nil
	}
	if err := g.listTokens(ctx, found); err != nil || len(found.tokens) > 0 {
		return err
	}
	return g.call(ctx, http.MethodDelete, found.path(), nil, &struct{}{})
}

// deleteToken succeeds once the account's list, which it brings up to date, no longer has the token.
func (g *issuer) deleteToken(ctx context.Context, from *account, c backend.Credential) error {
	t := from.tokens[slices.IndexFunc(from.tokens, isOurs(c))]
	if err := g.call(ctx, http.MethodDelete, fmt.Sprint(from.path(), "/tokens/", t.ID), nil, &struct{}{}); err != nil {
		return err
	}
	from.tokens = nil
	if err := g.listTokens(ctx, from); err != nil || !from.holds(c) {
		return err
	}
	return backend.Errorf(backend.Unavailable, "Grafana still lists the token after deleting it")
}

// accountLocks keep an account from being removed while a token is being added to it.
var accountLocks sync.Map // Of server and name to a *semaphore.Weighted.

func (g *issuer) lock(ctx context.Context, c backend.Credential) (unlock func(), _ error) {
	entry, _ := accountLocks.LoadOrStore([2]string{g.base, strings.ToLower(c.Parameters[accountParameter])}, semaphore.NewWeighted(1))
	turn := entry.(*semaphore.Weighted)
	if err := turn.Acquire(ctx, 1); err != nil {
		return nil, connect.Safe(err)
	}
	return func() { turn.Release(1) }, nil
}
