package flow

import (
	"strings"

	"github.com/mcpscan/mcpscan/static/internal/taint"
)

// This file follows what a server writes to the standard input of an interpreter that it has started.

// processNames are the names that such a process goes by, as if it were a library's.
var processNames = map[taint.Kind]string{
	taint.Shell:      "(shell)",
	taint.SQL:        "(database client)",
	taint.Code:       "(script runner)",
	taint.PowerShell: "(PowerShell)",
	taint.Header:     "(mailer)",
}

// started returns a process that takes its input for that kind of text.
func (e *engine) started(input taint.Kind, c *call) *value {
	e.callUnknown(c)
	if input == taint.Inert {
		return unknown
	}
	e.feed(input, c.option("input"), c)
	return e.library(processNames[input], c.node)
}

// noticeInput looks at a call that may write to such a process.
func (e *engine) noticeInput(name string, c *call) {
	process, method, _ := strings.Cut(name, ".")
	if !has("stdin.write stdin.end communicate", method) {
		return
	}
	for kind, known := range processNames {
		if process == known {
			e.feed(kind, c.arg(0, "input"), c)
		}
	}
}

func (e *engine) feed(kind taint.Kind, text *value, c *call) {
	if kind == taint.Header {
		e.reachHeaders(taint.Sink{Kind: kind}, text, c)
	} else {
		e.reach(taint.Sink{Kind: kind, Text: text.shape()}, text, c)
	}
}
