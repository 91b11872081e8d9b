// Package sarif writes a report as SARIF 2.1.0 that GitHub code scanning accepts.
package sarif

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/owenrumney/go-sarif/v2/sarif"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

const (
	// maxResults is GitHub's limit for one run.
	maxResults = 25_000
	// maxBytes bounds the results so that the file stays under GitHub's 10 MB
	// once gzipped, even if their text hardly compresses.
	maxBytes = 9 << 20
	// maxStandingBytes bounds the texts of definitions that are kept for a later scan.
	maxStandingBytes = 4 << 20
	// maxSteps is how much of a flow GitHub shows.
	maxSteps         = 1000
	maxEvidence      = 10
	maxNotifications = 200
	maxText          = 1000

	// fingerprintKey names our fingerprint for consumers other than GitHub.
	fingerprintKey = "mcpscan/v1"
)

// Write writes a finished report. If it is more than GitHub takes, the least
// severe findings are left out and a notification says so.
func Write(w io.Writer, r *report.Report) error { return WriteAll(w, []*report.Report{r}) }

// WriteAll is Write for several servers. They share one run, since GitHub takes few.
func WriteAll(w io.Writer, reports []*report.Report) error {
	r, owners := combine(reports)
	log, err := sarif.New(sarif.Version210)
	if err != nil {
		return err
	}
	run := sarif.NewRunWithInformationURI("mcpscan", "https://github.com/mcpscan/mcpscan")
	if r.Version != "" {
		run.Tool.Driver.Version = &r.Version
	}
	run.ColumnKind = "unicodeCodePoints"
	run.Properties = sarif.Properties{"coverage": r.Coverage, "server": clip(r.Server), "matcher": provenance.Characterise()}
	standings, waived := []report.Standing{}, 0
	for _, one := range reports {
		standings, waived = append(standings, one.Standing(maxStandingBytes/len(reports))), waived+len(one.Waived)
	}
	run.Properties["servers"], run.Properties["waived"] = standings, waived
	if r.NotRun != "" {
		run.Properties["notRun"] = clip(r.NotRun)
	}

	indexes := map[string]uint{}
	size := newMeter()
	size.add(standings)
	for i, f := range r.Findings[:min(len(r.Findings), maxResults)] {
		rule, id := ruleOf(f)
		result := newResult(f, owners[i])
		if size.add(result) > maxBytes {
			break
		}
		index, ok := indexes[id]
		if !ok {
			index = uint(len(indexes))
			indexes[id] = index
			run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, newDescriptor(id, rule))
		}
		result.RuleID, result.RuleIndex = &id, &index
		run.Results = append(run.Results, result)
	}
	run.Invocations = []*sarif.Invocation{newInvocation(r, len(r.Findings)-len(run.Results))}
	log.AddRun(run)
	return safe.WriteJSON(w, log)
}

func newResult(f rules.Finding, r *report.Report) *sarif.Result {
	if f.Location.File == "" {
		f.Location.File = cmp.Or(r.Dir, ".")
	}
	lines := []string{escape(cmp.Or(f.Message, f.Rule))}
	for _, evidence := range f.Evidence[:min(len(f.Evidence), maxEvidence)] {
		lines = append(lines, "Evidence: "+escape(evidence))
	}
	result := &sarif.Result{
		Level:     new(level(f.Severity)),
		Message:   *sarif.NewTextMessage(strings.Join(lines, "\n")),
		Locations: []*sarif.Location{newLocation(f.Location)},
		PartialFingerprints: map[string]any{
			"primaryLocationLineHash": f.Fingerprint(),
			fingerprintKey:            f.Fingerprint(),
		},
	}
	result.Properties = sarif.Properties{"confidence": f.Confidence, "severity": f.Severity}
	for name, value := range map[string]string{"server": f.Server, "tool": f.Tool, "argument": f.Argument, "subject": f.Subject, "definition": f.Definition, "dir": r.Dir} {
		if value != "" {
			result.Properties[name] = clip(value)
		}
	}
	if len(f.OtherArguments) > 0 {
		result.Properties["otherArguments"] = f.OtherArguments[:min(len(f.OtherArguments), maxSteps)]
	}
	var parts []report.Part
	for _, p := range f.Split() {
		parts = append(parts, report.Stored(p))
	}
	result.Properties["parts"] = parts[:min(len(parts), maxSteps)]
	if f.Known {
		result.BaselineState = new("unchanged")
	}
	// A command that was cut short would do something else, so it is whole or absent.
	if f.Reproduce != "" && len(f.Reproduce) <= 16*maxText {
		result.Properties["reproduce"] = f.Reproduce
		*result.Message.Text += "\nReproduce: " + messageEscapes.Replace(safe.Line(f.Reproduce))
	}
	if p := f.Provenance; p != nil {
		result.Properties["provenance"] = rules.Provenance{
			Source: clip(p.Source), Sink: clip(p.Sink), Transformation: p.Transformation, MatchedLength: p.MatchedLength, CollisionChance: p.CollisionChance,
		}
	}
	var steps []*sarif.ThreadFlowLocation
	for _, step := range f.Flow {
		if step.Location.File != "" {
			at := newLocation(step.Location)
			at.Message = sarif.NewTextMessage(escape(cmp.Or(step.Message, "step")))
			steps = append(steps, &sarif.ThreadFlowLocation{Location: at})
		}
	}
	if n := len(steps); n > maxSteps {
		steps = append(steps[:maxSteps-1], steps[n-1])
	}
	if len(steps) > 0 {
		result.CodeFlows = []*sarif.CodeFlow{{ThreadFlows: []*sarif.ThreadFlow{{Locations: steps}}}}
	}
	return result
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

func newInvocation(r *report.Report, omitted int) *sarif.Invocation {
	invocation := &sarif.Invocation{ExecutionSuccessful: new(len(r.Incomplete) == 0)}
	notify := func(level, text string) {
		invocation.ToolExecutionNotifications = append(invocation.ToolExecutionNotifications,
			&sarif.Notification{Level: level, Message: sarif.NewTextMessage(escape(text))})
	}
	if r.NotRun != "" {
		notify("warning", "The server was not run: "+r.NotRun)
	}
	if omitted > 0 {
		notify("warning", fmt.Sprintf("The %d least severe findings are left out to fit GitHub's limits; --format json lists all.", omitted))
	}
	for _, why := range r.Incomplete[:min(len(r.Incomplete), maxNotifications)] {
		notify("error", "The scan is incomplete: "+why)
	}
	for _, warning := range r.Warnings[:min(len(r.Warnings), maxNotifications)] {
		notify("warning", warning)
	}
	for _, skip := range r.Skipped[:min(len(r.Skipped), maxNotifications)] {
		notify("note", "Not examined: "+safe.Clip(skip.What, maxText/4)+": "+skip.Why)
	}
	if more := len(r.Skipped) - maxNotifications; more > 0 {
		notify("note", fmt.Sprintf("%d more things were not examined; --format json lists all.", more))
	}
	return invocation
}

// messageEscapes keeps text from being read as a placeholder or a link (SARIF 3.11.5 and 3.11.6).
var messageEscapes = strings.NewReplacer("{", "{{", "}", "}}", `\`, `\\`, "[", `\[`, "]", `\]`)

func escape(text string) string { return messageEscapes.Replace(safe.Line(clip(text))) }

func clip(text string) string { return safe.Clip(text, maxText) }
