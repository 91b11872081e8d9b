package sarif

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/owenrumney/go-sarif/v2/sarif"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// GitLab's limits. It drops a result whose message is longer, and refuses a file over 10 MB.
const (
	maxPlainResults = 5000
	maxPlainMessage = 2048
	maxPlainBytes   = 8 << 20
)

// WritePlain writes the SARIF that GitLab and DefectDojo read well. They show a message as it stands,
// without undoing SARIF's escapes. GitLab also takes the results of one rule on one line for a single
// finding, so here each result has a rule id of its own.
func WritePlain(w io.Writer, reports []*report.Report) error {
	r, owners := combine(reports)
	run := newRun(r)
	var size byteCount
	for i, f := range r.Findings[:min(len(r.Findings), maxPlainResults)] {
		rule, result := plainResult(f, owners[i])
		if err := safe.WriteJSON(&size, asNestedAsInALog(rule, result)); err != nil {
			return err
		}
		if size > maxPlainBytes {
			break
		}
		result.RuleIndex = new(uint(i))
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, rule)
		run.Results = append(run.Results, result)
	}
	run.Invocations = []*sarif.Invocation{newInvocation(r, len(r.Findings)-len(run.Results))}
	return writeRun(w, run)
}

type byteCount int

func (n *byteCount) Write(data []byte) (int, error) {
	*n += byteCount(len(data))
	return len(data), nil
}

// asNestedAsInALog makes values take no less indentation than they will in the file.
func asNestedAsInALog(values ...any) any { return [][][][][][]any{{{{{values}}}}} }

func plainResult(f rules.Finding, owner *report.Report) (*sarif.ReportingDescriptor, *sarif.Result) {
	rule, id := ruleOf(f)
	descriptor := newDescriptor(id, rule)
	descriptor.ID = rule.ID + "/" + f.Fingerprint()[:16]
	descriptor.Help.Markdown = nil
	tags := []string{"mcp"}
	for _, cwe := range rule.CWE {
		tags = append(tags, fmt.Sprintf("cwe-%d", cwe))
	}
	descriptor.Properties["tags"] = tags

	f.Location.File = cmp.Or(f.Location.File, owner.Dir, ".")
	result := &sarif.Result{
		RuleID:       &descriptor.ID,
		Level:        new(level(f.Severity)),
		Message:      *sarif.NewTextMessage(plainMessage(f, rule)),
		Locations:    []*sarif.Location{newLocation(f.Location)},
		Fingerprints: map[string]any{fingerprintKey: f.Fingerprint()},
	}
	if f.Severity == rules.Info {
		result.Rank = new(float32(1)) // GitLab would take a note for low.
	}
	return descriptor, result
}

// liveMarkup matches what Markdown could make a link, an image, a tag or a mention of.
var liveMarkup = regexp.MustCompile(`\]\(|\[\[|<|@|://|(?i:www\.)`)

// plainMessage is a sentence and an indented block, which read the same as text and as Markdown.
// What a server wrote stays in the block, where it is never markup.
func plainMessage(f rules.Finding, rule rules.Rule) string {
	const indent = "\n    "
	line := func(text string) string { return safe.Clip(safe.Line(clip(text)), maxPlainMessage/3) }
	lead := line(cmp.Or(f.Message, rule.Title))
	var block []string
	if liveMarkup.MatchString(lead) {
		lead, block = rule.Title+".", []string{lead}
	}
	room := maxPlainMessage - 1 - utf8.RuneCountInString(strings.Join(append([]string{lead}, block...), indent))
	// fitting returns the line if it fits whole.
	fitting := func(text string) []string {
		length := utf8.RuneCountInString(indent + text)
		if length > room {
			return nil
		}
		room -= length
		return []string{text}
	}
	var command []string
	if f.Reproduce != "" {
		command = fitting("Reproduce: " + safe.Line(f.Reproduce))
	}
	if len(f.Flow) > 0 && f.Flow[0].Location.File != "" {
		source := f.Flow[0].Location
		block = append(block, fitting(line(fmt.Sprintf("Comes from: %s:%d", source.File, source.Line)))...)
	}
	for _, evidence := range f.Evidence[:min(len(f.Evidence), maxEvidence)] {
		block = append(block, fitting("Evidence: "+line(evidence))...)
	}
	block = slices.Concat(block, command)
	if len(block) == 0 {
		return lead
	}
	return lead + "\n" + indent + strings.Join(block, indent)
}
