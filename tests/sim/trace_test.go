package sim

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

var states = flag.Bool("states", false, "add to a trace what each write leaves in a Secret, a record or a status")

// traceState shows an object after a change. Bytes are numbered in the order in which they were first stored.
func (m *model) traceState(obj client.Object) {
	if m.world.trace == nil || !*states {
		return
	}
	var words []string
	switch obj := obj.(type) {
	case *v1alpha1.GeneratedSecret:
		words = append(words, "status", conditions.GetReason(obj, "Ready"), fmt.Sprintf("%s@%d", obj.Status.Published.SecretName, obj.Status.Published.Sequence))
		for _, value := range obj.Status.Values {
			words = append(words, fmt.Sprintf("%s:v%d", value.Name, value.Version))
		}
	case *corev1.Secret:
		if inBackups(obj.Name) && !isCopy(obj.Name) {
			return
		}
		held := m.contentsOf(obj)
		words = append(words, fmt.Sprintf("%s/%.4s@%d", held.Holder, held.Lineage, held.Sequence))
		for _, name := range slices.Sorted(maps.Keys(held.Values)) {
			entry := held.Values[name]
			words = append(words, fmt.Sprintf("%s:v%d%s%s", name, entry.Version, m.number("=", entry.Data), m.number("<", entry.Previous)))
		}
		for _, item := range held.SetAside {
			words = append(words, "aside:"+item.Key+m.number("=", item.Data)+"/"+item.From)
		}
		for _, name := range slices.Sorted(maps.Keys(obj.Data)) {
			if slices.Contains(followed, name) {
				words = append(words, name+m.number("=", obj.Data[name]))
			}
		}
	default:
		return
	}
	m.world.tracef("     %s: %s", obj.GetName(), strings.Join(words, " "))
}

func (m *model) number(sign string, data []byte) string {
	if len(data) == 0 {
		return ""
	} else if number, known := m.born[material(data)]; known {
		return fmt.Sprint(sign, "#", number)
	}
	return sign + "?"
}
