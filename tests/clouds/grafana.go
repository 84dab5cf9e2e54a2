package clouds

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// What the Grafana fake accepts: the token or the user in organisation 2, and the other token in organisation 3.
const (
	GrafanaToken      = "grafana-admin-token"
	GrafanaOtherToken = "grafana-other-token"
	GrafanaUser       = "admin"
	GrafanaPassword   = "grafana-admin-password"

	grafanaOrg, grafanaOtherOrg = 2, 3
	grafanaListedTokens         = 300
)

// Grafana is the service account API of a server with two organisations. It follows Grafana's source:
//   - A caller sees one organisation. An account of another is a 404, and its list of tokens is empty.
//   - An account's login comes from its first name, survives a rename, and is unique. Names are not.
//   - The search matches parts of names and logins, in any case.
//   - Token names are unique in an organisation, keys are shown once, and a list ends after 300 tokens.
//
// The methods that take an account's name are about organisation 2.
type Grafana struct {
	mu       sync.Mutex
	accounts map[int]*GrafanaAccount
	lastID   int
	issued   int
}

// GrafanaAccount is a service account.
type GrafanaAccount struct {
	ID     int    `json:"id"`
	OrgID  int    `json:"orgId"`
	Name   string `json:"name"`
	Login  string `json:"login"`
	Role   string `json:"role"`
	tokens []grafanaToken
}

type grafanaToken struct {
	id        int
	name, key string
	expires   time.Time
}

func (t grafanaToken) expired() bool { return !t.expires.IsZero() && time.Now().After(t.expires) }

// NewGrafana returns a server with no accounts.
func NewGrafana() *Grafana { return &Grafana{accounts: map[int]*GrafanaAccount{}} }

func (g *Grafana) first(match func(*GrafanaAccount) bool) *GrafanaAccount {
	for _, account := range g.accounts {
		if match(account) {
			return account
		}
	}
	return nil
}

func (g *Grafana) named(name string) *GrafanaAccount {
	return g.first(func(a *GrafanaAccount) bool { return a.OrgID == grafanaOrg && a.Name == name })
}

// create returns nil if the login is taken.
func (g *Grafana) create(org int, name, role string) *GrafanaAccount {
	login := fmt.Sprintf("sa-%d-%s", org, strings.ReplaceAll(strings.ToLower(name), " ", "-"))
	if g.first(func(a *GrafanaAccount) bool { return a.Login == login }) != nil {
		return nil
	}
	g.lastID++
	g.accounts[g.lastID] = &GrafanaAccount{ID: g.lastID, OrgID: org, Name: name, Login: login, Role: role}
	return g.accounts[g.lastID]
}

func (g *Grafana) addToken(account *GrafanaAccount, name string, seconds int) grafanaToken {
	g.lastID++
	token := grafanaToken{id: g.lastID, name: name, key: "glsa_" + rand.Text()}
	if seconds > 0 {
		token.expires = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	account.tokens = append(account.tokens, token)
	return token
}

// SetRole sets an account's role as an administrator would, creating the account if need be.
func (g *Grafana) SetRole(name, role string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.named(name) == nil {
		g.create(grafanaOrg, name, role)
	}
	g.named(name).Role = role
}

// Rename renames an account as an administrator would.
func (g *Grafana) Rename(name, to string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.named(name).Name = to
}

// DeleteAccount deletes an account and its tokens as an administrator would.
func (g *Grafana) DeleteAccount(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.accounts, g.named(name).ID)
}

// AddToken adds a token to an account as an administrator would, and returns its key.
func (g *Grafana) AddToken(account, name string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.addToken(g.named(account), name, 0).key
}

// DeleteTokens deletes an account's tokens as an administrator would.
func (g *Grafana) DeleteTokens(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.named(name).tokens = nil
}

// Account returns an account's role, which is "" if there is none, and its tokens' keys.
func (g *Grafana) Account(name string) (role string, keys []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	account := g.named(name)
	if account == nil {
		return "", nil
	}
	for _, token := range account.tokens {
		keys = append(keys, token.key)
	}
	return account.Role, keys
}

// Accepts reports whether a key would log in.
func (g *Grafana) Accepts(key string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.first(func(a *GrafanaAccount) bool {
		return slices.ContainsFunc(a.tokens, func(t grafanaToken) bool { return t.key == key && !t.expired() })
	}) != nil
}

// Issued returns the number of tokens ever made through the API.
func (g *Grafana) Issued() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.issued
}

