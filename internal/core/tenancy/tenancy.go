// Package tenancy decides which keys, accounts and roles of a ClusterSecretBackend a namespace may use.
//
// It compares text, so it is only as good as the store's CheckKey, which must
// first have refused every key that has a second spelling.
package tenancy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// Admit refuses a namespace that may not use the backend at all.
func Admit(rules v1alpha1.Tenancy, namespace string) error {
	if !slices.Contains(rules.Namespaces, namespace) {
		return fmt.Errorf("its spec.namespaces does not list %q", namespace)
	}
	return nil
}

func prefix(rules v1alpha1.Tenancy, separator, namespace string) (string, error) {
	// The prefix of "a--b" would lie inside that of "a".
	if strings.Contains(namespace, separator) {
		return "", fmt.Errorf("a namespace with %q in its name cannot be confined to a prefix of this backend", separator)
	}
	return rules.KeyPrefix + namespace + separator, nil
}

// AllowAccount refuses an account, unless it is "", that is not the namespace's own.
func AllowAccount(rules v1alpha1.Tenancy, separator, namespace, account string) error {
	own, err := prefix(rules, separator, namespace)
	if err == nil && account != "" && !strings.HasPrefix(account, own) {
		err = fmt.Errorf("namespace %q may use only accounts whose names start with %q", namespace, own)
	}
	return err
}

// AllowRole refuses a role, unless it is "", that is neither listed nor, if users name roles, the namespace's own.
func AllowRole(rules v1alpha1.Tenancy, separator, namespace, role string, named bool) error {
	if role == "" || slices.Contains(rules.Roles, role) || named && AllowAccount(rules, separator, namespace, role) == nil {
		return nil
	}
	return fmt.Errorf("its spec.roles does not list %q; ask its owner", role)
}

// Allow refuses a key that an admitted namespace may not write or, unless write is set, read.
func Allow(rules v1alpha1.Tenancy, separator, namespace, key string, write bool) error {
	own, err := prefix(rules, separator, namespace)
	if err != nil {
		return err
	}
	if strings.HasPrefix(key, own) {
		return nil
	}
	if write {
		return fmt.Errorf("namespace %q may write only keys that start with %q", namespace, own)
	}
	for _, shared := range rules.SharedPaths {
		if shared = strings.TrimSuffix(shared, separator); key == shared || strings.HasPrefix(key, shared+separator) {
			return nil
		}
	}
	return fmt.Errorf("namespace %q may read only keys that start with %q or are under spec.sharedPaths", namespace, own)
}
