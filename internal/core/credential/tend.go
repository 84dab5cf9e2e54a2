package credential

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/backend"
	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/core/ledger"
	"github.com/holdfast-dev/holdfast/internal/core/spec"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// Facts is all that the fate of one credential depends on.
type Facts struct {
	ID string
	// Object is its IssuedCredential, or nil.
	Object *v1alpha1.IssuedCredential
	// Places are those that mention it or that Object names. The credential is no object, so to it
	// any object that uses a place is that place's Rival. Holders has, by name, the live objects that last wrote them.
	Places  []history.Place
	Holders map[string]*v1alpha1.GeneratedSecret
	// Declarers are the live objects that declare one of the Places or take its values, whether or not they have written to it.
	// They are needed only if AwaitsReturn.
	Declarers []v1alpha1.GeneratedSecret
	// Copied has the records in the backup copies of the Places, withheld or not.
	Copied []*record.Record
	// NamespaceGoing is true if Object is being deleted along with its namespace.
	NamespaceGoing bool

	// Revoked is true once this process has revoked it. Until then, Failure is why its last try failed, if it did.
	Revoked bool
	Failure *backend.Error

	Catalogue spec.Catalogue
	Home      string
	Now       time.Time
	// DefaultGrace is the grace period of a value that sets none.
	DefaultGrace time.Duration
	// GiveUpAfter is how long the deletion of Object may be held up.
	GiveUpAfter time.Duration
}

// Action is what becomes of a credential and its IssuedCredential.
type Action int

const (
	// Keep only brings the IssuedCredential up to date.
	Keep Action = iota
	// Revoke also has the provider called.
	Revoke
	// Drop has the IssuedCredential deleted and let go.
	Drop
	// GiveUp is Drop for a credential that still works. It is reported outside its namespace first.
	GiveUp
)

// Drops reports whether the IssuedCredential goes.
func (a Action) Drops() bool { return a == Drop || a == GiveUp }

// Fate is what to do about a credential.
type Fate struct {
	// Spec is what the IssuedCredential is to say. If nil, there is none and none is needed.
	Spec   *v1alpha1.IssuedCredentialSpec
	Action Action
	// Records are to be stored, by the name of their place.
	Records map[string]*record.Record

	// State and Message are for the Ready condition.
	State, Message string
	// WakeAt is when to decide again, or zero.
	WakeAt time.Time
}

// AwaitsReturn reports whether the credential was retired with no successor, as when its object was deleted under Delete.
func (f Facts) AwaitsReturn() bool {
	return slices.ContainsFunc(f.Places, func(place history.Place) bool {
		stored := place.Stored()
		return stored != nil && stored.Listed(f.ID) != nil && stored.Listed(f.ID).State == record.Retired && stored.Values[stored.Listed(f.ID).Value].Version == 0
	})
}

// Tend decides the fate of a credential. It revokes only what a record marks as retired
// or abandoned, or what its object said is to go with its namespace, and reports all else.
func Tend(f Facts) Fate {
	var fate Fate
	if f.Object != nil {
		fate.Spec = &f.Object.Spec
	}
	if fate.Spec != nil && fate.Spec.GivenUp {
		return fate.as(v1alpha1.GivenUpReason, "was not revoked when its namespace was deleted; once nothing uses it, such as a restored copy of that namespace, revoke it at the provider, then delete this object")
	}
	m := f.firmestMention()
	// A record is restored from while the credential was being issued. It may be in use, so that mention does not count.
	var outdated *mention
	if m != nil && m.isAttempt() && f.isKnownAsValue() {
		fate.Spec = new(*cmp.Or(fate.Spec, m.listing()))
		fate.Spec.SettlesAt, fate.Spec.RevokeAt = "", ""
		outdated, m = m, nil
	}
	if m != nil {
		// Once the namespace is being deleted, its objects go in any order.
		known := cmp.Or(fate.Spec, &v1alpha1.IssuedCredentialSpec{}).EndsWithNamespace
		fate.Spec = m.listing()
		if m.holder != nil && (m.state == ledger.Current && declaresValue(m.holder, m.Value) || m.isReplaced()) {
			known = m.holder.Spec.DeletionPolicy == v1alpha1.DeletionPolicyDelete
		}
		fate.Spec.EndsWithNamespace = known
	}
	switch {
	case fate.Spec == nil:
		return fate
	case f.Revoked:
		fate.Action, fate.Records = Drop, f.strikeOut()
		return fate
	case f.Object != nil && f.Object.DeletionTimestamp != nil:
		return f.deleting(fate, m)
	case fate.Spec.Home != f.Home:
		return fate.as(v1alpha1.UnclaimedReason, fmt.Sprintf("was issued elsewhere, so it is never revoked from here; if that place is gone, annotate its GeneratedSecret with %s=%s", v1alpha1.ClaimAnnotation, f.Home))
	case m == nil:
		return f.orphaned(fate, outdated)
	}
	return f.known(fate, m)
}

