package templates

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// The fuzzer itself fails an input that panics or takes ten seconds.
func FuzzTemplate(f *testing.F) {
	const secret, previous = "Zq7xK2vW9pLm4TbN", "Hd3rY8cJ5sGf6QwE"
	for _, name := range slices.Sorted(maps.Keys(functions(strings.Join(slices.Collect(maps.Keys(library)), " "), nil, nil, newBudget()))) {
		f.Add(`{{ ` + name + ` .a }}`)
		f.Add(`{{ .a | ` + name + ` .json }}`)
		f.Add(`{{ list .a 2 | ` + name + ` 3 .a }}`)
	}
	f.Add(`{{ range $k, $v := fromJson .json }}{{ if eq $k "k" }}{{ index $v 0 | printf "%9d %[1]q" }}{{ else }}{{ .x.y }}{{ end }}{{ end }}`)
	f.Add(`{{ with previous "a" }}{{ range . }}{{ . }}{{ end }}{{ end }}{{ slice (value "a") 2 99 }}{{ range 9 }}{{ repeat 99 "x" }}{{ end }}`)
	f.Add(`{{ $n := fromJson "[-1.50e3, 1e-9, 12345678901234567890123]" }}{{ range $n }}{{ printf "%+08.2v %g %[1]f" . . }}{{ lt . 1 }}{{ end }}{{ toYaml $n }}`)
	f.Add(`{{ .my-key }}{{ (fromJson .json).a-b }}{{ .2fa }}`)
	f.Fuzz(func(t *testing.T, text string) {
		render := func() (map[string][]byte, *Error) {
			values := map[string][]byte{"a": []byte(secret), "json": []byte(`{"k": ["` + secret + `"]}`)}
			return All(map[string]string{"key": text}, values, func(string) []byte { return []byte(previous) })
		}
		out, failure := render()
		again, _ := render()
		require.Equal(t, out, again, "the result changes from pass to pass")
		require.LessOrEqual(t, len(out["key"]), corev1.MaxSecretSize)
		if failure == nil {
			return
		}
		for _, value := range []string{secret, previous, base64.StdEncoding.EncodeToString([]byte(secret))} {
			if piece := strings.ToLower(value[4:10]); !strings.Contains(strings.ToLower(text), piece) {
				require.NotContains(t, strings.ToLower(failure.Error()), piece)
			}
		}
	})
}
