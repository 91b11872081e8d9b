package golang

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// report records a flow that ends at the instruction in hand.
func (f *frame) report(flaw taint.Flaw, trail *step) {
	const most = 500
	flow := taint.Flow{Flaw: flaw, Location: f.span()}
	recorded := slices.ContainsFunc(f.flows, func(old taint.Flow) bool {
		return old.Location == flow.Location && old.Message == flow.Message
	})
	hasRule := slices.ContainsFunc(f.flows, func(old taint.Flow) bool {
		return old.Rule == flow.Rule && old.Severity >= flow.Severity
	})
	if recorded || hasRule && len(f.flows) >= most {
		return
	}
	for s := trail; s != nil; s = s.previous {
		if at := f.locate(s.pos, token.NoPos); at.File != "" {
			flow.Steps = append(flow.Steps, rules.Step{Location: at, Message: s.message})
		}
	}
	slices.Reverse(flow.Steps)
	f.flows = append(f.flows, flow)
}

// span returns the call or return statement in hand. A wrapper that the
// compiler makes has no place, so its caller's is taken.
func (f *frame) span() rules.Location {
	for f.caller != nil && (f.fn.Syntax() == nil || !f.pos.IsValid()) {
		f = f.caller
	}
	from, to := f.pos, token.NoPos
	if syntax := f.fn.Syntax(); syntax != nil {
		ast.Inspect(syntax, func(n ast.Node) bool {
			if call, ok := n.(*ast.CallExpr); ok && call.Lparen == f.pos {
				from, to = call.Pos(), call.End()
			} else if r, ok := n.(*ast.ReturnStmt); ok && r.Return == f.pos {
				to = r.End()
			}
			return n != nil && n.Pos() <= f.pos && f.pos < n.End()
		})
	}
	return f.locate(from, to)
}

// findings regrades the flows by what the tool was seen to do anywhere, and joins those of each rule.
func (r *run) findings() []rules.Finding {
	var flows []taint.Flow
	for _, flow := range r.flows {
		if flow.ClearedByLookup && r.checksAddress {
			continue
		}
		if !r.authenticates {
			flow.Flaw = flow.WithoutCredential()
		}
		flows = append(flows, flow)
	}
	return r.tool.subject().Findings(flows, !r.tool.Unregistered)
}

// noun is what a sentence calls the definition.
func (t *tool) noun() string { return strings.TrimSuffix(t.kind, "Template") }

func (t *tool) subject() taint.Tool {
	return taint.Tool{Noun: t.noun(), Name: t.Name, Description: t.Description, Texts: t.Texts, Traits: t.traits}
}
