package export

import (
	"bytes"
	"os"
	"regexp"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/require"
)

// fixedError matches all that may be said of an export. None of it comes from the content.
var fixedError = regexp.MustCompile(`^(is not (encrypted to this identity|a whole age file of at most 1 GiB|an export of Holdfast)|` +
	`(has a record, number \d+, that )?(was written by a newer Holdfast|is damaged|is the record of another Secret))$`)

// The input is tried both as a sealed export and as its content, which no fuzzer would get past the encryption.
func FuzzExport(f *testing.F) {
	identity, err := age.ParseX25519Identity(string(read(f, "testdata/identity.txt")))
	require.NoError(f, err)
	f.Add(read(f, "testdata/format-1.age"))
	f.Add([]byte(`{"format":1,"records":[{"namespace":"shop","secret":"db","record":` + string(read(f, "../record/testdata/format-1/record.json")) + `}]}`))
	f.Fuzz(func(t *testing.T, input []byte) {
		if _, err := Open(bytes.NewReader(input), identity); err != nil {
			require.Regexp(t, fixedError, err.Error())
		}
		items, err := Decode(input)
		if err != nil {
			require.Regexp(t, fixedError, err.Error())
			return
		}
		sealed, err := Seal(items, identity.Recipient())
		require.NoError(t, err)
		again, err := Open(bytes.NewReader(sealed), identity)
		require.NoError(t, err)
		require.Len(t, again, len(items))
		for i := range items {
			require.Equal(t, items[i].Record.Encode(), again[i].Record.Encode())
		}
	})
}

func read(t testing.TB, path string) []byte {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return bytes.TrimSpace(text)
}
