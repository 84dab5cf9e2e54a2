package grafana

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

const (
	perPage, maxPages = 1000, 100
	// maxListedTokens is where Grafana ends an account's list of tokens. There is no next page.
	maxListedTokens = 300

	accounts = "/serviceaccounts"
)

// errMissing is a 404, which may be Grafana's or a proxy's.
var errMissing = connect.StatusError(http.StatusNotFound)

// api is Grafana's service account API.
type api struct {
	client *http.Client
	base   string
	header http.Header
}

type account struct {
	ID, OrgID         int64
	Name, Login, Role string
	IsDisabled        bool

	tokens []token
}

// createdAs reports whether the account got its login from a name. A rename does not change the login.
// Older versions of Grafana leave the organisation out of it.
func (a *account) createdAs(name string) bool {
	return a.Login == "sa-"+inLogin(name) || a.Login == fmt.Sprintf("sa-%d-%s", a.OrgID, inLogin(name))
}

func inLogin(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "-") }

func (a *account) goesBy(name string) bool {
	return strings.EqualFold(a.Name, name) || a.createdAs(name)
}

type token struct {
	ID                    int64
	Name, Key             string
	HasExpired, IsRevoked bool
}

// call sends one request, and never repeats it.
func (a api) call(ctx context.Context, method, path string, in, out any) error {
	var body []byte
	if in != nil {
		body, _ = json.Marshal(in) // Only strings and numbers.
	}
	request, err := http.NewRequestWithContext(ctx, method, a.base+path, bytes.NewReader(body))
	if err != nil {
		return connect.Safe(err)
	}
	request.Header = a.header.Clone()
	response, err := a.client.Do(request)
	if err != nil {
		return connect.Safe(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNotFound {
		return errMissing
	} else if response.StatusCode >= 300 {
		return connect.StatusError(response.StatusCode)
	}
	if json.NewDecoder(response.Body).Decode(out) != nil {
		return connect.ErrBadReply
	}
	return nil
}

// org returns the ID of the organisation that the backend acts in.
func (a api) org(ctx context.Context) (int64, error) {
	var org struct{ ID int64 }
	err := a.call(ctx, http.MethodGet, "/org", nil, &org)
	// A login that may manage only service accounts is refused that, but each account names its organisation too.
	if kind := backend.KindOf(err); kind == backend.Denied || kind == backend.Rejected {
		if all, _ := a.search(ctx, ""); len(all) > 0 { // If this fails too, the refusal is the better answer.
			org.ID, err = all[0].OrgID, nil
		}
	}
	if err == nil && org.ID == 0 {
		err = connect.ErrBadReply
	}
	return org.ID, err
}

// search returns the accounts whose name or login has the text in it, without their tokens.
func (a api) search(ctx context.Context, text string) (all []*account, _ error) {
	for page := 1; page <= maxPages; page++ {
		var result struct {
			TotalCount      *int
			ServiceAccounts []*account
		}
		if err := a.call(ctx, http.MethodGet, fmt.Sprintf("%s/search?perpage=%d&page=%d&query=%s", accounts, perPage, page, url.QueryEscape(text)), nil, &result); err != nil {
			return nil, err
		}
		if result.TotalCount == nil || slices.Contains(result.ServiceAccounts, nil) {
			return nil, connect.ErrBadReply
		}
		if all = append(all, result.ServiceAccounts...); len(all) >= *result.TotalCount {
			return all, nil
		}
		if len(result.ServiceAccounts) == 0 {
			return nil, connect.ErrBadReply
		}
	}
	return nil, backend.Errorf(backend.Rejected, "too many service accounts match the name")
}

// byName returns the account of this name with its tokens, or else the one that was created under it, or nil.
func (a api) byName(ctx context.Context, name string) (*account, error) {
	matches, err := a.search(ctx, name)
	i := slices.IndexFunc(matches, func(found *account) bool { return strings.EqualFold(found.Name, name) })
	if i < 0 && err == nil {
		if strings.Contains(name, " ") {
			matches, err = a.search(ctx, inLogin(name))
		}
		i = slices.IndexFunc(matches, func(found *account) bool { return found.createdAs(name) })
	}
	if i < 0 {
		return nil, err
	}
	return matches[i], a.listTokens(ctx, matches[i])
}

// byID returns an account with its tokens, or nil for a 404. The list alone would be empty for an account that is not there.
func (a api) byID(ctx context.Context, id int64) (*account, error) {
	found := &account{}
	switch err := a.call(ctx, http.MethodGet, fmt.Sprint(accounts, "/", id), nil, found); {
	case errors.Is(err, errMissing):
		return nil, nil
	case err != nil:
		return nil, err
	case found.ID != id:
		return nil, connect.ErrBadReply
	}
	return found, a.listTokens(ctx, found)
}

func (a api) listTokens(ctx context.Context, of *account) error {
	return a.call(ctx, http.MethodGet, of.path()+"/tokens", nil, &of.tokens)
}

func (a *account) path() string { return fmt.Sprint(accounts, "/", a.ID) }