// grafanaOrgOf returns the organisation that a request acts in, or zero if it may not log in.
func grafanaOrgOf(r *http.Request) int {
	if user, password, _ := r.BasicAuth(); user == GrafanaUser && password == GrafanaPassword && r.Header.Get("X-Grafana-Org-Id") == strconv.Itoa(grafanaOrg) {
		return grafanaOrg
	}
	return map[string]int{"Bearer " + GrafanaToken: grafanaOrg, "Bearer " + GrafanaOtherToken: grafanaOtherOrg}[r.Header.Get("Authorization")]
}

func (g *Grafana) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	code, body := g.answer(r)
	if body == nil {
		body = object{"message": "text from the server"}
	}
	reply(w, code, body)
}

func (g *Grafana) answer(r *http.Request) (code int, body any) {
	org := grafanaOrgOf(r)
	path, isAccounts := strings.CutPrefix(r.URL.Path, "/api/serviceaccounts")
	switch {
	case org == 0:
		return http.StatusUnauthorized, nil
	case r.URL.Path == "/api/org":
		return http.StatusOK, object{"id": org}
	case !isAccounts:
		return http.StatusNotFound, nil
	}
	var in struct {
		Name, Role    string
		SecondsToLive int
	}
	_ = json.NewDecoder(r.Body).Decode(&in)
	parts := strings.Split(path, "/")
	var account *GrafanaAccount
	if len(parts) > 1 {
		if id, _ := strconv.Atoi(parts[1]); g.accounts[id] != nil && g.accounts[id].OrgID == org {
			account = g.accounts[id]
		}
	}

	switch route := r.Method + " " + strconv.Itoa(len(parts)-1); {
	case route == "GET 1" && parts[1] == "search":
		return http.StatusOK, g.search(org, r)
	case route == "POST 0":
		if account = g.create(org, in.Name, in.Role); account == nil {
			return http.StatusBadRequest, nil
		}
		return http.StatusCreated, account
	case route == "GET 2":
		return http.StatusOK, listGrafanaTokens(cmp.Or(account, &GrafanaAccount{}).tokens)
	case account == nil:
	case route == "GET 1":
		return http.StatusOK, account
	case route == "PATCH 1":
		account.Name, account.Role = cmp.Or(in.Name, account.Name), cmp.Or(in.Role, account.Role)
		return http.StatusOK, object{"id": account.ID, "serviceaccount": account}
	case route == "DELETE 1":
		delete(g.accounts, account.ID)
		return http.StatusOK, nil
	case route == "POST 2":
		if g.first(func(a *GrafanaAccount) bool {
			return a.OrgID == org && slices.ContainsFunc(a.tokens, func(t grafanaToken) bool { return t.name == in.Name })
		}) != nil {
			return http.StatusBadRequest, nil
		}
		g.issued++
		token := g.addToken(account, in.Name, in.SecondsToLive)
		return http.StatusOK, object{"id": token.id, "name": token.name, "key": token.key}
	case route == "DELETE 3":
		if i := slices.IndexFunc(account.tokens, func(t grafanaToken) bool { return strconv.Itoa(t.id) == parts[3] }); i >= 0 {
			account.tokens = slices.Delete(account.tokens, i, i+1)
			return http.StatusOK, nil
		}
	}
	return http.StatusNotFound, nil
}

func listGrafanaTokens(tokens []grafanaToken) []object {
	list := []object{}
	for _, t := range slices.SortedFunc(slices.Values(tokens), func(a, b grafanaToken) int { return cmp.Compare(a.name, b.name) }) {
		list = append(list, object{"id": t.id, "name": t.name, "hasExpired": t.expired()})
	}
	return list[:min(len(list), grafanaListedTokens)]
}

func (g *Grafana) search(org int, r *http.Request) object {
	matches, query := []*GrafanaAccount{}, strings.ToLower(r.FormValue("query"))
	for _, id := range slices.Sorted(maps.Keys(g.accounts)) {
		if a := g.accounts[id]; a.OrgID == org && (strings.Contains(strings.ToLower(a.Name), query) || strings.Contains(a.Login, query)) {
			matches = append(matches, a)
		}
	}
	page, _ := strconv.Atoi(r.FormValue("page"))
	size, _ := strconv.Atoi(r.FormValue("perpage"))
	return object{"totalCount": len(matches), "serviceAccounts": matches[min((page-1)*size, len(matches)):min(page*size, len(matches))]}
}
