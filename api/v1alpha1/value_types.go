package v1alpha1

// Optional fields are nullable because server-side apply, which Flux uses,
// otherwise refuses a field with nothing after its colon. It also lets a bare
// "password:" reach the rule on Value, whose message says what to write.
//
// Sources with settings are atomic. Otherwise an apply that goes from
// "password: {length: 9}" to "password: {}" is merged into "password: null".

// Value is one secret value. It has exactly one source.
//
// +kubebuilder:validation:XValidation:rule="[has(self.password), has(self.bytes), has(self.uuid), has(self.sshKey), has(self.keyPair), has(self.ageKey), has(self.certificate), has(self.bcrypt), has(self.htpasswd), has(self.argon2id), has(self.pbkdf2), has(self.scram), has(self.jwt), has(self.existing), has(self.fromSecret), has(self.fromStore), has(self.grafanaToken), has(self.postgresUser), has(self.pluginValue), has(self.pluginCredential)].exists_one(x, x)",message="needs exactly one source, such as password, bytes, uuid, existing or fromStore; a source with no settings is written with braces, as in `password: {}`"
type Value struct {
	// Password generates text. With no settings, `password: {}`, it is 32
	// letters and digits.
	// +nullable
	// +optional
	Password *Password `json:"password,omitempty"`

	// Bytes generates random bytes. With no settings, `bytes: {}`, it is 32
	// bytes in hex.
	// +nullable
	// +optional
	Bytes *Bytes `json:"bytes,omitempty"`

	// UUID generates a random (version 4) UUID. Write `uuid: {}`.
	// +nullable
	// +optional
	UUID *UUID `json:"uuid,omitempty"`

	// SSHKey generates an OpenSSH key, and its public half as <name>.pub. With
	// no settings, `sshKey: {}`, it is Ed25519.
	// +nullable
	// +optional
	SSHKey *SSHKey `json:"sshKey,omitempty"`

	// KeyPair generates a private key, and its public half as <name>.pub. With
	// no settings, `keyPair: {}`, it is ECDSA P-256 in PKCS#8.
	// +nullable
	// +optional
	KeyPair *KeyPair `json:"keyPair,omitempty"`

	// AgeKey generates an age identity, and its recipient as <name>.pub. Write `ageKey: {}`.
	// +nullable
	// +optional
	AgeKey *AgeKey `json:"ageKey,omitempty"`

	// Certificate generates <name>.key, and signs <name>.crt for it, which
	// includes any intermediates. <name>.ca.crt is the root.
	// +nullable
	// +optional
	Certificate *Certificate `json:"certificate,omitempty"`

	// Bcrypt hashes another value. Like every hash, it stays the same until
	// that value or its own settings change.
	// +nullable
	// +optional
	Bcrypt *Bcrypt `json:"bcrypt,omitempty"`

	// Htpasswd hashes another value into a line of an htpasswd file.
	// +nullable
	// +optional
	Htpasswd *Htpasswd `json:"htpasswd,omitempty"`

	// Argon2id hashes another value.
	// +nullable
	// +optional
	Argon2id *Argon2id `json:"argon2id,omitempty"`

	// PBKDF2 hashes another value for Authelia or Django.
	// +nullable
	// +optional
	PBKDF2 *PBKDF2 `json:"pbkdf2,omitempty"`

	// SCRAM hashes another value into a verifier for PostgreSQL.
	// +nullable
	// +optional
	SCRAM *SCRAM `json:"scram,omitempty"`

	// JWT is a token signed with another value. It stays the same until that
	// value or its own settings change, or it nears expiry.
	// +nullable
	// +optional
	JWT *JWT `json:"jwt,omitempty"`

	// Existing keeps what the Secret or its record already holds under this
	// name, follows any program that rewrites it, and never generates. Write `existing: {}`.
	// +nullable
	// +optional
	Existing *Existing `json:"existing,omitempty"`

	// FromSecret reads a key of another Secret, and follows it as it changes.
	// +nullable
	// +optional
	FromSecret *FromSecret `json:"fromSecret,omitempty"`

	// FromStore reads the value from a backend, and follows it as it changes.
	// +nullable
	// +optional
	FromStore *FromStore `json:"fromStore,omitempty"`

	// GrafanaToken issues a token of a Grafana service account.
	// +nullable
	// +optional
	GrafanaToken *GrafanaToken `json:"grafanaToken,omitempty"`

	// PostgresUser issues a PostgreSQL login.
	// +nullable
	// +optional
	PostgresUser *PostgresUser `json:"postgresUser,omitempty"`

	// PluginValue has a plugin generate the value.
	// +nullable
	// +optional
	PluginValue *PluginSource `json:"pluginValue,omitempty"`

	// PluginCredential has a plugin issue a credential, and later revoke it.
	// +nullable
	// +optional
	PluginCredential *PluginSource `json:"pluginCredential,omitempty"`

	// Hidden leaves the value out of the Secret; templates still see it. Its
	// only copy in the cluster is then in the record.
	// +nullable
	// +optional
	Hidden bool `json:"hidden,omitempty"`

	// Rotation says when the value may change. When omitted, it never does.
	// +nullable
	// +optional
	Rotation Rotation `json:"rotation,omitzero"`
}

