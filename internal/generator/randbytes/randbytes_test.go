package randbytes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func TestEverySpellingConvertsToEveryOther(t *testing.T) {
	const material = "\xfb\xff\x00\x10"
	spellings := []struct {
		spec         v1alpha1.Bytes
		format, text string
	}{
		{v1alpha1.Bytes{}, "hex", "fbff0010"},
		{v1alpha1.Bytes{Padding: new(false), Prefix: "a after b"}, "hex after a after b", "a after bfbff0010"},
		{v1alpha1.Bytes{Encoding: "base64"}, "base64", "+/8AEA=="},
		{v1alpha1.Bytes{Encoding: "base64", Padding: new(false)}, "base64-unpadded", "+/8AEA"},
		{v1alpha1.Bytes{Encoding: "base64url"}, "base64url", "-_8AEA=="},
		{v1alpha1.Bytes{Encoding: "base64url", Padding: new(false)}, "base64url-unpadded", "-_8AEA"},
		{v1alpha1.Bytes{Encoding: "base32"}, "base32", "7P7QAEA="},
		{v1alpha1.Bytes{Encoding: "base32", Padding: new(false)}, "base32-unpadded", "7P7QAEA"},
		{v1alpha1.Bytes{Encoding: "raw"}, "raw", material},
	}
	for _, to := range spellings {
		to.spec.Length = new(int32(len(material)))
		g, err := New(to.spec)
		require.NoError(t, err)
		require.Equal(t, to.format, g.Format())
		value, err := g.Generate(strings.NewReader(material))
		require.NoError(t, err)
		require.Equal(t, to.text, string(value))

		for _, from := range spellings {
			value, err := g.Reformat([]byte(from.text), from.format)
			require.NoError(t, err)
			require.Equal(t, to.text, string(value))
		}
		_, err = g.Reformat([]byte("not hex!"), "hex")
		require.EqualError(t, err, "the value is not 4 bytes in hex")
	}
}
