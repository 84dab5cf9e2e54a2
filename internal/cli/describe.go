package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-dev/holdfast/internal/generator/derive"
	"github.com/holdfast-dev/holdfast/internal/provider"
)

func (a *app) describe() *cobra.Command {
	var public bool
	cmd := &cobra.Command{
		Use: "describe NAME", Short: "Show one GeneratedSecret in full",
		Long:    "Show a GeneratedSecret's conditions and values, and the undeclared values and set-aside bytes that its record still holds.",
		Example: "  holdfast describe deploy-key --public-keys",
		RunE: a.online(func(ctx context.Context, args []string) error {
			obj, err := a.object(ctx, args[0])
			if err != nil {
				return err
			}
			s := summarise(obj)
			place, _ := a.placeOf(ctx, obj.Name) // What cannot be read is reported below.
			_, values, err := a.recall(ctx, cmp.Or(place.Name, obj.SecretName()))
			switch s.SetAside = summariseAsides(place); {
			case err != nil && public:
				return err
			case err != nil && len(s.Values) > 0:
				a.say(warning, "undeclared values are not shown: %s", err)
			case err == nil:
				s.Undeclared = slices.DeleteFunc(slices.Sorted(maps.Keys(values.Values)), func(name string) bool {
					return slices.ContainsFunc(s.Values, func(v valueSummary) bool { return v.Name == name }) || provider.Requests.Of(obj).Declares(name)
				})
			}
			if public {
				s.PublicKeys = map[string]string{}
				declared := provider.Requests.Of(obj)
				for _, name := range declared.Where(declared.IsPublic) {
					// Only what has been checked to be one, and an adopted file can have the private key in it too.
					if entry := values.Values[name]; derive.IsRecipe(entry.Recipe) && !strings.Contains(string(entry.Data), "PRIVATE KEY") {
						s.PublicKeys[name] = string(entry.Data)
					}
				}
			}
			return a.print(s, func() { a.printSummary(s) })
		}),
	}
	cmd.Flags().BoolVar(&public, "public-keys", false, "Also print its public keys and certificates.")
	a.formats(cmd, "text", "json", "yaml")
	return a.aboutOne(cmd)
}

func (a *app) printSummary(s summary) {
	a.printf("GeneratedSecret: %s/%s\nSecret:          %s\nBackup copy in:  %s\nState:           %s\n", s.Namespace, s.Name, s.Secret, cmp.Or(s.BackupNamespace, "-"), s.state())
	for _, condition := range s.Conditions {
		a.printf("  %s=%s (%s): %s\n", condition.Type, condition.Status, condition.Reason, condition.Message)
	}
	var rows [][]string
	for _, v := range s.Values {
		rows = append(rows, append(v.row(), strconv.FormatInt(v.Revision, 10), strconv.FormatInt(v.Version, 10), fromNow(v.ExpiresAt), v.KeptBy))
	}
	if len(rows) > 0 {
		a.printf("\n")
		a.table(valueHeader+"\tREVISION\tVERSION\tEXPIRES\tKEPT BY", rows)
	}
	for _, v := range s.Values {
		if v.Note != "" {
			a.printf("\n%s: %s\n", v.Name, v.Note)
		}
	}
	if len(s.Undeclared) > 0 {
		a.printf("\nNo longer declared, and still kept: %s\n", strings.Join(s.Undeclared, ", "))
	}
	if rows = nil; len(s.SetAside) > 0 {
		for _, aside := range s.SetAside {
			rows = append(rows, aside.row())
		}
		a.printf("\n")
		a.table(asideHeader, rows)
	}
	for _, name := range slices.Sorted(maps.Keys(s.PublicKeys)) {
		a.printf("\n%s:\n%s\n", name, strings.TrimSpace(s.PublicKeys[name]))
	}
}
