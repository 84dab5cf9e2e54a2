package templates

import (
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const secret = "S3cr3t p@ss/+"

func one(text string) (string, *Error) {
	out, err := All(map[string]string{"t": text}, map[string][]byte{"a": []byte(secret), "tls.key": []byte("x\ny"), "binary": {0xff}}, func(name string) []byte { return []byte("old " + name) })
	return string(out["t"]), err
}

func TestFunctions(t *testing.T) {
	for text, want := range map[string]string{
		``:                                       ``,
		`plain $text`:                            `plain $text`,
		`{{ .a | urlescape }}`:                   `S3cr3t%20p%40ss%2F%2B`,
		`{{ value "tls.key" | nindent 2 }}`:      "\n  x\n  y",
		`{{ index . "tls.key" | quote }}`:        `"x\ny"`,
		`{{ .a | b64enc }}`:                      `UzNjcjN0IHBAc3MvKw==`,
		`{{ .a | b32enc | b32dec | squote }}`:    `'` + secret + `'`,
		`{{ "abc" | sha256sum | trunc 8 }}`:      `ba7816bf`,
		`{{ eq .a "x" .a }} {{ lt 1 (len .a) }}`: `true true`,
		`{{ "fbff" | hexdec | b64urlenc }}`:      `-_8`,
		`{{ "-_8=" | b64urldec | hexenc }}`:      `fbff`,
		`{{ previous "a" }}`:                     `old a`,
		`{{ "" | default "d" | upper }}`:         `D`,
		`{{ printf "%03d%%p-%s" 7 "x" }}`:        `007%p-x`,
		`{{ dict "k" (list 1 .a) | toJson }}`:    `{"k":[1,"` + secret + `"]}`,
		`{{ dict "k" "007" | toYaml }}`:          `k: "007"`,
		`{{ (fromJson "{\"k\":\"v\"}").k }}`:     `v`,

		`{{ range $i, $s := splitList "," "x,y" }}{{ $i }}{{ $s }}{{ else }}none{{ end }}`: `0x1y`,
	} {
		got, err := one(text)
		assert.Nil(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestURLEscapeSurvivesEveryPartOfAURL(t *testing.T) {
	random := rand.NewChaCha8([32]byte{2})
	for range 500 {
		raw := make([]byte, 12)
		_, _ = random.Read(raw)
		escaped := urlEscape(string(raw) + " +")
		u, err := url.Parse("db://user:" + escaped + "@host/" + escaped + "?q=" + escaped)
		require.NoError(t, err)
		password, _ := u.User.Password()
		for _, got := range []string{password, u.Path[1:], u.Query().Get("q")} {
			require.Equal(t, string(raw)+" +", got)
		}
	}
}

func TestNothingImpureIsAvailable(t *testing.T) {
	for name := range strings.FieldsSeq("env expandenv now date randAlphaNum uuidv4 getHostByName genPrivateKey bcrypt htpasswd shuffle keys lookup") {
		_, err := one("{{ " + name + " }}")
		require.ErrorContains(t, err, `function "`+name+`" not defined`)
	}
}

func TestErrorsNameTheCauseAndNoValue(t *testing.T) {
	const withheld, runaway = "withheld", "too much work"
	for text, want := range map[string]string{
		"\n{{ .typo }}":                      `t: line 2, at <.typo>: unknown name "typo"`,
		`{{ if false }}{{ .typo }}{{ end }}`: `unknown name "typo"`,
		`{{ value "typo" }}`:                 `at <value "typo">: unknown name`,
		`{{ previous .a }}`:                  `unknown name`,
		`{{ value .a }}`:                     `unknown name`,
		`{{ index . .a }}`:                   `unknown name`,
		`{{ .a`:                              `unclosed action`,
		`{{ .a | b64dec }}`:                  `not valid base64`,
		`{{ required .a "" }}`:               `required input is empty`,
		`{{ upper }}`:                        `wrong number of args`,
		`{{ range .a }}{{ end }}`:            withheld,
		`{{ .a | fromJson }}`:                `not valid JSON`,
		`{{ printf "%p" . }}`:                `printf does not take`,
		`{{ printf "%999999d" 1 }}`:          `printf does not take`,
		`{{ .binary | toJson }}`:             `not valid UTF-8`,
		`{{ list .binary | toYaml }}`:        `not valid UTF-8`,

		`{{ define "x" }}{{ template "x" }}{{ end }}`:                                                            `not supported`,
		`{{ template "t" }}`:                                                                                     `not supported`,
		`{{ range 9000000000000000000 }}{{ end }}`:                                                               runaway,
		`{{ range 999 }}{{ range 999 }}{{ continue }}{{ end }}{{ end }}`:                                         runaway,
		`{{ repeat 9000000000000000000 .a }}`:                                                                    runaway,
		`{{ indent 9000000000 .a }}`:                                                                             runaway,
		`{{ $s := repeat 99999 "x" }}{{ replace "x" $s $s }}`:                                                    runaway,
		`{{ $s := repeat 99999 "x" }}{{ join $s (splitList "" $s) }}`:                                            runaway,
		`{{ $s := repeat 99999 "x" }}{{ printf (repeat 9999 "%[1]s") $s }}`:                                      runaway,
		`{{ $s := .a }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}`:                                            runaway,
		`{{ $l := list 1 }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}`:                                         runaway,
		`{{ $s := repeat 99999 "a" }}{{ trimAll (print (repeat 99999 "é") "a") $s }}`:                            runaway,
		`{{ $s := repeat 999999 "a" }}{{ range 999 }}{{ if eq $s $s }}{{ end }}{{ end }}`:                        runaway,
		`{{ $l := splitList "" (repeat 9999 "a") }}{{ range 999 }}{{ range $l }}{{ break }}{{ end }}{{ end }}`:   runaway,
		`{{ print (repeat 500 "{\"a\":") (repeat 100000 "a\n" | toJson) (repeat 500 "}") | fromJson | toYaml }}`: runaway,
		`{{ eq (list ">: can't evaluate field ") (list .a) }}`:                                                   `line 1`,
		`{{ repeat 1048577 "x" }}`:                                                                               `larger than a Secret's limit`,
		strings.Repeat("{{if 1}}", 40) + strings.Repeat("{{end}}", 40):                                           `nested more than`,
		strings.Repeat("{{if 1}}", 20000):                                                                        `more than 10000 actions`,
		strings.Repeat("x", MaxTemplateBytes+1):                                                                  `longer than 1 MiB`,
	} {
		_, err := one(text)
		if assert.NotNil(t, err, "%.80s", text) {
			assert.Contains(t, err.Error(), want, "%.80s", text)
			assert.NotContains(t, err.Error(), "S3cr3t")
		}
	}
}
