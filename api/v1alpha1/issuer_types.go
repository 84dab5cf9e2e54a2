package v1alpha1

// GrafanaToken is a token of a Grafana service account.
//
// +structType=atomic
type GrafanaToken struct {
	// BackendRef names a grafana backend.
	// +required
	BackendRef BackendRef `json:"backendRef"`

	// ServiceAccount is the account's name in Grafana. Holdfast creates it if
	// needed, and then removes it with its last token.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=150
	// +required
	ServiceAccount string `json:"serviceAccount"`

	// Role is the account's role, which Holdfast keeps as declared.
	// +kubebuilder:validation:Enum=None;Viewer;Editor;Admin
	// +required
	Role string `json:"role"`

	// Lifetime makes each token expire. It is replaced after two thirds of that. Default: never.
	// +nullable
	// +optional
	Lifetime Duration `json:"lifetime,omitempty"`
}

// PostgresUser is a PostgreSQL login. The value is its password, and the key
// <value>.username its name. Two logins take turns, so that the old password
// works through the grace period.
//
// +structType=atomic
type PostgresUser struct {
	// BackendRef names a postgres backend.
	// +required
	BackendRef BackendRef `json:"backendRef"`

	// Role holds the privileges and owns the tables. Holdfast creates it if
	// needed, and never alters or drops it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +required
	Role string `json:"role"`

	// Name is the start of the two logins' names, which end in _a and _b. Default: the role's name.
	// +kubebuilder:validation:MaxLength=61
	// +nullable
	// +optional
	Name string `json:"name,omitempty"`
}

// PluginSource is a value or a credential that a plugin makes.
//
// +structType=atomic
type PluginSource struct {
	// BackendRef names a ClusterSecretBackend with a plugin.
	// +required
	BackendRef BackendRef `json:"backendRef"`

	// Parameters are passed to the plugin. They are not secret. An edit applies from the next rotation.
	// +kubebuilder:validation:MaxProperties=64
	// +nullable
	// +optional
	Parameters map[string]string `json:"parameters,omitempty"`
}

// Grafana is one organisation of a Grafana server.
type Grafana struct {
	// Address of the server, such as https://grafana.example.com.
	// +kubebuilder:validation:MaxLength=2048
	// +required
	Address string `json:"address"`

	// OrgID chooses the organisation, with basic auth. A token has its own.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	// +nullable
	// +optional
	OrgID int32 `json:"orgID,omitempty"`

	// CASecretRef holds PEM certificates to trust instead of the system's.
	// +nullable
	// +optional
	CASecretRef *SecretKeyRef `json:"caSecretRef,omitempty"`

	// Insecure permits a plain http:// address.
	// +nullable
	// +optional
	Insecure bool `json:"insecure,omitempty"`

	// Auth is exactly one way to log in.
	// +required
	Auth GrafanaAuth `json:"auth"`
}

// GrafanaAuth is a way to log in to Grafana.
//
// +kubebuilder:validation:ExactlyOneOf=tokenSecretRef;basic
type GrafanaAuth struct {
	// TokenSecretRef holds the token of a service account that may manage service accounts.
	// +optional
	TokenSecretRef *SecretKeyRef `json:"tokenSecretRef,omitempty"`

	// Basic is a user who may.
	// +optional
	Basic *BasicAuth `json:"basic,omitempty"`
}

// BasicAuth is a user name and a password.
type BasicAuth struct {
	// Username is the user's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +required
	Username string `json:"username"`

	// PasswordSecretRef holds the password.
	// +required
	PasswordSecretRef SecretKeyRef `json:"passwordSecretRef"`
}

// Postgres is a PostgreSQL server.
type Postgres struct {
	// Address of the primary, as host or host:port.
	// +kubebuilder:validation:MaxLength=300
	// +required
	Address string `json:"address"`

	// Database to connect to. Roles are the same in all. Default: postgres.
	// +kubebuilder:validation:MaxLength=63
	// +nullable
	// +optional
	Database string `json:"database,omitempty"`

	// CASecretRef holds PEM certificates to trust instead of the system's.
	// +nullable
	// +optional
	CASecretRef *SecretKeyRef `json:"caSecretRef,omitempty"`

	// Insecure connects without TLS.
	// +nullable
	// +optional
	Insecure bool `json:"insecure,omitempty"`

	// Auth is a role with CREATEROLE.
	// +required
	Auth BasicAuth `json:"auth"`
}

// Plugin is a process that serves Holdfast's plugin protocol.
type Plugin struct {
	// Address is unix:///path/to/socket for a sidecar, or an https:// URL.
	// +kubebuilder:validation:MaxLength=2048
	// +required
	Address string `json:"address"`

	// CertSecretRef names a Secret with tls.crt, tls.key and ca.crt for mutual
	// TLS. An https:// address needs it.
	// +nullable
	// +optional
	CertSecretRef *ObjectRef `json:"certSecretRef,omitempty"`

	// Protocol is grpc, or json for plain JSON over HTTP. Default: grpc.
	// +kubebuilder:validation:Enum=grpc;json
	// +optional
	Protocol string `json:"protocol,omitempty"`
}
