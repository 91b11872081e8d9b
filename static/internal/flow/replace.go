package flow

import (
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// replace judges a substitution as a way to clean a value.
func (e *engine) replace(v, pattern, with *value, c *call) *value {
	if out := e.replaceConstant(v, pattern, with); out != nil {
		return out
	}
	if len(with.taints) > 0 { // filling in a template
		before, after, _ := strings.Cut(v.shape(), pattern.text)
		return merge(e.concat(literal(before), with, literal(after)), v)
	}
	e.mindMention(v, pattern)
	add := e.shownByReplacing(pattern, with.text)
	add |= when(pattern.kind == kindRegex && strings.HasPrefix(with.text, `\`), taint.PatternEscaped)
	const cleans = taint.SafeAll | taint.NoDots | taint.SingleQuotesEscaped
	stopsAtFirst := c.name == "replace" && e.language().replacesFirstMatch
	isGlobal := !pattern.once && pattern.kind != kindText
	matchesOnce := strings.HasPrefix(pattern.text, "^") || strings.Contains(pattern.text, ".*")
	if stopsAtFirst && !isGlobal && !matchesOnce {
		add = add&^cleans | when(add.Has(taint.SafeShell|taint.SingleQuotesEscaped), taint.BrokenShell)
	}
	out := e.textOf(v).changed(doubtSecrets).marked(add, taint.Whole).inexact()
	if add.Has(taint.Broken) {
		return e.withStep(out, c.node, "This cleaning is incomplete", "")
	}
	return out
}

// replaceConstant carries out a substitution in which everything is known, and gives nil for any other.
func (e *engine) replaceConstant(v, pattern, with *value) *value {
	text, isConstant := v.constant()
	replacement, isConstantReplacement := with.constant()
	isKnownRegex := pattern.exact && pattern.kind == kindRegex
	if !isConstant || !isConstantReplacement || !isKnownRegex {
		return nil
	}
	compiled := e.pattern(pattern.text).compiled
	if compiled == nil || len(text)*len(replacement) >= maxText {
		return nil
	}
	return literal(compiled.ReplaceAllLiteralString(text, replacement))
}

// shownByReplacing is what holds for text once every match has been replaced.
func (e *engine) shownByReplacing(pattern *value, with string) taint.Marks {
	switch {
	case pattern.text == "'" && strings.Contains(with, "'"):
		return taint.SingleQuotesEscaped | when(!strings.HasPrefix(with, "'"), taint.Backslashed)
	case strings.Contains(strings.ReplaceAll(pattern.text, `\`, ""), "..") && with == "":
		mayBeEnough := !strings.Contains(pattern.text, "/") || strings.HasPrefix(pattern.text, "^")
		return taint.BrokenPath | when(mayBeEnough, taint.Doubtful)
	case pattern.text == `"`:
		return taint.BrokenShell | when(with == `""`, taint.SafeSQL) | when(with != `""`, taint.SafeCode)
	case taint.DoublesNameQuote(pattern.text, with):
		return taint.SafeSQL | taint.Forbidding(pattern.text)
	case pattern.kind == kindRegex:
		p := e.pattern(pattern.text)
		return p.failing&^taint.LiteralHostCheck | taint.ReplacingQuotes(p.compiled, with)
	case pattern.text == "/":
		return taint.SafePath
	}
	return taint.Forbidding(pattern.text) & (taint.Doubtful | taint.BrokenShell)
}
