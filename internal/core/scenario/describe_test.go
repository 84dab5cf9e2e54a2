package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/core/dict"
	"github.com/holdfast-dev/holdfast/internal/core/ledger"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// part is one thing that a Secret, a record or an entry holds: what it is, and how it is printed.
type part struct{ name, text string }

// changes lists the parts that are new, changed or gone.
func changes(before, after []part, ifNone string) string {
	var list []string
	for _, p := range after {
		if !slices.Contains(before, p) {
			list = append(list, p.text)
		}
	}
	for _, old := range before {
		if !slices.ContainsFunc(after, func(p part) bool { return p.name == old.name }) {
			list = append(list, "drop "+old.name)
		}
	}
	return cmp.Or(strings.Join(list, ", "), ifNone)
}

func (w *world) describeSecret(secret *corev1.Secret) (parts []part) {
	for _, key := range dict.Keys(secret.Data) {
		parts = append(parts, part{key, key + "=" + w.names.show(secret.Data[key])})
	}
	for _, key := range dict.Keys(secret.Labels) {
		if key != v1alpha1.ManagedLabel {
			parts = append(parts, part{"label " + key, "label " + key + "=" + secret.Labels[key]})
		}
	}
	if secret.Type != "" && secret.Type != corev1.SecretTypeOpaque {
		parts = append(parts, part{"type", "type " + string(secret.Type)})
	}
	if ptr.Deref(secret.Immutable, false) {
		parts = append(parts, part{"immutable", "immutable"})
	}
	return parts
}

// describeRecord takes nil for a record that is absent or unreadable.
func (w *world) describeRecord(r *record.Record) (parts []part) {
	if r == nil {
		return nil
	}
	for _, name := range shortestFirst(r.Values) {
		entry := r.Values[name]
		text := name + "=" + w.names.learn(name, entry.Data)
		if entry.Lost() {
			text = name + " is lost"
		}
		if len(entry.Previous) > 0 {
			text += " (previous " + w.names.learn(name, entry.Previous) + ")"
		}
		parts = append(parts, part{name, text})
	}
	for _, aside := range r.SetAside {
		if about := cmp.Or(aside.Key, "the Secret"); aside.Ruling != "" {
			parts = append(parts, part{"the ruling on " + about, fmt.Sprintf("take %s for %s", aside.Ruling, about)})
		}
		if bytes := fmt.Sprintf("%s=%s from the %s", aside.Key, w.names.show(aside.Data), aside.From); len(aside.Data) > 0 {
			parts = append(parts, part{"the set-aside " + bytes, "set aside " + bytes})
		}
	}
	for _, listed := range r.Ledger {
		name := w.names.credential(listed.ID)
		parts = append(parts, part{name + " from the ledger", fmt.Sprintf("%s %s", name, ledger.StateOf(listed))})
	}
	return parts
}

func (w *world) describeStatus(obj *v1alpha1.GeneratedSecret) (lines []string) {
	switch ready := conditions.Get(obj, meta.ReadyCondition); {
	case ready == nil:
		return []string{obj.Name + " has no status"}
	case conditions.IsTrue(obj, meta.ReadyCondition):
		lines = []string{obj.Name + " is Ready"}
	default:
		lines = []string{fmt.Sprintf("%s is not Ready, %s: %s", obj.Name, ready.Reason, ready.Message)}
	}
	if rolling := conditions.Get(obj, v1alpha1.RollingOutCondition); rolling != nil {
		lines = append(lines, fmt.Sprintf("  rollout %s: %s", rolling.Reason, rolling.Message))
	}
	for _, value := range obj.Status.Values {
		if value.KeptBy != "" {
			lines = append(lines, fmt.Sprintf("  %s is kept by %s", value.Name, value.KeptBy))
		}
		if value.Note != "" {
			lines = append(lines, fmt.Sprintf("  note on %s: %s", value.Name, value.Note))
		}
	}
	return lines
}

// conclude ends a command's output with the state of each object whose status it has not changed.
func (w *world) conclude() {
	if len(w.lines) == 0 {
		w.say("nothing is written")
	}
	for _, obj := range w.objectsIn(w.namespace) {
		switch {
		case w.reported[obj.Name]:
		case conditions.IsTrue(&obj, meta.ReadyCondition):
			w.say("%s is still Ready", obj.Name)
		case conditions.Has(&obj, meta.ReadyCondition):
			w.say("%s is still not Ready, %s", obj.Name, conditions.GetReason(&obj, meta.ReadyCondition))
		default:
			w.say("%s has no status yet", obj.Name)
		}
	}
}

func (w *world) showSecrets() {
	for _, place := range w.places(w.namespace) {
		if place.Secret != nil {
			w.say("secret %s has %s", place.Name, changes(nil, w.describeSecret(place.Secret), "no keys"))
		}
	}
}

func (w *world) show(command) {
	w.showSecrets()
	for _, place := range w.places(w.namespace) {
		if place.Record != nil {
			w.say("record %s has %s", place.Name, changes(nil, w.describeRecord(place.Stored()), "nothing readable"))
		}
	}
	for _, path := range dict.Keys(w.stores) {
		w.say("store %s has %s", path, changes(nil, w.describeEntry(w.stores[path]), "nothing"))
	}
	if len(w.names.credentials) > 0 {
		var working []string
		for id := range w.working {
			working = append(working, w.names.credential(id))
		}
		slices.Sort(working)
		w.say("the issuer accepts %s", cmp.Or(strings.Join(working, ", "), "nothing"))
	}
}

// describeDuration rounds away the seconds that commands take.
func describeDuration(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = d.Round(time.Minute); {
	case d >= day && d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d >= time.Hour && d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dm", d/time.Minute)
}
