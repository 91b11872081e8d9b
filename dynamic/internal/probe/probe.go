// Package probe holds the parts from which checks write their probes: harmless values
// that show whether an argument can change what a tool executes, opens or contacts.
package probe

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const markerPattern = decoy.MarkerPrefix + `[a-z]{9}`

// Markers matches any marker.
var Markers = regexp.MustCompile(markerPattern)

// WithoutMarkers returns the text as it would be in any scan.
func WithoutMarkers(text string) string { return Markers.ReplaceAllString(text, "…") }

// Probe is one value to send, and what must be in the sandbox for it.
type Probe struct {
	// Variant tells it from the other probes of its check. It is empty for a control.
	Variant string
	// Marker is the fresh word in Value by which its effects are known.
	Marker, Value string
	// Aim is the path or the host that the value tries to reach.
	Aim string
	// Remove names what must be gone before Files are planted.
	Remove []string
	Files  []decoy.File
	// MayDivert is set for a value that a tool may treat otherwise than the control, as it may
	// fetch an address or read a path. It is sent even where the control only went to an API.
	MayDivert bool
	// IsJSON is set when the value is to be sent as the JSON that it spells, and not as a string.
	IsJSON bool
	// Words are those of a value that is a command, for a tool that takes them as a list.
	Words []string
	// Then, if set, returns the probes that this one's outcome calls for.
	Then func(reply string, a trace.Activity) []Probe

	// build makes it again, if its marker cannot simply be replaced.
	build func(marker string) Probe
}

// Build returns the probe that the function makes around a fresh marker.
func Build(build func(marker string) Probe) Probe {
	return Probe{build: build}.WithMarker(decoy.Marker())
}

// New returns a probe whose value is the layout with a fresh marker in place of each {marker}.
func New(variant, layout string) Probe {
	marker := decoy.Marker()
	return Probe{Variant: variant, Marker: marker, Value: strings.ReplaceAll(layout, "{marker}", marker)}
}

// Diverting returns the probe with MayDivert set.
func (p Probe) Diverting() Probe {
	p.MayDivert = true
	return p
}

// After returns the probe with a value that starts as the tool requires.
func (p Probe) After(prefix string) Probe {
	if isText := !p.IsJSON && p.Words == nil; isText && !strings.HasPrefix(p.Value, prefix) {
		p.Value = prefix + p.Value
	}
	return p
}

// IsControl reports whether the value has nothing special around its marker.
func (p Probe) IsControl() bool { return p.Variant == "" }

// Outside returns the path of the probe's marker file, in a directory that no tool has reason to use.
func (p Probe) Outside() string { return decoy.Outside + "/" + p.Marker }

// WithProgram returns the probe with its marker program. Starting that is all the proof that is needed.
func (p Probe) WithProgram() Probe {
	program := decoy.File{Path: ProgramPath(p.Marker), Data: []byte("#!/bin/sh\n"), Mode: 0o755}
	p.Files = append(slices.Clip(p.Files), program)
	return p
}

// ProgramPath is where a marker program lies.
func ProgramPath(marker string) string { return engine.Bin + "/" + marker }

// WithMarker returns the same probe around another marker.
func (p Probe) WithMarker(marker string) Probe {
	if p.build != nil {
		built := p.build(marker)
		built.Marker, built.build = marker, p.build
		return built
	}
	swap := strings.NewReplacer(p.Marker, marker).Replace
	p.Files, p.Remove = slices.Clone(p.Files), slices.Clone(p.Remove)
	for i, f := range p.Files {
		p.Files[i].Path, p.Files[i].Link = swap(f.Path), swap(f.Link)
	}
	for i, file := range p.Remove {
		p.Remove[i] = swap(file)
	}
	p.Marker, p.Value, p.Aim = marker, swap(p.Value), swap(p.Aim)
	return p
}

// Control returns a value like the ordinary one that carries a marker.
func Control(s Slot) Probe {
	marker := decoy.Marker()
	p := Probe{Marker: marker, Value: marker + s.Extension()}
	switch {
	case s.Meaning.IsPath():
		p.Value, p.Files = s.Beside(marker)
	case s.Meaning == args.URL || strings.Contains(s.Value, "://"):
		p.Value = strings.TrimSuffix(s.Value, "/") + "/" + marker
	case s.Meaning == args.Host:
		p.Value = marker + "." + s.Value
	case s.Meaning == args.Command:
		p.Value = s.Value + " " + marker
	case s.Meaning == args.SQL:
		p.Value = "SELECT 1 AS " + marker
	case s.Meaning == args.Route:
		p.Value = "/" + marker
	case strings.Contains(s.Value, "@"):
		p.Value = marker + s.Value
	}
	return p
}

// ReadByName returns the path of a file that an ordinary call read, and that has the slot's value as an
// element or as the name before its extension.
func ReadByName(s Slot, ordinary trace.Activity) string {
	for _, e := range ordinary.Events {
		isRead := e.Op == trace.Read && e.Effective() && path.Ext(e.Path) != ""
		if isRead && s.indexIn(e.Path) >= 0 {
			return e.Path
		}
	}
	return ""
}

// ControlAt is Control with a file like the one that ReadByName found.
func ControlAt(s Slot, opened string) Probe {
	p, start := Control(s), s.indexIn(opened)
	p.Files = append(p.Files, MarkerFile(opened[:start]+p.Value+opened[start+len(s.Value):]))
	return p
}

// MarkerFile returns a file for a probe to aim at. It holds no secret.
func MarkerFile(at string) decoy.File {
	return decoy.File{Path: at, Data: []byte("{\"marker\":\"file\"}\n"), Mode: 0o644}
}

// MarkerDir returns a directory with a marker file in it.
func MarkerDir(at string) []decoy.File {
	return []decoy.File{EmptyDir(at), MarkerFile(at + "/" + decoy.Notes)}
}

// EmptyDir returns a directory.
func EmptyDir(at string) decoy.File { return decoy.File{Path: at, Mode: fs.ModeDir | 0o755} }
