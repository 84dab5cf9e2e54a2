// Package storeentry defines how values are laid out in a store's entry.
//
// Like the record, this is a stored format: what a release wrote must open in every later one.
package storeentry

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast-dev/holdfast/backend"
)

const (
	// MarksProperty is the property of a JSON entry that holds its values' marks.
	MarksProperty = "_holdfast"

	// valueField holds a single value in a store of named fields.
	valueField = "value"
)

// Errors complete a sentence that begins with the entry's name. They quote nothing of it.
var (
	ErrNotObject = errors.New("is not a JSON object")
	errOtherUse  = errors.New(`has fields, but none named "value"`)
	errNewer     = errors.New("was written by a newer Holdfast")
)

// Mark is the bookkeeping that is stored atomically with a value, so that all
// clusters can tell whether a rotation has been carried out.
type Mark struct {
	// Revision is the highest rotation.revision handled.
	Revision int64
	// Time is when the value was made, in whole seconds. Each replacement has a later one.
	Time time.Time
	// Generated is false for bytes that were adopted.
	Generated bool
	// Line is six hex digits that a value passes on to its replacements. It
	// tells a mirror that is behind from one that holds something else, and
	// a rotation from a value that was generated afresh in an emptied store.
	Line string
}

// NewLine returns a line. One that continues from a value with no mark starts with 0.
func NewLine(seed string, continues bool) string {
	sum := sha256.Sum256([]byte(seed))
	if sum[0] |= 0x10; continues {
		sum[0] &= 0x0f
	}
	return hex.EncodeToString(sum[:3])
}

// Continues reports whether a marked value can have followed one of the line, which is "" if unknown.
func (m Mark) Continues(line string) bool { return m.Line == line || strings.HasPrefix(m.Line, "0") }

// String returns the stored form, which is a valid backend label.
func (m Mark) String() string {
	kind := 'a'
	if m.Generated {
		kind = 'g'
	}
	return fmt.Sprintf("v1-%d-%d-%c-%s", m.Revision, max(m.Time.Unix(), 0), kind, m.Line)
}

var markPattern = regexp.MustCompile(`^v(\d+)-(?:(\d{1,16})-(\d{1,11})-([ag])-([0-9a-f]{6})$)?`)

// parseMark returns nil for text that is no mark, as after an edit by hand.
func parseMark(text string) (*Mark, error) {
	match := markPattern.FindStringSubmatch(text)
	switch {
	case match != nil && match[1] != "1":
		return nil, errNewer
	case match == nil || match[2] == "":
		return nil, nil
	}
	revision, _ := strconv.ParseInt(match[2], 10, 64) // The pattern admits only numbers that fit.
	seconds, _ := strconv.ParseInt(match[3], 10, 64)
	return &Mark{Revision: revision, Time: time.Unix(seconds, 0).UTC(), Generated: match[4] == "g", Line: match[5]}, nil
}

// Someone edits a value by hand and leaves its mark, which then says that Holdfast generated those bytes. So
// a mark that is as secret as its value, because it is in the same entry, has a sum beside it that shows the edit.

// sumSuffix follows a value's name in the name of its sum. No value's name has that character.
const sumSuffix = "#"

func sum(mark Mark, data []byte) string {
	return fmt.Sprintf("%d-%.8x", mark.Time.Unix(), sha256.Sum256(data))
}

// edited reports whether a sum is for the mark and for other bytes. A controller that writes no sums leaves that of an earlier mark.
func edited(stored string, mark Mark, data []byte) bool {
	return strings.HasPrefix(stored, fmt.Sprintf("%d-", mark.Time.Unix())) && stored != sum(mark, data)
}

// Value is one value in an entry. Its Mark is nil if someone else wrote it.
type Value struct {
	Data []byte
	Mark *Mark
}

// Layout is one of three: a JSON object of values, a single value as it is, or
// a single value in a store of named fields.
type Layout struct {
	// Single names the one value, or is "" for an object.
	Single string
	// Fields is true for a store of named fields.
	Fields bool
}

func (l Layout) asItIs() bool { return l.Single != "" && !l.Fields }

func (l Layout) property(name string) string {
	if l.Single != "" {
		return valueField
	}
	return name
}

// Read returns those of the named values that an entry holds. The zero Entry holds none.
func (l Layout) Read(e backend.Entry, names []string) (map[string]Value, error) {
	properties, marks := map[string]json.RawMessage{}, map[string]string{}
	if l.asItIs() {
		properties[valueField], marks[valueField] = backend.EncodeField(e.Value), e.Label
	} else if err := open(e.Value, properties, marks); err != nil {
		return nil, err
	}
	if l.Single != "" && len(properties) > 0 && properties[valueField] == nil {
		return nil, errOtherUse
	}

	values := map[string]Value{}
	for _, name := range names {
		mark, err := parseMark(marks[l.property(name)])
		if err != nil {
			return nil, err
		}
		if data := backend.DecodeField(properties[l.property(name)]); len(data) > 0 {
			if mark != nil && edited(marks[l.property(name)+sumSuffix], *mark, data) {
				mark.Generated = false
			}
			values[name] = Value{data, mark}
		}
	}
	return values, nil
}

// Merge returns the content of an entry that Read accepted, with some values set and all else as it was.
func (l Layout) Merge(e backend.Entry, values map[string]Value) backend.Entry {
	if l.asItIs() {
		return backend.Entry{Value: values[l.Single].Data, Label: values[l.Single].Mark.String()}
	}
	properties, marks := map[string]json.RawMessage{}, map[string]string{}
	_ = open(e.Value, properties, marks)
	for name, value := range values {
		properties[l.property(name)], marks[l.property(name)] = backend.EncodeField(value.Data), value.Mark.String()
		marks[l.property(name)+sumSuffix] = sum(*value.Mark, value.Data)
	}
	var list []string
	for _, name := range slices.Sorted(maps.Keys(marks)) {
		list = append(list, name+"="+marks[name])
	}
	properties[MarksProperty] = backend.EncodeField([]byte(strings.Join(list, " ")))
	return backend.Entry{Value: encode(properties)}
}

// open fills properties, less the marks, and marks from a JSON object.
func open(object []byte, properties map[string]json.RawMessage, marks map[string]string) error {
	object = bytes.TrimSpace(bytes.TrimPrefix(object, []byte("\ufeff")))
	if len(object) > 0 && (object[0] != '{' || json.Unmarshal(object, &properties) != nil) {
		return ErrNotObject
	}
	for pair := range strings.FieldsSeq(string(backend.DecodeField(properties[MarksProperty]))) {
		if name, mark, ok := strings.Cut(pair, "="); ok {
			marks[name] = mark
		}
	}
	delete(properties, MarksProperty)
	return nil
}

func encode(properties map[string]json.RawMessage) []byte {
	object, _ := json.Marshal(properties) // Every property was parsed or encoded here.
	return object
}

// Extract returns a property of an entry or, with "", all of it. It is empty if there is no such thing.
func Extract(e backend.Entry, fields bool, property string) ([]byte, error) {
	if property == "" && !fields {
		return e.Value, nil
	}
	properties := map[string]json.RawMessage{}
	switch err := open(e.Value, properties, map[string]string{}); {
	case err != nil || len(properties) == 0:
		return nil, err
	case property != "":
		return backend.DecodeField(properties[property]), nil
	case len(properties) == 1 && properties[valueField] != nil:
		return backend.DecodeField(properties[valueField]), nil
	}
	return encode(properties), nil
}
