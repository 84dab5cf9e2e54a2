// Package plan decides what must happen to a GeneratedSecret. It does no I/O and reads neither
// the clock nor randomness: the same Facts always give the same Decision.
//
// It holds no rule about values. It calls the stages, which are in the packages beside it, in their order.
package plan

import (
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/ask"
	"github.com/holdfast-dev/holdfast/internal/core/backup"
	"github.com/holdfast-dev/holdfast/internal/core/credential"
	"github.com/holdfast-dev/holdfast/internal/core/draft"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/input"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/unready"
	"github.com/holdfast-dev/holdfast/internal/core/value"
)

// Facts is all that a decision depends on.
type Facts struct {
	Object    *v1alpha1.GeneratedSecret
	Catalogue spec.Catalogue
	// Target is the place that the object declares.
	Target history.Place
	// Former lists other places that the object's values may be in: those held
	// by it or by spec.renamedFrom, and those that its status or renamedFrom name.
	Former []history.Place
	// Backups has the backup copies of all those places.
	Backups backup.Shelf
	// Pruned is the target's Secret as it was, if it has just lost keys that Holdfast had yet to see.
	Pruned value.Pruned

	// SecretAppliers names the Flux objects whose inventories list the target Secret.
	SecretAppliers []string
	// SecretApplyBegan is when one of them began an apply that is still under way, if any did.
	SecretApplyBegan time.Time
	// FormerAppliers is SecretAppliers for the Secret that the status names, if that is another.
	FormerAppliers []string
	// RecordLabels are those that the controller sets on every record.
	RecordLabels map[string]string
	// Source is what Flux is applying the object from.
	Source v1alpha1.Source

	// Stores has a reading for each of spec.stores, and FromStore one for each fromStore value. Both are empty unless UsesStores.
	Stores     []ask.Reading
	FromStore  map[string]ask.Reading
	Neighbours input.Neighbours
	Issuing    credential.Issuing

	// Denial, if set, is why the API server did not admit the DryRun of an earlier Publish.
	Denial *unready.Problem
	// Answers are those to earlier Asks.
	Answers ask.Answers

	Now time.Time
	// DefaultGrace is the grace period of a value that sets none.
	DefaultGrace time.Duration
	// Nonce is random. See draft.Given.
	Nonce string
}

// given returns what the draft for a spec is opened from.
func (f Facts) given(s *spec.Spec) draft.Given {
	return draft.Given{
		Object: f.Object, Spec: s, Target: f.Target, Former: f.Former, Appliers: f.SecretAppliers,
		RecordLabels: f.RecordLabels, Source: f.Source, Home: f.Issuing.Home, Now: f.Now, DefaultGrace: f.DefaultGrace, Nonce: f.Nonce,
	}
}
