package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Field is one field of a Secret, under each path that a manager may have used for it.
type Field []fieldpath.Path

// Key is a key of the Secret's data.
func Key(key string) Field {
	return Field{fieldpath.MakePathOrDie("data", key), fieldpath.MakePathOrDie("stringData", key)}
}

// storedKey leaves stringData out. Whoever applied that goes on managing it, also once another has overwritten the key.
func storedKey(key string) Field { return Key(key)[:1] }

// Label is one of the Secret's labels.
func Label(key string) Field { return Field{fieldpath.MakePathOrDie("metadata", "labels", key)} }

// Annotation is one of the Secret's annotations.
func Annotation(key string) Field {
	return Field{fieldpath.MakePathOrDie("metadata", "annotations", key)}
}

// ImmutableFlag is the field immutable.
var ImmutableFlag = Field{fieldpath.MakePathOrDie("immutable")}

// KeysOf returns the keys that a manager has. It collects them first, because a Set's iterator panics if a loop leaves it early.
func (s *Secret) KeysOf(manager string) (keys []string) {
	s.managers[manager].Iterate(func(path fieldpath.Path) {
		if len(path) == 2 && path[1].FieldName != nil && slices.ContainsFunc(Key(*path[1].FieldName), path.Equals) && *path[1].FieldName != "" {
			keys = append(keys, *path[1].FieldName)
		}
	})
	return keys
}
