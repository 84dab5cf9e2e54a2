package export

import (
	"bytes"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/require"
)

// The fixture is what a release wrote, and its identity protects nothing else. Never edit it; add another.
func TestFormat1OpensWhole(t *testing.T) {
	identity, err := age.ParseX25519Identity(string(read(t, "testdata/identity.txt")))
	require.NoError(t, err)
	items, err := Open(bytes.NewReader(read(t, "testdata/format-1.age")), identity)
	require.NoError(t, err)
	require.Equal(t, "shop", items[0].Namespace)
	require.Equal(t, read(t, "../record/testdata/format-1/record.json"), items[0].Record.Encode())

	sealed, err := Seal(items, identity.Recipient())
	require.NoError(t, err)
	again, err := Open(bytes.NewReader(sealed), identity)
	require.NoError(t, err)
	require.Equal(t, items, again)

	_, err = Decode([]byte(`{"format":2,"records":{}}`))
	require.ErrorContains(t, err, "newer Holdfast")
}
