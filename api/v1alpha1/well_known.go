package v1alpha1

import corev1 "k8s.io/api/core/v1"

const (
	// ControllerName is the controller's field manager and event source.
	ControllerName = "holdfast-controller"

	// RecordType is the type of the Secrets in which Holdfast keeps values.
	RecordType corev1.SecretType = "holdfast.dev/record"

	// StampAnnotation ties a Secret to the state of the record it was rendered from.
	StampAnnotation = "holdfast.dev/stamp"

	// ManagedLabel is on the Secrets that Holdfast writes, so that it can list them without reading any other.
	ManagedLabel = "holdfast.dev/managed"

	// GuardAnnotation, set to "disabled", keeps the guard away from a Secret or an owner. It may also be a label.
	GuardAnnotation = "holdfast.dev/guard"

	// GuardedAnnotation has the UID of an object that the guard has exempted from pruning.
	GuardedAnnotation = "holdfast.dev/guarded"

	// ClaimAnnotation, on a GeneratedSecret, takes over credentials that were issued
	// elsewhere. Its value must be the new home, as in IssuedCredentialSpec.
	ClaimAnnotation = "holdfast.dev/claim"

	// OrderAnnotation, on a GeneratedSecret, is how the CLI has the controller do something once.
	OrderAnnotation = "holdfast.dev/order"

	// RolloutPrefix starts the name of the pod annotation that restarts a workload.
	RolloutPrefix = "rollout.holdfast.dev/"

	// Finalizer is set on IssuedCredentials, and on GeneratedSecrets whose deletion policy is Delete.
	Finalizer = "holdfast.dev/finalizer"
)

// OverlapCondition is present, and true, while more than one Kustomization or
// HelmRelease lists the object in its inventory.
const OverlapCondition = "Overlap"

// MultipleAppliersReason is the reason of the Overlap condition.
const MultipleAppliersReason = "MultipleAppliers"

// SharedEntryCondition is present, and true, while another object of the namespace keeps
// a value in the same place of a store. It does not affect Ready.
const SharedEntryCondition = "SharedEntry"

// SharedValueReason is the reason of the SharedEntry condition.
const SharedValueReason = "SharedValue"

// BackupFailedCondition is present, and true, while the record's backup copy cannot be written.
const BackupFailedCondition = "BackupFailed"

// PossibleMoveCondition is present, and true, while the object looks like the successor of one in
// another namespace, and has other values than that one had. It does not affect Ready.
const PossibleMoveCondition = "PossibleMove"

// NamesakeReleasedReason is the reason of the PossibleMove condition.
const NamesakeReleasedReason = "NamesakeReleased"

// DefaultBackupNamespace is where backup copies are kept unless the controller is told otherwise.
const DefaultBackupNamespace = "holdfast-backup"

// Reasons for Ready=False, beside Flux's Suspended and ReconciliationFailed.
const (
	// InvalidSpecReason means that a field must be corrected. It stalls the object.
	InvalidSpecReason = "InvalidSpec"

	// TemplateFailedReason means that a template does not render. It stalls the object.
	TemplateFailedReason = "TemplateFailed"

	// SecretConflictReason means that writing would overwrite something that
	// belongs to someone else or cannot be read.
	SecretConflictReason = "SecretConflict"

	// ValueLostReason means that a value is known to have existed and its bytes are gone.
	ValueLostReason = "ValueLost"

	// ValueMissingReason means that there is nothing to keep, and nothing may or can be made.
	ValueMissingReason = "ValueMissing"

	// AwaitingRestoreReason means that the values are in a backup copy from an earlier namespace of the same name.
	AwaitingRestoreReason = "AwaitingRestore"
	// BackupFailedReason means that a new value cannot be written to the backup namespace.
	BackupFailedReason = "BackupFailed"
	// SecretPrunedReason means that the Secret was deleted before its values had been adopted, and can no longer be read.
	SecretPrunedReason = "SecretPruned"
	// KeyNotFoundReason means that a store or a Secret lacks what a value reads.
	KeyNotFoundReason = "KeyNotFound"

	// BackendNotReadyReason means that a backend is missing, misconfigured or out of reach.
	BackendNotReadyReason = "BackendNotReady"

	// StoreConflictReason means that a store holds something that Holdfast may neither take nor overwrite.
	StoreConflictReason = "StoreConflict"

	// AccessDeniedReason means that a store, the rules of a ClusterSecretBackend, or another namespace refused.
	AccessDeniedReason = "AccessDenied"

	// IssueFailedReason means that a credential is due and its issuer did not make one.
	IssueFailedReason = "IssueFailed"

	// ExpiredReason means that a credential, certificate or token in the Secret no longer works.
	ExpiredReason = "Expired"
)

// RollingOutCondition is present, and true, until the workloads in spec.rollout run with the Secret's present data.
const RollingOutCondition = "RollingOut"

// RolloutStuckReason is that condition's reason, in place of Progressing, when they may never.
const RolloutStuckReason = "RolloutStuck"

// The reasons of an IssuedCredential's Ready condition. With the last four it is false.
const (
	// IssuingReason means that the provider is being asked.
	IssuingReason = "Issuing"
	// InUseReason means that a GeneratedSecret declares the value that it is.
	InUseReason = "InUse"
	// ReleasedReason means that it is kept for the return of its GeneratedSecret or its value.
	ReleasedReason = "Released"
	// RetiredReason means that it has been replaced or abandoned, and will be revoked.
	RetiredReason = "Retired"
	// UnclaimedReason means that it was issued in another cluster or namespace.
	UnclaimedReason = "Unclaimed"
	// OrphanedReason means that no record knows it.
	OrphanedReason = "Orphaned"
	// RevocationFailedReason means that it is due, and the provider has not revoked it yet.
	RevocationFailedReason = "RevocationFailed"
	// GivenUpReason means that Holdfast no longer tries.
	GivenUpReason = "GivenUp"
)

// Reasons of events that do not repeat a condition.
const (
	// PublishedReason announces a write to the Secret.
	PublishedReason = "Published"

	// EditUndoneReason announces a write that has undone someone's edit of a value.
	EditUndoneReason = "EditUndone"
	// RestoredReason announces that a record has been made whole from its backup copy.
	RestoredReason = "Restored"
	// GuardedReason announces that another controller's Secret, or its owner, is now exempt from pruning.
	GuardedReason = "Guarded"

	// DiesWithOwnerReason announces a Secret whose owner Flux can prune.
	DiesWithOwnerReason = "DiesWithOwner"

	// RotationRefusedReason announces a raised revision that rotated nothing.
	RotationRefusedReason = "RotationRefused"
)
