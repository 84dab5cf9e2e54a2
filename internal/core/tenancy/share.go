package tenancy

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// ValidateShare says what is wrong with a consent, which may be nil.
func ValidateShare(share *v1alpha1.ShareWith) error {
	if share == nil {
		return nil
	}
	_, err := selectorOf(share)
	return err
}

// selectorOf refuses an empty selector. Elsewhere in Kubernetes it selects
// everything, which one wrong indentation must not do here.
func selectorOf(share *v1alpha1.ShareWith) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(share.NamespaceSelector)
	switch {
	case err != nil:
		return labels.Nothing(), fmt.Errorf("namespaceSelector: %w", err)
	case selector.Empty():
		return labels.Nothing(), errors.New("namespaceSelector is empty; for all namespaces, match those where the label kubernetes.io/metadata.name Exists")
	}
	return selector, nil
}

// Shares reports whether a consent, which may be nil, covers a namespace.
func Shares(share *v1alpha1.ShareWith, namespace string, namespaceLabels map[string]string) bool {
	if share == nil {
		return false
	}
	selector, _ := selectorOf(share)
	return slices.Contains(share.Namespaces, namespace) || len(namespaceLabels) > 0 && selector.Matches(labels.Set(namespaceLabels))
}

// SharesKey is Shares for one key of the Secret.
func SharesKey(share *v1alpha1.ShareWith, namespace string, namespaceLabels map[string]string, key string) bool {
	return Shares(share, namespace, namespaceLabels) && (share.Keys == nil || slices.Contains(share.Keys, key))
}
