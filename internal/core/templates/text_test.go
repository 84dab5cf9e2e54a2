package templates

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

const document = `{"id":1234567,"port":5432,"zero":0,"one":1.0,"price":1.50,"half":2.675,"kilo":1e3,"tiny":0.0000001,"wide":1234567.5,
	"long":9007199254740993,"huge":123456789012345678901234567890,"fine":0.12345678901234567890123,"power":1e21,
	"none":null,"yes":true,"list":["a",1234567],"map":{"k":"v"},"my-key":"x","word":"` + secret + `"}`

// withDocument renders a template in which $e is the document.
func withDocument(text string) (string, *Error) {
	values := map[string][]byte{"e": []byte(document), "a": []byte(secret), "binary": {0xff}, "my-key": {'x'}, "tls.key": {'x'}, "e.pub": {'x'}, "2fa": {'x'}, "1": {'x'}}
	out, err := All(map[string]string{"t": `{{ $e := fromJson .e }}` + text}, values, func(string) []byte { return nil })
	return string(out["t"]), err
}

func requireTexts(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		got, err := withDocument(text)
		assert.Nil(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestSoundTextKeepsItsBytes(t *testing.T) {
	requireTexts(t, map[string]string{
		`{{ $e.port }} {{ $e.one }} {{ $e.price }} {{ $e.kilo }} {{ $e.yes }} {{ 1.5 }} {{ fromJson "-0" }}`:     `5432 1 1.5 1000 true 1.5 -0`,
		`{{ if $e.zero }}x{{ end }}{{ $e.zero | default 7 }} {{ $e.none | default "d" }} {{ empty $e.huge }}`:    `7 d false`,
		`{{ eq $e.port 5432.0 }} {{ lt $e.one 1.5 }} {{ gt $e.huge 0.5 }} {{ ge "b" "a" }} {{ le 2 1 }}`:         `true true true true false`,
		`{{ eq $e.none nil }} {{ eq $e.map nil }} {{ ne $e.yes false }} {{ "a" | eq "b" "a" }} {{ eq "a" nil }}`: `true false true false false`,
		`{{ printf "%.0f %.2f %.2f %6v|%-5v|%06v" $e.id $e.port $e.half $e.port $e.price $e.price }}`:            `1234567 5432.00 2.67   5432|1.5  |0001.5`,
		`{{ printf "%g %.2g %.1e %+v %+g" $e.price $e.half $e.id $e.price $e.price }}`:                           `1.5 2.7 1.2e+06 1.5 +1.5`,
		`{{ printf "%x %q %5.2s %c %04X %t %[1]s 100%%!" "hi" "a" "abc" 'A' 255 true }}`:                         `6869 "a"    ab A 00FF true hi 100%!`,
		`{{ printf "%s" "%!d(x) <nil> map[a]" }}`:                                                                `%!d(x) <nil> map[a]`,
		`{{ print 1 $e.price "a" $e.port true }}|{{ println "a" 1 }}`:                                            "1 1.5a5432 true|a 1\n",
		`{{ cat "a" $e.none 1 }}|{{ quote $e.none }}|{{ join "," (list "a" nil 2) }}|{{ join "," "a" }}`:         `a 1||a,2|a`,
		`{{ list $e.one $e.price $e.none $e.map | toJson }} {{ dict 1 2 "odd" | toRawJson }}`:                    `[1,1.5,null,{"k":"v"}] {"1":2,"odd":""}`,
		`{{ dict "a" $e.price "b" (list $e.id "1.5") "c" nil "d" list | toYaml }}`:                               "a: 1.5\nb:\n- 1234567\n- \"1.5\"\nc: null\nd: []",
		`{{ .binary }}{{ print .binary }}{{ nospace .binary }}{{ nospace " a\tb " }}`:                            "\xff\xff\xffab",
	})
}

func TestNumbersAreWrittenInFull(t *testing.T) {
	for name, want := range map[string]string{
		"id": "1234567", "tiny": "0.0000001", "wide": "1234567.5", "long": "9007199254740993", "power": "1000000000000000000000",
		"huge": "123456789012345678901234567890", "fine": "0.12345678901234567890123",
	} {
		cases := map[string]string{}
		for _, route := range []string{
			``, `| print`, `| println | trim`, `| printf "%v"`, `| printf "%s"`, `| printf "%g"`, `| toString`, `| quote | trimAll "\""`, `| squote | trimAll "'"`,
			`| cat`, `| list | join ","`, `| html`, `| js`, `| urlquery`, `| toJson`, `| toRawJson`, `| toPrettyJson`, `| toYaml`, `| default 1`,
			`| list | toYaml | trimPrefix "- "`, `| dict "k" | toJson | fromJson | toYaml | trimPrefix "k: "`,
		} {
			cases[`{{ $e.`+name+` `+route+` }}`] = want
		}
		cases[`{{ range $k, $v := dict $e.`+name+` 1 }}{{ $k }}{{ end }}`] = want
		requireTexts(t, cases)
	}
	requireTexts(t, map[string]string{
		`{{ 1e6 }} {{ 1e23 }} {{ fromJson "-12.5E-3" }}`:                                    `1000000 100000000000000000000000 -0.0125`,
		`{{ printf "%d %x %d %.0f %.0f" $e.id $e.port $e.huge $e.long $e.huge }}`:           `1234567 1538 123456789012345678901234567890 9007199254740993 123456789012345678901234567890`,
		`{{ eq $e.port 5432 }} {{ eq $e.long 9007199254740992 }} {{ lt $e.power $e.huge }}`: `true false true`,
		`{{ range $e.list }}{{ . }},{{ end }}`:                                              `a,1234567,`,
	})
}

func TestTextIsNotMangled(t *testing.T) {
	requireTexts(t, map[string]string{`{{ nospace "é à" }}`: `éà`, `{{ toYaml "a\u0085b" }}`: `"a\Nb"`})
}

func TestWhatHasNoTextFails(t *testing.T) {
	texts := []string{
		`{{ . }}`, `{{ $ }}`, `{{ 1i }}`, `{{ with $e.map }}{{ . }}{{ end }}`, `{{ range list list }}{{ . }}{{ end }}`, `{{ if 0 }}{{ else }}{{ $e.map }}{{ end }}`,
		`{{ $e.none }}`, `{{ coalesce "" }}`, `{{ and 1 $e.none }}`, `{{ print nil }}`, `{{ toString $e.none }}`, `{{ html $e.none }}`, `{{ printf "%v" $e.none }}`,
		`{{ join "," $e.map }}`, `{{ dict $e.list 1 | toJson }}`, `{{ dict nil 1 | toJson }}`, `{{ "" | default 'x' }}`,
		`{{ printf "%d" .a }}`, `{{ printf "%d" $e.price }}`, `{{ printf "%x" $e.price }}`, `{{ printf "%s %s" .a }}`, `{{ printf "%s" .a .a }}`, `{{ printf "%[3]s" .a }}`,
		`{{ printf "100%" }}`, `{{ printf "%!" .a }}`, `{{ printf "%T" .a }}`, `{{ printf "%5%%T" .a }}`, `{{ printf "%w" .a }}`, `{{ printf "%t" 1 }}`, `{{ printf "%d" true }}`,
		`{{ printf "%q" $e.port }}`, `{{ printf "%.2g" $e.id }}`, `{{ printf "%c" -1 }}`, `{{ printf "%d" .a | b64enc }}`,
		`{{ quote .binary }}`, `{{ printf "%q" .binary }}`, `{{ upper .binary }}`, `{{ print "\"" .binary "\"" | fromJson }}`,
		`{{ fromJson "1 2" }}`, `{{ fromJson "1e999999999" }}`, `{{ fromJson "1e-999999999" }}`, `{{ eq $e.port "5432" }}`, `{{ lt true false }}`,
	}
	for _, data := range []string{`$e.map`, `$e.list`, `(splitList "," .a)`, `(list .a)`, `(dict)`} {
		for _, route := range []string{
			``, `| print`, `| println`, `| printf "%v"`, `| printf "%s"`, `| printf "%q"`, `| toString`, `| quote`, `| squote`, `| cat`, `| list | join ","`,
			`| html`, `| js`, `| urlquery`, `| toString | b64enc`, `| required "x"`,
		} {
			texts = append(texts, `{{ `+data+` `+route+` }}`)
		}
	}
	for _, text := range texts {
		got, err := withDocument(text)
		if assert.NotNil(t, err, "%s gives %s", text, got) {
			assert.NotContains(t, err.Error(), "S3cr3t")
		}
	}
	_, err := withDocument("\n{{ $e.map }}")
	assert.Equal(t, &Error{"t", "line 2, at <$e.map>: a list or a map has no text; pass it through toJson, toYaml or join, or pick one element"}, err)
}

// This also covers a function that is added later.
func TestNoFunctionWritesGoSyntax(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(library)) {
		for _, data := range []string{`$e.map`, `$e.list`, `$e.none`, `$e.wide`, `$e.huge`, `(list $e.map)`} {
			for _, call := range []string{data, `"," ` + data, data + ` ","`, data + ` ` + data} {
				got, _ := withDocument(`{{ ` + name + ` ` + call + ` }}`)
				assert.NotRegexp(t, `map\[|\[a |<nil>|no value|%!|\de\+\d|\{\d`, got, "%s %s", name, call)
			}
		}
	}
}

func TestHasKeyGetAndInt(t *testing.T) {
	requireTexts(t, map[string]string{
		`{{ hasKey $e "none" }} {{ hasKey $e "other" }} {{ hasKey . "my-key" }}`:                           `true false true`,
		`{{ get $e "my-key" }} {{ get $e "other" | default "d" }} {{ get $e "id" }} {{ get . "tls.key" }}`: `x d 1234567 x`,
		`{{ int $e.id }} {{ int $e.price }} {{ int "010" }} {{ int " -7\n" }} {{ repeat (int "2") "x" }}`:  `1234567 1 10 -7 xx`,
	})
	for _, text := range []string{`int .a`, `int ""`, `int $e.none`, `int $e.huge`, `int $e.map`, `get .a "k"`, `hasKey $e.list "k"`, `hasKey $e.none "k"`} {
		if _, err := withDocument(`{{ ` + text + ` }}`); assert.NotNil(t, err, text) {
			assert.Regexp(t, `takes a (map|number)`, err.Cause)
			assert.NotContains(t, err.Cause, "S3cr3t")
		}
	}
}

func TestANameThatCannotFollowADotIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		`{{ .my-key }}`:         `value "my-key"`,
		`{{.my-key|quote}}`:     `value "my-key"`,
		`{{ upper $.my-key -}}`: `value "my-key"`,
		`a.b-c {{/* .c-d */}}{{ print " .e-f" .my-key }}`: `value "my-key"`,
		`{{ .not-declared }}`:                             `value "not-declared"`,
		`{{ .tls.key }}`:                                  `value "tls.key"`,
		`{{ $.tls.key }}`:                                 `value "tls.key"`,
		`{{ .e.pub }}`:                                    `value "e.pub"`,
		`{{ .2fa }}`:                                      `value "2fa"`,
		`{{ .1 }}`:                                        `value "1"`,
		`{{ $e.my-key }}`:                                 `index MAP "my-key"`,
		`{{ (fromJson .e).map.my-key }}`:                  `index MAP "my-key"`,
	} {
		if _, err := withDocument(text); assert.NotNil(t, err, text) {
			assert.Contains(t, err.Cause, want, text)
		}
	}
}
