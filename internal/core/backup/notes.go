package backup

import (
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/when"
	"github.com/holdfast-dev/holdfast/internal/format/backupcopy"
)

// Notes has the settings for the notes on namespaces.
type Notes struct {
	// Namespace is the backup namespace, and Retention how long a copy outlives its own.
	Namespace string
	Retention time.Duration
}

// Tend returns the writes for all the namespaces that have had one name, and when to look again, or zero.
// present has the name now, if it has a UID. held is the copies from all of them, and the notes on them.
func (n Notes) Tend(present Namespace, held []corev1.Secret, now time.Time) (w Writes, again time.Time) {
	copies, stored := map[string][]*corev1.Secret{}, map[string]*corev1.Secret{}
	for _, c := range backupcopy.Among(held) {
		copies[string(c.NamespaceUID)] = append(copies[string(c.NamespaceUID)], c.Object)
	}
	for i := range held {
		note, isNote := backupcopy.ReadNote(&held[i])
		if !isNote {
			continue
		}
		// A restore may bring a note before its copies, so one that has none is counted down like any other.
		stored[string(note.UID)], copies[string(note.UID)] = &held[i], copies[string(note.UID)]
	}
	for _, uid := range dict.Keys(copies) {
		was, _ := backupcopy.ReadNote(stored[uid])
		note := was
		note.Namespace, note.UID = present.Name, types.UID(uid)
		var next time.Time
		if note.UID == present.UID {
			note.Sponsors, note.GoneFor, note.CountedAt = present.Sponsors(was.Sponsors), metav1.Duration{}, time.Time{}
		} else if note, next = count(note, n.Retention, now); next.IsZero() {
			w.Delete = slices.DeleteFunc(slices.Concat(w.Delete, copies[uid], []*corev1.Secret{stored[uid]}), func(s *corev1.Secret) bool { return s == nil })
			continue
		}
		again = when.Earliest(again, next)
		if saysSomething := len(note.Sponsors) > 0 || !note.CountedAt.IsZero(); (saysSomething || stored[uid] != nil) && !reflect.DeepEqual(note, was) {
			w.Put = append(w.Put, note.Over(n.Namespace, stored[uid]))
		}
	}
	return w, again
}

// steps is how many parts the retention is counted in.
const steps = 60

// count returns the note on a namespace that has gone, as it is to be now, and when to count again. That is zero once its copies are to be deleted.
// However far the clock has moved, one look counts one step. So a jump of the clock takes at most a step off the retention.
func count(note backupcopy.Note, retention time.Duration, now time.Time) (_ backupcopy.Note, again time.Time) {
	step := max(retention/steps, time.Second)
	switch {
	case note.CountedAt.IsZero(), now.Before(note.CountedAt):
		note.CountedAt = now.UTC()
	case now.Sub(note.CountedAt) >= step:
		note.GoneFor.Duration, note.CountedAt = note.GoneFor.Duration+step, now.UTC()
	}
	if note.GoneFor.Duration >= retention {
		return note, time.Time{}
	}
	return note, note.CountedAt.Add(step)
}
