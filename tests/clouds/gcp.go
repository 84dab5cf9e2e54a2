package clouds

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// What the GCP fake accepts.
const (
	GCPProject  = "example"
	GCPAccount  = "holdfast@example.iam.gserviceaccount.com"
	GCPProvider = "projects/1/locations/global/workloadIdentityPools/pool/providers/cluster"

	gcpToken   = "gcp-access-token"
	gcpSecrets = "projects/" + GCPProject + "/secrets"
)

// GCP is Secret Manager and its token services: secrets and versions made in two
// calls, etags on annotations, and a "latest" that is always one version behind.
type GCP struct {
	Faults
	secrets map[string]*gcpSecret
}

type gcpSecret struct {
	Etag        string            `json:"etag"`
	Annotations map[string]string `json:"annotations"`
	versions    []*gcpVersion
}

type gcpVersion struct {
	Payload struct {
		Data     []byte `json:"data"`
		Checksum string `json:"dataCrc32c,omitempty"`
	} `json:"payload"`
	Name       string    `json:"name"`
	CreateTime time.Time `json:"createTime"`
	disabled   bool
}

func newGCP() *GCP { return &GCP{secrets: map[string]*gcpSecret{}} }

var gcpPrivateKey = sync.OnceValue(func() []byte {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
})

// GCPKey returns a key file for a service account. Its token_uri leads nowhere, and must not be used.
func GCPKey(account string) string {
	key, _ := json.Marshal(object{"type": "service_account", "client_email": account, "private_key": string(gcpPrivateKey()), "token_uri": "http://127.0.0.1:1/"})
	return string(key)
}

// Create makes a secret with no version, as provisioning tools do.
func (g *GCP) Create(name string) {
	g.Lock()
	defer g.Unlock()
	g.secrets[name] = &gcpSecret{Etag: rand.Text()}
}

// Disable disables the newest version of a secret.
func (g *GCP) Disable(name string) {
	g.Lock()
	defer g.Unlock()
	versions := g.secrets[name].versions
	versions[len(versions)-1].disabled = true
}

// Versions returns the values of a secret, oldest first.
func (g *GCP) Versions(name string) (values []string) {
	g.Lock()
	defer g.Unlock()
	if s := g.secrets[name]; s != nil {
		for _, v := range s.versions {
			values = append(values, string(v.Payload.Data))
		}
	}
	return values
}

func gcpError(w http.ResponseWriter, code int, status string) {
	reply(w, code, object{"error": object{"code": code, "status": status, "message": "text from the server"}})
}

func (g *GCP) secretManager() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.Lock()
		defer g.Unlock()
		if r.Header.Get("Authorization") != "Bearer "+gcpToken {
			gcpError(w, http.StatusUnauthorized, "UNAUTHENTICATED")
			return
		}
		if g.throttled(w) {
			return
		}
		path, verb, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v1/"+gcpSecrets), ":")
		name, number, isVersion := strings.Cut(strings.TrimPrefix(path, "/"), "/versions/")
		secret := g.secrets[name]
		switch {
		case name == "" && r.Method == http.MethodPost:
			g.create(w, r)
		case secret == nil:
			gcpError(w, http.StatusNotFound, "NOT_FOUND")
		case isVersion:
			secret.version(w, number, verb == "access")
		case verb == "addVersion":
			v := &gcpVersion{Name: fmt.Sprintf("%s/%s/versions/%d", gcpSecrets, name, len(secret.versions)+1), CreateTime: time.Now()}
			_ = json.NewDecoder(r.Body).Decode(v)
			secret.versions = append(secret.versions, v)
			g.maybeLoseReply()
			reply(w, http.StatusOK, object{"name": v.Name, "createTime": v.CreateTime})
		case r.Method == http.MethodPatch:
			var next gcpSecret
			if _ = json.NewDecoder(r.Body).Decode(&next); next.Etag != "" && next.Etag != secret.Etag {
				gcpError(w, http.StatusBadRequest, "FAILED_PRECONDITION")
				return
			}
			secret.Etag, secret.Annotations = rand.Text(), next.Annotations
			fallthrough
		default:
			reply(w, http.StatusOK, secret)
		}
	})
}

func (g *GCP) create(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("secretId")
	if g.secrets[name] != nil {
		gcpError(w, http.StatusConflict, "ALREADY_EXISTS")
		return
	}
	g.secrets[name] = &gcpSecret{Etag: rand.Text()}
	_ = json.NewDecoder(r.Body).Decode(g.secrets[name])
	reply(w, http.StatusOK, g.secrets[name])
}

func (s *gcpSecret) version(w http.ResponseWriter, number string, access bool) {
	n, _ := strconv.Atoi(number)
	if number == "latest" {
		n = len(s.versions) - 1
	}
	switch {
	case n < 1 || n > len(s.versions):
		gcpError(w, http.StatusNotFound, "NOT_FOUND")
	case !access:
		reply(w, http.StatusOK, object{"name": s.versions[n-1].Name, "createTime": s.versions[n-1].CreateTime})
	case s.versions[n-1].disabled:
		gcpError(w, http.StatusBadRequest, "FAILED_PRECONDITION")
	default:
		reply(w, http.StatusOK, s.versions[n-1])
	}
}

func (g *GCP) tokens() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.Lock()
		defer g.Unlock()
		if claims(r.FormValue("assertion")).Iss != GCPAccount && !onlyFor(r.FormValue("subject_token"), "//iam.googleapis.com/"+GCPProvider) {
			reply(w, http.StatusBadRequest, object{"error": "invalid_grant", "error_description": "text from the server"})
			return
		}
		g.Logins++
		reply(w, http.StatusOK, object{"token_type": "Bearer", "expires_in": 3600, "access_token": gcpToken})
	})
}
