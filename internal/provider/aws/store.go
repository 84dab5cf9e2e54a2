package aws

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

const (
	currentStage = "AWSCURRENT"
	// pendingStage holds a new version until currentStage has been moved to it.
	pendingStage = "HOLDFAST_PENDING"

	minVersionID, maxVersionID = 32, 64
)

// The caller chooses a version's ID, which makes it the one place where a label
// is stored atomically with the value. The random rest keeps IDs apart.
var labelledID = regexp.MustCompile(`^([-a-z0-9]*)-h[A-Z2-7]{20,}$`)

func newVersionID(label string) string {
	id := label + "-h" + rand.Text() + rand.Text()
	return id[:min(len(id), maxVersionID)]
}

type store struct {
	client      *secretsmanager.Client
	credentials *connect.Login[aws.Credentials]
}

func (s *store) Check(ctx context.Context) error { return connect.ProbeAfter(ctx, s.credentials, s) }

func (s *store) Read(ctx context.Context, q backend.Query) (backend.Entry, error) {
	input := &secretsmanager.GetSecretValueInput{SecretId: &q.Key}
	if len(q.Version) >= minVersionID {
		input.VersionId = &q.Version
	} else {
		input.VersionStage = new(cmp.Or(q.Version, currentStage))
	}
	out, err := s.client.GetSecretValue(ctx, input)
	if err != nil {
		return backend.Entry{}, translate(err)
	}
	if out.VersionId == nil || out.CreatedDate == nil {
		return backend.Entry{}, connect.ErrBadReply
	}
	entry := backend.Entry{Value: out.SecretBinary, Version: *out.VersionId, Time: *out.CreatedDate}
	if name, err := arn.Parse(aws.ToString(out.ARN)); err == nil {
		entry.Realm = name.AccountID
	}
	if out.SecretString != nil {
		entry.Value = []byte(*out.SecretString)
	}
	if match := labelledID.FindStringSubmatch(entry.Version); match != nil {
		entry.Label = match[1]
	}
	return entry, nil
}

func (s *store) Write(ctx context.Context, key string, entry backend.Entry, expected string) (backend.Entry, error) {
	put := &secretsmanager.PutSecretValueInput{SecretId: &key, ClientRequestToken: new(newVersionID(entry.Label)), VersionStages: []string{pendingStage}}
	if utf8.Valid(entry.Value) {
		put.SecretString = new(string(entry.Value))
	} else {
		put.SecretBinary = entry.Value
	}

	var err error
	if expected == "" {
		_, err = s.client.CreateSecret(ctx, &secretsmanager.CreateSecretInput{
			Name: &key, ClientRequestToken: put.ClientRequestToken, SecretString: put.SecretString, SecretBinary: put.SecretBinary,
		})
		err = translate(err)
	}
	// A secret may have been made in advance with no value, and by a credential that alone may create.
	if kind := backend.KindOf(err); expected != "" || kind == backend.Conflict || kind == backend.Denied {
		if replaced := s.replace(ctx, put, expected); backend.KindOf(replaced) != backend.NotFound || kind != backend.Denied {
			err = replaced
		}
	}
	var written backend.Entry
	if err == nil {
		// For its time. A read that is behind is a conflict, and so is tried again.
		written, err = s.Read(ctx, backend.Query{Key: key, Version: *put.ClientRequestToken})
	}
	if backend.KindOf(err) == backend.NotFound {
		err = connect.ErrConflict
	}
	return written, err
}

// replace adds a version and makes it current. Moving the stage fails unless it is still on expected.
func (s *store) replace(ctx context.Context, put *secretsmanager.PutSecretValueInput, expected string) error {
	if _, err := connect.Expect(ctx, s, *put.SecretId, expected); err != nil {
		return err
	}
	if err := s.clearPending(ctx, *put.SecretId, expected); err != nil {
		return err
	}
	out, err := s.client.PutSecretValue(ctx, put)
	if err != nil || slices.Contains(out.VersionStages, currentStage) { // A first version is made current at once.
		return translate(err)
	}
	move := &secretsmanager.UpdateSecretVersionStageInput{SecretId: put.SecretId, VersionStage: new(currentStage), MoveToVersionId: put.ClientRequestToken}
	if expected != "" {
		move.RemoveFromVersionId = &expected
	}
	_, err = s.client.UpdateSecretVersionStage(ctx, move)
	if code(err) == "InvalidParameterException" {
		return connect.ErrConflict
	}
	return translate(err)
}

// clearPending takes the stage off a version that never became current. That
// needs the same permission as the move, so a credential that lacks it stops
// here instead of adding a version at every try.
func (s *store) clearPending(ctx context.Context, key, current string) error {
	pending, err := s.Read(ctx, backend.Query{Key: key, Version: pendingStage})
	if err == nil && pending.Version != current {
		_, err = s.client.UpdateSecretVersionStage(ctx, &secretsmanager.UpdateSecretVersionStageInput{
			SecretId: &key, VersionStage: new(pendingStage), RemoveFromVersionId: &pending.Version,
		})
		err = translate(err)
	}
	if kind := backend.KindOf(err); kind == backend.NotFound || kind == backend.Rejected {
		return nil // There is none, or another writer has moved it.
	}
	return err
}

func code(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// translate goes by the error's code, because nearly all come with status 400.
func translate(err error) error {
	switch code := code(err); code {
	case "ResourceNotFoundException":
		return connect.ErrNotFound
	case "ResourceExistsException":
		return connect.ErrConflict
	case "InvalidRequestException":
		if strings.Contains(err.Error(), "delet") {
			return backend.Errorf(backend.Deleted, "is scheduled for deletion")
		}
		return backend.Errorf(backend.Rejected, "AWS answered %s", code)
	case "ThrottlingException":
		return backend.Errorf(backend.Throttled, "AWS is throttling requests")
	case "AccessDeniedException", "AccessDenied", "DecryptionFailure", "EncryptionFailure":
		return backend.Errorf(backend.Denied, "AWS answered %s", code)
	case "UnrecognizedClientException", "InvalidClientTokenId", "InvalidSignatureException", "SignatureDoesNotMatch", "ExpiredTokenException":
		return backend.Errorf(backend.Unauthenticated, "AWS answered %s", code)
	case "LimitExceededException", "ValidationException", "InvalidParameterException":
		return backend.Errorf(backend.Rejected, "AWS answered %s", code)
	}
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.HTTPStatusCode() >= 400 {
		return connect.StatusError(response.HTTPStatusCode())
	}
	if err != nil {
		return connect.Safe(err)
	}
	return nil
}
