package flow

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/source"
)

// hit is one arrival of a followed value at a sink. Severity Info means that it is the tool's stated job.
type hit struct {
	rule            string
	severity        rules.Severity
	taint           taint
	site            site
	reaches         string // what an argument reaches; empty for a credential
	message         string
	arrival         string
	clearedByLookup bool // it does not count if the code also checks resolved addresses
}

func (e *engine) addHit(h hit) {
	const most = 500
	if h.reaches != "" && h.taint.marks&doubtful != 0 && h.severity > rules.Info {
		h.severity = min(h.severity-1, rules.Medium)
		h.message += " A schema or check that could not be judged may prevent this."
	}
	if len(e.run.hits) < most {
		e.run.hits = append(e.run.hits, h)
	}
}

// report makes one finding for each rule, from its gravest hit.
func (e *engine) report(t *tool, hits []hit) {
	// Where a command is run unchecked as the tool's job, a test of it elsewhere is no guard.
	var offered []*origin
	for _, h := range hits {
		if h.rule == rules.CommandInjection && h.severity == rules.Info && h.taint.before == "" && h.taint.marks&(broken|doubtful|fragment) == 0 && h.reaches == "a shell" {
			offered = append(offered, h.taint.origin)
		}
	}
	hits = slices.DeleteFunc(hits, func(h hit) bool {
		return h.rule == rules.CommandInjection && h.severity > rules.Info && slices.Contains(offered, h.taint.origin)
	})
	slices.SortStableFunc(hits, func(a, b hit) int {
		return cmp.Or(cmp.Compare(a.rule, b.rule), cmp.Compare(b.severity, a.severity))
	})
	for len(hits) > 0 {
		var flows []rules.Finding
		for rule := hits[0].rule; len(hits) > 0 && hits[0].rule == rule; hits = hits[1:] {
			flows = append(flows, hits[0].finding(t.Name))
		}
		f := source.Join(flows)
		if t.Unregistered {
			f = source.Unreachable(f)
		}
		e.findings = append(e.findings, f)
	}
}

const faultyCheck = "This check can be passed"

func (h hit) finding(tool string) rules.Finding {
	f := rules.Finding{Rule: h.rule, Severity: h.severity, Confidence: rules.Likely, Tool: tool, Message: h.message, Location: h.site.location()}
	f.Unjudged = h.taint.marks&(doubtful|broken) == doubtful
	switch h.taint.origin.kind {
	case fromEnvironment:
		f.Causes = []string{rules.WholeEnvironment}
	case fromVariable:
		f.Causes = []string{strings.Trim(h.taint.origin.name, "`")}
	}
	if h.reaches != "" {
		f.Argument, h.arrival = h.taint.origin.name, "It reaches "+h.reaches
		subject := "An argument"
		if f.Argument != "" {
			subject = "Argument `" + f.Argument + "`"
		}
		if h.severity == rules.Info {
			f.Rule, f.Subject, h.message = rules.PowerfulTool, h.rule, "That is what the tool offers, so whoever can call it has that power."
		}
		f.Message = fmt.Sprintf("%s of `%s` reaches %s. %s", subject, tool, h.reaches, h.message)
	}
	for s := h.taint.trail; s != nil; s = s.previous {
		if s.node != nil {
			f.Flow = append(f.Flow, s.step())
		}
	}
	slices.Reverse(f.Flow)
	f.Flow = append(f.Flow, rules.Step{Location: f.Location, Message: h.arrival + "."})
	return f
}

func (s *step) step() rules.Step {
	if s.name != "" {
		return rules.Step{Location: s.location(), Message: s.what + " `" + s.name + "`."}
	}
	return rules.Step{Location: s.location(), Message: s.what + "."}
}

func (s site) location() rules.Location {
	out := rules.Location{File: s.module.Path}
	if s.node != nil {
		out.Line, out.Column = s.module.position(int(s.node.Start))
		out.EndLine, out.EndColumn = s.module.position(int(s.node.End))
	}
	return out
}

func (m *module) position(offset int) (line, column int) {
	if m.lines == nil {
		at := 0
		m.lines = []int{0}
		for text := range bytes.Lines(m.Text) {
			if at += len(text); text[len(text)-1] == '\n' {
				m.lines = append(m.lines, at)
			}
		}
	}
	line, _ = slices.BinarySearch(m.lines, offset+1)
	return line, 1 + m.runesBefore(offset) - m.runesBefore(m.lines[line-1])
}

// runesBefore counts by blocks, since a minified file is one line of megabytes.
func (m *module) runesBefore(offset int) int {
	const block = 1 << 10
	count := func(text []byte) (n int) {
		for _, b := range text {
			if utf8.RuneStart(b) {
				n++
			}
		}
		return n
	}
	if m.runes == nil {
		m.runes = []int{0}
	}
	for i := len(m.runes); i <= offset/block; i++ {
		m.runes = append(m.runes, m.runes[i-1]+count(m.Text[(i-1)*block:i*block]))
	}
	return m.runes[offset/block] + count(m.Text[offset/block*block:offset])
}
