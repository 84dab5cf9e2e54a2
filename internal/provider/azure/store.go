package azure

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Tags, which are written atomically with the value.
const (
	ownerTag    = "holdfast-owner"
	labelTag    = "holdfast-label"
	encodingTag = "holdfast-encoding"
	// replacesTag names the version that the writer expected, or is noVersion.
	replacesTag = "holdfast-replaces"
	// writeTag is random. Finding it twice shows that someone copied the tags to a version of their own.
	writeTag  = "holdfast-write"
	noVersion = "none"
)

type store struct {
	client *azsecrets.Client
	token  credential
	// settled maps a key to its last settlement.
	settled sync.Map
}

func (s *store) Check(ctx context.Context) error { return connect.ProbeAfter(ctx, s.token.Login, s) }

func (s *store) Read(ctx context.Context, q backend.Query) (backend.Entry, error) {
	latest, err := s.get(ctx, q.Key, q.Version)
	if backend.KindOf(err) == backend.NotFound {
		err = s.whyMissing(ctx, q.Key)
	}
	if err != nil || q.Version != "" || !latest.ours {
		return latest.Entry, err
	}

	winner, err := s.settle(ctx, q.Key, latest)
	if err != nil || winner == latest.Version {
		return latest.Entry, err
	}
	current, err := s.get(ctx, q.Key, winner)
	if backend.KindOf(err) == backend.NotFound {
		err = connect.ErrConflict
	}
	current.Shadowed = !bytes.Equal(current.Value, latest.Value)
	return current.Entry, err
}

// whyMissing tells a name that is free from one that is soft-deleted. Both read as 404.
func (s *store) whyMissing(ctx context.Context, key string) error {
	deleted, err := s.client.GetDeletedSecret(ctx, key, nil)
	if err != nil {
		return translate(err)
	}
	return &backend.Error{Kind: backend.Deleted, Message: "is soft-deleted", Owner: ptr.Deref(deleted.Tags[ownerTag], "")}
}

// Recover implements backend.Recoverer. It waits for the secret, whose name reads as free while Azure is recovering it.
func (s *store) Recover(ctx context.Context, key string) error {
	_, err := s.client.RecoverDeletedSecret(ctx, key, nil)
	if err = translate(err); err != nil && backend.KindOf(err) != backend.NotFound { // Not found: someone else has begun.
		return err
	}
	return wait.PollUntilContextCancel(ctx, time.Second/2, false, func(ctx context.Context) (bool, error) {
		_, err := s.get(ctx, key, "")
		if backend.KindOf(err) == backend.NotFound {
			return false, nil
		}
		return true, err
	})
}

func (s *store) Write(ctx context.Context, key string, entry backend.Entry, expected string) (backend.Entry, error) {
	// A version must not share its second with the one that it replaces, which someone else may have just written.
	if old, err := connect.Expect(ctx, s, key, expected); err != nil {
		return backend.Entry{}, err
	} else if old.Label == "" {
		if err := outwaitTie(ctx, old.Time); err != nil {
			return backend.Entry{}, err
		}
	}
	value := string(entry.Value)
	tags := map[string]*string{ownerTag: &entry.Owner, labelTag: &entry.Label, writeTag: new(rand.Text()), replacesTag: new(cmp.Or(expected, noVersion))}
	if !utf8.ValidString(value) {
		value, tags[encodingTag] = base64.StdEncoding.EncodeToString(entry.Value), new("base64")
	}
	response, err := s.client.SetSecret(ctx, key, azsecrets.SetSecretParameters{Value: &value, Tags: tags}, nil)
	if err != nil {
		return backend.Entry{}, translate(err)
	}
	written, err := decode(response.Secret)
	if err != nil {
		return backend.Entry{}, err
	}
	if winner, err := s.settle(ctx, key, written); err != nil || winner != written.Version {
		return backend.Entry{}, cmp.Or[error](err, connect.ErrConflict)
	}
	return written.Entry, nil
}

// secret is one version. It is ours if Holdfast wrote it.
type secret struct {
	backend.Entry
	ours bool
}

func (s *store) get(ctx context.Context, key, version string) (secret, error) {
	response, err := s.client.GetSecret(ctx, key, version, nil)
	if err != nil {
		return secret{}, translate(err)
	}
	return decode(response.Secret)
}

func decode(in azsecrets.Secret) (out secret, err error) {
	if in.ID == nil || in.Value == nil || in.Attributes == nil || in.Attributes.Created == nil {
		return out, connect.ErrBadReply
	}
	out.Value, out.Label = []byte(*in.Value), ptr.Deref(in.Tags[labelTag], "")
	out.Version, out.Time, out.ours = in.ID.Version(), *in.Attributes.Created, in.Tags[replacesTag] != nil
	if in.Tags[encodingTag] != nil {
		if out.Value, err = base64.StdEncoding.DecodeString(*in.Value); err != nil {
			return secret{}, backend.Errorf(backend.Rejected, "the entry has the tag %s but is not base64", encodingTag)
		}
	}
	return out, nil
}

func translate(err error) error {
	var refusal *azcore.ResponseError
	if err == nil {
		return nil
	}
	if !errors.As(err, &refusal) {
		return connect.Safe(err)
	}
	var detail struct {
		Error struct{ InnerError struct{ Code string } }
	}
	body, _ := runtime.Payload(refusal.RawResponse)
	_ = json.Unmarshal(body, &detail) // Without it, the status alone decides.
	switch {
	case refusal.StatusCode == http.StatusNotFound && refusal.ErrorCode == "SecretNotFound":
		return connect.ErrNotFound
	case detail.Error.InnerError.Code == "SecretDisabled":
		return backend.Errorf(backend.Deleted, "is disabled")
	case refusal.StatusCode == http.StatusConflict:
		return backend.Errorf(backend.Conflict, "the entry is being deleted or recovered")
	}
	return connect.StatusError(refusal.StatusCode)
}
