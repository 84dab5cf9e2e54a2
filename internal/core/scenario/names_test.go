package scenario

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast-dev/holdfast/internal/core/dict"
)

// names gives short, stable names to all that is random.
type names struct {
	// made has the name of each string of bytes that Holdfast or the issuer made, and typed has those that the scenario gave.
	made  map[string]string
	typed map[string]bool
	// credentials has the name of each ID. The credential's secret has the same one.
	credentials map[string]string
	counts      map[string]int
}

func newNames() names {
	return names{map[string]string{}, map[string]bool{}, map[string]string{}, map[string]int{}}
}

func (n names) next(stem string) string {
	n.counts[stem]++
	return fmt.Sprintf("%s#%d", stem, n.counts[stem])
}

func (n names) call(data []byte, name string) { n.made[string(data)] = name }

func (n names) credential(id string) string {
	if n.credentials[id] == "" {
		n.credentials[id] = n.next("credential")
	}
	return n.credentials[id]
}

// learn is show for the bytes of a value, which are named after it if they are new.
func (n names) learn(value string, data []byte) string {
	if text := string(data); text != "" && !n.typed[text] && n.made[text] == "" {
		n.made[text] = n.respelt(text)
		if n.made[text] == "" {
			n.made[text] = n.next(value)
		}
	}
	return n.show(data)
}

// shortestFirst orders the names of values so that a self-signed certificate is named after tls.crt, and not after tls.ca.crt.
func shortestFirst[V any](values map[string]V) []string {
	return slices.SortedStableFunc(slices.Values(dict.Keys(values)), func(a, b string) int {
		return cmp.Compare(strings.Count(a, "."), strings.Count(b, "."))
	})
}

// respelt names the base64 form of bytes that are known in hex, or returns "".
func (n names) respelt(text string) string {
	if raw, err := base64.StdEncoding.DecodeString(text); err == nil && n.made[hex.EncodeToString(raw)] != "" {
		return n.made[hex.EncodeToString(raw)] + "-in-base64"
	}
	return ""
}

// show returns the name of the bytes, or else their text in quotes with names in place of the parts that have one.
func (n names) show(data []byte) string {
	if name := n.made[string(data)]; name != "" {
		return name
	}
	text, known := string(data), dict.Keys(n.made)
	slices.SortStableFunc(known, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, part := range known {
		text = strings.ReplaceAll(text, part, "<"+n.made[part]+">")
	}
	return strconv.Quote(text)
}

// bytes returns those that have the name, or else the text itself.
func (n names) bytes(text string) []byte {
	for data, name := range n.made {
		if name == text {
			return []byte(data)
		}
	}
	n.typed[text] = true
	return []byte(text)
}

// inText replaces the IDs of credentials. Values are left, so a message that quotes one fails its case.
func (n names) inText(text string) string {
	for id, name := range n.credentials {
		text = strings.ReplaceAll(text, id, name)
	}
	return text
}
