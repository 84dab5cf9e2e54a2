package gcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"hash/crc32"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"
	secretmanager "google.golang.org/api/secretmanager/v1"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// errPrecondition means a disabled or destroyed version on a read, and a stale etag on a write.
var errPrecondition = backend.Errorf(backend.Deleted, "is disabled or destroyed")

type store struct {
	secrets *secretmanager.ProjectsSecretsService
	project string
	token   *connect.Login[*oauth2.Token]
	// described maps a key to its last bookkeeping, because the quota for reading metadata is small.
	described sync.Map
}

type description struct {
	version  string
	checksum int64
	label    string
	time     time.Time
}

func checksum(data []byte) int64 {
	return int64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

func (s *store) name(key string) string { return s.project + "/secrets/" + key }

func (s *store) Check(ctx context.Context) error { return connect.ProbeAfter(ctx, s.token, s) }

func (s *store) Read(ctx context.Context, q backend.Query) (backend.Entry, error) {
	entry, err := s.access(ctx, q.Key, cmp.Or(q.Version, "latest"))
	// "latest" can lag. Only a read by number is sure, so look for successors.
	for q.Version == "" && (err == nil || backend.KindOf(err) == backend.NotFound) {
		next, nextErr := s.access(ctx, q.Key, successor(entry.Version))
		if backend.KindOf(nextErr) == backend.NotFound {
			break
		}
		entry, err = next, nextErr
	}
	if err != nil || !q.Bookkeeping {
		return entry, err
	}
	return s.describe(ctx, q.Key, entry)
}

// successor returns the number after a version's, and 1 after "".
func successor(version string) string {
	n, _ := strconv.ParseInt(version, 10, 64)
	return strconv.FormatInt(n+1, 10)
}

func (s *store) access(ctx context.Context, key, version string) (backend.Entry, error) {
	response, err := s.secrets.Versions.Access(s.name(key) + "/versions/" + version).Context(ctx).Do()
	if err != nil {
		return backend.Entry{}, translate(err)
	}
	if response.Payload == nil {
		return backend.Entry{}, connect.ErrBadReply
	}
	value, err := base64.StdEncoding.DecodeString(response.Payload.Data)
	if sum := response.Payload.DataCrc32c; err != nil || sum != 0 && sum != checksum(value) {
		return backend.Entry{}, connect.ErrBadReply
	}
	return backend.Entry{Value: value, Version: path.Base(response.Name)}, nil
}

// describe adds the label and the time.
func (s *store) describe(ctx context.Context, key string, entry backend.Entry) (backend.Entry, error) {
	last, _ := s.described.Load(key)
	known, _ := last.(description)
	// A label that is missing from a young version may only be late.
	if known.version != entry.Version || known.checksum != checksum(entry.Value) || known.label == "" && time.Since(known.time) < time.Hour {
		secret, err := s.secrets.Get(s.name(key)).Context(ctx).Do()
		if err != nil {
			return backend.Entry{}, notAbsent(err)
		}
		version, err := s.secrets.Versions.Get(s.name(key) + "/versions/" + entry.Version).Context(ctx).Do()
		if err != nil {
			return backend.Entry{}, notAbsent(err)
		}
		known = description{version: entry.Version, checksum: checksum(entry.Value), label: secret.Annotations[labelPrefix+entry.Version]}
		if known.time, err = time.Parse(time.RFC3339Nano, version.CreateTime); err != nil {
			return backend.Entry{}, connect.ErrBadReply
		}
		s.described.Store(key, known)
	}
	entry.Label, entry.Time = known.label, known.time
	return entry, nil
}

func (s *store) Write(ctx context.Context, key string, entry backend.Entry, expected string) (backend.Entry, error) {
	number := successor(expected)
	claimed, err := s.claim(ctx, key, expected, entry.Label)
	if err != nil {
		return backend.Entry{}, err
	}
	payload := &secretmanager.SecretPayload{Data: base64.StdEncoding.EncodeToString(entry.Value), DataCrc32c: checksum(entry.Value)}
	version, err := s.secrets.AddVersion(s.name(key), &secretmanager.AddSecretVersionRequest{Payload: payload}).Context(ctx).Do()
	if err != nil {
		if err = notAbsent(err); backend.KindOf(err) != backend.Unavailable {
			s.release(ctx, key, claimed, number) // The call is known to have done nothing.
		}
		return backend.Entry{}, err
	}
	if entry.Version = path.Base(version.Name); entry.Version != number {
		return backend.Entry{}, connect.ErrConflict
	}
	if entry.Time, err = time.Parse(time.RFC3339Nano, version.CreateTime); err != nil {
		return backend.Entry{}, connect.ErrBadReply
	}
	s.described.Store(key, description{number, checksum(entry.Value), entry.Label, entry.Time})
	return entry, nil
}

func translate(err error) error {
	refusal, ok := errors.AsType[*googleapi.Error](err)
	switch {
	case err == nil:
		return nil
	case !ok:
		return connect.Safe(err)
	case refusal.Code == http.StatusNotFound && strings.Contains(refusal.Body, `"NOT_FOUND"`):
		return connect.ErrNotFound
	case refusal.Code == http.StatusConflict:
		return connect.ErrConflict
	case refusal.Code == http.StatusBadRequest && strings.Contains(refusal.Body, `"FAILED_PRECONDITION"`):
		return errPrecondition
	}
	return connect.StatusError(refusal.Code)
}

// notAbsent translates the error of a call about a secret that was just seen.
func notAbsent(err error) error {
	if err = translate(err); errors.Is(err, connect.ErrNotFound) || errors.Is(err, errPrecondition) {
		return connect.ErrConflict
	}
	return err
}
