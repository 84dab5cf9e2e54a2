package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/holdfast-dev/holdfast/internal/core/history"
	"github.com/holdfast-dev/holdfast/internal/format/record"
	"github.com/holdfast-dev/holdfast/internal/kube/writer"
)

// asideSummary describes bytes that are set aside, without showing them.
type asideSummary struct {
	Number int         `json:"number"`
	Key    string      `json:"key"`
	From   record.Side `json:"from"`
	At     metav1.Time `json:"at"`
}

const asideHeader = "SET ASIDE\tKEY\tFROM\tAGE"

func (s asideSummary) row() []string {
	return []string{strconv.Itoa(s.Number), s.Key, string(s.From), since(s.At)}
}

func ageOf(aside record.Aside) string { return since(metav1.NewTime(aside.At)) }

// asidesIn returns the bytes that a place has set aside. Their numbers start at 1.
func asidesIn(place history.Place) []record.Aside {
	stored := place.Stored()
	if stored == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(stored.SetAside), func(aside record.Aside) bool { return len(aside.Data) == 0 })
}

func summariseAsides(place history.Place) (list []asideSummary) {
	for i, aside := range asidesIn(place) {
		list = append(list, asideSummary{i + 1, aside.Key, aside.From, metav1.NewTime(aside.At)})
	}
	return list
}

// placeOf reads the Secret of the GeneratedSecret with this name or, if there is none, the Secret with it.
// While a rename is held up, that is the former Secret, unless the new one has something set aside.
func (a *app) placeOf(ctx context.Context, name string) (history.Place, error) {
	former := ""
	if obj, err := a.object(ctx, name); err == nil {
		name, former = obj.SecretName(), obj.Status.Published.SecretName
	}
	place, err := a.scope(false).Place(ctx, a.namespace, name)
	if err != nil || former == "" || former == name || len(asidesIn(place)) > 0 {
		return place, err
	}
	return a.scope(false).Place(ctx, a.namespace, former)
}

// numbered returns the bytes that describe lists under a number.
func numbered(place history.Place, number string) (record.Aside, error) {
	var has []string
	for i, aside := range asidesIn(place) {
		if strconv.Itoa(i+1) == number {
			return aside, nil
		}
		has = append(has, fmt.Sprintf("%d (%q from the %s)", i+1, aside.Key, aside.From))
	}
	if len(has) == 0 {
		return record.Aside{}, fmt.Errorf("nothing is set aside for Secret %q", place.Name)
	}
	return record.Aside{}, fmt.Errorf("Secret %q has no set-aside bytes numbered %q; it has %s", place.Name, number, strings.Join(has, ", "))
}

func (a *app) printAside(ctx context.Context, name, number string) error {
	place, err := a.placeOf(ctx, name)
	if err != nil {
		return err
	}
	aside, err := numbered(place, number)
	if err == nil {
		_, err = a.out.Write(aside.Data)
	}
	return err
}

func forgettingAside(aside record.Aside) string {
	return fmt.Sprintf("the bytes for %q that were set aside from the %s %s ago will be lost for good", aside.Key, aside.From, ageOf(aside))
}

// allAsides is the number that stands for all of them.
const allAsides = "all"

// forgetAsides drops what is set aside under a number and under a key. "" is any key.
func (a *app) forgetAsides(ctx context.Context, name, number, key string) error {
	place, err := a.placeOf(ctx, name)
	if err != nil {
		return err
	}
	one, err := numbered(place, number)
	if err != nil && number != allAsides {
		return err
	}
	chosen := func(aside record.Aside) bool {
		return (key == "" || aside.Key == key) && (number == allAsides || aside.Is(one.Key, one.Data))
	}
	var list []string
	for _, aside := range asidesIn(place) {
		if chosen(aside) {
			list = append(list, forgettingAside(aside))
		}
	}
	if len(list) == 0 {
		return fmt.Errorf("nothing of that kind is set aside for Secret %q", place.Name)
	}
	if err := a.confirm(ctx, list...); err != nil {
		return err
	}
	next := place.Stored().Clone()
	next.SetAside, next.Sequence = slices.DeleteFunc(next.SetAside, chosen), next.Sequence+1 // Or its backup copy would bring them back.
	if err := (writer.Writer{Records: a.client}).Store(ctx, a.namespace, place.Record, next); err != nil {
		return err
	}
	a.say(success, "forgot what was set aside for Secret %s/%s", a.namespace, place.Name)
	return nil
}
