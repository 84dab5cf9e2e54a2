package certificate

import "bytes"

// Is reports whether text is a PEM certificate, or a chain of them.
func Is(text []byte) bool { return readChain(text) != nil }

// SameKey reports whether two texts begin with certificates for one key.
func SameKey(a, b []byte) bool {
	first, second := readChain(a), readChain(b)
	return first != nil && second != nil && bytes.Equal(first[0].RawSubjectPublicKeyInfo, second[0].RawSubjectPublicKeyInfo)
}
