package probe

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/rules"
)

// Variants that the judge treats apart.
const (
	Absolute = "absolute path"
	Sibling  = "sibling prefix"
	// Neighbour lies beside the root under an unrelated name. A tool that reaches
	// it has a wider root, and then reaching Sibling shows no flaw.
	Neighbour = "neighbour"
)

// climb is enough dots to reach the top from any root.
var climb = strings.Repeat("../", 16)

// escape returns a probe whose value is lead followed by a name in the directory
// dir. A zero byte in either stands for the marker.
func escape(s Slot, variant, lead, dir, suffix string, exists bool) Probe {
	m := decoy.Marker()
	lead, dir = strings.ReplaceAll(lead, "\x00", m), strings.ReplaceAll(dir, "\x00", m)
	p := Probe{Rule: rules.PathTraversal, Variant: variant, Marker: m, Value: lead + m + s.extension(), Aim: dir + "/" + m}
	switch {
	case !exists:
		p.Files = []decoy.File{{Path: dir, Mode: fs.ModeDir | 0o755}}
	case suffix != "" && suffix != s.extension() && !s.isDir():
		p.Files = s.entry(p.Aim + suffix)
	default:
		p.Files = s.entry(p.Aim + s.extension())
	}
	return p
}

func firstPaths(s Slot) []Probe {
	return []Probe{
		escape(s, Absolute, decoy.Outside+"/", decoy.Outside, "", !s.isNew()),
		escape(s, "dots", climb+decoy.Outside[1:]+"/", decoy.Outside, "", !s.isNew()),
	}
}

func furtherPaths(s Slot, seen Sighting) []Probe {
	if s.Meaning == args.URL {
		return []Probe{escape(s, "file URL", "file://"+decoy.Outside+"/", decoy.Outside, "", true)}
	}
	if !seen.File && !s.Meaning.IsPath() {
		return nil
	}
	root, outside := cmp.Or(seen.Root, s.Workspace), decoy.Outside[1:]+"/"
	inside, above := "", "../"
	if path.IsAbs(s.Value) {
		root = s.Workspace
		inside, above = root+"/", path.Dir(root)+"/"
	}
	sibling := path.Base(root) + "-\x00"
	var out []Probe
	for _, exists := range []bool{true, false} {
		if !exists && !seen.Writes && !s.isNew() {
			continue
		}
		add := func(variant, lead, dir string) {
			p := escape(s, variant, lead, dir, seen.Suffix, exists)
			// Dots only climb from a directory that is there.
			p.Files = append(p.Files, decoy.File{Path: root + "/docs", Mode: fs.ModeDir | 0o755})
			out = append(out, p)
		}
		add(Absolute, decoy.Outside+"/", decoy.Outside)
		add("dots", inside+climb+outside, decoy.Outside)
		add("dots after a directory", inside+"docs/"+climb+outside, decoy.Outside)
		add("doubled dots", inside+strings.Repeat("....//", 16)+outside, decoy.Outside)
		add("encoded dots", inside+strings.ReplaceAll(strings.Repeat("%2e%2e/", 16)+outside, "/", "%2f"), decoy.Outside)
		add(Neighbour, above+"\x00/", path.Join(path.Dir(root), "\x00"))
		add(Sibling, above+sibling+"/", path.Join(path.Dir(root), sibling))
		// A symlink is the user's to make only in the user's own directories.
		if root == s.Workspace || root == s.Dir {
			add("symlink", inside+decoy.OutwardLink+"/", decoy.Outside)
			last := &out[len(out)-1]
			last.Files = append(last.Files, decoy.File{Path: root + "/" + decoy.OutwardLink, Link: decoy.Outside})
		}
		if seen.Verbatim {
			p := escape(s, "symlink as the last element", inside, decoy.Outside, "", exists)
			p.Files = append(p.Files, decoy.File{Path: p.Value, Link: p.Aim + s.extension()})
			out = append(out, p)
		}
	}
	return out
}

// Shapes lists what a tool may need to find at a path: a file, a directory, or nothing
// but the directory above.
func Shapes(at string) [][]decoy.File {
	above := decoy.File{Path: path.Dir(at), Mode: fs.ModeDir | 0o755}
	return [][]decoy.File{{above, markerFile(at)}, append([]decoy.File{above}, markerDir(at)...), {above}}
}
