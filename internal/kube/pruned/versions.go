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

// at returns a Secret as it was at a version of the cluster, or nil if there was none.
func (f *Finder) at(ctx context.Context, key client.ObjectKey, version int64) (*corev1.Secret, error) {
	if version < 1 {
		return nil, errCompacted
	}
	var list corev1.SecretList
	exactly := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: strconv.FormatInt(version, 10), ResourceVersionMatch: metav1.ResourceVersionMatchExact}}
	switch err := f.APIReader.List(ctx, &list, exactly, client.InNamespace(key.Namespace), client.MatchingFields{"metadata.name": key.Name}); {
	case apierrors.IsResourceExpired(err), apierrors.IsGone(err):
		return nil, errCompacted
	case err != nil || len(list.Items) == 0:
		return nil, writer.SecretError("read an earlier version of", key.Name, err)
	}
	return &list.Items[0], nil
}

// lastVersion returns a Secret as it last was at or before a version, or nil. It looks
// back in growing steps until it meets the Secret, and then closes in on its deletion.
// It can miss one that existed for fewer versions than have passed since.
func lastVersion(from int64, at func(version int64) (*corev1.Secret, error)) (*corev1.Secret, error) {
	const firstStep = 8
	absent, present := from+1, from
	last, err := at(present)
	for step := int64(firstStep); last == nil && err == nil; step *= 2 {
		// The last step is shortened, so that a young cluster is searched to its beginning too.
		absent, present = present, max(present-step, present/2)
		last, err = at(present)
	}
	for err == nil && absent-present > 1 {
		var found *corev1.Secret
		middle := present + (absent-present)/2
		if found, err = at(middle); found == nil {
			absent = middle
		} else {
			last, present = found, middle
		}
	}
	if err != nil {
		return nil, err
	}
	return last, nil
}
