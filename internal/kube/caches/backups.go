package caches

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
)

// byOrigin finds the backup copies, and the notes on namespaces, by where they come from.
const byOrigin = "origin"

// CopiesFrom matches the copies from all the namespaces that have had a name, and the notes on those.
func CopiesFrom(namespace string) client.MatchingFields {
	return client.MatchingFields{byOrigin: namespace}
}

// CopiesNamed matches those of them that have a name as that of their Secret or of its object.
func CopiesNamed(name client.ObjectKey) client.MatchingFields {
	return client.MatchingFields{byOrigin: name.String()}
}

// CopiesReleased matches the copies of the released Secrets with a name, from any namespace.
func CopiesReleased(secret string) client.MatchingFields {
	return client.MatchingFields{byOrigin: "/" + secret}
}

func indexOrigin(o client.Object) []string {
	secret := o.(*corev1.Secret)
	if note, ok := backupcopy.ReadNote(secret); ok {
		return []string{note.Namespace}
	}
	c, ok := backupcopy.Read(secret)
	if !ok {
		return nil
	}
	values := slices.Compact([]string{c.Namespace, c.Namespace + "/" + c.Secret, c.Namespace + "/" + c.Holder})
	if !c.ReleasedAt.IsZero() {
		values = append(values, "/"+c.Secret)
	}
	return values
}
