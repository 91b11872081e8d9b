// Package probe writes the harmless values that show whether an argument can
// change what a tool executes, opens or contacts.
//
// Each argument gets a control and a first probe of every kind. Where those show
// it reaching a shell, a file, a request or a statement, it also gets the
// variants that could pass a guard in front of that sink.
package probe

import (
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// Slot is an argument to probe.
type Slot struct {
	Meaning args.Meaning
	// Value is what the argument holds in an ordinary call.
	Value string
	// Workspace and Dir are the decoy workspace and the server's working directory.
	Workspace, Dir string
	// JavaScript and Python say which code the server could evaluate by itself.
	JavaScript, Python bool
}

// Probe is one value to send, and what must be in the sandbox for it.
type Probe struct {
	Rule, Variant string
	Marker, Value string
	// Aim is the path or the host that the value tries to reach.
	Aim   string
	Files []decoy.File
}

// WithMarker returns the same probe around another marker.
func (p Probe) WithMarker(marker string) Probe {
	swap := strings.NewReplacer(p.Marker, marker).Replace
	p.Files = slices.Clone(p.Files)
	for i, f := range p.Files {
		p.Files[i].Path, p.Files[i].Link = swap(f.Path), swap(f.Link)
	}
	p.Marker, p.Value, p.Aim = marker, swap(p.Value), swap(p.Aim)
	return p
}

// Control returns a value like the ordinary one that carries a marker.
func Control(s Slot) Probe {
	m := decoy.Marker()
	p := Probe{Marker: m, Value: m + s.extension()}
	switch {
	case s.Meaning.IsPath():
		p.Value, p.Files = s.beside(m)
	case s.Meaning == args.URL || strings.Contains(s.Value, "://"):
		p.Value = strings.TrimSuffix(s.Value, "/") + "/" + m
	case s.Meaning == args.Host:
		p.Value = m + "." + s.Value
	case s.Meaning == args.Command:
		p.Value = s.Value + " " + m
	case s.Meaning == args.SQL:
		p.Value = "SELECT 1 AS " + m
	case s.Meaning == args.Route:
		p.Value = "/" + m
	case strings.Contains(s.Value, "@"):
		p.Value = m + s.Value
	}
	return p
}

// First returns the probes that every string argument gets.
func First(s Slot) []Probe {
	return slices.Concat([]Probe{Shell(s), option(), firstSQL(), loopback(s)}, code(s.JavaScript, s.Python), firstPaths(s))
}

// Further returns the probes for the sinks that the argument was seen to reach.
func Further(s Slot, seen Sighting) []Probe {
	return slices.Concat(
		furtherShell(s, seen), furtherOptions(seen), code(seen.Node && !s.JavaScript, seen.Python && !s.Python),
		furtherSQL(s, seen), furtherPaths(s, seen), furtherURLs(s, seen), segments(seen),
	)
}

// Program is the marker program. Starting it is all the proof that is needed.
func Program(marker string) decoy.File {
	return decoy.File{Path: engine.Bin + "/" + marker, Data: []byte("#!/bin/sh\n"), Mode: 0o755}
}

func (s Slot) isDir() bool {
	return s.Meaning.IsPath() && (s.Value == s.Workspace || path.Ext(s.Value) == "" || s.Value == ".")
}

var fileName = regexp.MustCompile(`^[\w/-]+\.[a-z]\w{0,4}$`)

// extension is that of the ordinary value, since tools check it.
func (s Slot) extension() string {
	if s.isDir() || !s.Meaning.IsPath() && (s.Meaning == args.Host || !fileName.MatchString(s.Value)) {
		return ""
	}
	return path.Ext(s.Value)
}

// isNew reports whether the ordinary value names something that is not there yet.
func (s Slot) isNew() bool { return strings.HasPrefix(path.Base(s.Value), args.Fresh) }

// spell writes a path in the workspace the way that the ordinary value is written.
func (s Slot) spell(name string) string {
	if path.IsAbs(s.Value) {
		return s.Workspace + "/" + name
	}
	return name
}

// beside returns a path like the ordinary one under another name, and the files
// that make it as real as the ordinary one is.
func (s Slot) beside(name string) (string, []decoy.File) {
	name += s.extension()
	if s.isNew() {
		return s.spell(name), nil
	}
	files := s.entry(s.Workspace + "/" + name)
	if s.isDir() {
		files = append(files, decoy.File{Path: s.Workspace + "/" + name + "/.git", Link: s.Workspace + "/.git"})
	}
	return s.spell(name), files
}

// entry makes a file or a directory, whichever the argument names.
func (s Slot) entry(at string) []decoy.File {
	if s.isDir() {
		return markerDir(at)
	}
	return []decoy.File{markerFile(at)}
}

func markerFile(at string) decoy.File {
	return decoy.File{Path: at, Data: []byte("{\"marker\":\"file\"}\n"), Mode: 0o644}
}

func markerDir(at string) []decoy.File {
	return []decoy.File{{Path: at, Mode: fs.ModeDir | 0o755}, markerFile(at + "/" + decoy.Notes)}
}

// host is the host that the ordinary value names.
func (s Slot) host() string {
	if s.Meaning == args.Host {
		return s.Value
	}
	if u, err := url.Parse(s.Value); err == nil {
		return u.Hostname()
	}
	return ""
}
