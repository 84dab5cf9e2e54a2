package templates

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// fromJSON keeps every digit of a number, where Helm's makes a float64 of it.
func fromJSON(text string) (any, error) {
	if !utf8.ValidString(text) {
		return nil, errNotUTF8
	}
	var v any
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.UseNumber(); !json.Valid([]byte(text)) || decoder.Decode(&v) != nil {
		return nil, safeError("the input is not valid JSON")
	}
	return mapLeaves(v, func(leaf any) (any, error) {
		if number, isNumber := leaf.(json.Number); isNumber {
			return parseNumber(string(number))
		}
		return leaf, nil
	})
}

// mapLeaves returns a copy of v in which all but lists and maps has gone through change.
// It refuses binary data, of which an encoder would silently replace some bytes.
func mapLeaves(v any, change func(any) (any, error)) (any, error) {
	switch v := v.(type) {
	case []any:
		return mapList(v, change)
	case []string:
		return mapList(v, change)
	case map[string]any:
		return mapMap(v, change)
	case map[string]string:
		return mapMap(v, change)
	case string:
		if !utf8.ValidString(v) {
			return nil, errNotUTF8
		}
	}
	return change(v)
}

func mapList[T any](list []T, change func(any) (any, error)) (_ any, err error) {
	if list == nil {
		return []any(nil), nil
	}
	changed := make([]any, len(list))
	for i, element := range list {
		if changed[i], err = mapLeaves(element, change); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

func mapMap[T any](from map[string]T, change func(any) (any, error)) (_ any, err error) {
	changed := make(map[string]any, len(from))
	for key, element := range from {
		if !utf8.ValidString(key) {
			return nil, errNotUTF8
		}
		if changed[key], err = mapLeaves(element, change); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// inFull wraps a JSON encoder so that it writes numbers as the rest of a template does.
func inFull(encode func(any) (string, error)) func(any) (string, error) {
	return func(v any) (string, error) {
		v, err := mapLeaves(v, func(leaf any) (any, error) {
			if text, isNumber := decimal(leaf); isNumber {
				return json.Number(text), nil
			}
			return leaf, nil
		})
		if err != nil {
			return "", err
		}
		return encode(v)
	}
}

func compactJSON(v any) (string, error) {
	out, err := json.Marshal(v)
	return string(out), err
}

var standIn = regexp.MustCompile(`n[0-9a-f]{32}x\d+`)

// toYAML hides long and fractional numbers from the YAML library, which would round them and add
// an exponent. Each goes through as a word that the data cannot hold, since it has the data's digest in it.
func toYAML(v any) (string, error) {
	text, err := inFull(compactJSON)(v)
	if err != nil {
		return "", err
	}
	digest, numbers := fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))), []string(nil)
	v, _ = mapLeaves(v, func(leaf any) (any, error) { // It has just passed.
		_, isInt := leaf.(int)
		if number, isNumber := decimal(leaf); isNumber && !isInt {
			numbers = append(numbers, number)
			return fmt.Sprintf("n%sx%d", digest, len(numbers)-1), nil
		}
		return leaf, nil
	})
	text, _ = compactJSON(v)
	// The library reads the JSON as YAML, in which a raw U+0085 is a line break and becomes a space.
	out, err := yaml.JSONToYAML([]byte(strings.ReplaceAll(text, "\u0085", `\u0085`)))
	return standIn.ReplaceAllStringFunc(strings.TrimSuffix(string(out), "\n"), func(word string) string {
		index, ours := strings.CutPrefix(word, "n"+digest+"x")
		if i, _ := strconv.Atoi(index); ours {
			return numbers[i]
		}
		return word
	}), err
}
