package sarif

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/owenrumney/go-sarif/v2/sarif"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// boundedResult cuts the lists of a result that is so large that it would crowd out others.
func boundedResult(f rules.Finding, r *report.Report) *sarif.Result {
	const kept = 10
	result := newResult(f, r)
	if text, _ := json.Marshal(result); len(text) <= maxResultBytes { // The real write reports an error.
		return result
	}
	parts := f.Split()
	f.Parts = parts[:min(len(parts), kept)]
	f.OtherArguments = f.OtherArguments[:min(len(f.OtherArguments), kept)]
	f.Flow = nil
	return newResult(f, r)
}

func newResult(f rules.Finding, r *report.Report) *sarif.Result {
	if f.Location.File == "" {
		f.Location.File = cmp.Or(r.Dir, ".")
	}
	result := &sarif.Result{
		Level:     new(level(f.Severity)),
		Message:   *sarif.NewTextMessage(messageOf(f)),
		Locations: []*sarif.Location{newLocation(f.Location)},
		CodeFlows: codeFlowsOf(f),
		PartialFingerprints: map[string]any{
			"primaryLocationLineHash": f.Fingerprint(),
			fingerprintKey:            f.Fingerprint(),
		},
	}
	result.Properties = propertiesOf(f, r.Dir)
	if f.Known {
		result.BaselineState = new("unchanged")
	}
	return result
}

// hasCommand reports whether the line that reproduces the finding is written. A command
// that was cut short would do something else, so it is whole or absent.
func hasCommand(f rules.Finding) bool { return f.Reproduce != "" && len(f.Reproduce) <= maxCommand }

func messageOf(f rules.Finding) string {
	lines := []string{escape(cmp.Or(f.Message, f.Rule))}
	for _, evidence := range f.Evidence[:min(len(f.Evidence), maxEvidence)] {
		lines = append(lines, "Evidence: "+escape(evidence))
	}
	if hasCommand(f) {
		lines = append(lines, "Reproduce: "+messageEscapes.Replace(safe.Line(f.Reproduce)))
	}
	return strings.Join(lines, "\n")
}

// propertiesOf returns what scripts read of a finding, and what a later scan needs to know it again.
func propertiesOf(f rules.Finding, dir string) sarif.Properties {
	properties := sarif.Properties{"confidence": f.Confidence, "severity": f.Severity}
	texts := map[string]string{
		"server":     f.Server,
		"tool":       f.Tool,
		"argument":   f.Argument,
		"subject":    f.Subject,
		"definition": f.Definition,
		"dir":        dir,
	}
	for name, text := range texts {
		if text != "" {
			properties[name] = clip(text)
		}
	}
	var others []string
	for _, name := range f.OtherArguments[:min(len(f.OtherArguments), maxSteps)] {
		others = append(others, clip(name))
	}
	if len(others) > 0 {
		properties["otherArguments"] = others
	}
	var parts []report.Part
	for _, p := range f.Split() {
		parts = append(parts, report.Stored(p))
	}
	properties["parts"] = parts[:min(len(parts), maxSteps)]
	if hasCommand(f) {
		properties["reproduce"] = f.Reproduce
	}
	if f.Provenance != nil {
		clipped := *f.Provenance
		clipped.Source = clip(clipped.Source)
		clipped.Sink = clip(clipped.Sink)
		properties["provenance"] = clipped
	}
	return properties
}

func codeFlowsOf(f rules.Finding) []*sarif.CodeFlow {
	var steps []*sarif.ThreadFlowLocation
	for _, step := range f.Flow {
		if step.Location.File != "" {
			at := newLocation(step.Location)
			at.Message = sarif.NewTextMessage(escape(cmp.Or(step.Message, "step")))
			steps = append(steps, &sarif.ThreadFlowLocation{Location: at})
		}
	}
	if len(steps) == 0 {
		return nil
	}
	if len(steps) > maxSteps {
		sink := steps[len(steps)-1]
		steps = append(steps[:maxSteps-1], sink)
	}
	return []*sarif.CodeFlow{{ThreadFlows: []*sarif.ThreadFlow{{Locations: steps}}}}
}

func newLocation(at rules.Location) *sarif.Location {
	segments := strings.Split(at.File, "/")
	for i, segment := range segments {
		// A colon would make the first segment a scheme.
		segments[i] = strings.ReplaceAll(url.PathEscape(segment), ":", "%3A")
	}
	line, column := max(at.Line, 1), max(at.Column, 1)
	return &sarif.Location{PhysicalLocation: &sarif.PhysicalLocation{
		ArtifactLocation: sarif.NewSimpleArtifactLocation(strings.Join(segments, "/")),
		Region: &sarif.Region{
			StartLine: &line, StartColumn: &column,
			EndLine: new(max(at.EndLine, line)), EndColumn: new(cmp.Or(max(at.EndColumn, 0), column+1)),
		},
	}}
}
