package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// How much of a long list is shown. JSON and SARIF have the rest.
const (
	maxItems = 10
	maxNotes = 20
	maxRows  = 40
	maxNames = 12
	// maxReply is in lines.
	maxReply = 200
)

const seeJSON = "; --format json lists all"

// WriteText writes finished reports for a person to read. Several end in one total.
func WriteText(w io.Writer, style Style, reports ...*Report) error {
	p := newPrinter(style)
	for _, r := range reports {
		p.gap()
		p.report(r, len(reports) > 1)
	}
	if len(reports) > 1 {
		p.gap()
		for _, r := range reports {
			p.line("  ", p.paint(resultColour(r), namedResult(r)))
		}
		p.lastLine(total(reports))
	}
	return p.flush(w)
}

func (p *printer) report(r *Report, isOneOfSeveral bool) {
	if isOneOfSeveral {
		p.line(p.paint(bold, "== "+safe.Clip(r.Server, maxName)))
	}
	if r.NotRun != "" {
		p.line(p.paint(yellow, "not run"), ": ", p.paint(none, safe.Clip(r.NotRun, maxText)))
	}
	p.findings(r.Fresh(), r.excerpts)
	p.tools(r.Tools)
	for _, s := range r.sections() {
		c := bold
		if s.urgent {
			c = yellow
		}
		p.list(c, s.title, s.items)
	}
	p.list(bold, "Not examined", r.unexamined())
	p.unrun(describeUnrun(r.Sinks))
	p.list(yellow, "Incomplete", r.Incomplete)
	p.lastLine(r)
}

func namedResult(r *Report) string {
	if r.Server == "" {
		return r.result()
	}
	return safe.Clip(r.Server, maxName) + ": " + r.result()
}

func (p *printer) lastLine(r *Report) {
	p.gap()
	p.line(p.paint(resultColour(r), namedResult(r)), "; ", p.paint(none, r.effort()))
}

// unrun writes the dangerous lines that did not run. An entry for the config stays on one line, to be copied.
func (p *printer) unrun(groups []unrun) {
	if len(groups) == 0 {
		return
	}
	p.heading(bold, unrunTitle)
	for _, g := range groups[:min(len(groups), maxItems)] {
		p.wrapped("  - ", 4, none, g.Text)
		if g.Config != "" {
			p.line("      ", p.paint(dim, safe.Clip(g.Config, maxText)))
		}
	}
	p.more(2, len(groups)-maxItems)
	if hasConfig(groups) {
		p.wrapped("  ", 2, dim, unrunAdvice)
	}
}

func resultColour(r *Report) colour {
	if worst, _ := r.Worst(); worst > rules.Info {
		return severityColour(worst)
	}
	if r.isPartial() {
		return yellow
	}
	return green
}

// WriteCallText writes the result of one call for a person to read.
func WriteCallText(w io.Writer, c *Call, style Style) error {
	p := newPrinter(style)
	p.line(p.paint(bold, safe.Clip(c.Tool, maxName)), " ", p.paint(none, safe.Clip(compactJSON(c.Arguments), maxText)))
	if c.IsError {
		p.heading(yellow, "Reply (an error)")
	} else {
		p.heading(bold, "Reply")
	}
	lines := strings.Split(strings.TrimRight(c.Reply, "\r\n"), "\n")
	for _, line := range lines[:min(len(lines), maxReply)] {
		line = strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    ")
		p.line("  ", p.paint(dim, "| "), p.paint(none, safe.Clip(line, 8*maxText)))
	}
	p.more(2, len(lines)-maxReply)
	p.heading(bold, "What it did")
	if len(c.Effects) == 0 {
		p.line("  nothing seen")
	}
	for _, effect := range c.Effects[:min(len(c.Effects), maxReply)] {
		p.line("  ", p.paint(none, safe.Clip(effect, maxText)))
	}
	p.more(2, len(c.Effects)-maxReply)
	p.findings(c.Findings, nil)
	p.skipped(c.Skipped)
	p.gap()
	p.line(p.paint(bold, verdict(c.Findings)), " in this call under ", p.paint(none, c.Engine))
	return p.flush(w)
}

func (p *printer) skipped(skips []Skip) { p.list(bold, "Not examined", describeSkips(skips)) }

func (p *printer) more(indent, n int) {
	if n > 0 {
		p.line(spaces(indent), p.paint(dim, fmt.Sprintf("and %d more%s", n, seeJSON)))
	}
}

func (p *printer) list(c colour, title string, items []string) {
	if len(items) == 0 {
		return
	}
	p.heading(c, title)
	for _, item := range items[:min(len(items), maxNotes)] {
		p.wrapped("  - ", 4, none, item)
	}
	p.more(2, len(items)-maxNotes)
}

func (p *printer) findings(findings []rules.Finding, excerpts map[site]excerpt) {
	flaws, notes := outline(findings, excerpts)
	for _, g := range flaws {
		p.flaw(g, excerpts[siteOf(g[0])])
	}
	if len(notes) == 0 {
		return
	}
	p.heading(bold, "Notes")
	signatures, notes := signatureCounts(notes)
	for _, g := range notes[:min(len(notes), maxNotes)] {
		text, where := g.note()
		tag := fit(tag(g[0]), maxName)
		if g[0].Confidence == rules.Possible {
			text = "possibly: " + text
		}
		where = fit(where, p.width/2)
		room := max(p.width-cells.StringWidth(tag+where)-4, minWidth)
		p.line("  ", p.paint(severityColour(g[0].Severity), tag), " ", fit(text, room), " ", p.paint(dim, where))
	}
	p.more(2, len(notes)-maxNotes)
	if len(signatures) > 0 {
		p.wrapped("  ", 4, dim, "signatures, which prove nothing: "+Some(signatures, maxNotes))
	}
}

