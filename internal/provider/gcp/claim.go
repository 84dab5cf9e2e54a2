package gcp

import (
	"context"
	"maps"
	"strings"
	"time"

	secretmanager "google.golang.org/api/secretmanager/v1"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

// Adding a version takes no condition and no metadata, but changing the secret's
// annotations takes an etag. So a writer first claims the next version's number
// there, together with that version's label.

const (
	labelPrefix = "holdfast-label-"
	// claimAnnotation is a version's number and, after a space, when the claim on it lapses.
	claimAnnotation = "holdfast-claim"
	// claimTime is twice the deadline that Holdfast gives a write.
	claimTime = 40 * time.Second
)

// claim wins the right to add the version after expected, and returns the secret as it then is.
func (s *store) claim(ctx context.Context, key, expected, label string) (*secretmanager.Secret, error) {
	number := successor(expected)
	ours := map[string]string{labelPrefix + number: label, claimAnnotation: number + " " + time.Now().Add(claimTime).UTC().Format(time.RFC3339)}

	var refused error
	if expected == "" {
		created, err := s.secrets.Create(s.project, &secretmanager.Secret{
			Annotations: ours, Replication: &secretmanager.Replication{Automatic: &secretmanager.Automatic{}},
		}).SecretId(key).Context(ctx).Do()
		// A secret may have been made in advance with no value, and by a credential that alone may create.
		if refused = translate(err); backend.KindOf(refused) != backend.Conflict && backend.KindOf(refused) != backend.Denied {
			if backend.KindOf(refused) == backend.NotFound {
				refused = backend.Errorf(backend.Rejected, "the project does not exist")
			}
			return created, refused
		}
	}

	secret, err := s.secrets.Get(s.name(key)).Context(ctx).Do()
	if err != nil && backend.KindOf(refused) == backend.Denied {
		return nil, refused
	} else if err != nil {
		return nil, notAbsent(err)
	}
	if _, err := connect.Expect(ctx, s, key, expected); err != nil {
		return nil, err
	}
	claimed, until, _ := strings.Cut(secret.Annotations[claimAnnotation], " ")
	if lapses, _ := time.Parse(time.RFC3339, until); claimed == number && time.Now().Before(lapses) {
		return nil, connect.ErrConflict
	}
	for name, value := range secret.Annotations {
		if name != claimAnnotation && (!strings.HasPrefix(name, labelPrefix) || name == labelPrefix+expected) {
			ours[name] = value
		}
	}
	return s.annotate(ctx, key, secret.Etag, ours)
}

// release withdraws a claim. If that fails, the claim lapses.
func (s *store) release(ctx context.Context, key string, claimed *secretmanager.Secret, number string) {
	rest := maps.Clone(claimed.Annotations)
	delete(rest, claimAnnotation)
	delete(rest, labelPrefix+number)
	_, _ = s.annotate(ctx, key, claimed.Etag, rest)
}

func (s *store) annotate(ctx context.Context, key, etag string, annotations map[string]string) (*secretmanager.Secret, error) {
	secret, err := s.secrets.Patch(s.name(key), &secretmanager.Secret{Etag: etag, Annotations: annotations}).UpdateMask("annotations").Context(ctx).Do()
	return secret, notAbsent(err)
}
