// Package templates executes the templates of a GeneratedSecret.
//
// Templates are untrusted and their inputs are secret. So the same input always
// gives the same output, time and memory are bounded, and errors say where a
// template failed without repeating anything that it computed.
package templates

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	corev1 "k8s.io/api/core/v1"
)

const (
	// MaxTemplateBytes limits the text of all of an object's templates together.
	MaxTemplateBytes = 1 << 20

	maxActions = 10000
)

// Error is the failure of one template. Its text is safe to publish.
type Error struct {
	Key   string
	Cause string
}

func (e *Error) Error() string { return e.Key + ": " + e.Cause }

// safeError is an error whose text is known to hold no secret.
type safeError string

func (e safeError) Error() string { return string(e) }

// All renders each template over the values. previous is called with a value's name.
func All(templates map[string]string, values map[string][]byte, previous func(string) []byte) (map[string][]byte, *Error) {
	if len(templates) == 0 {
		return nil, nil
	}
	data := make(map[string]string, len(values))
	for name, value := range values {
		data[name] = string(value)
	}
	budget := newBudget()

	rendered := make(map[string][]byte, len(templates))
	text, room := 0, corev1.MaxSecretSize
	for _, key := range slices.Sorted(maps.Keys(templates)) {
		if text += len(templates[key]); text > MaxTemplateBytes {
			return nil, &Error{key, "the templates together are longer than 1 MiB"}
		}
		tmpl, err := compile(key, templates[key], functions(templates[key], data, previous, budget), data)
		if err != nil {
			return nil, &Error{key, err.Error()} // No value has been read yet.
		}
		out := boundedBuffer{room: room}
		if err := tmpl.Execute(&out, data); err != nil {
			return nil, &Error{key, describe(err)}
		}
		rendered[key] = append([]byte{}, out.buffer.Bytes()...)
		room = out.room
	}
	return rendered, nil
}

func compile(key, text string, funcs template.FuncMap, values map[string]string) (*template.Template, error) {
	if strings.Count(text, "{{") > maxActions {
		return nil, fmt.Errorf("more than %d actions", maxActions)
	}
	tmpl, err := template.New(key).Option("missingkey=error").Funcs(funcs).Parse(text)
	if err != nil && unstableFunction.MatchString(err.Error()) {
		return nil, fmt.Errorf("%w, because its result would change at every pass; declare a value with a source such as password, htpasswd or certificate, and use that here", err)
	} else if err != nil {
		return nil, explainSyntax(err, text, values)
	}
	if len(tmpl.Templates()) > 1 {
		return nil, errNested
	}
	return tmpl, (&preparer{tree: tmpl.Tree, values: values}).list(tmpl.Root, scope{dotIsRoot: true})
}

var (
	// execError splits an error of text/template into line, action and cause.
	// Only the cause can quote a value.
	execError = regexp.MustCompile(`(?s)^template: [^:]*:(\d+):\d+: executing "[^"]*" at <(.*?)>: (.*)$`)

	// unstableFunction matches the error for those of Helm's functions that a source replaces.
	unstableFunction = regexp.MustCompile(`function "(htpasswd|bcrypt|uuidv4|rand[A-Z]\w*|gen[A-Z]\w*)" not defined$`)

	unknownName = regexp.MustCompile(`^map has no entry for key ("\w+")$`)

	// plainCauses are openings of causes that are worth naming. Only the opening is repeated.
	plainCauses = regexp.MustCompile(`^(wrong number of args|wrong type for value|can't evaluate field|can't give argument to non-function)`)
)

// describe returns what may be said in the open about a failed execution.
func describe(err error) string {
	var safe safeError
	isSafe := errors.As(err, &safe)
	parts := execError.FindStringSubmatch(err.Error())
	if isSafe && (parts == nil || safe == errRunaway) {
		return string(safe)
	}

	cause := "failed; the details are withheld because they may quote a value"
	if parts == nil {
		return cause
	}
	if name := unknownName.FindStringSubmatch(parts[3]); name != nil {
		cause = "unknown name " + name[1]
	} else if isSafe {
		cause = string(safe)
	} else if opening := plainCauses.FindString(parts[3]); opening != "" {
		cause = opening
	}
	at := parts[2]
	if printed, wrapped := strings.CutPrefix(at, textFunc+" ("); wrapped {
		at = strings.TrimSuffix(printed, ")")
	}
	return fmt.Sprintf("line %s, at <%.200s>: %s", parts[1], at, cause)
}

// boundedBuffer refuses output that no Secret could hold.
type boundedBuffer struct {
	buffer bytes.Buffer
	room   int
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.room -= len(p); b.room < 0 {
		return 0, safeError("the result is larger than a Secret's limit of 1 MiB")
	}
	return b.buffer.Write(p)
}