// isKnownAsValue reports whether the IssuedCredential or a backup copy shows that the credential has been a value.
func (f Facts) isKnownAsValue() bool {
	return f.Object != nil && f.Object.Spec.SettlesAt == "" || slices.ContainsFunc(f.Copied, func(r *record.Record) bool { return r.Using(f.ID) != "" })
}

// orphaned leaves a credential alone that no record knows. outdated, unless nil, is an attempt at it, which ends with no revocation.
func (f Facts) orphaned(fate Fate, outdated *mention) Fate {
	switch {
	case outdated == nil:
		fate.Records = f.retireIfSuperseded()
	case f.Now.Before(outdated.SettlesAt):
		fate.WakeAt = outdated.SettlesAt
	default:
		fate.Records = f.strikeOut()
	}
	return fate.as(v1alpha1.OrphanedReason, "no record knows it, so it is left alone; restore the record, or, once nothing uses it, revoke it at the provider and delete this object")
}

func (fate Fate) as(state, message string) Fate {
	fate.State, fate.Message = state, message
	return fate
}

func (f Facts) known(fate Fate, m *mention) Fate {
	switch {
	case m.state == ledger.Current && m.holder != nil && declaresValue(m.holder, m.Value):
		return fate.as(v1alpha1.InUseReason, "is in use")
	case m.state == ledger.Current:
		return fate.as(v1alpha1.ReleasedReason, "is kept for the return of its GeneratedSecret or its value")
	case m.state == ledger.Pending:
		if f.Now.Before(m.SettlesAt) {
			fate.WakeAt = m.SettlesAt
		} else {
			// Marked first: from then on no late answer can become the value.
			fate.Records = f.interrupt()
		}
		return fate.as(v1alpha1.IssuingReason, "is being issued")
	case m.isReplaced() && m.holder != nil && m.holder.Spec.Suspend:
		return fate.as(v1alpha1.RetiredReason, "stays good while its GeneratedSecret is suspended")
	case m.awaited:
		return fate.as(v1alpha1.RetiredReason, "stays good, because a GeneratedSecret declares its value again and has no successor for it yet")
	case m.RevokeAt.IsZero() && m.holder == nil && f.leftBehind(m.header):
		return fate.as(v1alpha1.OrphanedReason, "only a record that was left behind in a rename knows it, so it is left alone; once nothing uses it, revoke it at the provider, and have `holdfast forget` remove what was left")
	case m.RevokeAt.IsZero():
		return fate.as(v1alpha1.RetiredReason, "stays good until its successor is rolled out and a grace period has ended")
	case f.Now.Before(m.RevokeAt):
		fate.WakeAt = m.RevokeAt
		return fate.as(v1alpha1.RetiredReason, "will be revoked at spec.revokeAt")
	}
	return f.revoke(fate)
}

func declaresValue(obj *v1alpha1.GeneratedSecret, name string) bool {
	_, declared := obj.Spec.Values[name]
	return declared
}

func (f Facts) revoke(fate Fate) Fate {
	if f.Object != nil {
		fate.Action = Revoke
	}
	if f.Failure != nil {
		return fate.as(v1alpha1.RevocationFailedReason, f.Failure.Message+"; Holdfast keeps trying")
	}
	return fate.as(v1alpha1.RetiredReason, "will be revoked at spec.revokeAt")
}

// deleting handles the deletion of the IssuedCredential. If it goes while a
// record still needs it, it is created again.
func (f Facts) deleting(fate Fate, m *mention) Fate {
	owed := m != nil && m.state != ledger.Current
	due := owed && m.state != ledger.Pending && when.Passed(m.RevokeAt, f.Now)
	settlesAt, _ := time.Parse(time.RFC3339, string(fate.Spec.SettlesAt))
	revokeAt, _ := time.Parse(time.RFC3339, string(fate.Spec.RevokeAt))
	mayBeInUse := fate.Spec.SettlesAt == "" && !when.Passed(revokeAt, f.Now)
	giveUpAt := when.Later(f.Object.DeletionTimestamp.Time, settlesAt).Add(f.GiveUpAfter)
	switch {
	case fate.Spec.Home != f.Home:
		fate.Action = Drop
		if owed {
			fate.Records = f.strikeOut()
		}
	case !f.NamespaceGoing && !due:
		fate.Action = Drop
	case mayBeInUse && !fate.Spec.EndsWithNamespace && !due:
		// The namespace may have been restored or cloned elsewhere, and nothing here can tell.
		fate.Action = GiveUp
	case !due && f.Now.Before(settlesAt):
		fate.WakeAt = settlesAt
		return fate.as(v1alpha1.IssuingReason, "is being issued")
	case f.Now.Before(giveUpAt):
		fate.WakeAt = giveUpAt
		return f.revoke(fate)
	case f.Failure == nil: // Never without having tried.
		return f.revoke(fate)
	default:
		fate.Action, fate.Records = GiveUp, f.strikeOut()
	}
	return fate
}
