package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/internal/cli/manifests"
	"github.com/holdfast-dev/holdfast/tests/tools"
)

func TestRenderShowsEverySample(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	rendered := secrets{}
	for _, secret := range decoded[corev1.SecretList](e, e.cli(0, "render", "-f", filepath.Join(tools.Root(), "config/samples"), "-o", "json")).Items {
		rendered[strings.TrimPrefix(secret.Namespace+"/"+secret.Name, e.ns+"/")] = secret.StringData
	}
	for _, app := range apps {
		for where, pattern := range app.formats {
			secret, key, _ := strings.Cut(where, " ")
			e.Regexp(`^`+pattern+`$`, rendered[secret][key], where)
		}
	}
	apps["linkerd"].check(e, rendered)

	issued := manifest("db", `{values: {cred: {postgresUser: {backendRef: {name: pg}, role: app}}}, secret: {template: {url: '{{ value "cred.username" }}'}}}`)
	e.Contains(e.answering(issued, 0, "render", "-f", "-").out, "url: placeholder")
	e.Contains(e.answering("\n\n"+manifest("db", `{values: {a: {uuid: {}}}, secret: {template: {t: "{{ .b }}"}}}`), 3, "render", "-f", "-").err, "standard input:3: GeneratedSecret db: TemplateFailed")
	e.Contains(e.answering(strings.Replace(manifest("db", onePassword), "v1alpha1", "v1", 1), 3, "render", "-f", "-").err, "holdfast.dev/v1alpha1")
	e.Contains(e.answering(backendManifest("vault", `vault: {address: "http://vault", auth: {tokenSecretRef: {name: a, key: b}}}`), 3, "render", "-f", "-").err, "insecure")
}

func TestRenderRefusesWhatTheAPIServerDoes(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	for i, spec := range []string{
		`{}`, `{values: {}}`, `{values: {a: }}`, `{values: {a: {password: }}}`, `{values: {a: {password: {}, uuid: {}}}}`, `{values: {a/b: {uuid: {}}}}`,
		`{values: {a: {pasword: {}}}}`, `{values: {a: {password: {length: "8"}}}}`, `{values: {a: {password: {length: 0}}}}`, `{values: {a: {bytes: {encoding: }}}}`,
		`{values: {a: {uuid: {}}}, deletionPolicy: }`, `{values: {a: {uuid: {}}}, secret: {template: {port: 5432}}}`, `{values: {a: {uuid: {}}}, secret: {labels: {a: yes}}}`,
		`{values: {a: {uuid: {}}}, secret: {template: {a1: }}}`, `{values: {a: {uuid: {}}}, interval: 10}`, `{values: {a: {uuid: {}}}, rollout: [{kind: Job, name: a}]}`,
		`{values: {a: {uuid: {}, hidden: no, rotation: }}, secret: , stores: , suspend: }`, `{values: {a: {password: {length: 8.0, prefix: }}}}`,
		`{values: {a: {bytes: {}}, t: {jwt: {signedBy: a, claims: {any: {thing: [1, null]}}}}}}`, `{values: {on: {uuid: {}}, 1: {uuid: {}}}}`,
	} {
		text := manifest(fmt.Sprint("case-", i), spec)
		refused := e.c.Apply(ctx, e.ns, text)
		r := e.command(text, cliPath(), "render", "-f", "-")
		e.Equal(refused != nil, r.code == 3, "%s\nthe API server: %v\nrender: %s", spec, refused, r.err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	e := newEnv(t, shared)
	for _, tc := range []struct {
		args   []string
		sample string
	}{
		{[]string{"render", "-o", "table"}, appSample("linkerd")},
		{[]string{"migrate"}, filepath.Join(tools.Root(), "internal/cli/migrate/testdata/push.yaml")},
	} {
		clean := e.read(tc.sample)
		documents, err := manifests.Parse("clean", []byte(clean))
		e.NoError(err)
		var items []client.Object
		split := files{"README.md": "# {{", ".git/x.yaml": "{{", "values.yaml": "replicas: 2\n", "empty.yml": ""}
		for i, d := range documents {
			text, err := json.Marshal(d.Object)
			e.NoError(err)
			items, split[fmt.Sprintf("a folder/%d/it.JSON", len(documents)-i)] = append(items, d.Unstructured), string(text)
		}
		list, err := json.MarshalIndent(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}, "", "\t")
		e.NoError(err)

		run := func(input, path string) ran { return e.command(input, cliPath(), append(tc.args, "-f", path)...) }
		want := run("", tc.sample)
		e.NotEmpty(want.out)
		for form, got := range map[string]ran{
			"standard input":  run(clean, "-"),
			"CRLF and a BOM":  run("", e.file("\ufeff"+strings.ReplaceAll(clean, "\n", "\r\n"))),
			"empty documents": run("", e.file("---\n# Only a comment.\n---\n"+strings.ReplaceAll(clean, "\n---\n", "\n--- # Next.\n\n---\n")+"...\n---")),
			"unrelated kinds": run("", e.file(configMap("other", "x")+"---\n"+clean+"\n---\napiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n")),
			"a List in JSON":  run("", e.file(string(list))),
			"a folder":        run("", e.tree(split)),
		} {
			e.Equal([]any{want.out, want.code}, []any{got.out, got.code}, "%s: %s", form, got.err)
		}
		for broken, line := range (keys{"a: 1\n---\nb:\n  c: 1\n\td: 2\n": "line [45]", "a: 1\n---\nb: 1\nb: 2\n": "line 4", "a: 1\nb: *" + planted: "line 2", "a: 1\nb: !!int " + planted: "line 2"}) {
			r := run("", e.tree(files{"broken.yaml": broken}))
			e.Equal(1, r.code)
			e.NotContains(r.err, planted)
			e.Regexp("broken.yaml: "+line, r.err)
		}
	}
}
