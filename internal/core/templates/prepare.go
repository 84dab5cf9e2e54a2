package templates

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template/parse"
)

const maxDepth = 32

var errNested = errors.New("define, block and template are not supported")

// preparer walks a template before it runs. It finds unknown names, also in
// branches that today's values do not take, has textOf check all that is printed, and
// makes every loop pay for each turn. Without nested templates, a loop is the only
// way to run text twice.
type preparer struct {
	tree   *parse.Tree
	values map[string]string
}

type scope struct {
	depth     int
	dotIsRoot bool
}

func (p *preparer) list(list *parse.ListNode, s scope) error {
	if list == nil {
		return nil
	}
	if s.depth > maxDepth {
		return fmt.Errorf("if, with and range are nested more than %d deep", maxDepth)
	}
	for _, node := range list.Nodes {
		var err error
		switch node := node.(type) {
		case *parse.TemplateNode:
			err = errNested
		case *parse.ActionNode:
			if err = p.pipe(node.Pipe, s); len(node.Pipe.Decl) == 0 {
				node.Pipe = &parse.PipeNode{NodeType: parse.NodePipe, Pos: node.Pos, Cmds: []*parse.CommandNode{call(textFunc, node.Pos, node.Pipe)}}
			}
		case *parse.IfNode:
			err = p.branch(&node.BranchNode, s, s.dotIsRoot)
		case *parse.WithNode:
			err = p.branch(&node.BranchNode, s, false)
		case *parse.RangeNode:
			if err = p.branch(&node.BranchNode, s, false); err == nil {
				node.Pipe.Cmds = append(node.Pipe.Cmds, call(weighFunc, node.Pos))
				err = addToll(node.List)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *preparer) branch(b *parse.BranchNode, s scope, dotIsRootInside bool) error {
	return cmp.Or(p.pipe(b.Pipe, s), p.list(b.List, scope{s.depth + 1, dotIsRootInside}), p.list(b.ElseList, scope{s.depth + 1, s.dotIsRoot}))
}

func (p *preparer) pipe(pipe *parse.PipeNode, s scope) error {
	for _, command := range pipe.Cmds {
		for i, arg := range command.Args {
			var err error
			switch arg := arg.(type) {
			case *parse.PipeNode:
				err = p.pipe(arg, s)
			case *parse.ChainNode:
				if inner, ok := arg.Node.(*parse.PipeNode); ok {
					err = p.pipe(inner, s)
				}
			case *parse.FieldNode:
				if s.dotIsRoot {
					err = cmp.Or(p.notDotted(arg.Ident, arg), p.known(arg.Ident[0], arg))
				}
			case *parse.VariableNode:
				if arg.Ident[0] == "$" {
					err = p.notDotted(arg.Ident[1:], arg)
				}
			case *parse.NumberNode:
				err = p.number(arg, pipe)
			case *parse.StringNode:
				if function, ok := command.Args[0].(*parse.IdentifierNode); ok && i == 1 && (function.Ident == "value" || function.Ident == "previous") {
					err = p.known(arg.Text, command)
				}
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func call(function string, at parse.Pos, args ...parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: append([]parse.Node{parse.NewIdentifier(function).SetPos(at)}, args...)}
}

// number refuses what Go reads as a number though it looks like something else: 'x' is 120, and .1 is 0.1.
func (p *preparer) number(n *parse.NumberNode, in *parse.PipeNode) error {
	if _, declared := p.values[n.Text[1:]]; declared && n.Text[0] == '.' {
		return p.errorAt(n, useValue(n.Text[1:]))
	}
	isPrintf := func(c *parse.CommandNode) bool {
		function, ok := c.Args[0].(*parse.IdentifierNode)
		return ok && function.Ident == "printf"
	}
	if n.Text[0] == '\'' && !slices.ContainsFunc(in.Cmds, isPrintf) {
		return p.errorAt(n, "a character in single quotes is a number; put text in double quotes")
	}
	return nil
}

// notDotted refuses a chain of fields that spells the name of a value.
func (p *preparer) notDotted(fields []string, at parse.Node) error {
	name := strings.Join(fields, ".")
	if _, declared := p.values[name]; declared && len(fields) > 1 {
		return p.errorAt(at, useValue(name))
	}
	return nil
}

func (p *preparer) known(name string, at parse.Node) error {
	if _, ok := p.values[name]; ok {
		return nil
	}
	return p.errorAt(at, fmt.Sprintf("unknown name %q; a template sees only the names in spec.values", name))
}

func (p *preparer) errorAt(at parse.Node, cause string) error {
	location, action := p.tree.ErrorContext(at) // As key:line:column.
	return fmt.Errorf("line %s, at <%.200s>: %s", strings.Split(location, ":")[1], action, cause)
}

func addToll(body *parse.ListNode) error {
	toll, err := parse.Parse("loop", fmt.Sprintf("{{%s %d}}", turnFunc, len(body.String())), "", "", map[string]any{turnFunc: true})
	if err == nil {
		body.Nodes = append(toll["loop"].Root.Nodes, body.Nodes...)
	}
	return err
}
