package screen

import (
	"iter"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mcpscan/mcpscan/internal/text/textfile"
)

// This file keeps a redacted text from being written back, which would destroy its secret.
// A file may also hold a label of its own, as this one's tests do.

// issuedLabels remembers each label that took a secret's place, with what stood before it.
type issuedLabels struct {
	mu   sync.Mutex
	seen map[string]bool
}

// labelsIn yields each label of a text with the end of the line before it.
func labelsIn(text string) iter.Seq[string] {
	const context = 8
	return func(yield func(string) bool) {
		for {
			before, after, found := strings.Cut(text, labelStart)
			name, _, _ := strings.Cut(after[:min(len(after), 100)], "]")
			before = before[max(0, len(before)-context):]
			if !found || !yield(strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])+name) {
				return
			}
			text = after
		}
	}
}

// NoteRedacted remembers the labels that redaction added to a text.
func (s *Screen) NoteRedacted(original, redacted string) {
	const most = 100_000
	own := map[string]bool{}
	for label := range labelsIn(original) {
		own[label] = true
	}
	s.issued.mu.Lock()
	defer s.issued.mu.Unlock()
	if s.issued.seen == nil || len(s.issued.seen) > most {
		s.issued.seen = map[string]bool{}
	}
	for label := range labelsIn(redacted) {
		s.issued.seen[label] = s.issued.seen[label] || !own[label]
	}
}

// writesRedacted reports whether a text to be written holds a label that this session
// gave out, or holds any label and goes to a file that has a secret to lose.
func (c *call) writesRedacted(text string) bool {
	c.issued.mu.Lock()
	defer c.issued.mu.Unlock()
	for label := range labelsIn(text) {
		if c.issued.seen[label] {
			return true
		}
	}
	const largest = 1 << 20
	for _, name := range c.paths {
		for _, file := range spellings(name, c.Place.Home) {
			if !filepath.IsAbs(file) {
				file = filepath.Join(c.Place.Workspace, file)
			}
			data, _ := textfile.Read(file, largest) // A new file has nothing to lose.
			if c.Secrets.Redact(string(data)) != string(data) {
				return true
			}
		}
	}
	return false
}
