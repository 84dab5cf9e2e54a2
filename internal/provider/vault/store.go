package vault

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/vault/api"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

type store struct {
	client *api.Client
	mount  string
	token  *connect.Login[string]
	// engine is passed once the mount is known to be KV version 2. Version 1
	// would answer the same paths, and ignore the condition on a write.
	engine *connect.Login[struct{}]
}

// reply has the fields of every answer that this package reads. The client's KV
// helpers are not used: they take a wrong mount or a proxy's 404 for a missing entry.
type reply struct {
	code   int
	Errors []string
	Auth   struct {
		Token   string `json:"client_token"`
		Seconds int32  `json:"lease_duration"`
	}
	Data struct {
		version  // Of a write.
		Data     json.RawMessage
		Metadata version
		Options  struct{ Version string }
		Path     string // Of a mount.
	}
}

type version struct {
	Version   int64
	Created   time.Time `json:"created_time"`
	Destroyed bool
}

func (v version) entry(value []byte) backend.Entry {
	return backend.Entry{Value: value, Version: strconv.FormatInt(v.Version, 10), Time: v.Created}
}

func (r reply) says(text string) bool {
	return slices.ContainsFunc(r.Errors, func(e string) bool { return strings.Contains(e, text) })
}

func (r reply) failure() error {
	switch {
	case r.code == http.StatusServiceUnavailable && r.says("sealed"):
		return backend.Errorf(backend.Unavailable, "Vault is sealed")
	case r.code < 300:
		return connect.ErrBadReply
	}
	return connect.StatusError(r.code)
}

// send reads a path, or with a body writes it.
func (s *store) send(ctx context.Context, token, path string, query map[string][]string, body any) (reply, error) {
	logical := s.client.WithRequestCallbacks(func(r *api.Request) { r.ClientToken = token }).Logical()
	var response *api.Response
	var err error
	if body == nil {
		response, err = logical.ReadRawWithDataWithContext(ctx, path, query)
	} else if encoded, invalid := json.Marshal(body); invalid != nil {
		return reply{}, backend.Errorf(backend.Rejected, "a Vault entry must be a JSON object")
	} else {
		response, err = logical.WriteRawWithContext(ctx, path, encoded)
	}
	if response == nil {
		return reply{}, connect.Safe(err)
	}
	defer func() { _ = response.Body.Close() }()
	var answer reply
	if json.NewDecoder(response.Body).Decode(&answer) != nil {
		answer = reply{}
	}
	answer.code = response.StatusCode
	return answer, nil
}

// mountInfo is open to every live token that has any permission on the mount.
const mountInfo = "sys/internal/ui/mounts/"

func (s *store) Check(ctx context.Context) error {
	switch answer, err := s.call(ctx, mountInfo+s.mount, nil, nil); {
	case err != nil:
		return err
	case answer.code == http.StatusForbidden:
		return backend.Errorf(backend.Denied, "Vault answered 403: the token is invalid, or mount %q does not exist or is closed to it", s.mount)
	case answer.code != http.StatusOK:
		return answer.failure()
	case answer.Data.Options.Version != "2":
		return cmp.Or(checkMount(s.mount, answer.Data.Path), error(backend.Errorf(backend.Rejected, "mount %q is not a KV version 2 engine", s.mount)))
	default:
		return checkMount(s.mount, answer.Data.Path)
	}
}

// checkMount refuses a mount such as secret/team, for which Vault describes the engine at secret and then
// answers every read with 404. Vault leaves the namespace out of the engine's path, and a mount may begin with one.
func checkMount(mount, engine string) error {
	path, engine := "/"+mount+"/", "/"+strings.Trim(engine, "/")+"/"
	i := strings.Index(path, engine)
	if i < 0 || i > 0 && strings.HasSuffix(path, engine) || path == engine {
		return nil
	}
	// Both parts are cut from the spec, so nothing of the reply is quoted.
	actual, rest := strings.Trim(path[:i+len(engine)], "/"), path[i+len(engine):]
	// With secret/data, Vault did serve the requests, and put the entries one folder down.
	if below, served := strings.CutPrefix(rest, "data/"); served {
		return backend.Errorf(backend.Rejected, "mount %q is a path inside an engine; set mount to %q, and put %q in front of each key that already has an entry", mount, actual, below+"data/")
	}
	return backend.Errorf(backend.Rejected, "mount %q is a path inside an engine; set mount to %q, and put %q in front of each key", mount, actual, rest)
}

func (s *store) data(ctx context.Context, key string, query map[string][]string, body any) (reply, error) {
	if _, err := s.engine.Get(ctx); err != nil {
		return reply{}, err
	}
	return s.call(ctx, s.mount+"/data/"+key, query, body)
}

func (s *store) Read(ctx context.Context, q backend.Query) (backend.Entry, error) {
	var query map[string][]string
	if q.Version != "" {
		if n, err := strconv.ParseUint(q.Version, 10, 31); err != nil || n == 0 {
			return backend.Entry{}, connect.ErrNotFound
		}
		query = map[string][]string{"version": {q.Version}}
	}
	answer, err := s.data(ctx, q.Key, query, nil)
	switch found := answer.Data.Metadata; {
	case err != nil:
	case answer.code == http.StatusOK && found.Version > 0 && strings.HasPrefix(string(answer.Data.Data), "{"):
		return found.entry(answer.Data.Data), nil
	case answer.code != http.StatusNotFound:
		err = answer.failure()
	case found.Destroyed:
		err = backend.Errorf(backend.Deleted, "is destroyed")
	case found.Version > 0:
		err = backend.Errorf(backend.Deleted, "is deleted")
	case answer.Errors != nil && len(answer.Errors) == 0:
		err = connect.ErrNotFound
	default:
		err = answer.failure()
	}
	return backend.Entry{}, err
}

func (s *store) Write(ctx context.Context, key string, entry backend.Entry, expected string) (backend.Entry, error) {
	answer, err := s.data(ctx, key, nil, map[string]any{
		"data":    json.RawMessage(entry.Value),
		"options": map[string]any{"cas": json.Number(cmp.Or(expected, "0"))},
	})
	switch {
	case err != nil:
		return backend.Entry{}, err
	case answer.code == http.StatusBadRequest && answer.says("check-and-set"):
		return backend.Entry{}, connect.ErrConflict
	case answer.code != http.StatusOK || answer.Data.Version == 0:
		return backend.Entry{}, answer.failure()
	}
	return answer.Data.entry(entry.Value), nil
}
