package preview

import (
	"bytes"
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

// Action is what would happen to a key, or to a whole Secret.
type Action string

// The actions.
const (
	Generated  Action = "generated"
	Adopted    Action = "adopted"
	Read       Action = "read"
	Rotated    Action = "rotated"
	Rerendered Action = "re-rendered"
	Restored   Action = "restored"
	Moved      Action = "moved"
	Kept       Action = "kept"
	Released   Action = "released"
	Pruned     Action = "pruned"
	Shared     Action = "shared"
	Blocked    Action = "blocked"
	Lost       Action = "lost"
)

// Change is one thing that would happen. It holds no secret.
type Change struct {
	Action    Action `json:"action"`
	Namespace string `json:"namespace"`
	Secret    string `json:"secret"`
	Key       string `json:"key,omitempty"`
	Detail    string `json:"detail,omitempty"`
}

// Sort puts losses first.
func Sort(changes []Change) []Change {
	rank := map[Action]int{Lost: -2, Blocked: -1}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(rank[a.Action]-rank[b.Action], cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Secret, b.Secret), cmp.Compare(a.Key, b.Key))
	})
	return slices.CompactFunc(changes, func(a, b Change) bool {
		return a.Action == b.Action && a.Namespace == b.Namespace && a.Secret == b.Secret && a.Key == b.Key
	})
}

// Changes compares the outcome with how things were.
func (o *Outcome) Changes() (changes []Change) {
	add := func(action Action, key, detail string) {
		changes = append(changes, Change{action, o.Object.Namespace, o.Object.SecretName(), key, detail})
	}
	if o.Problem != nil {
		add(Blocked, "", o.Problem.Reason+": "+o.Problem.Message)
		return changes
	}
	if o.Restored {
		add(Restored, "", "the values come back from the backup copy")
	}
	if from := o.Before.Secret; from != "" && from != o.Object.SecretName() {
		add(Moved, "", "the values are copied from Secret "+from)
	}
	stores, declared := provider.Requests.Of(o.Object).Whereabouts(), map[string]bool{}
	for _, value := range o.Values {
		before, after := o.Before.Values[value.Name], o.After.Values[value.Name]
		declared[value.Name] = true
		switch action := o.actionOn(value.Name, before, after); {
		case action == Generated && stores[value.Name] != "":
			add(action, value.Name, "unless "+stores[value.Name]+" has it")
		case action != "":
			add(action, value.Name, "")
		case value.Note != "" && !slices.ContainsFunc(o.Object.Status.Values, func(v v1alpha1.ValueStatus) bool { return v.Name == value.Name && v.Note == value.Note }):
			add(Kept, value.Name, value.Note)
		}
	}
	for _, value := range o.Object.Status.Values {
		if !declared[value.Name] {
			add(Released, value.Name, "it stays in the record")
		}
	}
	if o.Was == nil && o.Before.Digest != "" && o.Before.Digest == o.After.Digest {
		return changes // It comes back as it was.
	}
	old := cmp.Or(o.Was, &corev1.Secret{}).Data
	for key := range sets.KeySet(old).Union(sets.KeySet(o.Is.Data)) {
		_, stays := o.Is.Data[key]
		if _, was := old[key]; (was != stays || !bytes.Equal(old[key], o.Is.Data[key])) && !slices.ContainsFunc(changes, func(c Change) bool { return c.Key == key }) {
			add(Rerendered, key, map[bool]string{false: "the key leaves the Secret"}[stays])
		}
	}
	return changes
}

func (o *Outcome) actionOn(name string, before, after record.Entry) Action {
	switch {
	case after.Version == before.Version, bytes.Equal(before.Data, after.Data):
		return ""
	case after.Origin == v1alpha1.OriginRead:
		return Read
	case after.Origin != v1alpha1.OriginGenerated:
		return Adopted
	case before.Version == 0 && (o.Was == nil || len(o.Was.Data[name]) == 0):
		return Generated
	case after.Basis != "":
		return Rerendered
	}
	return Rotated
}
