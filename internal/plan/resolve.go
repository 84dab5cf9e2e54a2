package plan

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
	"github.com/holdfast-dev/holdfast/internal/format/record"
)

// A conflict is two sides with different bytes for one key, where either may be the one in use. A person
// settles it with a Resolution. That becomes a ruling, which is stored in the record beside the disputed
// bytes before anything is overwritten. So the passes that carry it out need no order, and can be repeated.

// Everything stands for all the keys in dispute.
const Everything = "*"

// Resolution is an order to settle conflicts in favour of one side.
type Resolution struct {
	Take record.Side
	// Value is the one key to settle, or Everything.
	Value string
}

// Annotation returns the value of v1alpha1.OrderAnnotation. It is void once the spec, the
// Secret or the record changes, so it settles only what the person saw, and only once.
func (r Resolution) Annotation(obj *v1alpha1.GeneratedSecret, place Place) string {
	version := func(secret *corev1.Secret) string {
		if secret == nil {
			return ""
		}
		return secret.ResourceVersion
	}
	return fmt.Sprintf("take %s %s at %s/%s of %s generation %d", r.Take, r.Value, version(place.Secret), version(place.Record), obj.UID, obj.Generation)
}

// Resolved reports whether a place's record shows that the order in an annotation has been taken up.
func Resolved(place Place, annotation string) bool {
	stored := place.Decoded().copies.stored
	return stored != nil && stored.Resolved == digest(annotation)
}

// resolutionOf returns the object's order, or the zero Resolution if it has none that is valid.
func resolutionOf(obj *v1alpha1.GeneratedSecret, place Place) Resolution {
	text := obj.Annotations[v1alpha1.OrderAnnotation]
	if words := strings.Fields(text); len(words) > 2 {
		if r := (Resolution{record.Side(words[1]), words[2]}); text == r.Annotation(obj, place) && !Resolved(place, text) {
			return r
		}
	}
	return Resolution{}
}

// dispute is bytes that stand against the record's, or in the way of what Holdfast would write.
type dispute struct {
	key  string
	from record.Side
	data []byte
	// sides are those that can be taken.
	sides []record.Side
}

// inSecret returns the dispute over what the Secret has under a key.
func (p *planner) inSecret(key string, sides ...record.Side) dispute {
	return dispute{key, record.SecretSide, p.live.Data[key], sides}
}

// ruling returns the side that someone has chosen, or "". A value's bytes in the
// Secret are set aside either way, because that Secret may be deleted before anyone chooses.
func (p *planner) ruling(d dispute) record.Side {
	order := p.resolution
	part, isValue := p.parts[d.key]
	ordered := slices.Contains(d.sides, order.Take) && (order.Value == Everything || order.Value == d.key || isValue && order.Value == part.Of)
	// Two stores can each differ from the record. An order for "the store" takes the first, which is the one that was reported.
	if earlier := slices.IndexFunc(p.asides, func(a record.Aside) bool { return a.Key == d.key && a.Ruling == order.Take && a.RuledAt == 0 }); earlier >= 0 && order.Take == record.StoreSide {
		ordered = ordered && p.asides[earlier].Is(d.key, d.data)
	}
	if ordered || isValue && d.from == record.SecretSide && len(d.data) > 0 {
		if a := p.setAside(d.key, d.from, d.data); a != nil && ordered {
			a.Ruling, a.RuledAt, p.ruled = order.Take, 0, true
		} else if ordered {
			p.unruled = p.noRoom(d.key, d.from)
		}
	}
	if a := p.aside(d.key, d.data); a != nil && slices.Contains(d.sides, a.Ruling) {
		return a.Ruling
	}
	return ""
}

// overrules reports whether Holdfast is to write over a key that another program sets.
// It does so once for each ruling: if that program sets the key back, the conflict is back.
func (p *planner) overrules(key string) bool {
	if p.ruling(p.inSecret(key, record.RecordSide)) == "" {
		return false
	}
	written := int64(0)
	if p.status.Published.Lineage == p.record.Lineage {
		written = p.status.Published.Sequence
	}
	if p.stamp != nil && !p.foreign {
		written = max(written, p.stamp.Sequence)
	}
	ruledAt := p.aside(key, p.live.Data[key]).RuledAt
	return ruledAt == 0 || written < ruledAt
}

