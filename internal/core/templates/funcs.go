package templates

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

// library holds the functions that do not depend on an object.
var library = func() template.FuncMap {
	funcs := template.FuncMap{
		"urlescape": urlEscape,
		"toYaml":    toYAML,
		"required":  required,
		// Sprig's decoders return their error message as the result.
		"b64dec":    decoder("base64", base64.StdEncoding.DecodeString),
		"b32dec":    decoder("base32", base32.StdEncoding.DecodeString),
		"b64urlenc": func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
		"b64urldec": decoder("base64url", func(s string) ([]byte, error) { return base64.RawURLEncoding.DecodeString(strings.TrimRight(s, "=")) }),
		"hexenc":    func(s string) string { return hex.EncodeToString([]byte(s)) },
		"hexdec":    decoder("hex", hex.DecodeString),
		// The built-in index returns nothing for an unknown name.
		"index": index,
		"get":   get, "hasKey": hasKey, "int": toInt, "dict": dict,
		// Go's and Sprig's own would print any data, in Go's syntax.
		"printf": printf, "print": printing(fmt.Sprint), "println": printing(fmt.Sprintln),
		"html": printing(template.HTMLEscaper), "js": printing(template.JSEscaper), "urlquery": printing(template.URLQueryEscaper),
		"toString": textOf, "cat": cat, "quote": quote, "squote": squote, "join": join,
		// Sprig's takes each byte for a character.
		"nospace":  func(s string) string { return strings.Join(strings.Fields(s), "") },
		"fromJson": fromJSON, "mustFromJson": fromJSON,
	}
	maps.Copy(funcs, comparisons)
	// An allow-list, because Sprig also reads the environment, the clock and the network.
	all := sprig.TxtFuncMap()
	for name := range strings.FieldsSeq(`
		b64enc b32enc sha1sum sha256sum sha512sum
		indent nindent trim trimAll trimPrefix trimSuffix trunc substr repeat replace
		contains hasPrefix hasSuffix splitList
		default empty coalesce ternary list`) {
		funcs[name] = all[name]
	}
	for _, name := range []string{"upper", "lower", "title"} {
		funcs[name] = utf8Only(all[name].(func(string) string))
	}
	// The plain forms swallow errors.
	for _, name := range []string{"Json", "PrettyJson", "RawJson"} {
		encode := inFull(all["mustTo"+name].(func(any) (string, error)))
		funcs["to"+name], funcs["mustTo"+name] = encode, encode
	}
	return funcs
}()

// functions returns what a template's text may call, charging the calls to b. Setting
// up the whole library would take longer than most templates do, so it has only the names in the text.
func functions(text string, values map[string]string, previous func(string) []byte, b *budget) template.FuncMap {
	funcs := template.FuncMap{}
	for name, fn := range library {
		if strings.Contains(text, name) {
			funcs[name] = fn
		}
	}
	funcs["value"] = func(name string) (any, error) { return index(values, name) }
	funcs["previous"] = func(name string) (string, error) {
		if _, err := index(values, name); err != nil {
			return "", err
		}
		return string(previous(name)), nil
	}
	funcs[weighFunc] = func(v any) any { return v }
	for name, fn := range funcs {
		funcs[name] = b.metered(name, fn)
	}
	funcs[turnFunc], funcs[textFunc] = b.turn, textOf // The size of the output bounds the latter.
	return funcs
}

// urlEscape leaves only unreserved characters, which is right in every part of
// a URL. QueryEscape alone writes a space as "+", a literal plus in user info.
func urlEscape(s string) string {
	return strings.ReplaceAll(url.QueryEscape(s), "+", "%20")
}

// required does not repeat its message, which may have been built from a value.
func required(_ string, v any) (any, error) {
	if v == nil || v == "" {
		return nil, safeError("a required input is empty")
	}
	return v, nil
}

func decoder(encoding string, decode func(string) ([]byte, error)) func(string) (string, error) {
	return func(s string) (string, error) {
		out, err := decode(s)
		if err != nil {
			return "", safeError("the input is not valid " + encoding)
		}
		return string(out), nil
	}
}

func index(from any, path ...any) (any, error) {
	for _, step := range path {
		var next reflect.Value
		switch v := reflect.ValueOf(from); step := step.(type) {
		case string:
			if v.Kind() == reflect.Map {
				next = v.MapIndex(reflect.ValueOf(step))
			}
		case int:
			if v.Kind() == reflect.Slice && step >= 0 && step < v.Len() {
				next = v.Index(step)
			}
		}
		if !next.IsValid() {
			return nil, safeError("unknown name or index")
		}
		from = next.Interface()
	}
	return from, nil
}

// lookUp returns the element of a map, and whether it has one under the key.
func lookUp(from any, key string) (any, bool, error) {
	switch from := from.(type) {
	case map[string]any:
		element, found := from[key]
		return element, found, nil
	case map[string]string:
		element, found := from[key]
		return element, found, nil
	}
	return nil, false, safeError("it takes a map and then a key")
}

func hasKey(from any, key string) (bool, error) {
	_, found, err := lookUp(from, key)
	return found, err
}

// get is for a key that may be missing, and gives "" for one as Helm's does. index is for one that must be there.
func get(from any, key string) (any, error) {
	element, found, err := lookUp(from, key)
	if !found {
		return "", err
	}
	return element, nil
}

// dict gives a last key that has no value the empty string, as Helm's does.
func dict(pairs ...any) (map[string]any, error) {
	made := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		key, err := textOf(pair[0])
		if err != nil {
			return nil, err
		}
		if made[key] = ""; len(pair) == 2 {
			made[key] = pair[1]
		}
	}
	return made, nil
}
