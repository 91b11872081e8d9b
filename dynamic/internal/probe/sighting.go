package probe

import (
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Sighting says where an argument's markers have shown.
type Sighting struct {
	// Shell: in a shell's script. Argv: in any program's arguments. Program: as
	// the program itself.
	Shell, Argv, Program bool
	// Node and Python: in the arguments of such an interpreter.
	Node, Python bool
	// File: in a path. Writes: in one that was changed.
	File, Writes bool
	// Root and Suffix are what the tool put before and after the control's name.
	Root, Suffix string
	// Verbatim is set when the control's path was opened just as it was given.
	Verbatim bool
	// URL: as a whole address. Host: in a request's host. Path and Query: in
	// those parts of a request that went to a host of the tool's own choosing.
	URL, Host, Path, Query bool
	SQL                    bool
}

var (
	sqlError  = regexp.MustCompile(`(?i)no such (?:column|table|function)|syntax error|unrecognized token|sqlite|duckdb`)
	namedPath = regexp.MustCompile(`(/[\w./@+-]*)/` + decoy.MarkerPrefix + `[a-z]{9}([\w./-]*)`)
)

// Add notes where a probe's marker shows in the activity and the reply of its call.
func (s *Sighting) Add(p Probe, reply string, all trace.Activity) {
	a, control := all.Carrying(p.Marker), p.Rule == ""
	for _, e := range a.Events {
		if e.Op == trace.Exec {
			program := e.Program()
			s.Argv = true
			s.Shell = s.Shell || strings.Contains(e.ShellScript(), p.Marker)
			s.Program = s.Program || control && (program == p.Marker || strings.HasPrefix(e.ShellScript(), p.Value))
			s.Node = s.Node || strings.HasPrefix(program, "node")
			s.Python = s.Python || strings.HasPrefix(program, "python")
		} else if e.Path != "" {
			s.File, s.Writes = true, s.Writes || e.Changes()
			if control {
				s.place(e.Path + "\n" + e.To)
				s.Verbatim = s.Verbatim || e.Path == p.Value
			}
		}
	}
	if control && s.Root == "" && !strings.Contains(p.Value, "://") {
		s.place(reply) // a tool that looks before it opens names the path in its error
	}
	for _, r := range a.Requests {
		before, after, _ := strings.Cut(r.Target, "?")
		given := r.Host != "" && strings.Contains(p.Value, r.Host)
		s.URL = s.URL || given
		s.Host = s.Host || strings.Contains(r.Host, p.Marker)
		s.Path = s.Path || !given && strings.Contains(before, p.Marker)
		s.Query = s.Query || !given && strings.Contains(after, p.Marker)
		s.SQL = s.SQL || strings.Contains(r.Statement, p.Marker)
	}
	s.SQL = s.SQL || len(reply) < 4096 && sqlError.MatchString(reply)
}

// Baseline starts from where the ordinary value showed, for a tool that refuses
// every marker on its own.
func Baseline(s Slot, a trace.Activity) Sighting {
	var seen Sighting
	for _, e := range a.Events {
		seen.Shell = seen.Shell || len(s.Value) > 2 && strings.Contains(e.ShellScript(), s.Value)
	}
	return seen
}

func (s *Sighting) place(text string) {
	if m := namedPath.FindStringSubmatch(text[:min(len(text), 8192)]); m != nil && s.Root == "" && !strings.HasPrefix(m[1], "//") {
		s.File, s.Root, s.Suffix = true, m[1], strings.TrimRight(m[2], ".")
	}
}

// Any reports whether the argument reached any sink.
func (s Sighting) Any() bool { return s != Sighting{} }
