// Package source is what the static analyses are given and what they return.
package source

import (
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/rules"
)

// Result is what one analysis found.
type Result struct {
	Findings []rules.Finding
	Hints    hint.Hints
	// Skipped names what it could not read.
	Skipped []report.Skip
	// FilesRead counts the source files and modules that were read.
	FilesRead int
}
