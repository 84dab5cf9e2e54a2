package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

func TestSSHKeys(t *testing.T) {
	e := setup(t)
	data := e.publish("ssh", `{values: {
		a: {sshKey: {}}, b: {sshKey: {algorithm: ECDSA, size: 521}}, c: {sshKey: {algorithm: RSA, size: 2048, comment: ci}}}}`)
	for name, want := range (keys{"a": `^256 .* no comment \(ED25519\)`, "b": `^521 .*\(ECDSA\)`, "c": `^2048 .* ci \(RSA\)`}) {
		e.Regexp(want, e.exec(data[name+".pub"], "ssh-keygen", "-l", "-f", "-"))
		e.Contains(data[name+".pub"], e.sshPublic(data[name]))
	}

	t.Log("An edit of the algorithm waits for a rotation, and the comment does not.")
	edited := e.publish("ssh", `{values: {a: {sshKey: {algorithm: ECDSA, comment: new}}}}`)
	e.Equal(keys{"a": data["a"], "a.pub": strings.TrimSpace(data["a.pub"]) + " new\n"}, edited)
	rotated := e.publish("ssh", `{values: {a: {sshKey: {algorithm: ECDSA}, rotation: {revision: 1}}}, secret: {template: {old: '{{ previous "a.pub" }}'}}}`)
	e.Equal(e.sshPublic(rotated["a"])+"\n", rotated["a.pub"])
	e.Contains(rotated["a.pub"], "ecdsa-sha2-nistp256")
	e.Equal(edited["a.pub"], rotated["old"])
}

func TestAdoptingAPrivateKeyDerivesItsPublicHalf(t *testing.T) {
	e := setup(t)
	private, _ := e.sshKeygen("-t", "rsa", "-b", "2048", "-m", "PEM")
	windows := strings.ReplaceAll(private, "\n", "\r\n")
	e.createSecret("ssh", keys{"id": windows})
	e.Equal(keys{"id": windows, "id.pub": e.sshPublic(private) + "\n"}, e.publish("ssh", `{values: {id: {sshKey: {}}}}`))

	t.Log("An adopted key is converted once its format is edited.")
	e.createSecret("pair", keys{"k": private})
	e.Equal(private, e.publish("pair", `{values: {k: {keyPair: {algorithm: RSA, format: PKCS1}}}}`)["k"])
	e.Equal(e.openssl(private, "pkey"), e.publish("pair", `{values: {k: {keyPair: {algorithm: RSA, format: PKCS8}}}}`)["k"])

	t.Log("A public half with no private one is not overwritten.")
	_, public := e.sshKeygen("-t", "ed25519")
	e.createSecret("half", keys{"id.pub": public})
	e.declare("half", `{values: {id: {sshKey: {}}}}`)
	e.fails("half", v1alpha1.SecretConflictReason, `"id.pub"`, `does not belong to "id"`)
	e.Equal(1, e.writes("half"))
	e.patch(e.secretRef("half"), "kubectl-edit", `{"data":{"id.pub":null}}`)
	e.Contains(e.data(e.ready("half").SecretName())["id.pub"], e.sshPublic(e.data("half")["id"]))

	t.Log("An adopted raw key is what it is declared to be, also after a mistake.")
	wireguard := e.exec("", "wg", "genkey")
	e.createSecret("wg", keys{"k": wireguard})
	e.declare("wg", `{values: {k: {keyPair: {}}}}`)
	e.fails("wg", v1alpha1.ValueMissingReason)
	e.publish("wg", `{values: {k: {keyPair: {algorithm: Ed25519, format: raw}}}}`)
	e.Equal(keys{"k": wireguard, "k.pub": strings.TrimSpace(e.exec(wireguard, "wg", "pubkey"))}, e.publish("wg", `{values: {k: {keyPair: {algorithm: X25519, format: raw}}}}`))

	t.Log("What is no key is reported, kept, and not quoted.")
	locked, _ := e.sshKeygen("-t", "ed25519", "-N", "a passphrase")
	e.createSecret("odd", keys{"id": locked, "age": planted, "raw": strings.Repeat("x", 32)})
	for _, value := range []string{`id: {sshKey: {}}`, `age: {ageKey: {}}`, `raw: {keyPair: {algorithm: Ed25519}}`} {
		e.declare("odd", `{values: {`+value+`}}`)
		e.fails("odd", v1alpha1.ValueMissingReason, "the private half is not an unencrypted")
	}
	e.Equal(1, e.writes("odd"))
}

func TestAnotherFormatHoldsTheSameKey(t *testing.T) {
	e := setup(t)
	for algorithm, formats := range map[string][]string{
		"RSA":     {"PKCS1", "JWK"},
		"ECDSA":   {"SEC1", "JWK", "raw", "raw, encoding: base64url, padding: false"},
		"Ed25519": {"raw, encoding: hex", "JWK"},
		"X25519":  {"raw", "JWK"},
	} {
		name := strings.ToLower(algorithm)
		in := func(format string) keys {
			return e.publish(name, fmt.Sprintf(`{values: {k: {keyPair: {algorithm: %s, format: %s}}}, secret: {template: {old: '{{ previous "k.pub" }}'}}}`, algorithm, format))
		}
		first := in("PKCS8")
		e.Equal(e.openssl(first["k"], "pkey", "-pubout"), first["k.pub"])
		for _, format := range formats {
			switch data := in(format); {
			case format == "PKCS1" || format == "SEC1":
				e.Equal(e.openssl(first["k"], "pkey", "-traditional"), data["k"])
			case format == "JWK" && algorithm != "X25519":
				e.Equal(first["k"]+strings.TrimSpace(first["k.pub"]), e.python(`
import sys, jwt
from cryptography.hazmat.primitives.serialization import *
private, public = (jwt.PyJWK.from_json(text).key for text in sys.argv[1:])
print((private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)).decode())`, data["k"], data["k.pub"]))
			default:
				e.NotContains(data["k"]+data["k.pub"], "BEGIN")
			}
		}
		e.Equal(first, in("PKCS8"))
		e.EqualValues(1, valueStatus(e.ready(name), "k").Version)
	}

	t.Log("A raw key stays what it was made as until it rotates.")
	raw := e.publish("raw", `{values: {k: {keyPair: {algorithm: X25519, format: raw}}}}`)
	for _, pending := range []string{`keyPair: {algorithm: Ed25519, format: raw}`, `keyPair: {algorithm: RSA}`, `sshKey: {}`} {
		e.Equal(raw, e.publish("raw", `{values: {k: {`+pending+`}}}`))
	}
}
