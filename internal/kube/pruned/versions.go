package pruned

import (
	"context"
	"errors"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

var errCompacted = errors.New("that version has been compacted")

func ignoreCompacted(err error) error {
	if errors.Is(err, errCompacted) {
		return nil
	}
	return err
}

// versionOf returns an object's resourceVersion, or 0 if that is no number.
func versionOf(o metav1.Object) int64 {
	version, _ := strconv.ParseInt(o.GetResourceVersion(), 10, 64)
	return version
}

// listAt lists a namespace's Secrets as they were at a version of the cluster.
func (f *Finder) listAt(ctx context.Context, list client.ObjectList, namespace string, version int64, only client.ListOption) error {
	if version < 1 {
		return errCompacted
	}
	exactly := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: strconv.FormatInt(version, 10), ResourceVersionMatch: metav1.ResourceVersionMatchExact}}
	err := f.APIReader.List(ctx, list, exactly, client.InNamespace(namespace), only)
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return errCompacted
	}
	return writer.SecretError("list earlier versions of", namespace+"/*", err)
}

// at returns a Secret as it was at a version of the cluster, or nil if there was none.
func (f *Finder) at(ctx context.Context, key client.ObjectKey, version int64) (*corev1.Secret, error) {
	var list corev1.SecretList
	if err := f.listAt(ctx, &list, key.Namespace, version, client.MatchingFields{"metadata.name": key.Name}); err != nil || len(list.Items) == 0 {
		return nil, err
	}
	return &list.Items[0], nil
}

// lastVersion returns a Secret as it last was, between a version at which it was present and a later one at which it was absent.
func lastVersion(present, absent int64, at func(version int64) (*corev1.Secret, error)) (*corev1.Secret, error) {
	for absent-present > 1 {
		middle := present + (absent-present)/2
		switch found, err := at(middle); {
		case err != nil:
			return nil, err
		case found == nil:
			absent = middle
		default:
			present = middle
		}
	}
	return at(present)
}
