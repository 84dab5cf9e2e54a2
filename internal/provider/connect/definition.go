// Package connect is what the built-in backends have in common: how they are
// described, how they get credentials, and how they talk HTTP.
package connect

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
)

// Definition is what can be known of a backend without reaching it.
type Definition struct {
	// Service is the name of its field in the spec, and Sources lists the sources that it makes values for.
	// The catalogue fills in both from the Provider.
	Service string
	Sources []string

	// Location tells this store's entries from another's. It goes into stored
	// records, so it must not change between releases.
	Location string
	// Fields is true if entries are sets of named fields rather than bytes.
	Fields bool
	// Separator ends a namespace's name in a key or an account's name.
	Separator string
	// CheckKey refuses a key that the store would refuse, or read as another key.
	// It is nil if the backend is no store.
	CheckKey func(key string) error
	// Wants checks the parameters of a value from one of the Sources.
	Wants func(parameters map[string]string) (Wants, error)
	// Limits bound the calls to it.
	Limits Limits

	// Secrets and ServiceAccounts are all that Open reads.
	Secrets, ServiceAccounts []v1alpha1.ObjectRef
	// ClusterOnly names the setting, if any, that uses the controller's own permissions.
	ClusterOnly string
	// SetAside is the namespace of this cluster, if any, that holds the entries.
	SetAside string

	// Open returns a client. It must not keep ctx.
	Open func(ctx context.Context, env Env) (backend.Client, error)
}

// Wants is the part of a request that a ClusterSecretBackend's rules are about.
type Wants struct {
	// Account is the name, if any, that the credential is made under.
	Account string
	// Role is the role, if any. If RoleIsNamed, users choose its name as they do an account's.
	Role        string
	RoleIsNamed bool
}

// Matching returns a CheckKey for a pattern.
func Matching(pattern, description string) func(string) error {
	valid := regexp.MustCompile(pattern)
	return func(key string) error {
		if !valid.MatchString(key) {
			return errors.New("must be " + description)
		}
		return nil
	}
}

// CheckRefs refuses references that a backend in the namespace, or with "" a
// ClusterSecretBackend, may not make.
func (d *Definition) CheckRefs(namespace string) error {
	if d.ClusterOnly != "" && namespace != "" {
		return fmt.Errorf("only a ClusterSecretBackend may have %s", d.ClusterOnly)
	}
	for _, ref := range slices.Concat(d.Secrets, d.ServiceAccounts) {
		switch {
		case namespace == "" && ref.Namespace == "":
			return fmt.Errorf("the reference to %q needs a namespace", ref.Name)
		case namespace != "" && ref.Namespace != "" && ref.Namespace != namespace:
			return fmt.Errorf("the reference to %q names another namespace; a SecretBackend can use only its own", ref.Name)
		}
	}
	return nil
}