// prefer returns the entry that follows when other bytes are ruled to be the value. Those that lose are set aside.
func (p *planner) prefer(name string, old, next record.Entry) record.Entry {
	for _, data := range [][]byte{old.Previous, old.Data} {
		if len(data) > 0 && !bytes.Equal(data, next.Data) && p.setAside(name, record.RecordSide, data) == nil {
			p.unruled = p.noRoom(name, record.RecordSide)
		}
	}
	p.mayChange[name] = true
	return next
}

// choose is prefer for bytes that come with no history. They stand in for no rotation that is waiting.
func (p *planner) choose(name string, old record.Entry, data []byte, origin v1alpha1.Origin) record.Entry {
	next := p.replace(name, old, data, origin)
	if old.Version > 0 {
		next.Revision, next.Refusal = old.Revision, old.Refusal
	}
	return p.prefer(name, old, next)
}

// takeAsides carries out an order that met no conflict: it takes an edit that was undone, or imported bytes.
func (p *planner) takeAsides(r *record.Record) {
	for _, a := range p.resolution.Takes(p.Object, &record.Record{Values: r.Values, SetAside: p.asides}) {
		if p.setter(a.Key) == "" { // Or it would be set back at once.
			r.Values[a.Key], p.ruled = p.choose(a.Key, r.Values[a.Key], a.Data, v1alpha1.OriginAdopted), true
		}
	}
}

// Takes returns the bytes that the order takes from those set aside, if there is no conflict. An edit is taken only
// by name, and only if it is later than the value, so that giving the order twice does not bring back an older one.
func (r Resolution) Takes(obj *v1alpha1.GeneratedSecret, from *record.Record) (taken []record.Aside) {
	p := newPlanner(Facts{Object: obj})
	_ = p.expand() // An invalid spec has none.
	for _, name := range p.names {
		a, entry := newestAside(from.SetAside, name, r.Take), from.Values[name]
		named := r.Value == name || r.Value == p.parts[name].Of
		wanted := r.Take == record.SecretSide && named && !a.At.Before(entry.CreatedAt) || r.Take == record.BackupSide && (named || r.Value == Everything)
		if wanted && len(a.Data) > 0 && !bytes.Equal(a.Data, entry.Data) && !p.reads(name) && !p.issues(name) {
			taken = append(taken, a)
		}
	}
	return taken
}

// closeRulings ends the rulings, once every copy agrees with the record. What has become a value is no longer set aside.
func (p *planner) closeRulings() {
	p.asides = slices.DeleteFunc(p.asides, func(a record.Aside) bool {
		return len(a.Data) == 0 || bytes.Equal(a.Data, p.record.Values[a.Key].Data)
	})
	for i := range p.asides {
		p.asides[i].Ruling, p.asides[i].RuledAt, p.asides[i].Held = "", 0, false
	}
}

// reference returns the arguments that name the object, and one of its keys unless that is "", to a command.
func (p *planner) reference(key string) string {
	text := p.Object.Name
	if p.Object.Namespace != "" {
		text += " -n " + p.Object.Namespace
	}
	if key != "" {
		text += " --value " + key
	}
	return text
}

// resolveWith returns the command that settles a conflict over some keys.
func (p *planner) resolveWith(side record.Side, keys ...string) string {
	var only string
	if len(keys) == 1 {
		only = keys[0]
	}
	return fmt.Sprintf("`holdfast resolve %s --take %s`", p.reference(only), side)
}

// choice is the advice for a conflict between the record and another side.
func (p *planner) choice(other record.Side, keys ...string) string {
	whose := map[record.Side]string{record.SecretSide: "Secret", record.StoreSide: "store"}[other]
	return fmt.Sprintf("run %s to use the %s's bytes, or `--take record` to use Holdfast's; the bytes that lose are set aside", p.resolveWith(other, keys...), whose)
}
