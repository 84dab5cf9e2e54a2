package record

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// An error is one of a few fixed texts, so it cannot quote a value. What opens is stored again without change.
func FuzzRecord(f *testing.F) {
	f.Add(fixture(f, "format-1/record.json"))
	f.Add(fixture(f, "format-1/derived.json"))
	f.Add(`{"format":1,"lineage":"l","sequence":1,"secret":"db","values":{"a":{"createdAt":"2026-01-01T00:00:00+24:00"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := Decode(stored(text))
		if err != nil {
			require.Contains(t, []string{ErrDamaged.Error(), ErrNewer.Error(), "is the record of another Secret"}, err.Error())
			return
		}
		again, err := Decode(stored(string(r.Encode())))
		require.NoError(t, err)
		require.Equal(t, r.Encode(), again.Encode())
		require.ElementsMatch(t, r.CredentialIDs(), again.CredentialIDs())

		stamp := r.Stamp(Written{}).Encode()
		for name, entry := range r.Values {
			entry.Data, entry.Previous, entry.Basis = []byte("other"), nil, ""
			r.Values[name] = entry
		}
		require.Equal(t, stamp, r.Stamp(Written{}).Encode(), "the stamp depends on a value")
	})
}

func FuzzStamp(f *testing.F) {
	f.Add(fixture(f, "format-1/stamp.json"))
	f.Add(`{"format":1,"lineage":"l","sequence":1,"secret":"db","values":{"a":{"createdAt":"2026-01-01T00:00:00+24:00"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		stamp, err := ReadStamp(stamped("db", text))
		if err != nil {
			require.Contains(t, []error{ErrDamaged, ErrNewer}, err)
		} else if stamp != nil {
			again, err := ReadStamp(stamped("db", stamp.Encode()))
			require.NoError(t, err)
			require.Equal(t, stamp.Encode(), again.Encode())
		}
	})
}
