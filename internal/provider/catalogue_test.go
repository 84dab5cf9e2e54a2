package provider

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-dev/holdfast/api/v1alpha1"
)

// alternatives returns a T for each of its pointer fields, by JSON name, with only that field set.
// It fails unless the "exactly one" rule above the type names them all.
func alternatives[T any](t *testing.T, file string) map[string]T {
	kind := reflect.TypeFor[T]()
	text, err := os.ReadFile("../../api/v1alpha1/" + file)
	require.NoError(t, err)
	rule := string(regexp.MustCompile(`.*exists_one.*\ntype ` + kind.Name() + ` struct`).Find(text))

	all := map[string]T{}
	for field := range kind.Fields() {
		if field.Type.Kind() != reflect.Pointer {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		require.Contains(t, rule, "has(self."+name+")", "add %s to the rule on %s", name, kind.Name())
		var one T
		reflect.ValueOf(&one).Elem().FieldByIndex(field.Index).Set(reflect.New(field.Type.Elem()))
		all[name] = one
	}
	require.NotEmpty(t, all)
	return all
}

func TestEveryServiceIsRegisteredUnderItsName(t *testing.T) {
	for name, spec := range alternatives[v1alpha1.SecretBackendSpec](t, "secretbackend_types.go") {
		var fields []string
		for _, p := range catalogue {
			if p.IsSet(&spec) {
				fields = append(fields, p.Field)
			}
		}
		require.Equal(t, []string{name}, fields, "add the provider of %s to the catalogue", name)
	}
}

func TestEverySourceIsRegisteredUnderItsName(t *testing.T) {
	for name, value := range alternatives[v1alpha1.Value](t, "value_types.go") {
		if name != "password" {
			value.Password = &v1alpha1.Password{} // The refusal of two sources names both.
			_, err := Requests.Parts(map[string]v1alpha1.Value{"a": value}, "a")
			require.ErrorContains(t, err, fmt.Sprintf("both password and %s;", name), "add %s to Parts or to its provider's Sources", name)
		}
	}
}

func TestAGeneratedValueCostsTheCatalogueNoAllocation(t *testing.T) {
	value := v1alpha1.Value{Password: &v1alpha1.Password{}}
	require.Zero(t, testing.AllocsPerRun(10, func() { Requests(value) }))
}
