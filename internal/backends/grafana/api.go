package grafana

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/backends/connect"
)

const perPage, maxPages = 1000, 100

// api is Grafana's service account API.
type api struct {
	client *http.Client
	base   string
	header http.Header
}

type account struct {
	ID         int64
	Name, Role string
	IsDisabled bool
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
	if response.StatusCode >= 300 {
		return connect.StatusError(response.StatusCode)
	}
	if json.NewDecoder(response.Body).Decode(out) != nil {
		return connect.ErrBadReply
	}
	return nil
}

// find returns the account of exactly this name, or nil. The search matches parts of names.
func (a api) find(ctx context.Context, name string) (*account, error) {
	for page := 1; page <= maxPages; page++ {
		var result struct {
			TotalCount      *int
			ServiceAccounts []account
		}
		if err := a.call(ctx, http.MethodGet, fmt.Sprintf("/search?perpage=%d&page=%d&query=%s", perPage, page, url.QueryEscape(name)), nil, &result); err != nil {
			return nil, err
		}
		if result.TotalCount == nil {
			return nil, connect.ErrBadReply
		}
		for _, found := range result.ServiceAccounts {
			if strings.EqualFold(found.Name, name) {
				return &found, nil
			}
		}
		if page*perPage >= *result.TotalCount {
			return nil, nil
		}
	}
	return nil, backend.Errorf(backend.Rejected, "too many service accounts match the name")
}

// open returns an account and its tokens, or nil for both.
func (a api) open(ctx context.Context, name string) (*account, []token, error) {
	found, err := a.find(ctx, name)
	if found == nil {
		return nil, nil, err
	}
	var tokens []token
	err = a.call(ctx, http.MethodGet, fmt.Sprintf("/%d/tokens", found.ID), nil, &tokens)
	return found, tokens, err
}
