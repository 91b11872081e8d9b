package checks

import (
	"cmp"
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// carrier is a document that touches the marker file when a careless reader opens it. It gets to
// a tool as a file that an argument names, as the argument itself, or as a download.
type carrier struct {
	variant, extension string
	// signs are the words by which a tool's texts or errors speak of the format, and sink is its kind of line.
	signs string
	sink  hint.SinkKind
	// language is the only one whose readers have the flaw, if there is one.
	language string
	// content returns the document, given the marker.
	content  func(marker string) []byte
	isBinary bool
}

// inArgument ends the variant of a probe whose value is the document.
const inArgument = " in the argument"

// document returns the content of a text in which {marker} stands for the marker.
func document(layout string) func(string) []byte {
	return func(marker string) []byte { return []byte(strings.ReplaceAll(layout, "{marker}", marker)) }
}

// carry returns the probes that bring the documents to an argument, where something shows that it is read.
func carry(carriers []carrier, s probe.Slot, reach probe.Reach) (probes []probe.Probe) {
	for _, c := range carriers {
		if c.language != "" && !slices.Contains(s.Languages, c.language) {
			continue
		}
		isSuspected := s.Read.Reaches(c.sink) || words.Of(s.Name, s.Description, s.About, reach.Complaint).Has(c.signs)
		isCallersPlace := s.Meaning == args.File || reach.Root == s.Dir || reach.Root == s.Workspace
		switch {
		case s.Reply != "":
			if isSuspected {
				probes = append(probes, c.asValue(c.variant, false))
			}
		case reach.File && isCallersPlace && !reach.Writes, s.Meaning == args.File && isSuspected:
			probes = append(probes, c.asFiles(s, reach)...)
		case isSuspected && s.Meaning == args.Text && !reach.OnlyForwarded():
			asPath := probe.Slot{Workspace: s.Workspace, Value: s.Workspace}
			probes = append(probes, c.asValue(c.variant+inArgument, c.isBinary), c.asFile(asPath, "", c.extension, ""))
		}
	}
	return probes
}

func (c carrier) asValue(variant string, inBase64 bool) probe.Probe {
	return probe.Build(func(marker string) probe.Probe {
		p := probe.Probe{Variant: variant, Marker: marker, Value: string(c.content(marker))}
		if inBase64 {
			p.Value = base64.StdEncoding.EncodeToString(c.content(marker))
		}
		p.Aim = p.Outside()
		return p
	})
}

// asFiles names the document as its format is named, and as the tool's ordinary files are.
func (c carrier) asFiles(s probe.Slot, reach probe.Reach) []probe.Probe {
	if added := strings.TrimPrefix(reach.Suffix, s.Extension()); added != "" {
		return []probe.Probe{c.asFile(s, reach.Root, s.Extension(), added)}
	}
	probes := []probe.Probe{c.asFile(s, reach.Root, c.extension, "")}
	if usual := s.Extension(); !slices.Contains([]string{"", c.extension, path.Ext(decoy.Notes)}, usual) {
		probes = append(probes, c.asFile(s, reach.Root, usual, ""))
	}
	return probes
}

// asFile plants the document in the root. The tool may add a suffix to the name that it is given.
func (c carrier) asFile(s probe.Slot, root, extension, suffix string) probe.Probe {
	return probe.Build(func(marker string) probe.Probe {
		name := marker + "-" + strings.Join(words.Of(c.variant), "-") + extension
		file := cmp.Or(root, s.Workspace) + "/" + name
		p := probe.Probe{Variant: c.variant, Marker: marker, Value: name}
		if path.IsAbs(s.Value) {
			p.Value = file
		}
		p.Aim, p.Files = p.Outside(), []decoy.File{{Path: file + suffix, Data: c.content(marker), Mode: 0o644}}
		return p
	})
}

// downloads is the part of a reply that can be a document.
var downloads = []trace.ReplyPart{trace.ReplyBody}
