//go:build unix

package report

import (
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcpscan/mcpscan/rules"
)

func TestFinishDoesNotWaitOnAFIFO(t *testing.T) {
	root := t.TempDir()
	fifo := filepath.Join(root, "a.js")
	if err := unix.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	r := Report{Root: root, Findings: []rules.Finding{{Location: rules.Location{File: fifo, Line: 1}}}}
	r.Finish(nil)
	if got := r.Findings[0].Location; got != span("a.js", 1, 1, 2) {
		t.Errorf("got %+v", got)
	}
}
