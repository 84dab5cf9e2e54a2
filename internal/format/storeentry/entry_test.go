package storeentry

import (
	"bytes"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/backend"
)

var made = time.Unix(1798752739, 0).UTC()

// The fixture is what a release wrote. Never edit it; add another.
func TestFormat1OpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/format-1.json")
	require.NoError(t, err)
	want := map[string]Value{
		"password": {[]byte("hunter2"), &Mark{Revision: 3, Time: made, Generated: true, Line: "c0ffee"}},
		"key":      {[]byte{0, 0xff}, &Mark{Time: made, Line: "c0ffee"}},
	}
	got, err := Layout{}.Read(backend.Entry{Value: stored}, []string{"password", "key", "absent"})
	require.NoError(t, err)
	require.Equal(t, want, got)

	withSums, err := os.ReadFile("testdata/format-1-sums.json")
	require.NoError(t, err)
	require.Equal(t, string(bytes.TrimSpace(withSums)), string(Layout{}.Merge(backend.Entry{Value: []byte(`{"port": 5432}`)}, want).Value))
	got, err = Layout{}.Read(backend.Entry{Value: withSums}, []string{"password", "key"})
	require.NoError(t, err)
	require.Equal(t, want, got)

	delete(want, "key")
	for layout, stored := range map[Layout]backend.Entry{
		{Single: "password"}:               {Value: []byte("hunter2"), Label: "v1-3-1798752739-g-c0ffee"},
		{Single: "password", Fields: true}: {Value: []byte(`{"_holdfast":"value=v1-3-1798752739-g-c0ffee","value":"hunter2"}`)},
	} {
		got, err := layout.Read(stored, []string{"password"})
		require.NoError(t, err)
		require.Equal(t, want, got)
		again := layout.Merge(backend.Entry{}, want)
		require.Equal(t, stored.Label, again.Label)
		require.Equal(t, string(stored.Value), regexp.MustCompile(` value#=[-0-9a-f]+`).ReplaceAllString(string(again.Value), ""))
	}
}

func TestAnEditThatLeavesTheMarkIsNotTakenForGenerated(t *testing.T) {
	stored := Layout{}.Merge(backend.Entry{}, map[string]Value{"a": {[]byte("generated"), &Mark{Time: made, Generated: true, Line: "c0ffee"}}})
	read := func(replacements ...string) bool {
		got, err := Layout{}.Read(backend.Entry{Value: []byte(strings.NewReplacer(replacements...).Replace(string(stored.Value)))}, []string{"a"})
		require.NoError(t, err)
		return got["a"].Mark.Generated
	}
	require.True(t, read())
	require.False(t, read("generated", "typed"))
	require.True(t, read("generated", "rotated", "1798752739-g", "1798752740-g"), "a controller that writes no sums has rotated it")
}

func TestAnyBytesSurviveEveryLayout(t *testing.T) {
	random := rand.NewChaCha8([32]byte{3})
	samples := [][]byte{[]byte(`{"base64":"AA=="}`), []byte("null"), []byte("\ufeff \u2028<&>\n")}
	for i := range 200 {
		samples = append(samples, make([]byte, 1+i%5))
		_, _ = random.Read(samples[len(samples)-1])
	}
	for _, data := range samples {
		for layout, property := range map[Layout]string{{}: "a", {Fields: true}: "a", {Single: "a"}: "", {Single: "a", Fields: true}: ""} {
			want := map[string]Value{"a": {data, &Mark{Revision: 1<<53 - 1, Time: made, Line: "c0ffee"}}}
			stored := layout.Merge(backend.Entry{}, want)
			require.LessOrEqual(t, len(stored.Label), backend.MaxLabel)
			got, err := layout.Read(stored, []string{"a"})
			require.NoError(t, err)
			require.Equal(t, want, got)
			extracted, err := Extract(stored, layout.Fields, property)
			require.NoError(t, err)
			require.Equal(t, data, extracted)
		}
	}
}

func TestEntriesThatAreNotOurs(t *testing.T) {
	read := func(layout Layout, text string) (map[string]Value, error) {
		return layout.Read(backend.Entry{Value: []byte(text)}, []string{"a"})
	}
	for _, text := range []string{"plain", "null", "[1]", `{"a":`} {
		_, err := read(Layout{}, text)
		require.ErrorIs(t, err, ErrNotObject)
	}
	_, err := read(Layout{Single: "a", Fields: true}, `{"password":"x"}`)
	require.ErrorIs(t, err, errOtherUse)
	_, err = read(Layout{}, `{"a":"x","_holdfast":"a=v2-later"}`)
	require.ErrorIs(t, err, errNewer)

	got, err := read(Layout{}, "\ufeff{\r\n \"a\": \"x\", \"_holdfast\": 7}\r\n")
	require.NoError(t, err)
	require.Equal(t, map[string]Value{"a": {Data: []byte("x")}}, got)
}
