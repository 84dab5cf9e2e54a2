package sim

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A derived value belongs to its input, and is made again only for a reason.

const hashRounds = 1000

var inputOf = map[string]string{digest: password, ticket: signer, caCert: caKey}

func isDerived(data string) bool {
	return strings.HasPrefix(data, "pbkdf2_") || strings.HasPrefix(data, "eyJ") && strings.Contains(data, ".") || strings.HasPrefix(data, "-----BEGIN CERT")
}

func (m *model) checkDerived(c *cluster, before, secret *corev1.Secret) {
	s := m.sites[c]
	for _, name := range derived {
		v, text, input := s.values[name], textIn(secret, name), textIn(secret, inputOf[name])
		if text == "" || text == textIn(before, name) && input == textIn(before, inputOf[name]) {
			continue
		}
		if !m.belongs(name, text, input) {
			m.failf("P3", "%s: %s does not belong to its input", c.name, name)
		}
		// Another cluster's copy may be taken from the store, and an old one may come from a backup.
		unasked := input == s.values[inputOf[name]].text && !isDue(expiryOf(name, v.data)) && len(m.world.clusters) == 1 && !s.lostLedger && m.world.setBack == 0
		if v.data != "" && text != v.data && !v.gone && unasked && (name != caCert || !s.prolonged()) {
			m.failf("P1", "%s: %s was made again for no reason", c.name, name)
		}
	}
}

// prolonged reports whether the CA's duration has been edited since the last calm.
func (s *site) prolonged() bool {
	return s.ever(func(commit manifest) bool { return commit.extra != s.commits[0].extra })
}

func (m *model) belongs(name, text, input string) bool {
	verdict, known := m.hashed[[2]string{text, input}]
	if known {
		return verdict
	}
	switch name {
	case digest:
		if parts := strings.Split(text, "$"); len(parts) == 4 {
			sum, err := pbkdf2.Key(sha256.New, input, []byte(parts[2]), hashRounds, sha256.Size)
			verdict = err == nil && base64.StdEncoding.EncodeToString(sum) == parts[3]
		}
	case ticket:
		if dot := strings.LastIndex(text, "."); dot > 0 {
			mac := hmac.New(sha256.New, []byte(input))
			mac.Write([]byte(text[:dot]))
			verdict = base64.RawURLEncoding.EncodeToString(mac.Sum(nil)) == text[dot+1:]
		}
	default:
		verdict = certifies(text, input)
	}
	m.hashed[[2]string{text, input}] = verdict
	return verdict
}

func certificatesIn(text string) (all []*x509.Certificate) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			all = append(all, cert)
		}
	}
	return all
}

// certifies reports whether one of some certificates is for a private key.
func certifies(certificates, key string) bool {
	block, _ := pem.Decode([]byte(key))
	if block == nil {
		return false
	}
	private, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	must(err)
	for _, cert := range certificatesIn(certificates) {
		if bytes.Equal(cert.PublicKey.(ed25519.PublicKey), private.(ed25519.PrivateKey)[ed25519.SeedSize:]) {
			return true
		}
	}
	return false
}

// expiryOf returns when a derived value ends, or zero.
func expiryOf(name, text string) (end time.Time) {
	if parts := strings.Split(text, "."); name == ticket && len(parts) == 3 && strings.HasPrefix(text, "eyJ") {
		var claims struct{ Exp int64 }
		payload, err := base64.RawURLEncoding.DecodeString(parts[1])
		must(err)
		must(json.Unmarshal(payload, &claims))
		return time.Unix(claims.Exp, 0)
	}
	if all := certificatesIn(text); name == caCert && len(all) > 0 {
		return all[0].NotAfter
	}
	return end
}

// isDue reports whether something that ends at a time is to be renewed.
func isDue(end time.Time) bool { return !end.IsZero() && time.Until(end) <= lifetime/3+time.Second }
