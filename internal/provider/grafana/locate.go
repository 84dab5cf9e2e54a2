package grafana

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// A token that still works is not found if its account was renamed, if the backend now logs in to
// another organisation, or if it is past the end of a list. So it counts as gone only when
// its own organisation shows the whole of the account that it was on, or of every account.

// listsAtOnce is how many accounts are read at a time when all of them must be.
const listsAtOnce = 8

var (
	errFullList = backend.Errorf(backend.Rejected, "a service account has %d tokens or more, and Grafana lists no more than that; delete some", maxListedTokens)

	errUnknownOrg = backend.Errorf(backend.NotFound, "is no longer in Grafana, or is in another organisation than the backend's")
)

func otherOrg(want, is int64) error {
	if want == 0 || want == is {
		return nil
	}
	return backend.Errorf(backend.Rejected, "the token belongs to organisation %d, and the backend now logs in to another; give the backend a credential for that organisation", want)
}

// sightings stands in for the IDs that a handle of an earlier release lacks, once this process has seen its token.
var sightings sync.Map // Of server and credential ID to a handle.

func isOurs(c backend.Credential) func(token) bool {
	return func(t token) bool { return strings.TrimSuffix(t.Name, "-"+ownAccount) == tokenPrefix+c.ID }
}

func (a *account) holds(c backend.Credential) bool {
	return a != nil && slices.ContainsFunc(a.tokens, isOurs(c))
}

// locate returns the account that has a credential's token. If Grafana confirms that there is no such
// token, it returns the account that it would be on, or nil. In doubt, it fails.
func (g *issuer) locate(ctx context.Context, c backend.Credential) (found *account, err error) {
	h, sighting := parseHandle(c.Handle), [2]string{g.base, c.ID}
	lacksOrg := h.org == 0
	if seen, ok := sightings.Load(sighting); ok && lacksOrg {
		h = seen.(handle)
	}
	if h.account != 0 {
		found, err = g.byID(ctx, h.account)
	} else {
		found, err = g.byName(ctx, c.Parameters[accountParameter])
	}
	if err == nil && !found.holds(c) {
		found, err = g.confirmAbsence(ctx, c, h, found)
	}
	switch {
	case err != nil:
		return nil, err
	case !found.holds(c):
	case g.shared && !found.goesBy(c.Parameters[accountParameter]):
		// A tenant of a shared backend can write any ID and handle. Only the name has been checked for it.
		return nil, backend.Errorf(backend.Rejected, "the token is on a service account that neither has the declared name nor was created under it; rename the account back")
	case lacksOrg && found.OrgID != 0:
		sightings.Store(sighting, handle{org: found.OrgID, account: found.ID})
	}
	return found, nil
}

// confirmAbsence is locate for a token that is not on the expected account, which may be nil.
func (g *issuer) confirmAbsence(ctx context.Context, c backend.Credential, h handle, expected *account) (*account, error) {
	org, err := g.org(ctx)
	if err = cmp.Or(err, otherOrg(h.org, org)); err != nil {
		return nil, err
	}
	if h.account != 0 && expected != nil {
		return expected, listedInFull(expected)
	}
	all, err := g.search(ctx, "")
	switch {
	case err != nil:
		return nil, err
	case h.account == 0:
	case slices.ContainsFunc(all, func(a *account) bool { return a.ID == h.account }):
		return nil, connect.ErrBadReply // The 404 was not Grafana's.
	default:
		return nil, nil
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(listsAtOnce)
	for _, a := range all {
		group.Go(func() error { return g.listTokens(groupCtx, a) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(a *account) bool { return a.holds(c) }); i >= 0 {
		return all[i], nil
	}
	// spec.orgID is part of the backend's location, so it has not changed since the token was issued.
	if err = listedInFull(all...); err == nil && h.org == 0 && org != g.declaredOrg {
		err = errUnknownOrg
	}
	return expected, err
}

func listedInFull(all ...*account) error {
	if slices.ContainsFunc(all, func(a *account) bool { return len(a.tokens) >= maxListedTokens }) {
		return errFullList
	}
	return nil
}
