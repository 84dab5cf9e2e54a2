package sim

import (
	"maps"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

const (
	pollInterval = time.Minute
	rotateEvery  = 6 * time.Hour
	// lifetime is that of all that expires. One jump of the clock makes it due, and two end it.
	lifetime = 9 * time.Hour
)

// The values, by their keys.
const (
	password   = "password" // Always declared.
	key        = "key"      // Also rotates on time.
	tokenValue = "token"    // Issued.
	smtp       = "smtp"     // Read from the store.
	relay      = "relay"    // Read from the Secret upstream.
	pepper     = "pepper"   // Hidden.
	master     = "master"   // Locked at first.
	digest     = "digest"   // A hash of the password.
	ticket     = "ticket"   // A JWT.
	signer     = "signer"   // What signs it.

	caKey, caCert, caRoot = "tls.key", "tls.crt", "tls.ca.crt"
	pairKey, pairCert     = "pair.key", "pair.crt" // Both existing.
)

// The keys that templates give.
const urlKey, pepperedKey, wasKey, rootsKey = "url", "peppered", "was", "roots"

// The keys of the deciding store and the mirror.
const storeKey, mirrorKey = "all", "copy"

// manifest is a commit. Its maps are shared between commits: replace them, never change them.
type manifest struct {
	setting        setting
	object, secret string
	// revisions has the declared values.
	revisions map[string]int64
	locked    map[string]bool

	length   int32
	encoding v1alpha1.Encoding    // Of master.
	extra    time.Duration        // How much longer than lifetime the CA lasts.
	grace    v1alpha1.GracePeriod // Of every value.

	broken, invalid, suspended, deletes bool
}

func firstManifest(s setting) manifest {
	m := manifest{
		setting: s, object: "app", secret: "app", revisions: map[string]int64{password: 0, key: 0}, locked: map[string]bool{master: true},
		length: 24, encoding: v1alpha1.EncodingHex, deletes: s.has(withDelete),
	}
	for word, names := range map[string][]string{
		withToken: {tokenValue}, withExpiring: {tokenValue}, withHidden: {pepper}, withHash: {digest}, withJWT: {signer, ticket}, withCert: {caKey},
		withLock: {master}, withInput: {relay}, withWriter: {pairKey, pairCert}, withOwner: {pairKey, pairCert},
	} {
		for _, name := range names {
			if s.has(word) {
				m.revisions[name] = 0
			}
		}
	}
	if s.has(withPrevious) {
		m.grace = v1alpha1.Forever
	}
	if s.has(withCopy) {
		m.secret = "web"
	}
	return m
}

func (m manifest) with(name string, revision int64) manifest {
	m.revisions = maps.Clone(m.revisions)
	m.revisions[name] = revision
	return m
}

// toggle declares a value, or removes it.
func (m *manifest) toggle(name string) {
	declared := m.declares(name)
	if *m = m.with(name, 0); declared {
		delete(m.revisions, name)
	}
}

func (m manifest) withLock(name string, locked bool) manifest {
	m.locked = maps.Clone(m.locked)
	m.locked[name] = locked
	return m
}

func (m manifest) declares(name string) bool {
	_, declared := m.revisions[name]
	return declared
}

// among returns those of the names that are declared.
func (m manifest) among(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !m.declares(name) })
}

func (m manifest) spec() v1alpha1.GeneratedSecretSpec {
	spec := v1alpha1.GeneratedSecretSpec{Values: map[string]v1alpha1.Value{}, Interval: v1alpha1.Duration(pollInterval.String()), Suspend: m.suspended}
	spec.Secret.Name, spec.Secret.Template = m.secret, m.templates()
	for name, revision := range m.revisions {
		value := m.source(name)
		value.Rotation.Revision, value.Rotation.Locked, value.Rotation.GracePeriod = revision, m.locked[name], m.grace
		if name == caKey {
			name = "tls"
		}
		spec.Values[name] = value
	}
	for _, key := range m.storeKeys() {
		spec.Stores = append(spec.Stores, v1alpha1.Store{BackendRef: v1alpha1.BackendRef{Name: storeName}, Key: key})
	}
	if m.setting.has(withRollout) {
		spec.Rollout = []v1alpha1.Workload{{Kind: "Deployment", Name: "web"}}
	}
	if m.deletes {
		spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete
	}
	return spec
}

func (m manifest) storeKeys() []string {
	switch {
	case m.setting.has(withMirror):
		return []string{storeKey, mirrorKey}
	case m.setting.has(withStore):
		return []string{storeKey}
	}
	return nil
}

func (m manifest) templates() map[string]string {
	templates := map[string]string{urlKey: "db://{{ .password }}"}
	if m.broken {
		templates[urlKey] = "{{ index .password .password }}"
	}
	if m.declares(pepper) {
		templates[pepperedKey] = "pepper={{ .pepper }}"
	}
	if m.setting.has(withPrevious) {
		templates[wasKey] = `was={{ previous "password" }}`
	}
	if m.setting.has(withPrevious) && m.declares(caKey) {
		templates[rootsKey] = `{{ value "tls.ca.crt" }}{{ previous "tls.ca.crt" }}`
	}
	return templates
}

func (m manifest) source(name string) (value v1alpha1.Value) {
	duration := func(d time.Duration) v1alpha1.Duration { return v1alpha1.Duration(d.String()) }
	switch name {
	case password:
		if value.Password = (&v1alpha1.Password{Length: &m.length}); m.invalid {
			value.Password.Digits = new(m.length + 1)
		}
	case key:
		value.Bytes, value.Rotation.Every = &v1alpha1.Bytes{}, duration(rotateEvery)
	case tokenValue:
		value.GrafanaToken = &v1alpha1.GrafanaToken{BackendRef: v1alpha1.BackendRef{Name: issuerName}, ServiceAccount: "shop", Role: "Viewer"}
	case smtp:
		value.FromStore = &v1alpha1.FromStore{BackendRef: v1alpha1.BackendRef{Name: storeName}, Key: smtp}
	case relay:
		value.FromSecret = &v1alpha1.FromSecret{SecretSource: v1alpha1.SecretSource{Name: upstream}}
	case pepper, signer:
		value.Bytes, value.Hidden = &v1alpha1.Bytes{}, name == pepper
	case master:
		value.Bytes = &v1alpha1.Bytes{Encoding: m.encoding}
	case digest:
		value.PBKDF2 = &v1alpha1.PBKDF2{HashInput: v1alpha1.HashInput{From: password}, Format: v1alpha1.Django, Iterations: hashRounds}
	case ticket:
		value.JWT = &v1alpha1.JWT{SignedBy: signer, Duration: duration(lifetime)}
	case caKey:
		value.Certificate = &v1alpha1.Certificate{CommonName: "shop", IsCA: true, Duration: duration(lifetime + m.extra), RenewBefore: duration(lifetime / 3)}
		value.Certificate.PrivateKey.Algorithm = v1alpha1.Ed25519
	case pairKey, pairCert:
		value.Existing = &v1alpha1.Existing{}
	}
	return value
}
