package templates

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"unicode/utf8"
)

const errVerb safeError = "a verb of printf does not suit its argument; %s takes any string, number or boolean, and int makes a number of a string"

var (
	// directive matches the flags, index, width and precision of one verb, and the verb.
	directive = regexp.MustCompile(`(?s)%([-+# .\d\[\]]*)(.?)`)
	tooWide   = regexp.MustCompile(`\d{4}`)
)

// printf fails where fmt.Sprintf would write a complaint such as %!d(string=x) into its result.
func printf(format string, args ...any) (string, error) {
	for _, match := range directive.FindAllStringSubmatch(format, -1) {
		// fmt answers %p and %T itself, with an address and a Go type.
		if verb := match[2]; verb == "p" || verb == "T" || verb == "*" || tooWide.MatchString(match[1]) {
			return "", safeError("printf does not take %p, %T, a * width or a width over 999")
		}
	}
	var failure error
	silent, operands := make([]any, len(args)), make([]any, len(args))
	for i, arg := range args {
		silent[i] = formatter(func(fmt.State, rune) {})
		operands[i] = formatter(func(state fmt.State, verb rune) {
			text, err := formatOne(state, verb, arg)
			failure = cmp.Or(failure, err)
			_, _ = state.Write([]byte(text)) // It is a buffer.
		})
	}
	// A value or the format may hold "%!" too. With both out of the way, what is left is fmt's.
	if strings.Contains(fmt.Sprintf(strings.ReplaceAll(format, "!", "?"), silent...), "%!") {
		return "", safeError("the verbs of printf do not match its arguments in number; write a percent sign as %%")
	}
	text := fmt.Sprintf(format, operands...)
	return text, failure
}

type formatter func(fmt.State, rune)

// Format implements fmt.Formatter.
func (f formatter) Format(state fmt.State, verb rune) { f(state, verb) }

func formatOne(state fmt.State, verb rune, arg any) (string, error) {
	text, err := textOf(arg)
	if err != nil {
		return "", err
	}
	format, verbs := fmt.FormatString(state, verb), ""
	switch arg := arg.(type) {
	case string:
		if verbs = "svqxX"; !utf8.ValidString(arg) && (verb == 'q' || verb == 'v' && state.Flag('#')) {
			return "", errNotUTF8
		}
	case bool:
		verbs = "tv"
	case int:
		if verbs = "vdboOxX"; arg >= 0 && arg <= utf8.MaxRune && utf8.ValidRune(rune(arg)) {
			verbs += "cU"
		}
	}
	switch _, isNumber := decimal(arg); {
	case strings.ContainsRune(verbs, verb):
		return fmt.Sprintf(format, arg), nil
	case verb == 's':
		return fmt.Sprintf(format, text), nil
	case isNumber:
		return formatNumber(state, verb, arg, text)
	}
	return "", errVerb
}

// formatNumber lets a verb for fractions take a whole number, and the reverse, because JSON does not tell them apart.
func formatNumber(state fmt.State, verb rune, number any, text string) (string, error) {
	format := fmt.FormatString(state, verb)
	if whole, isWhole := new(big.Int).SetString(text, 10); isWhole && strings.ContainsRune("dboOxX", verb) {
		return fmt.Sprintf(format, whole), nil
	}
	exact, _ := new(big.Float).SetPrec(uint(4*len(text) + 64)).SetString(text) // A decimal always parses.
	if _, isFloat := number.(float64); !isFloat {
		number = exact
	}
	if verb == 'v' {
		format = strings.NewReplacer("+", "", "#", "", "v", "g").Replace(format)
	}
	switch _, hasPrecision := state.Precision(); {
	case strings.ContainsRune("fFeE", verb):
		return fmt.Sprintf(format, number), nil
	case !strings.ContainsRune("vgG", verb):
	case !hasPrecision:
		_, fraction, _ := strings.Cut(text, ".")
		return fmt.Sprintf(fmt.Sprintf("%s.%df", format[:len(format)-1], len(fraction)), exact), nil
	default:
		if rounded := fmt.Sprintf(format, number); !strings.ContainsAny(rounded, "eE") {
			return rounded, nil
		}
	}
	return "", errVerb
}
