package backups

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/ownership"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=create

// openingLasts is how long the outcome of an opening stands for all who ask, unless the cache shows a change.
const openingLasts = 2 * time.Second

// opening is the last look at the API server.
type opening struct {
	mu      sync.Mutex
	at      time.Time
	of      [2]string // What the cache had then.
	trouble *unready.Problem
}

// Open returns why the backup namespace cannot be used, or nil. It creates one that is missing, and makes no request while all is well.
func (k *Keeper) Open(ctx context.Context) *unready.Problem {
	cached, err := k.look(ctx, k.Client)
	if err == nil && cached.isAnchored() {
		return nil
	}
	k.opening.mu.Lock()
	defer k.opening.mu.Unlock()
	if time.Since(k.opening.at) < openingLasts && k.opening.of == cached.versions() {
		return k.opening.trouble
	}
	trouble, err := k.open(ctx)
	for tries := 3; errors.Is(err, writer.ErrStale) && tries > 0; tries-- { // Each shard opens it as it starts.
		trouble, err = k.open(ctx)
	}
	if err != nil {
		trouble = unready.Because(v1alpha1.BackupFailedReason, "the backup namespace %q cannot be set up: %s; Holdfast keeps trying", k.Namespace, err)
	}
	k.opening.at, k.opening.of, k.opening.trouble = time.Now(), cached.versions(), trouble
	return trouble
}

// foundations is the backup namespace, which has no UID if it is absent, with the anchor and its twin, which are nil if they are.
type foundations struct {
	namespace    *metav1.PartialObjectMetadata
	anchor, twin *corev1.Secret
}

func (k *Keeper) look(ctx context.Context, reader client.Reader) (f foundations, err error) {
	// The anchor comes last, so that it is not from before another shard's claim to the namespace.
	if f.namespace, err = NamespaceIn(ctx, reader, k.Namespace); err == nil {
		f.twin, err = secret(ctx, reader, k.Namespace, backupcopy.AnchorName)
	}
	if err == nil {
		f.anchor, err = secret(ctx, reader, k.Home, backupcopy.AnchorName)
	}
	return f, err
}

func (f foundations) versions() [2]string {
	return [2]string{f.namespace.ResourceVersion, cmp.Or(f.anchor, &corev1.Secret{}).ResourceVersion}
}

func (f foundations) isAnchored() bool {
	anchor := backupcopy.ReadAnchor(f.anchor)
	return anchor.UID != "" && anchor.UID == f.namespace.UID && anchor.Namespace == f.namespace.Name && f.namespace.DeletionTimestamp == nil && backupcopy.ReadAnchor(f.twin) == anchor
}

func (k *Keeper) open(ctx context.Context) (*unready.Problem, error) {
	f, err := k.look(ctx, k.Live)
	if err != nil || f.isAnchored() {
		return nil, err
	}
	anchor := backupcopy.ReadAnchor(f.anchor)
	if anchor.Token == "" {
		anchor.Token = rand.Text()
		if f.anchor, err = k.anchorAtHome(ctx, anchor, f.anchor); err != nil {
			return nil, err
		}
	}
	if f.namespace.UID == "" {
		annotations := dict.Overlay(ownership.PruneExemptions, map[string]string{backupcopy.ClaimAnnotation: anchor.Claim()})
		if f.namespace.ObjectMeta, err = k.createNamespace(ctx, k.Namespace, annotations); err != nil {
			return nil, err
		}
	}
	switch {
	case f.namespace.DeletionTimestamp != nil:
		return unready.Because(v1alpha1.BackupFailedReason, "the backup namespace %q is being deleted; Holdfast creates it again once it has gone", k.Namespace), nil
	case !anchor.Trusts(f.namespace, backupcopy.ReadAnchor(f.twin)):
		return unready.Because(v1alpha1.BackupFailedReason,
			"this installation did not create the backup namespace %q, so it keeps nothing there; an administrator who knows that only administrators can read it can approve it with "+
				"`kubectl -n %s patch secret %s -p '{\"stringData\":{\"uid\":\"%s\"}}'`, or give the controller another --backup-namespace", k.Namespace, k.Home, backupcopy.AnchorName, f.namespace.UID), nil
	}
	anchor.Namespace, anchor.UID = k.Namespace, f.namespace.UID
	if backupcopy.ReadAnchor(f.anchor) != anchor {
		if _, err := k.anchorAtHome(ctx, anchor, f.anchor); err != nil {
			return nil, err
		}
	}
	return nil, k.Write(ctx, backup.Writes{Put: []*corev1.Secret{k.Labelled(anchor.Over(k.Namespace, f.twin))}})
}

// anchorAtHome writes the anchor. A controller that runs outside the cluster may have no namespace yet.
func (k *Keeper) anchorAtHome(ctx context.Context, anchor backupcopy.Anchor, stored *corev1.Secret) (*corev1.Secret, error) {
	home, err := NamespaceIn(ctx, k.Live, k.Home)
	if err == nil && home.UID == "" {
		_, err = k.createNamespace(ctx, k.Home, nil)
	}
	next := k.Labelled(anchor.Over(k.Home, stored))
	if err == nil {
		err = k.Write(ctx, backup.Writes{Put: []*corev1.Secret{next}})
	}
	return next, err
}

func (k *Keeper) createNamespace(ctx context.Context, name string, annotations map[string]string) (metav1.ObjectMeta, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: k.labels(), Annotations: annotations}}
	if err := k.Live.Create(ctx, namespace, writer.FieldOwner); err != nil {
		return metav1.ObjectMeta{}, writer.ObjectError(err)
	}
	return namespace.ObjectMeta, nil
}

func (k *Keeper) labels() map[string]string { return dict.Overlay(writer.RecordLabels(), k.Labels) }

// Labelled gives a Secret the labels of all that is in the backup namespace.
func (k *Keeper) Labelled(s *corev1.Secret) *corev1.Secret {
	s.Labels = dict.Overlay(s.Labels, k.labels())
	return s
}
