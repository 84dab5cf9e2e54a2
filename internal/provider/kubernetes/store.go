package kubernetes

import (
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/provider/connect"
)

type store struct {
	secrets corev1client.SecretInterface
	server  string // Of another cluster.
}

func (s store) Check(ctx context.Context) error { return connect.Probe(ctx, s) }

func (s store) get(ctx context.Context, key string) (*corev1.Secret, error) {
	secret, err := s.secrets.Get(ctx, secretName(key), metav1.GetOptions{})
	if err != nil {
		return nil, translate(err)
	}
	if secret.Type == corev1.SecretTypeServiceAccountToken || secret.Type == v1alpha1.RecordType {
		return nil, backend.Errorf(backend.Rejected, "the entry is a service account token or a record")
	}
	return secret, nil
}

func (s store) Read(ctx context.Context, q backend.Query) (backend.Entry, error) {
	secret, err := s.get(ctx, q.Key)
	if err != nil {
		return backend.Entry{}, err
	}
	if q.Version != "" && q.Version != secret.ResourceVersion {
		return backend.Entry{}, connect.ErrNotFound
	}
	return s.entryOf(secret)
}

func (s store) Write(ctx context.Context, key string, entry backend.Entry, expected string) (_ backend.Entry, err error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(entry.Value, &fields) != nil {
		return backend.Entry{}, backend.Errorf(backend.Rejected, "a Kubernetes entry must be a JSON object")
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: secretName(key), Labels: map[string]string{"app.kubernetes.io/managed-by": "holdfast"}}}
	if expected != "" {
		if secret, err = s.get(ctx, key); backend.KindOf(err) == backend.NotFound {
			return backend.Entry{}, connect.ErrConflict
		} else if err != nil {
			return backend.Entry{}, err
		}
	}
	secret.ResourceVersion, secret.Data = expected, make(map[string][]byte, len(fields))
	for name, field := range fields {
		secret.Data[name] = backend.DecodeField(field)
	}

	if expected == "" {
		secret, err = s.secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: v1alpha1.ControllerName})
	} else {
		secret, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: v1alpha1.ControllerName})
	}
	if apierrors.IsNotFound(err) {
		return backend.Entry{}, backend.Errorf(backend.Rejected, "the store's namespace or the entry is gone")
	} else if err != nil {
		return backend.Entry{}, translate(err)
	}
	return s.entryOf(secret)
}

func (s store) entryOf(secret *corev1.Secret) (backend.Entry, error) {
	fields := make(map[string]json.RawMessage, len(secret.Data))
	for name, data := range secret.Data {
		fields[name] = backend.EncodeField(data)
	}
	value, err := json.Marshal(fields)
	entry := backend.Entry{Value: value, Version: secret.ResourceVersion, Time: secret.CreationTimestamp.Time, Realm: s.server}
	for _, write := range secret.ManagedFields {
		if write.Time != nil && write.Time.After(entry.Time) {
			entry.Time = write.Time.Time
		}
	}
	return entry, err
}

func translate(err error) error {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !ok:
		return connect.Safe(err)
	case apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err):
		return connect.ErrNotFound
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return connect.ErrConflict
	}
	return connect.StatusError(int(status.ErrStatus.Code))
}
