package golang

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/mcpscan/mcpscan/rules"
)

// report records a finding at the instruction in hand. Each rule keeps its gravest.
func (f *frame) report(finding rules.Finding, t taint, last string) {
	i := slices.IndexFunc(f.findings, func(old rules.Finding) bool { return old.Rule == finding.Rule })
	if i >= 0 && f.findings[i].Severity >= finding.Severity {
		old := &f.findings[i]
		if old.Severity == finding.Severity && finding.Argument != "" && finding.Argument != old.Argument && !slices.Contains(old.OtherArguments, finding.Argument) {
			old.OtherArguments = append(old.OtherArguments, finding.Argument)
		}
		return
	}
	finding.Confidence, finding.Tool, finding.Location = rules.Likely, f.tool.Name, f.span()
	finding.Flow = []rules.Step{{Location: finding.Location, Message: last}}
	for s := t.trail; s != nil; s = s.previous {
		if at := f.locate(s.pos, token.NoPos); at.File != "" {
			finding.Flow = append(finding.Flow, rules.Step{Location: at, Message: s.message})
		}
	}
	slices.Reverse(finding.Flow)
	if i < 0 {
		f.findings = append(f.findings, finding)
	} else {
		f.findings[i] = finding
	}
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

// settle grades findings by what the tool was seen to do anywhere.
func (r *run) settle() {
	r.findings = slices.DeleteFunc(r.findings, func(f rules.Finding) bool { return f.Rule == rules.RequestForgery && r.checksAddress })
	for i, f := range r.findings {
		if f.Rule == rules.URLInjection && !r.authenticates {
			r.findings[i].Severity = rules.Low
			r.findings[i].Message += " No credential was seen to go with it."
		}
	}
}