func tag(f rules.Finding) string { return fmt.Sprintf("%s[%s]", f.Severity, f.Rule) }

// fieldIndent is where the text of a finding's fields starts.
const fieldIndent = len("  reproduce  ")

func (p *printer) label(name string) string {
	return "  " + p.paint(cyan, name) + spaces(fieldIndent-2-len(name))
}

// field writes texts under one label.
func (p *printer) field(name string, texts ...string) {
	for _, text := range texts[:min(len(texts), maxItems)] {
		if text != "" {
			p.wrapped(p.label(name), fieldIndent, none, text)
			name = ""
		}
	}
	p.more(fieldIndent, len(texts)-maxItems)
}

func (p *printer) flaw(g group, source excerpt) {
	f := g[0]
	c := severityColour(f.Severity)
	p.gap()
	where := ""
	if f.Location.File != "" {
		where = p.paint(bold, safe.Clip(place(f.Location), maxText)) + ": "
	}
	p.line(where, p.paint(c, tag(f)), " ", p.paint(bold, string(f.Confidence)))
	p.wrapped("  ", 2, none, f.Message)
	p.excerpt(f.Location.Line, source, c)

	p.field(strings.ToLower(unitNoun(f)), toolAndArgument(f))
	var steps []string
	for i, step := range f.Flow {
		steps = append(steps, fmt.Sprintf("%d. %s", i+1, describeStep(step)))
	}
	if n := len(steps); n > maxItems {
		// The sink matters more than the middle.
		steps = append(steps[:maxItems-2], "…", steps[n-1])
	}
	p.field("flow", steps...)
	if f.Call != nil {
		p.field("call", describeCall(f.Call))
	}
	p.field("evidence", f.Evidence...)
	if f.Provenance != nil {
		p.field("traced", describeProvenance(f.Provenance))
	}
	if rule, ok := rules.Lookup(f.Rule); ok {
		p.field("fix", rule.Fix)
	}
	if f.Reproduce != "" {
		p.line(p.label("reproduce"), p.paint(none, f.Reproduce))
	}
	p.others(g)
}

// others lists the rest of a group, with whatever sets each apart.
func (p *printer) others(g group) {
	names := g.names()
	label := "also"
	for i := 1; i < min(len(g), maxItems); i++ {
		f := g[i]
		text := safe.Clip(names[i], maxName)
		if f.Location != g[0].Location && toolAndArgument(f) != "" {
			text += " at " + place(f.Location)
		}
		if shape(f) != shape(g[0]) {
			text += ": " + f.Message
		}
		p.field(label, text)
		label = ""
		if f.Reproduce != "" && f.Reproduce != g[0].Reproduce {
			p.line(spaces(fieldIndent+2), p.paint(dim, f.Reproduce))
		}
	}
	if len(g) > maxItems {
		p.field("", "and "+Some(names[maxItems:], maxNames)+seeJSON)
	}
}

// excerpt writes a line of source, cut to the terminal, with carets under the span.
func (p *printer) excerpt(line int, e excerpt, c colour) {
	if e == (excerpt{}) {
		return
	}
	show := func(text string) string { return safe.Line(strings.ReplaceAll(text, "\t", " ")) }
	before, span, after := show(e.before), show(e.span), show(e.after)
	number := strconv.Itoa(line)
	room := p.width - len(number) - 7
	keep := max(room/3, room-cells.StringWidth(span+after))
	if excess := cells.StringWidth(before) - keep; excess > 0 {
		before = cells.TruncateLeft(before, excess+1, "…")
	}
	indent := cells.StringWidth(before)
	carets := max(1, min(cells.StringWidth(span), room-indent))
	p.line("    ", p.paint(dim, number+" | "), cells.Truncate(before+span+after, room, "…"))
	p.line("    ", p.paint(dim, spaces(len(number))+" | "), spaces(indent), p.paint(c, strings.Repeat("^", carets)))
}

// tools writes the table of what each tool touched, or its sum if it is long.
func (p *printer) tools(tools []Tool) {
	shown := rows(tools)
	if len(shown) == 0 {
		return
	}
	if isLong(shown) {
		p.heading(bold, "What the tools touched")
		for _, text := range sumUpTouched(tools) {
			p.wrapped("  ", 4, none, text)
		}
		p.line("  ", p.paint(dim, "--html and --format json show it for each tool"))
		return
	}
	p.heading(bold, "What each tool touched")
	left := 0
	for _, r := range shown {
		left = max(left, cells.StringWidth(fit(strings.Join(r.names, ", "), p.width*2/5)))
	}
	for _, r := range shown {
		names := make([]string, len(r.names))
		for i, name := range r.names {
			names[i] = fit(name, p.width*2/5-min(1, len(names)-1))
		}
		names = wrap(Some(names, maxNames), left)
		var touched []string
		for _, text := range r.touched {
			for _, line := range wrap(safe.Clip(text, maxName), p.width-left-4) {
				touched = append(touched, fit(line, p.width-left-4))
			}
		}
		for i := range max(len(names), len(touched)) {
			name, text := item(names, i), item(touched, i)
			p.line("  ", name, spaces(left+2-cells.StringWidth(name)), p.paint(none, text))
		}
	}
}

func item(list []string, i int) string {
	if i < len(list) {
		return list[i]
	}
	return ""
}
