package templates

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// A number in a template is an int, a float64 or a longNumber. Whichever it is,
// its text is plain decimal, with every digit and no exponent.

const (
	// maxDigits and maxExponent keep a short input from becoming a long text.
	maxDigits, maxExponent = 1000, 400

	errNumberRange safeError = "a number has more than 1000 digits, or an exponent beyond 400"
)

// longNumber is a JSON number that an int or a float64 would round, such as a 20-digit ID. It is never zero.
type longNumber struct{ spelled string }

// parseNumber returns a valid JSON number as the first of the three types that holds it exactly.
func parseNumber(spelled string) (any, error) {
	mantissa, exponent := splitExponent(spelled)
	if len(mantissa) > maxDigits || exponent > maxExponent || exponent < -maxExponent {
		return nil, errNumberRange
	}
	text := withoutExponent(spelled)
	if n, err := strconv.Atoi(text); err == nil && text != "-0" {
		return n, nil
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && strconv.FormatFloat(f, 'f', -1, 64) == text {
		return f, nil
	}
	return longNumber{spelled}, nil
}

func splitExponent(spelled string) (mantissa string, exponent int) {
	mantissa, after, _ := strings.Cut(strings.ToLower(spelled), "e")
	exponent, _ = strconv.Atoi(after) // Zero if there is none, and the nearest int if it is huge.
	return mantissa, exponent
}

// withoutExponent returns a JSON number in its shortest plain form: 1.50e1 is 15.
func withoutExponent(spelled string) string {
	mantissa, exponent := splitExponent(spelled)
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, point := whole+fraction, len(whole)+exponent
	digits = strings.Repeat("0", max(-point, 0)) + digits + strings.Repeat("0", max(point-len(digits), 0))
	point = max(point, 0)

	text := strings.TrimLeft(digits[:point], "0")
	if text == "" {
		text = "0"
	}
	if negative {
		text = "-" + text
	}
	return strings.TrimSuffix(text+"."+strings.TrimRight(digits[point:], "0"), ".")
}

// decimal returns the text of v, if it is a number.
func decimal(v any) (string, bool) {
	switch v := v.(type) {
	case int:
		return strconv.Itoa(v), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), !math.IsInf(v, 0) && !math.IsNaN(v)
	case longNumber:
		return withoutExponent(v.spelled), true
	}
	return "", false
}

// exactly returns the value of v, if it is a number.
func exactly(v any) (*big.Rat, bool) {
	text, isNumber := decimal(v)
	if !isNumber {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// toInt is the function int. Helm's gives 0 for what is no number, and reads "010" as octal.
func toInt(v any) (int, error) {
	text, isNumber := decimal(v)
	if s, isString := v.(string); isString {
		text = strings.TrimSpace(s)
	} else if isNumber {
		text, _, _ = strings.Cut(text, ".")
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, safeError("int takes a number, or a whole number in decimal text, that fits in 64 bits")
	}
	return n, nil
}
