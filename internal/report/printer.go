package report

import (
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// Style says what the terminal can show.
type Style struct {
	Color bool
	// Width is in columns, or 0 where it is not known.
	Width int
}

const (
	defaultWidth = 100
	minWidth     = 40
	maxWidth     = 140
	// maxText and maxName bound the characters shown of one text, and of one name.
	maxText = 600
	maxName = 200
)

// colour is the parameters of an SGR escape.
type colour string

const (
	none   colour = ""
	bold   colour = "1"
	dim    colour = "2"
	red    colour = "1;31"
	green  colour = "1;32"
	yellow colour = "1;33"
	blue   colour = "1;34"
	cyan   colour = "36"
)

func severityColour(s rules.Severity) colour {
	switch {
	case s >= rules.High:
		return red
	case s == rules.Medium:
		return yellow
	case s == rules.Low:
		return blue
	}
	return cyan
}

// cells measures text the same way in every locale.
var cells = &runewidth.Condition{StrictEmojiNeutral: true}

// printer builds text for a terminal. All text reaches it through paint, which
// makes it safe.
type printer struct {
	out   strings.Builder
	color bool
	width int
}

func newPrinter(style Style) *printer {
	if style.Width <= 0 {
		style.Width = defaultWidth
	}
	return &printer{color: style.Color, width: min(max(style.Width, minWidth), maxWidth)}
}

func (p *printer) paint(c colour, text string) string {
	text = safe.Line(text)
	if !p.color || c == none || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// line writes painted parts as one line.
func (p *printer) line(parts ...string) {
	line := strings.TrimRight(strings.Join(parts, ""), " ")
	// Two safe parts can join into a command for the Actions runner.
	line = strings.ReplaceAll(line, "##[", `##\u005b`)
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, ":", `\u003a`, 1)
	}
	p.out.WriteString(line + "\n")
}

// gap leaves one empty line after whatever came before.
func (p *printer) gap() {
	if text := p.out.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		p.out.WriteByte('\n')
	}
}

func (p *printer) heading(c colour, text string) {
	p.gap()
	p.line(p.paint(c, text))
}

// wrapped writes text with a hanging indent, after a lead that is indent columns wide.
func (p *printer) wrapped(lead string, indent int, c colour, text string) {
	for _, line := range wrap(safe.Clip(text, maxText), p.width-indent) {
		p.line(lead, p.paint(c, line))
		lead = spaces(indent)
	}
}

func (p *printer) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.out.String())
	return err
}

// wrap breaks text at spaces. A long word, such as a path, stays whole so that
// it can be copied.
func wrap(text string, width int) []string {
	var lines []string
	var line string
	used := 0
	for i, word := range strings.Split(safe.Line(text), " ") {
		size := cells.StringWidth(word)
		switch {
		case used > 0 && used+1+size > width:
			lines = append(lines, line)
			line = ""
			used = 0
		case i > 0:
			line += " "
			used++
		}
		line += word
		used += size
	}
	return append(lines, line)
}

// fit returns text made safe and cut to a number of columns.
func fit(text string, width int) string {
	return cells.Truncate(safe.Line(safe.Clip(text, 4*maxWidth)), width, "…")
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }
