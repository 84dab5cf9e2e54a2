package clouds

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// What the Grafana fake accepts: the token, or the user in organisation 2.
const (
	GrafanaToken    = "grafana-admin-token"
	GrafanaUser     = "admin"
	GrafanaPassword = "grafana-admin-password"
)

// Grafana is the service account API of one organisation: a search that matches
// parts of names, token names that are unique, and keys that are shown once.
type Grafana struct {
	mu       sync.Mutex
	accounts map[int]*GrafanaAccount
	lastID   int
	issued   int
}

// GrafanaAccount is a service account.
type GrafanaAccount struct {
	ID     int    `json:"id"`
	Name   string `json:"name"`
	Role   string `json:"role"`
	tokens []grafanaToken
}

type grafanaToken struct {
	id        int
	name, key string
	expires   time.Time
}

func (t grafanaToken) expired() bool { return !t.expires.IsZero() && time.Now().After(t.expires) }

// NewGrafana returns an empty organisation.
func NewGrafana() *Grafana { return &Grafana{accounts: map[int]*GrafanaAccount{}} }

func (g *Grafana) named(name string) *GrafanaAccount {
	for _, account := range g.accounts {
		if account.Name == name {
			return account
		}
	}
	return nil
}

func (g *Grafana) create(name, role string) *GrafanaAccount {
	g.lastID++
	g.accounts[g.lastID] = &GrafanaAccount{ID: g.lastID, Name: name, Role: role}
	return g.accounts[g.lastID]
}

// SetRole sets an account's role as an administrator would, creating the account if need be.
func (g *Grafana) SetRole(name, role string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.named(name) == nil {
		g.create(name, role)
	}
	g.named(name).Role = role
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
	return g.hasToken(func(t grafanaToken) bool { return t.key == key && !t.expired() })
}

// Issued returns the number of tokens ever made.
func (g *Grafana) Issued() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.issued
}

func (g *Grafana) hasToken(match func(grafanaToken) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(g.accounts)), func(a *GrafanaAccount) bool { return slices.ContainsFunc(a.tokens, match) })
}

func (g *Grafana) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	refuse := func(code int) { reply(w, code, object{"message": "text from the server"}) }
	user, password, _ := r.BasicAuth()
	if r.Header.Get("Authorization") != "Bearer "+GrafanaToken && (user != GrafanaUser || password != GrafanaPassword || r.Header.Get("X-Grafana-Org-Id") != "2") {
		refuse(http.StatusUnauthorized)
		return
	}
	var in struct {
		Name, Role    string
		SecondsToLive int
	}
	_ = json.NewDecoder(r.Body).Decode(&in)
	parts := strings.Split(strings.TrimPrefix(r.URL.Path, "/api/serviceaccounts"), "/")
	var account *GrafanaAccount
	if len(parts) > 1 {
		id, _ := strconv.Atoi(parts[1])
		account = g.accounts[id]
	}

	switch route := r.Method + " " + strconv.Itoa(len(parts)-1); {
	case route == "GET 1" && parts[1] == "search":
		g.search(w, r)
	case route == "POST 0" && g.named(in.Name) == nil:
		reply(w, http.StatusCreated, g.create(in.Name, in.Role))
	case route == "POST 0", route == "POST 2" && g.hasToken(func(t grafanaToken) bool { return t.name == in.Name }):
		refuse(http.StatusBadRequest)
	case account == nil:
		refuse(http.StatusNotFound)
	case route == "PATCH 1":
		account.Name, account.Role = in.Name, in.Role
		reply(w, http.StatusOK, account)
	case route == "DELETE 1":
		delete(g.accounts, account.ID)
		reply(w, http.StatusOK, object{})
	case route == "GET 2":
		list := []object{}
		for _, t := range account.tokens {
			list = append(list, object{"id": t.id, "name": t.name, "hasExpired": t.expired()})
		}
		reply(w, http.StatusOK, list)
	case route == "POST 2":
		g.lastID, g.issued = g.lastID+1, g.issued+1
		token := grafanaToken{id: g.lastID, name: in.Name, key: "glsa_" + rand.Text()}
		if in.SecondsToLive > 0 {
			token.expires = time.Now().Add(time.Duration(in.SecondsToLive) * time.Second)
		}
		account.tokens = append(account.tokens, token)
		reply(w, http.StatusOK, object{"id": token.id, "name": token.name, "key": token.key})
	case route == "DELETE 3":
		account.tokens = slices.DeleteFunc(account.tokens, func(t grafanaToken) bool { return strconv.Itoa(t.id) == parts[3] })
		reply(w, http.StatusOK, object{})
	default:
		refuse(http.StatusNotFound)
	}
}

func (g *Grafana) search(w http.ResponseWriter, r *http.Request) {
	matches := []*GrafanaAccount{}
	for _, id := range slices.Sorted(maps.Keys(g.accounts)) {
		if strings.Contains(g.accounts[id].Name, r.FormValue("query")) {
			matches = append(matches, g.accounts[id])
		}
	}
	page, _ := strconv.Atoi(r.FormValue("page"))
	size, _ := strconv.Atoi(r.FormValue("perpage"))
	reply(w, http.StatusOK, object{"totalCount": len(matches), "serviceAccounts": matches[min((page-1)*size, len(matches)):min(page*size, len(matches))]})
}
