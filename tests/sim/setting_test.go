package sim

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// setting is the words that say what a history has besides one object with a password and a key.
type setting []string

// These say where the values are kept.
const plain, withStore, twoClusters = "plain", "store", "two"

// The optional words. Some add values, some decide what is there at first, and most allow further actions.
const (
	withToken    = "token"    // An issued credential.
	withExpiring = "expiring" // One that expires.
	withHidden   = "hidden"   // A value that only a template shows.
	withHash     = "hash"     // A hash of the password.
	withJWT      = "jwt"      // A signed token that expires.
	withCert     = "cert"     // A CA that expires.
	withPrevious = "previous" // Templates that show the previous password and root.
	withLock     = "locked"   // A value that is locked from the start.
	withInput    = "input"    // A value that is read from another Secret.
	withReader   = "reader"   // An object that reads the password.
	withRollout  = "rollout"  // A Deployment to restart.
	withDelete   = "delete"   // deletionPolicy: Delete.
	withStranger = "stranger" // An unrelated object that gets the same name for a while.
	withAdopted  = "adopted"  // The Secret is there first.
	withWriter   = "writer"   // So it is, with a pair of keys that a program renews.
	withOwner    = "owner"    // That program also owns it.
	withCopy     = "copied"   // A copy of another namespace's Secret has the object's name. The object names another.
	withClone    = "cloned"   // Such a copy is the object's Secret.
	withMove     = "moved"    // The object takes its values from another namespace.
	withMirror   = "mirror"   // A second store.
	withOccupied = "occupied" // The store has a password before the cluster does.
	withEditor   = "editor"   // People edit the stores.
	withBackup   = "backup"   // The controller keeps backup copies, as it does by default.
	withPruned   = "pruned"   // Flux prunes the Secret that is there first, in the commit that brings the object.
	withMissed   = "missed"   // It does so while the controller is down.
	withPerson   = "person"   // Someone does what the messages advise.
)

// optional has each word as often as its weight.
var optional = []string{
	withToken, withToken, withToken, withExpiring, withHidden, withHidden, withHash, withJWT, withCert, withCert, withPrevious, withPrevious,
	withLock, withLock, withInput, withReader, withRollout, withRollout, withDelete, withDelete, withStranger, withAdopted, withWriter, withOwner,
	withPruned, withMissed, withCopy, withClone, withMove, withMirror, withOccupied, withEditor, withEditor, withPerson, withPerson, withPerson, withPerson,
}

// firstSecrets are the words that put a Secret there before the object.
var firstSecrets = []string{withAdopted, withWriter, withOwner, withCopy, withClone, withPruned, withMissed}

// needStore are those that mean nothing without a store.
var needStore = []string{twoClusters, withMirror, withOccupied, withEditor}

func (s setting) has(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(s, word) })
}

func (s setting) allows(action string) bool {
	return calledFor[action] == nil || s.has(calledFor[action]...)
}

func (s setting) String() string { return strings.Join(s, "+") }

// admits reports whether a further word makes sense. Two clusters that share a store cannot each have a program's pair.
func (s setting) admits(word string) bool {
	switch word {
	case withMirror, withOccupied, withEditor:
		return s.has(withStore) && !s.has(word)
	case withWriter, withOwner:
		return !s.has(twoClusters, withMove) && !s.has(firstSecrets...)
	case withAdopted, withCopy, withClone, withPruned, withMissed, withMove:
		return !s.has(withMove) && !s.has(firstSecrets...)
	}
	return !s.has(word)
}

// drawSetting draws only a few words, because each makes a history slower.
func drawSetting(random *rand.Rand) setting {
	s := pick(random.Int(), setting{plain}, setting{plain}, setting{plain}, setting{withStore}, setting{withStore}, setting{withStore, twoClusters})
	for range random.IntN(6) {
		if word := pick(random.Int(), optional...); s.admits(word) {
			s = append(s, word)
		}
	}
	if random.IntN(3) > 0 {
		s = append(s, withBackup)
	}
	return s
}
