package templates

import (
	"strings"
	"text/template"
)

const errIncomparable safeError = "only two numbers or two strings can be compared, and with eq and ne two booleans; convert one with int or toString"

// comparisons replace those of text/template, to which 5 and 5.0 are of different types.
var comparisons = template.FuncMap{
	"eq": equalsAny,
	"ne": func(a, b any) (bool, error) { same, err := equal(a, b); return !same, err },
	"lt": ordered(func(order int) bool { return order < 0 }),
	"le": ordered(func(order int) bool { return order <= 0 }),
	"gt": ordered(func(order int) bool { return order > 0 }),
	"ge": ordered(func(order int) bool { return order >= 0 }),
}

func equalsAny(a, first any, others ...any) (bool, error) {
	for _, b := range append([]any{first}, others...) {
		if same, err := equal(a, b); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

func equal(a, b any) (bool, error) {
	_, aIsBool := a.(bool)
	_, bIsBool := b.(bool)
	if a == nil || b == nil || aIsBool && bIsBool {
		return a == b, nil
	}
	order, err := compare(a, b)
	return order == 0 && err == nil, err
}

func ordered(holds func(order int) bool) func(a, b any) (bool, error) {
	return func(a, b any) (bool, error) {
		order, err := compare(a, b)
		return holds(order), err
	}
}

func compare(a, b any) (int, error) {
	if a, isString := a.(string); isString {
		if b, isString := b.(string); isString {
			return strings.Compare(a, b), nil
		}
	}
	x, aIsNumber := exactly(a)
	y, bIsNumber := exactly(b)
	if !aIsNumber || !bIsNumber {
		return 0, errIncomparable
	}
	return x.Cmp(y), nil
}
