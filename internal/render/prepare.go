package render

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
// branches that today's values do not take, and makes every loop pay for each
// turn. Without nested templates, a loop is the only way to run text twice.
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
			err = p.pipe(node.Pipe, s)
		case *parse.IfNode:
			err = p.branch(&node.BranchNode, s, s.dotIsRoot)
		case *parse.WithNode:
			err = p.branch(&node.BranchNode, s, false)
		case *parse.RangeNode:
			if err = p.branch(&node.BranchNode, s, false); err == nil {
				node.Pipe.Cmds = append(node.Pipe.Cmds, weigh(node.Pos))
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
					err = p.known(arg.Ident[0], arg)
				}
			case *parse.StringNode:
				if function, ok := command.Args[0].(*parse.IdentifierNode); ok && i == 1 && (function.Ident == "value" || function.Ident == "previous") {
					err = p.known(arg.Text, command)
				}
			}
			if err != nil {
				return err
			}
		}
		weighOperands(command)
	}
	return nil
}

// weighOperands makes a comparison pay for its operands. Comparisons are built
// into text/template, which offers no way to wrap them.
func weighOperands(command *parse.CommandNode) {
	function, ok := command.Args[0].(*parse.IdentifierNode)
	if !ok || !slices.Contains([]string{"eq", "ne", "lt", "le", "gt", "ge"}, function.Ident) {
		return
	}
	for i, operand := range command.Args[1:] {
		command.Args[i+1] = &parse.PipeNode{NodeType: parse.NodePipe, Pos: command.Pos, Cmds: []*parse.CommandNode{weigh(command.Pos, operand)}}
	}
}

func weigh(at parse.Pos, args ...parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: append([]parse.Node{parse.NewIdentifier(weighFunc).SetPos(at)}, args...)}
}

func (p *preparer) known(name string, at parse.Node) error {
	if _, ok := p.values[name]; ok {
		return nil
	}
	location, action := p.tree.ErrorContext(at) // As key:line:column.
	return fmt.Errorf("line %s, at <%.200s>: unknown name %q; a template sees only the names in spec.values", strings.Split(location, ":")[1], action, name)
}

func addToll(body *parse.ListNode) error {
	toll, err := parse.Parse("loop", fmt.Sprintf("{{%s %d}}", turnFunc, len(body.String())), "", "", map[string]any{turnFunc: true})
	if err == nil {
		body.Nodes = append(toll["loop"].Root.Nodes, body.Nodes...)
	}
	return err
}
