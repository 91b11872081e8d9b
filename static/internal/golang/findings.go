package golang

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/source"
)

// report records a flow that ends at the instruction in hand.
func (f *frame) report(finding rules.Finding, t taint, last string) {
	const most = 500
	finding.Confidence, finding.Tool, finding.Location = rules.Likely, f.tool.Name, f.span()
	recorded := slices.ContainsFunc(f.findings, func(old rules.Finding) bool {
		return old.Location == finding.Location && old.Message == finding.Message
	})
	hasRule := slices.ContainsFunc(f.findings, func(old rules.Finding) bool {
		return old.Rule == finding.Rule && old.Severity >= finding.Severity
	})
	if recorded || hasRule && len(f.findings) >= most {
		return
	}
	finding.Flow = []rules.Step{{Location: finding.Location, Message: last}}
	for s := t.trail; s != nil; s = s.previous {
		if at := f.locate(s.pos, token.NoPos); at.File != "" {
			finding.Flow = append(finding.Flow, rules.Step{Location: at, Message: s.message})
		}
	}
	slices.Reverse(finding.Flow)
	f.findings = append(f.findings, finding)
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

// settle grades the flows by what the tool was seen to do anywhere, and joins those of each rule.
func (r *run) settle() {
	r.findings = slices.DeleteFunc(r.findings, func(f rules.Finding) bool { return f.Rule == rules.RequestForgery && r.checksAddress })
	for i, f := range r.findings {
		if f.Rule == rules.URLInjection && !r.authenticates {
			r.findings[i].Severity = rules.Low
			r.findings[i].Message += " No credential was seen to go with it."
		}
	}
	byRule, order := map[string][]rules.Finding{}, []string{}
	for _, f := range r.findings {
		if byRule[f.Rule] == nil {
			order = append(order, f.Rule)
		}
		byRule[f.Rule] = append(byRule[f.Rule], f)
	}
	r.findings = nil
	for _, rule := range order {
		r.findings = append(r.findings, source.Join(byRule[rule]))
	}
}
