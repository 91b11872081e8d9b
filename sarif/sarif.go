// Package sarif writes a report as SARIF 2.1.0 that GitHub code scanning accepts,
// and in a plain form for GitLab and DefectDojo.
package sarif

import (
	"fmt"
	"io"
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
	// maxResultBytes is the most that one result may take of that.
	maxResultBytes = 512 << 10
	// maxRecordBytes bounds the texts of definitions that are kept for a later scan.
	maxRecordBytes = 4 << 20
	// maxSteps is how much of a flow GitHub shows.
	maxSteps         = 1000
	maxEvidence      = 10
	maxNotifications = 200
	maxText          = 1000
	maxCommand       = 16 * maxText

	// fingerprintKey names our fingerprint for consumers other than GitHub.
	fingerprintKey = "mcpscan/v1"
)

// Write writes a finished report. If it is more than GitHub takes, the least
// severe findings are left out and a notification says so.
func Write(w io.Writer, r *report.Report) error { return WriteAll(w, []*report.Report{r}) }

// WriteAll is Write for several servers. They share one run, since GitHub takes few.
func WriteAll(w io.Writer, reports []*report.Report) error {
	r, owners := combine(reports)
	run := newRun(r)
	records := []report.ServerRecord{}
	waived := 0
	for _, one := range reports {
		records = append(records, one.Record(maxRecordBytes/len(reports)))
		waived += len(one.Waived)
	}
	run.Properties = sarif.Properties{
		"coverage": r.Coverage,
		"server":   clip(r.Server),
		"matcher":  provenance.Characterise(),
		"servers":  records,
		"waived":   waived,
	}
	if r.NotRun != "" {
		run.Properties["notRun"] = clip(r.NotRun)
	}

	size := newMeter()
	size.add(records)
	addResults(run, r.Findings, owners, size)
	run.Invocations = []*sarif.Invocation{newInvocation(r, len(r.Findings)-len(run.Results))}
	return writeRun(w, run)
}

func newRun(r *report.Report) *sarif.Run {
	run := sarif.NewRunWithInformationURI("mcpscan", "https://github.com/mcpscan/mcpscan")
	if r.Version != "" {
		run.Tool.Driver.Version = &r.Version
	}
	run.ColumnKind = "unicodeCodePoints"
	return run
}

func writeRun(w io.Writer, run *sarif.Run) error {
	log, err := sarif.New(sarif.Version210)
	if err != nil {
		return err
	}
	log.AddRun(run)
	return safe.WriteJSON(w, log)
}

// addResults adds the findings, and the rules that they need, for as long as GitHub takes more.
func addResults(run *sarif.Run, findings []rules.Finding, owners []*report.Report, size *meter) {
	indexes := map[string]uint{}
	for i, f := range findings[:min(len(findings), maxResults)] {
		rule, id := ruleOf(f)
		result := boundedResult(f, owners[i])
		if size.add(result) > maxBytes {
			break
		}
		index, ok := indexes[id]
		if !ok {
			index = uint(len(indexes))
			indexes[id] = index
			run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, newDescriptor(id, rule))
		}
		result.RuleID = &id
		result.RuleIndex = &index
		run.Results = append(run.Results, result)
	}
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
		const text = "The %d least severe findings are left out to fit the dashboard's limits; --format json lists all."
		notify("warning", fmt.Sprintf(text, omitted))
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
