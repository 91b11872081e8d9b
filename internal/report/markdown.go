package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// maxMarkdown leaves room for the rest of a page under the 1 MiB that GitHub
// allows a job summary.
const maxMarkdown = 700 << 10

// page builds a Markdown document.
type page struct{ strings.Builder }

// printf writes a format of ours. Every string among the values is escaped.
func (p *page) printf(format string, values ...any) {
	for i, v := range values {
		if text, ok := v.(string); ok {
			values[i] = safe.Markdown(safe.Clip(text, maxText))
		}
	}
	fmt.Fprintf(&p.Builder, format, values...)
}

// code writes lines in a fence that they cannot close.
func (p *page) code(language string, lines ...string) {
	longest := 2
	for i, line := range lines {
		lines[i] = safe.Line(line)
		longest = max(longest, longestBacktickRun(line))
	}
	fence := strings.Repeat("`", longest+1)
	fmt.Fprintf(&p.Builder, "\n%s%s\n%s\n%s\n", fence, language, strings.Join(lines, "\n"), fence)
}

func longestBacktickRun(line string) int {
	longest := 0
	for run := range strings.FieldsFuncSeq(line, func(c rune) bool { return c != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}

func (p *page) list(title string, items []string) {
	if len(items) == 0 {
		return
	}
	p.printf("\n### %s\n\n", title)
	for _, item := range items[:min(len(items), maxRows)] {
		p.printf("- %s\n", item)
	}
	p.more(len(items) - maxRows)
}

func (p *page) more(n int) {
	if n > 0 {
		p.printf("\nAnd %d more; `--format json` lists all.\n", n)
	}
}

// WriteMarkdown writes finished reports for a job summary or a comment.
func WriteMarkdown(w io.Writer, reports ...*Report) error {
	var p page
	var unreached []string
	for _, r := range reports {
		unreached = append(unreached, r.NewUnreached...)
	}
	if len(unreached) > 0 {
		count := Count(len(unreached), "new tool")
		p.printf("**%s not reached, so not examined:** %s\n\n", count, Some(unreached, maxRows))
	}
	if len(reports) > 1 {
		all := total(reports)
		p.printf("**%s: %s**; %s\n\n", all.Server, all.result(), all.effort())
	}
	for i, r := range reports {
		if i > 0 {
			p.printf("\n")
		}
		p.report(r)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) report(r *Report) {
	if r.NotRun != "" {
		p.printf("**not run**: %s\n\n", r.NotRun)
	}
	p.printf("## mcpscan: %s\n\n**%s**; %s\n", cmp.Or(r.Server, "report"), r.result(), r.effort())
	p.list("Incomplete", r.Incomplete)

	if p.Len() > maxMarkdown {
		p.more(len(r.Findings))
		return
	}
	flaws, notes := outline(r.Fresh(), r.excerpts)
	left := 0
	for _, g := range flaws {
		if p.Len() > maxMarkdown {
			left += len(g)
			continue
		}
		p.flaw(g, r.excerpts[siteOf(g[0])])
	}
	p.more(left)
	for _, s := range r.sections() {
		p.list(s.title, s.items)
	}
	p.notes(notes)
	p.list("Not examined", r.unexamined())
	p.unrun(describeUnrun(r.Sinks))
	p.tools(r.Tools)
}

func (p *page) unrun(groups []unrun) {
	var items, entries []string
	for i, g := range groups {
		items = append(items, g.Text)
		if g.Config != "" && i < maxRows {
			entries = append(entries, safe.Clip(g.Config, maxText))
		}
	}
	p.list(unrunTitle, items)
	if len(entries) > 0 {
		p.printf("\n%s\n", unrunAdvice)
		p.code("yaml", entries...)
	}
}

func (p *page) notes(notes []group) {
	var items []string
	signatures, notes := signatureCounts(notes)
	for _, g := range notes {
		f := g[0]
		text, where := g.note()
		text = safe.Clip(text, maxName)
		items = append(items, fmt.Sprintf("%s, %s (%s): %s %s", f.Rule, f.Severity, f.Confidence, text, where))
	}
	if len(signatures) > 0 {
		items = append(items, "Signatures, which prove nothing: "+Some(signatures, maxNotes))
	}
	p.list("Notes", items)
}

// tools writes the table of what each tool touched, folded if it is long.
func (p *page) tools(tools []Tool) {
	table := rows(tools)
	switch {
	case len(table) == 0:
		return
	case isLong(table):
		p.printf("\n<details><summary>What each tool touched</summary>\n")
		defer p.printf("\n</details>\n")
	default:
		p.printf("\n### What each tool touched\n")
	}
	p.printf("\n| Tools | Touched |\n|---|---|\n")
	for _, row := range table[:min(len(table), maxRows)] {
		p.printf("| %s | %s |\n", Some(row.names, maxNames), strings.Join(row.touched, "; "))
	}
	p.more(len(table) - maxRows)
}

func (p *page) flaw(g group, e excerpt) {
	f := g[0]
	p.printf("\n### %s: %s (%s)\n\n%s\n", f.Severity, f.Rule, string(f.Confidence), f.Message)
	if e != (excerpt{}) {
		p.code("text", strings.ReplaceAll(e.before+e.span+e.after, "\t", " "))
	}
	p.printf("\n- **Where:** %s\n", place(f.Location))
	if toolAndArgument(f) != "" {
		p.printf("- **%s:** %s\n", unitNoun(f), toolAndArgument(f))
	}
	if len(g) > 1 {
		p.printf("- **Also:** %s\n", Some(g.names()[1:], maxNames))
	}
	for i, step := range f.Flow {
		if i < maxItems || i == len(f.Flow)-1 {
			p.printf("- **Step %d:** %s\n", i+1, describeStep(step))
		}
	}
	if f.Call != nil {
		p.printf("- **Call:** %s\n", describeCall(f.Call))
	}
	for _, evidence := range f.Evidence[:min(len(f.Evidence), maxItems)] {
		p.printf("- **Evidence:** %s\n", evidence)
	}
	if f.Provenance != nil {
		p.printf("- **Traced:** %s\n", describeProvenance(f.Provenance))
	}
	if rule, ok := rules.Lookup(f.Rule); ok {
		p.printf("- **Fix:** %s\n", rule.Fix)
	}
	var commands []string
	for _, f := range g[:min(len(g), maxItems)] {
		if f.Reproduce != "" {
			commands = append(commands, f.Reproduce)
		}
	}
	if len(commands) > 0 {
		p.code("sh", commands...)
	}
}
