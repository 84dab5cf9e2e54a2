package storeentry

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/backend"
)

// Whatever someone has put in a store, a value that is merged into it reads back, and its neighbour stays.
func FuzzEntry(f *testing.F) {
	f.Add([]byte(`{"b": {"base64": "/w=="}, "_holdfast": "b=v1-2-1700000000-g-1a2b3c"}`), []byte("new"))
	f.Add([]byte("\ufeff {\"b\": [1, null]} "), []byte("\xff"))
	f.Fuzz(func(t *testing.T, stored, data []byte) {
		e, names := backend.Entry{Value: stored}, []string{"a", "b"}
		before, err := Layout{}.Read(e, names)
		if err != nil {
			require.Contains(t, []error{ErrNotObject, errNewer}, err)
			return
		}
		value := Value{append([]byte("x"), data...), &Mark{Revision: 1, Time: time.Unix(1, 0).UTC(), Line: "abcdef"}}
		after, err := Layout{}.Read(Layout{}.Merge(e, map[string]Value{"a": value}), names)
		require.NoError(t, err)
		require.Equal(t, value, after["a"])
		require.Equal(t, before["b"].Mark, after["b"].Mark)
		if json.Valid(before["b"].Data) { // A property that is no string may be respaced.
			require.JSONEq(t, string(before["b"].Data), string(after["b"].Data))
		} else {
			require.Equal(t, before["b"].Data, after["b"].Data)
		}
	})
}
