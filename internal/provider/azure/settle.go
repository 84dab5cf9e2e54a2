package azure

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Key Vault has no conditional write. So each write names the version that it
// means to replace, and of several that name the same one the oldest wins.
// Writers and readers all work that out from the list of versions.

const (
	// tie is how long a rival can still arrive with the same creation time, which counts whole seconds.
	tie = 1200 * time.Millisecond
	// skew is how far our clock is trusted to tell that a version is past that.
	skew = time.Minute

	maxPages = 400
)

type version struct {
	id       string
	created  time.Time
	replaces string // "" if someone else wrote it.
	write    string
}

type settlement struct{ latest, winner string }

// settle returns the version that counts, given the latest one seen.
func (s *store) settle(ctx context.Context, key string, latest secret) (string, error) {
	if last, ok := s.settled.Load(key); ok && last.(settlement).latest == latest.Version {
		return last.(settlement).winner, nil
	}
	if err := outwaitTie(ctx, latest.Time); err != nil {
		return "", err
	}
	versions, err := s.versions(ctx, key)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(versions, func(v version) bool { return v.id == latest.Version }) {
		return "", backend.Errorf(backend.Conflict, "the list of versions is behind")
	}
	// Later versions may be in a tie of their own. The next read sees to them.
	winner := current(slices.DeleteFunc(versions, func(v version) bool { return v.created.After(latest.Time) }))
	s.settled.Store(key, settlement{latest.Version, winner})
	return winner, nil
}

func outwaitTie(ctx context.Context, created time.Time) error {
	if time.Since(created) > skew {
		return nil
	}
	select {
	case <-time.After(tie):
		return nil
	case <-ctx.Done():
		return connect.Safe(ctx.Err())
	}
}

// current returns the newest version that did not lose a race.
func current(versions []version) (winner string) {
	// Within one second, someone else's version comes last: it is not to be overruled.
	slices.SortFunc(versions, func(a, b version) int {
		return cmp.Or(a.created.Compare(b.created), min(len(b.replaces), 1)-min(len(a.replaces), 1), cmp.Compare(a.id, b.id))
	})
	taken, seen := map[string]bool{}, map[string]bool{}
	for _, v := range versions {
		if v.replaces == "" || seen[v.write] || !taken[v.replaces] {
			winner = v.id
		}
		taken[v.replaces], taken[noVersion] = true, true
		seen[v.write] = v.write != ""
	}
	return winner
}

func (s *store) versions(ctx context.Context, key string) (versions []version, _ error) {
	pager := s.client.NewListSecretPropertiesVersionsPager(key, nil)
	for range maxPages {
		page, err := pager.NextPage(ctx)
		if err = translate(err); backend.KindOf(err) == backend.NotFound {
			return nil, connect.ErrConflict
		} else if err != nil {
			return nil, err
		}
		for _, item := range page.Value {
			if item == nil || item.ID == nil || item.Attributes == nil || item.Attributes.Created == nil {
				return nil, connect.ErrBadReply
			}
			versions = append(versions, version{item.ID.Version(), *item.Attributes.Created, ptr.Deref(item.Tags[replacesTag], ""), ptr.Deref(item.Tags[writeTag], "")})
		}
		if !pager.More() {
			return versions, nil
		}
	}
	return nil, backend.Errorf(backend.Rejected, "the entry has more than %d pages of versions; use a new key", maxPages)
}
