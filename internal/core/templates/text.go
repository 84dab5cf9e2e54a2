package templates

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Go prints a map as map[k:v], a null as <no value> and 1234567.0 as 1.234567e+06,
// and no application can read those. So all that becomes text goes through textOf,
// which knows strings, booleans and numbers, and refuses the rest.

const (
	// textFunc is called on the result of each action that prints.
	textFunc = "_text"

	errNull      safeError = "the value is null, which has no text; give it a default"
	errStructure safeError = "a list or a map has no text; pass it through toJson, toYaml or join, or pick one element"
	errNotUTF8   safeError = "the input is not valid UTF-8; pass it through b64enc first"
)

func textOf(v any) (string, error) {
	switch v := v.(type) {
	case nil:
		return "", errNull
	case string:
		return v, nil
	case bool:
		return strconv.FormatBool(v), nil
	}
	if text, isNumber := decimal(v); isNumber {
		return text, nil
	}
	if kind := reflect.TypeOf(v).Kind(); kind == reflect.Slice || kind == reflect.Map {
		return "", errStructure
	}
	return "", safeError("only strings, booleans and real numbers have a text")
}

// notString is the text of a number or a boolean. print puts a space between two of those, but not beside a string.
type notString struct{ text string }

func (n notString) String() string { return n.text }

// printing wraps a function that prints its arguments, so that it gets only their texts.
func printing(fn func(...any) string) func(...any) (string, error) {
	return func(args ...any) (string, error) {
		texts := make([]any, len(args))
		for i, arg := range args {
			text, err := textOf(arg)
			if err != nil {
				return "", err
			}
			if texts[i] = fmt.Stringer(notString{text}); arg == text {
				texts[i] = text
			}
		}
		return fn(texts...), nil
	}
}

// joinEach leaves out nulls, as Helm's cat, quote, squote and join do.
func joinEach(items []any, separator string, each func(string) (string, error)) (string, error) {
	var texts []string
	for _, item := range items {
		if item == nil {
			continue
		}
		text, err := textOf(item)
		if err == nil {
			text, err = each(text)
		}
		if err != nil {
			return "", err
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, separator), nil
}

func asItIs(s string) (string, error) { return s, nil }

func cat(args ...any) (string, error) { return joinEach(args, " ", asItIs) }

func quote(args ...any) (string, error) { return joinEach(args, " ", utf8Only(strconv.Quote)) }

func squote(args ...any) (string, error) {
	return joinEach(args, " ", func(s string) (string, error) { return "'" + s + "'", nil })
}

func join(separator string, list any) (string, error) {
	switch list := list.(type) {
	case []string:
		return strings.Join(list, separator), nil
	case []any:
		return joinEach(list, separator, asItIs)
	}
	return cat(list)
}

// utf8Only keeps binary data from a function that would replace some of its bytes, or spell them as Go does.
func utf8Only(fn func(string) string) func(string) (string, error) {
	return func(s string) (string, error) {
		if !utf8.ValidString(s) {
			return "", errNotUTF8
		}
		return fn(s), nil
	}
}
