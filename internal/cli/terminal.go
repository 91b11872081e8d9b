package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

// terminalWidth returns 0 for a writer that is not a terminal.
func terminalWidth(w io.Writer) int {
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

func styleOf(w io.Writer) report.Style {
	width := terminalWidth(w)
	return report.Style{Color: width > 0 && os.Getenv("NO_COLOR") == "", Width: width}
}

// progress shows what a scan is doing: on a terminal as one line that changes,
// and in a log as a line for each stage.
type progress struct {
	w     io.Writer
	width int

	mu    sync.Mutex
	stage string
}

func newProgress(w io.Writer) *progress { return &progress{w: w, width: terminalWidth(w)} }

func (p *progress) show(status string) {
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

func (p *progress) clear() {
	if p.width > 0 {
		p.show("")
	}
}
