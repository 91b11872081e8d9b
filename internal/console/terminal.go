package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/mcpscan/mcpscan/internal/text/safe"
)

// TerminalWidth returns 0 for a writer that is not a terminal.
func TerminalWidth(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil {
		return 0
	}
	return width
}

// Progress shows what a scan is doing: on a terminal as one line that changes,
// and in a log as a line for each stage.
type Progress struct {
	w     io.Writer
	width int

	mu    sync.Mutex
	stage string
}

// NewProgress shows progress on w.
func NewProgress(w io.Writer) *Progress { return &Progress{w: w, width: TerminalWidth(w)} }

// Show replaces the status.
func (p *Progress) Show(status string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	status = safe.Line(safe.Clip(status, 200))
	if p.width > 0 {
		_, _ = fmt.Fprint(p.w, "\r\x1b[K"+runewidth.Truncate(status, p.width-1, "…"))
	} else if stage, _, _ := strings.Cut(status, " "); stage != p.stage {
		p.stage = stage
		_, _ = fmt.Fprintln(p.w, "mcpscan: "+status)
	}
}

// Clear removes the status from a terminal.
func (p *Progress) Clear() {
	if p.width > 0 {
		p.Show("")
	}
}
