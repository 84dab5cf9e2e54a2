package draft

import (
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/generator/keys"
)

// Reencoded returns a generated value, or an adopted key, in the declared encoding, if that and nothing else was edited.
// A lock makes the edit wait: the application may use the text itself as its key.
func (d Draft) Reencoded(name string, entry record.Entry) record.Entry {
	formatter, ok := d.Spec.Parts[name].Generator.(backend.Formatter)
	_, isKey := formatter.(*keys.Pair)
	if !ok || entry.Verbatim && !isKey || entry.Recipe != formatter.Recipe() || entry.Encoding == formatter.Format() || d.Keeper(name) != "" || d.Spec.IsLocked(name) {
		return entry
	}
	data, err := formatter.Reformat(entry.Data, entry.Encoding)
	if err != nil {
		return entry // Bytes that do not decode stay as they are, and the status notes the pending edit.
	}
	from := entry.PreviousEncoding
	if isKey && from == "" {
		from = entry.Encoding // A key says what it is, whoever made it.
	}
	if previous, err := formatter.Reformat(entry.Previous, from); err == nil && from != "" {
		entry.Previous, entry.PreviousEncoding = previous, formatter.Format()
	}
	entry.Data, entry.Encoding = data, formatter.Format()
	return entry
}
