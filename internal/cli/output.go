package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/yaml"
)

// The marks of progress lines, as Flux has them.
const action, waiting, success, warning, failure = "►", "◎", "✔", "⚠️", "✗"

func (a *app) say(mark, format string, args ...any) {
	_, _ = fmt.Fprintln(a.errOut, mark, fmt.Sprintf(format, args...))
}

func (a *app) printf(format string, args ...any) { _, _ = fmt.Fprintf(a.out, format, args...) }

// format is the value of --output.
type format string

// formatFlag admits the formats of one command. The first is its default.
type formatFlag struct {
	chosen  string
	allowed []string
}

func (f *formatFlag) String() string { return cmp.Or(f.chosen, f.allowed[0]) }

func (f *formatFlag) Type() string { return "format" }

func (f *formatFlag) Set(name string) error {
	if f.chosen = name; !slices.Contains(f.allowed, name) {
		return fmt.Errorf("use one of %s", strings.Join(f.allowed, ", "))
	}
	return nil
}

func (a *app) formats(cmd *cobra.Command, allowed ...string) {
	flag := &formatFlag{allowed: allowed}
	cmd.Flags().VarP(flag, "output", "o", "One of "+strings.Join(allowed, ", ")+".")
	cmd.PreRun = func(*cobra.Command, []string) { a.output = format(flag.String()) }
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}

// print writes a result as JSON or YAML if that was asked for, and else as text does.
func (a *app) print(result any, text func()) (err error) {
	var encoded []byte
	switch a.output {
	case "json":
		encoded, err = json.MarshalIndent(result, "", "  ")
		encoded = append(encoded, '\n')
	case "yaml":
		encoded, err = yaml.Marshal(result)
	default:
		text()
		return nil
	}
	_, writeErr := a.out.Write(encoded)
	return errors.Join(err, writeErr)
}

// printDocuments writes manifests as a stream of YAML.
func printDocuments[T any](out io.Writer, documents []T) error {
	for _, document := range documents {
		text, err := yaml.Marshal(document)
		if _, writeErr := fmt.Fprintf(out, "---\n%s", text); err != nil || writeErr != nil {
			return errors.Join(err, writeErr)
		}
	}
	return nil
}

// write replaces a file in one step, so that a failure leaves the last one whole.
func (a *app) write(path string, data []byte) error {
	if path == "-" {
		_, err := a.out.Write(data)
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".holdfast-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// table prints rows under a header of tab-separated names.
func (a *app) table(header string, rows [][]string) {
	w := tabwriter.NewWriter(a.out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(w, header)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(oneLine(cell), "-")
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func since(t metav1.Time) string {
	if t.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(time.Since(t.Time), 0))
}

func fromNow(t metav1.Time) string {
	switch {
	case t.IsZero():
		return ""
	case t.Time.Before(time.Now()):
		return since(t) + " ago"
	}
	return "in " + duration.HumanDuration(time.Until(t.Time))
}

func (a *app) asks(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&a.yes, "yes", "y", false, "Do not ask first.")
}

// confirm says what will happen, and returns an error unless the user agrees.
func (a *app) confirm(ctx context.Context, consequences ...string) error {
	for _, consequence := range consequences {
		a.say(warning, "%s", consequence)
	}
	if a.yes {
		return nil
	}
	_, _ = fmt.Fprint(a.errOut, "Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.input).ReadString('\n') // No answer is no.
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was changed; answer yes, or pass --yes")
}
