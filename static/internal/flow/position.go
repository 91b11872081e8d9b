package flow

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/rules"
)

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
			at += len(text)
			if text[len(text)-1] == '\n' {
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
