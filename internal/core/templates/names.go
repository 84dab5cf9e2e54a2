package templates

import (
	"fmt"
	"regexp"
	"strings"
)

// Go reads .my-key as a syntax error, .tls.key as a field of "tls", and .1 as a number.
// Its messages do not say what to write instead, so these do.

var (
	syntaxInName = regexp.MustCompile(`bad character U\+002D|bad number syntax|illegal number syntax`)

	action = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	// notCode matches strings and comments.
	notCode = regexp.MustCompile(`(?s)"(\\.|[^"\\])*"|/\*.*?\*/|` + "`[^`]*`")
	// field matches what comes before a chain of fields, and the chain.
	field = regexp.MustCompile(`(\$\w*|[\s{(|=)])\.([-.\w]*\w)`)
)

func useValue(name string) string {
	return fmt.Sprintf("a name that has a hyphen or a dot, or begins with a digit, cannot follow a dot; write (value %.253q)", name)
}

// explainSyntax adds to a parser's error how to write the name that it stumbled over, if it was one.
func explainSyntax(err error, text string, values map[string]string) error {
	if !syntaxInName.MatchString(err.Error()) {
		return err
	}
	for _, code := range action.FindAllString(text, -1) {
		for _, match := range field.FindAllStringSubmatch(notCode.ReplaceAllString(code, " "), -1) {
			name, ofMap := match[2], match[1] == ")" || len(match[1]) > 1
			_, declared := values[name]
			key := keyWithHyphen(name)
			switch {
			case declared && !ofMap && (key != "" || name[0] >= '0' && name[0] <= '9'):
				return fmt.Errorf("%w; %s", err, useValue(name))
			case key != "" && ofMap:
				return fmt.Errorf("%w; a key that has a hyphen cannot follow a dot; write (index MAP %.253q)", err, key)
			case key != "":
				return fmt.Errorf("%w; %s if spec.values has it, or (index MAP %.253q) for a key of a map", err, useValue(name), key)
			}
		}
	}
	return err
}

func keyWithHyphen(chain string) string {
	for key := range strings.SplitSeq(chain, ".") {
		if strings.Contains(key, "-") {
			return key
		}
	}
	return ""
}
