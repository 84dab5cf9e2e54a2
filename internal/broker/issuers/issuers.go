// Package issuers has what the issuing and the revoking of credentials have in common.
package issuers

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/backoff"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get

// Settings are those for issued credentials. The reconcilers share one.
type Settings struct {
	APIReader client.Reader
	// Process is random, and names this run of the controller in the attempts that it makes.
	Process string
	// Timeout is how long an attempt to issue may take.
	Timeout time.Duration
	// DefaultGrace is the grace period of a value that sets none.
	DefaultGrace time.Duration
	// GiveUpAfter is how long a failing revocation may hold up a deletion.
	GiveUpAfter time.Duration
	// Confined is true for a controller that watches one namespace.
	Confined bool

	mu      sync.Mutex
	cluster string
}

// Home names a namespace of this cluster in a way that no restored copy of it shares.
func (i *Settings) Home(ctx context.Context, namespace string) (string, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.cluster == "" {
		var system corev1.Namespace
		err := i.APIReader.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)
		if apierrors.IsForbidden(err) && i.Confined {
			err = i.APIReader.Get(ctx, client.ObjectKey{Name: namespace}, &system) // All that a namespaced Role can allow.
		}
		if err != nil {
			return "", err
		}
		i.cluster = string(system.UID)
	}
	return i.cluster + "/" + namespace, nil
}

// Credential returns a recorded credential in the form that an issuer takes.
func Credential(namespace string, c record.Credential) backend.Credential {
	return backend.Credential{ID: c.ID, Namespace: namespace, Parameters: c.Parameters, Handle: c.Handle}
}

// Retry spaces out the calls to an issuer that keep failing.
var Retry = backoff.Policy{First: time.Second, Longest: 5 * time.Minute}
