package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"text/template/parse"

	"github.com/holdfast-dev/holdfast/internal/core/templates"
)

var (
	identifier = regexp.MustCompile(`^[a-zA-Z_]\w*$`)
	// bareInput matches a template, as the parser prints it, that gives one input unchanged.
	bareInput = regexp.MustCompile(`^\{\{(\.\w+|index \. "[^"]+")( \| toString)?\}\}$`)

	errOpaqueTemplate = errors.New(`its template does not name each input as .name or index . "name"`)
)

// parsedTemplate is a template of which all inputs are known.
type parsedTemplate struct {
	text string
	uses []use
	// alias is the input that the template gives unchanged, if that is all that it does.
	alias string
}

// use is a place where a template names an input.
type use struct {
	name       string
	start, end int
	quoted     bool
}

func parseTemplate(text, engine string) (*parsedTemplate, error) {
	if engine != "v2" {
		return nil, fmt.Errorf("template engine %s is not understood", engine)
	}
	tree := parse.New("template")
	tree.Mode = parse.SkipFuncCheck // That is left to the renderer.
	if _, err := tree.Parse(text, "", "", map[string]*parse.Tree{}); err != nil {
		return nil, fmt.Errorf("its template does not parse (%w)", err)
	}
	t := &parsedTemplate{text: text}
	if !t.walk(tree.Root) {
		return nil, errOpaqueTemplate
	}
	if bareInput.MatchString(tree.Root.String()) && len(t.uses) == 1 {
		t.alias = t.uses[0].name
	}
	return t, nil
}

// walk collects the uses. It reports false if the template could reach an input in any other way.
func (t *parsedTemplate) walk(node parse.Node) bool {
	switch node := node.(type) {
	case *parse.ListNode:
		return node == nil || walkAll(t, node.Nodes)
	case *parse.ActionNode:
		return t.walk(node.Pipe)
	case *parse.IfNode:
		return t.walk(node.Pipe) && t.walk(node.List) && t.walk(node.ElseList)
	case *parse.PipeNode:
		return walkAll(t, node.Cmds)
	case *parse.ChainNode:
		return t.walk(node.Node)
	case *parse.CommandNode:
		if args := node.Args; len(args) == 3 && args[0].String() == "index" && args[1].Type() == parse.NodeDot {
			name, ok := args[2].(*parse.StringNode)
			if ok {
				t.uses = append(t.uses, use{name.Text, int(name.Pos), int(name.Pos) + len(name.Quoted), true})
			}
			return ok
		}
		return walkAll(t, node.Args)
	case *parse.FieldNode:
		t.uses = append(t.uses, use{node.Ident[0], int(node.Pos), int(node.Pos) + len(node.String()), false})
		return len(node.Ident) == 1
	case *parse.VariableNode:
		return node.Ident[0] != "$"
	case *parse.TextNode, *parse.IdentifierNode, *parse.StringNode, *parse.NumberNode, *parse.BoolNode:
		return true
	}
	return false
}

func walkAll[N parse.Node](t *parsedTemplate, nodes []N) bool {
	return !slices.ContainsFunc(nodes, func(node N) bool { return !t.walk(node) })
}

func (t *parsedTemplate) inputs() (names []string) {
	for _, u := range t.uses {
		names = append(names, u.name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// renamed returns the text for Holdfast, with other names for the inputs and all else as it was written.
// The functions that both engines have are Sprig's, so one that renders here gives the same bytes.
func (t *parsedTemplate) renamed(names map[string]string) (string, error) {
	text, samples := t.text, map[string][]byte{}
	for _, u := range slices.SortedFunc(slices.Values(t.uses), func(a, b use) int { return cmp.Compare(b.start, a.start) }) {
		name := names[u.name]
		spelling := "(value " + strconv.Quote(name) + ")"
		if u.quoted {
			spelling = strconv.Quote(name)
		} else if identifier.MatchString(name) {
			spelling = "." + name
		}
		// This sample passes for base64, base32 and JSON alike.
		text, samples[name] = text[:u.start]+spelling+text[u.end:], []byte("22222222")
	}
	if _, err := templates.All(map[string]string{"template": text}, samples, noPrevious); err != nil {
		return "", fmt.Errorf("Holdfast cannot render its template (%s)", err.Cause)
	}
	return text, nil
}

func noPrevious(string) []byte { return nil }
