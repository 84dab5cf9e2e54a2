package record

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// Fixtures are what a release wrote. Never edit one; add another.
func fixture(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return strings.TrimSpace(string(text))
}

func stored(text string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "db.holdfast-record"}, Type: v1alpha1.RecordType, Data: map[string][]byte{Key: []byte(text)}}
}

func stamped(name, text string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{v1alpha1.StampAnnotation: text}}}
}

func TestFormat1OpensWhole(t *testing.T) {
	recordText, stampText := fixture(t, "format-1/record.json"), fixture(t, "format-1/stamp.json")
	r, err := Decode(stored(recordText))
	require.NoError(t, err)
	require.Equal(t, "beef", string(r.Values["key"].Data))
	require.Equal(t, "cafe", string(r.Values["key"].Previous))
	require.Equal(t, "\x00\xff", string(r.Values["legacy"].Data))
	require.True(t, r.Values["lost"].Lost())

	// Byte for byte, or an upgrade would rewrite every Secret.
	require.Equal(t, recordText, string(r.Encode()))
	require.Equal(t, stampText, r.Stamp(Written{Keys: []string{"key"}, Templates: []string{"url"}, Labels: []string{"l"}, Annotations: []string{"a"}, Immutable: true}).Encode())

	stamp, err := ReadStamp(stamped("db", stampText))
	require.NoError(t, err)
	require.Equal(t, stampText, stamp.Encode())
}

func TestFormat1WithDerivedValuesOpensWhole(t *testing.T) {
	text := fixture(t, "format-1/derived.json")
	r, err := Decode(stored(text))
	require.NoError(t, err)
	require.Equal(t, text, string(r.Encode()))
	require.Equal(t, "its cost", r.Values["hash"].Differs)
	require.NotContains(t, r.Stamp(Written{}).Encode(), r.Values["hash"].Basis, "it is a digest of the password")
}

func TestFormat1WithSetAsideBytesOpensWhole(t *testing.T) {
	text := fixture(t, "format-1/asides.json")
	r, err := Decode(stored(text))
	require.NoError(t, err)
	require.Equal(t, text, string(r.Encode()))
	require.True(t, r.Has("key", []byte("typed")))
	require.NotRegexp(t, "setAside|beside", r.Stamp(Written{}).Encode())
}

func TestUnreadableRecords(t *testing.T) {
	good := fixture(t, "format-1/record.json")
	for i := range len(good) {
		_, err := Decode(stored(good[:i]))
		require.ErrorIs(t, err, ErrDamaged)
	}
	for text, want := range map[string]string{
		`{"format":1,"lineage":"l","sequence":1,"secret":"db"}`:       ErrDamaged.Error(),
		strings.Replace(good, `"YmVlZg=="`, `"!"`, 1):                 ErrDamaged.Error(),
		`{"format":2,"lineage":[]}`:                                   ErrNewer.Error(),
		strings.Replace(good, `"verbatim"`, `"fromTheFuture"`, 1):     ErrNewer.Error(),
		strings.Replace(good, `"secret":"db"`, `"secret":"other"`, 1): "is the record of another Secret",
	} {
		_, err := Decode(stored(text))
		require.EqualError(t, err, want)
	}
}

func TestACredentialThatNeverExpiresOpens(t *testing.T) {
	_, err := Decode(stored(`{"format":1,"lineage":"l","sequence":1,"secret":"db","values":{"a":{"credential":{"expires":"9999-12-31T23:59:59Z"}}}}`))
	require.NoError(t, err)
}

func TestACopiedStampIsIgnored(t *testing.T) {
	stamp, err := ReadStamp(stamped("copy", fixture(t, "format-1/stamp.json")))
	require.NoError(t, err)
	require.Nil(t, stamp)
}

func TestNamesAreValidDistinctAndFixed(t *testing.T) {
	require.Equal(t, strings.Repeat("a", 216)+"-32859a3ab65ac52932e1.holdfast-record", Name(strings.Repeat("a", 253)))
	seen := map[string]bool{}
	for length := 200; length <= 253; length++ {
		for _, pair := range []string{"aa", "a.", "a-", "b."} {
			name := Name(strings.Repeat(pair, 127)[:length-1] + "z")
			require.Empty(t, validation.IsDNS1123Subdomain(name))
			require.False(t, seen[name])
			seen[name] = true
		}
	}
}
