// Package prose has the phrases that many messages share.
package prose

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Quote lists names in quotation marks.
func Quote(names ...string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = strconv.Quote(name)
	}
	return FirstFew(list, ", ")
}

// FirstFew joins a list, cut to a length that suits a condition or an event.
func FirstFew(list []string, separator string) string {
	const most = 20
	if len(list) <= most {
		return strings.Join(list, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(list[:most], separator), len(list)-most)
}

// StoreEntry names an entry of a store.
func StoreEntry(ref v1alpha1.BackendRef, key string) string {
	return fmt.Sprintf("key %q of %s", key, ref)
}

// SecretKey names a key of another Secret.
func SecretKey(source v1alpha1.SecretSource, key string) string {
	return fmt.Sprintf("key %q of Secret %q", key, strings.TrimPrefix(source.Namespace+"/"+source.Name, "/"))
}

// Commands words the commands that messages advise for one object.
type Commands struct{ Namespace, Name string }

// Arguments returns those that name the object, and one of its keys unless that is "".
func (c Commands) Arguments(key string) string {
	text := c.Name
	if c.Namespace != "" {
		text += " -n " + c.Namespace
	}
	if key != "" {
		text += " --value " + key
	}
	return text
}

// Resolve returns the command that settles a conflict over some keys in favour of one side.
func (c Commands) Resolve(side record.Side, keys ...string) string {
	var only string
	if len(keys) == 1 {
		only = keys[0]
	}
	return fmt.Sprintf("`holdfast resolve %s --take %s`", c.Arguments(only), side)
}

// Choice is the advice for a conflict between the record and another side.
func (c Commands) Choice(other record.Side, keys ...string) string {
	whose := map[record.Side]string{record.SecretSide: "Secret", record.StoreSide: "store"}[other]
	return fmt.Sprintf("run %s to use the %s's bytes, or `--take record` to use Holdfast's; the bytes that lose are set aside", c.Resolve(other, keys...), whose)
}
