package password

import (
	"bytes"
	"regexp"
)

// harm is what becomes of a password that Flux's substitution pastes unquoted after "key: ".
type harm int

const (
	unharmed harm = iota
	// retyped is a password such as 1e5 or "no", which arrives as a number or a boolean.
	retyped
	// broken is one such as !x or *x, which arrives empty or fails the build.
	broken
)

var (
	// number matches all that YAML 1.1 or 1.2 reads as a number, and a little more.
	number = regexp.MustCompile(`(?i)^[-+]?(0x[\da-f_]+|0o[0-7_]+|0b[01_]+|[\d_:.]+(e[-+]?[\d_]+)?)$`)
	// otherType matches booleans, nulls, infinities, dates, and the two keys that YAML 1.1 reserves.
	otherType = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null|~|[-+]?\.inf|\.nan|=|<<|\d{4}-\d\d?-\d\d?(t[-+:.\dz]+)?)$`)
	// syntax matches a text that begins with an indicator. One that ends in a colon is a key.
	syntax = regexp.MustCompile("^([!&*#%@`|>\"',\\[\\]{}]|[-?]$)")
)

func harmInYAML(password []byte) harm {
	switch {
	case syntax.Match(password), password[len(password)-1] == ':':
		return broken
	// Go's parser drops underscores before it looks for a number, so _+1 is one.
	case number.Match(bytes.ReplaceAll(password, []byte("_"), nil)), otherType.Match(password):
		return retyped
	}
	return unharmed
}