// Rotation says when a value may change.
type Rotation struct {
	// Revision requests a new value when it rises above the highest revision
	// seen so far. Lowering it, as a revert does, changes nothing. Default: 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9007199254740991
	// +nullable
	// +optional
	Revision int64 `json:"revision,omitempty"`

	// Every replaces the value whenever it reaches this age, such as 90d. One
	// that is already older is replaced at once. Default: never.
	// +nullable
	// +optional
	Every Duration `json:"every,omitempty"`

	// GracePeriod is how long the old value stays good once the new one is rolled
	// out: templates see it as `previous`, and a credential is not revoked. It is a
	// duration or "forever". Default: the controller's --default-grace-period, 1h.
	// +nullable
	// +optional
	GracePeriod GracePeriod `json:"gracePeriod,omitempty"`

	// Locked keeps the bytes as they are, whatever is edited and whoever else writes
	// them. Only `holdfast resolve` changes them, or a rotation that another cluster
	// made through a shared store. A revision raised while the value is locked is
	// used up, so unlocking alone never rotates. A locked certificate keeps its key and is still renewed.
	// +nullable
	// +optional
	Locked bool `json:"locked,omitempty"`
}

// GracePeriod is a Duration, or Forever.
//
// +kubebuilder:validation:Pattern=`^(forever|([0-9]{1,5}(\.[0-9]{1,9})?(s|m|h|d)){1,4})$`
type GracePeriod string

// Forever is a grace period that does not end.
const Forever GracePeriod = "forever"

// Password holds the rules of a generated password. Edits apply from the next rotation.
//
// +structType=atomic
type Password struct {
	// Length is the number of characters after the prefix. Default: 32.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4096
	// +nullable
	// +optional
	Length *int32 `json:"length,omitempty"`

	// Digits is the exact number of digits. When omitted, digits are drawn
	// along with the letters.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=4096
	// +nullable
	// +optional
	Digits *int32 `json:"digits,omitempty"`

	// Symbols is the exact number of symbols. Default: 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=4096
	// +nullable
	// +optional
	Symbols *int32 `json:"symbols,omitempty"`

	// SymbolCharacters is the ASCII punctuation to draw symbols from. It needs
	// symbols to be set. Default: !#%*+-.=?@^_~
	// +kubebuilder:validation:MaxLength=256
	// +nullable
	// +optional
	SymbolCharacters string `json:"symbolCharacters,omitempty"`

	// NoUpper leaves out capital letters.
	// +nullable
	// +optional
	NoUpper bool `json:"noUpper,omitempty"`

	// AllowRepeat lets a character appear more than once. Default: true.
	// +nullable
	// +optional
	AllowRepeat *bool `json:"allowRepeat,omitempty"`

	// Prefix is fixed text put before the password.
	// +kubebuilder:validation:MaxLength=256
	// +nullable
	// +optional
	Prefix string `json:"prefix,omitempty"`
}

// Bytes describes random bytes and their spelling. Editing only encoding,
// padding or prefix spells the same bytes anew, unless the value is locked.
//
// +structType=atomic
type Bytes struct {
	// Length is the number of random bytes, before encoding. An edit applies
	// from the next rotation. Default: 32.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	// +nullable
	// +optional
	Length *int32 `json:"length,omitempty"`

	// Encoding is hex, base64, base64url, base32 or raw. Default: hex.
	// +optional
	Encoding Encoding `json:"encoding,omitempty"`

	// Padding keeps the trailing "=" of base64, base64url and base32. Default: true.
	// +nullable
	// +optional
	Padding *bool `json:"padding,omitempty"`

	// Prefix is fixed text put before the encoded bytes.
	// +kubebuilder:validation:MaxLength=256
	// +nullable
	// +optional
	Prefix string `json:"prefix,omitempty"`
}

// Encoding is a way to spell bytes.
//
// +kubebuilder:validation:Enum=hex;base64;base64url;base32;raw
type Encoding string

// The encodings.
const (
	EncodingHex       Encoding = "hex"
	EncodingBase64    Encoding = "base64"
	EncodingBase64URL Encoding = "base64url"
	EncodingBase32    Encoding = "base32"
	EncodingRaw       Encoding = "raw"
)

// UUID has no settings.
type UUID struct{}

// Existing has no settings.
type Existing struct{}
