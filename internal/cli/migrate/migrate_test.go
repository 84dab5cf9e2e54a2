package migrate

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/holdfast-dev/holdfast/internal/cli/manifests"
	"github.com/holdfast-dev/holdfast/internal/cli/schema"
	"github.com/holdfast-dev/holdfast/internal/core/templates"
)

var update = flag.Bool("update", false, "rewrite testdata/*.golden")

func parsed(t *testing.T, file, text string) []manifests.Document {
	documents, err := manifests.Parse(file, []byte(text))
	require.NoError(t, err)
	return documents
}

func printed(t *testing.T, result Result) (out string) {
	for _, object := range result.Objects {
		require.NoError(t, schema.Validate(t.Context(), object))
		text, err := yaml.Marshal(object)
		require.NoError(t, err)
		out += "---\n" + string(text)
	}
	for _, note := range result.Skipped {
		out += fmt.Sprintf("# skipped %s %s: %s\n", note.Where, note.Object, note.Text)
	}
	for _, note := range result.Notes {
		out += fmt.Sprintf("# note %s %s: %s\n", note.Where, note.Object, note.Text)
	}
	for i, step := range result.Steps {
		out += fmt.Sprintf("# %d. %s\n", i+1, step)
	}
	return out
}

func TestConvert(t *testing.T) {
	files, err := filepath.Glob("testdata/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			documents, golden := parsed(t, filepath.Base(file), string(text)), strings.TrimSuffix(file, "yaml")+"golden"
			got := printed(t, Convert(t.Context(), documents))
			if *update {
				require.NoError(t, os.WriteFile(golden, []byte(got), 0o644))
			}
			want, err := os.ReadFile(golden)
			require.NoError(t, err)
			require.Equal(t, string(want), got)
			require.NotRegexp(t, `PRIVATE|ENC\[|null|secret: \{\}|status:|rotation:`, got)
			require.Equal(t, parsed(t, filepath.Base(file), string(text)), documents, "the input was changed")

			for range 10 {
				rand.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
				require.Equal(t, got, printed(t, Convert(t.Context(), documents)), "the order matters")
			}
		})
	}
}

func TestUnrelatedKindsGiveNothing(t *testing.T) {
	require.Zero(t, Convert(t.Context(), parsed(t, "f", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")))
}

func TestReadersDoWithoutASharedBackendThatCannotHoldTheirPaths(t *testing.T) {
	text := `{apiVersion: external-secrets.io/v1, kind: ClusterSecretStore, metadata: {name: s}, spec: {provider: {gcpsm: {
  projectID: p, auth: {workloadIdentity: {serviceAccountRef: {name: a, namespace: b}}}}}}}`
	for i := range 257 {
		text += fmt.Sprintf(`
---
{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: e%d, namespace: shop}, spec: {
  secretStoreRef: {kind: ClusterSecretStore, name: s}, data: [{secretKey: k, remoteRef: {key: k%[1]d}}]}}`, i)
	}
	result := Convert(t.Context(), parsed(t, "f", text))
	require.Len(t, result.Skipped, 1)
	require.Len(t, result.Objects, 257)
	require.NotContains(t, printed(t, result), "fromStore")
}

// External Secrets runs text/template with Sprig over a map of strings.
func TestTemplatesGiveTheSameBytes(t *testing.T) {
	const a, b = `p"<ä> &/\`, "eyJ4IjoxfQ=="
	for _, text := range []string{
		``,
		`{{ .a }}{{.b}}{{ .a }}`,
		`ü { {{- .a | quote -}} } {{/* .c */}}`,
		"{{ index . `a` | b64enc }} {{ (index . \"b\") | b64dec }}",
		`{{ $x := printf "%s:%s" .a .b }}{{ if eq .a .b }}no{{ else if .b }}{{ $x | urlquery }}{{ end }}`,
		`{{ dict "k" .a | toJson }}{{ .a | upper | sha256sum | trunc 8 }}{{ .a | default "x" | nindent 2 }}`,
	} {
		var want strings.Builder
		theirs := template.Must(template.New("").Funcs(sprig.TxtFuncMap()).Parse(text))
		require.NoError(t, theirs.Execute(&want, map[string]string{"a": a, "b": b}))

		ours, err := parseTemplate(text, "v2")
		require.NoError(t, err, text)
		renamed, err := ours.renamed(map[string]string{"a": "b", "b": "x-y.z"})
		require.NoError(t, err, text)
		got, failure := templates.All(map[string]string{"k": renamed}, map[string][]byte{"b": []byte(a), "x-y.z": []byte(b)}, noPrevious)
		require.Nil(t, failure, text)
		require.Equal(t, want.String(), string(got["k"]), text)
	}
}
