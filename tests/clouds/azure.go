package clouds

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// What the Azure fake accepts.
const (
	AzureHost   = "example.vault.azure.net"
	AzureTenant = "11111111-1111-1111-1111-111111111111"
	AzureSecret = "the-client-secret"

	azureToken = "azure-access-token"
)

// Azure is Key Vault and Entra ID: the bearer challenge, a version for every
// write, times in whole seconds, unordered pages that can be empty, and soft delete.
type Azure struct {
	Faults
	secrets map[string]*azureSecret
}

type azureSecret struct {
	versions []azureVersion
	deleted  bool
	// recovering is when a recovery ends. Until then the secret is nowhere.
	recovering time.Time
}

type azureVersion struct {
	id      string
	created int64
	Value   string
	Tags    map[string]string
}

func newAzure() *Azure { return &Azure{secrets: map[string]*azureSecret{}} }

// Set adds a version as the portal would.
func (a *Azure) Set(name, value string, tags map[string]string) {
	a.Lock()
	defer a.Unlock()
	a.add(name, azureVersion{Value: value, Tags: tags})
}

// Edit adds a version with the tags of the last one, as some tools do.
func (a *Azure) Edit(name, value string) {
	a.Lock()
	defer a.Unlock()
	versions := a.secrets[name].versions
	a.add(name, azureVersion{Value: value, Tags: versions[len(versions)-1].Tags})
}

// Delete soft-deletes a secret.
func (a *Azure) Delete(name string) {
	a.Lock()
	defer a.Unlock()
	a.secrets[name].deleted = true
}

// Versions returns the values of a secret that is not deleted, oldest first.
func (a *Azure) Versions(name string) (values []string) {
	a.Lock()
	defer a.Unlock()
	if s := a.live(name); s != nil {
		for _, v := range s.versions {
			values = append(values, v.Value)
		}
	}
	return values
}

func (a *Azure) live(name string) *azureSecret {
	if s := a.secrets[name]; s != nil && !s.deleted && time.Now().After(s.recovering) {
		return s
	}
	return nil
}

func (a *Azure) add(name string, v azureVersion) azureVersion {
	if a.secrets[name] == nil {
		a.secrets[name] = &azureSecret{}
	}
	v.id, v.created = strings.ToLower(rand.Text()), time.Now().Unix()
	a.secrets[name].versions = append(a.secrets[name].versions, v)
	return v
}

func (v azureVersion) item(name string) object {
	return object{"id": "https://" + AzureHost + "/secrets/" + name + "/" + v.id, "attributes": object{"enabled": true, "created": v.created}, "tags": v.Tags}
}

func (v azureVersion) bundle(name string) object {
	item := v.item(name)
	item["value"] = v.Value
	return item
}

func azureError(w http.ResponseWriter, status int, code, inner string) {
	reply(w, status, object{"error": object{"code": code, "message": "text from the server", "innererror": object{"code": inner}}})
}

func (a *Azure) vault() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.Lock()
		defer a.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+azureToken {
			w.Header().Set("WWW-Authenticate", `Bearer authorization="https://login.microsoftonline.com/`+AzureTenant+`", resource="https://vault.azure.net"`)
			azureError(w, http.StatusUnauthorized, "Unauthorized", "")
			return
		}
		if a.throttled(w) {
			return
		}
		parts := append(strings.Split(strings.ToLower(r.URL.Path[1:]), "/"), "", "")
		name, rest := parts[1], parts[2]
		known, live := a.secrets[name], a.live(name)
		switch route := r.Method + " " + parts[0]; {
		case route == "PUT secrets":
			a.put(w, r, name)
		case route == "GET secrets" && live != nil && rest == "versions":
			a.list(w, r, name)
		case route == "GET secrets" && live != nil:
			for _, v := range slices.Backward(live.versions) {
				if rest == "" || rest == v.id {
					reply(w, http.StatusOK, v.bundle(name))
					return
				}
			}
			azureError(w, http.StatusNotFound, "SecretNotFound", "")
		case parts[0] == "deletedsecrets" && known != nil && known.deleted && r.Method != http.MethodDelete:
			if rest == "recover" {
				known.deleted, known.recovering = false, time.Now().Add(time.Second)
			}
			reply(w, http.StatusOK, known.versions[len(known.versions)-1].item(name))
		case r.Method == http.MethodDelete:
			panic("Holdfast must never delete or purge")
		default:
			azureError(w, http.StatusNotFound, "SecretNotFound", "")
		}
	})
}

func (a *Azure) put(w http.ResponseWriter, r *http.Request, name string) {
	var v azureVersion
	switch known := a.secrets[name]; {
	case json.NewDecoder(r.Body).Decode(&v) != nil, len(v.Value) > 25000, len(v.Tags) > 15:
		azureError(w, http.StatusBadRequest, "BadParameter", "")
	case known != nil && known.deleted:
		azureError(w, http.StatusConflict, "Conflict", "ObjectIsDeletedButRecoverable")
	case known != nil && a.live(name) == nil:
		azureError(w, http.StatusConflict, "Conflict", "ObjectIsBeingRecovered")
	default:
		v = a.add(name, v)
		a.maybeLoseReply()
		reply(w, http.StatusOK, v.bundle(name))
	}
}

// list gives an empty page and then two versions a page, in the order of their random IDs.
func (a *Azure) list(w http.ResponseWriter, r *http.Request, name string) {
	versions := slices.SortedFunc(slices.Values(a.secrets[name].versions), func(x, y azureVersion) int { return cmp.Compare(y.id, x.id) })
	page, _ := strconv.Atoi(r.URL.Query().Get("page"))
	items := []object{}
	for _, v := range versions[min(max(page-1, 0)*2, len(versions)):min(page*2, len(versions))] {
		items = append(items, v.item(name))
	}
	body := object{"value": items}
	if page*2 < len(versions) {
		body["nextLink"] = fmt.Sprintf("https://%s/secrets/%s/versions?page=%d", AzureHost, name, page+1)
	}
	reply(w, http.StatusOK, body)
}

func (a *Azure) entra() http.Handler {
	const base = "https://login.microsoftonline.com/" + AzureTenant
	mux := http.NewServeMux()
	mux.HandleFunc("/common/discovery/instance", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"tenant_discovery_endpoint": base + "/v2.0/.well-known/openid-configuration"})
	})
	mux.HandleFunc("/"+AzureTenant+"/v2.0/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, object{"issuer": base + "/v2.0", "authorization_endpoint": base + "/oauth2/v2.0/authorize", "token_endpoint": base + "/oauth2/v2.0/token"})
	})
	mux.HandleFunc("/"+AzureTenant+"/oauth2/v2.0/token", func(w http.ResponseWriter, r *http.Request) {
		a.Lock()
		defer a.Unlock()
		proven := r.FormValue("client_secret") == AzureSecret || onlyFor(r.FormValue("client_assertion"), "api://AzureADTokenExchange")
		if !proven || !strings.Contains(r.FormValue("scope"), "https://vault.azure.net/.default") {
			reply(w, http.StatusUnauthorized, object{"error": "invalid_client", "error_description": "text from the server"})
			return
		}
		a.Logins++
		reply(w, http.StatusOK, object{"token_type": "Bearer", "expires_in": 3600, "access_token": azureToken})
	})
	return mux
}
