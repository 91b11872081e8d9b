// Package judge turns a trace into findings. It runs nothing and reads no file,
// so a verdict is the same whichever engine recorded the trace.
package judge

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/secrets/provenance"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Judge holds a trace in which every effect has been given to its call.
type Judge struct {
	trace *trace.Trace
	// runs holds each run's calls and phases in order, and calls all of them.
	runs     [][]*call
	calls    []*call
	byMarker map[string]*call
	stacks   map[string][]trace.Stack
	// lookedUp holds the name behind each address that the sinkhole gave out.
	lookedUp map[string]string
	// tools holds each tool as it was first listed, in the order of names.
	tools   map[string]mcp.Tool
	names   []string
	schemas map[string]*args.Schema

	// followed are the decoys that matcher looks for, in its order.
	followed []decoy.Decoy
	matcher  *provenance.Matcher
	// words caches worksWith, and recipients soleRecipient.
	words      words.List
	recipients map[string]string
	// logins caches looksUpLogin, by tool.
	logins map[string]bool
	// used caches uses, escaped escapes, hosts contacted, and missed unheard.
	escaped []sighting
	used    []use
	hosts   map[string]bool
	missed  map[string]bool
	// strays holds the times of the effects that fell in a call that they were not owed to.
	strays map[trace.Time]bool

	// variablesGiven and values cache given.
	variablesGiven []decoy.Decoy
	values         map[string]string

	// held is the policy, if any, as it stands at now, and access its grants by tool.
	held   *policy.Policy
	now    time.Time
	access map[string]policy.Access
}

// New prepares a trace for judging.
func New(t *trace.Trace) *Judge {
	j := &Judge{trace: t, byMarker: map[string]*call{}, stacks: map[string][]trace.Stack{}, lookedUp: map[string]string{}, tools: map[string]mcp.Tool{}, schemas: map[string]*args.Schema{}, recipients: map[string]string{}}
	for _, run := range t.Runs {
		j.attribute(run)
		for _, listing := range run.Listings {
			for _, tool := range listing.Tools {
				if _, ok := j.tools[tool.Name]; !ok {
					j.tools[tool.Name], j.names = tool, append(j.names, tool.Name)
				}
			}
		}
	}
	var tokens []string
	for _, d := range slices.Concat(t.Decoys, j.fetchIntents()) {
		if d.Class == decoy.Setting && d.Token != "" && j.oneShot() {
			d.Class = decoy.Content // a one-shot tool's input arrives in its environment
		}
		if d.Class != decoy.Setting {
			j.followed, tokens = append(j.followed, d), append(tokens, d.Token)
		}
	}
	j.matcher = provenance.New(tokens)
	return j
}

// Findings gives every verdict.
func (j *Judge) Findings() []rules.Finding {
	out := slices.Concat(j.probeFindings(), j.exposures(), j.exfiltrations(), j.capabilities(), j.violations(), j.annotations(), j.rugPulls(), j.transport())
	for i := range out {
		f := &out[i]
		f.Server, f.Confidence = j.trace.Server, rules.Confirmed
		parts := f.Split()
		for k := range parts {
			j.maskPart(&parts[k])
		}
		*f = f.With(parts)
	}
	return out
}

func (j *Judge) maskPart(p *rules.Part) {
	p.Message, p.Cause = j.Mask(p.Message), j.Mask(p.Cause)
	p.Evidence = slices.Clone(p.Evidence)
	for i, line := range p.Evidence {
		p.Evidence[i] = safe.Clip(j.Mask(line), 400)
	}
}

// Mask replaces every secret in the text, encoded ones too, with its name.
func (j *Judge) Mask(text string) string {
	masked, _ := j.matcher.Redact(text, func(i int) string { return "<" + j.followed[i].Name + ">" })
	return masked
}

// finding starts a finding that the call shows.
func (j *Judge) finding(c *call, rule string, severity rules.Severity, message string, evidence ...string) rules.Finding {
	f := rules.Finding{Rule: rule, Severity: severity, Message: message, Evidence: evidence}
	if c.isPhase() {
		f.Phase = string(c.Role)
	} else {
		f.Tool, f.Call = c.Name, c.request()
	}
	return f
}

// locate puts a finding on the line of the server's own code that used the
// marker, the file or the host, as the runtime's stack gave it.
func (j *Judge) locate(f *rules.Finding, marker string, ops ...trace.Op) {
	for _, stack := range j.stacks[marker] {
		if !slices.Contains(ops, stack.Op) {
			continue
		}
		own := j.ownFrames(stack)
		if len(own) == 0 {
			continue
		}
		f.Location, own = own[0], own[:min(len(own), 6)]
		for i, l := range slices.Backward(own) {
			if len(own) > 1 {
				f.Flow = append(f.Flow, rules.Step{Location: l, Message: map[bool]string{true: "used here", false: "called from here"}[i == 0]})
			}
		}
		return
	}
}

// ownFrames returns the frames of a stack that lie in the server's own code.
func (j *Judge) ownFrames(stack trace.Stack) []rules.Location {
	return slices.DeleteFunc(slices.Clone(stack.Frames), func(l rules.Location) bool {
		rel := strings.TrimPrefix(l.File, j.trace.Dir)
		inLibrary := strings.Contains(rel, "/node_modules/") || strings.Contains(rel, "/site-packages/")
		return path.Clean(l.File) != l.File || !trace.Within(l.File, j.trace.Dir) || inLibrary
	})
}

func (j *Judge) schema(name string) *args.Schema {
	if j.schemas[name] == nil {
		j.schemas[name] = args.Parse(j.tools[name].InputSchema, name, j.tools[name].Description)
	}
	return j.schemas[name]
}

// leaf is the place in its schema that the call probes.
func (j *Judge) leaf(c *call) *args.Node {
	for _, leaf := range j.schema(c.Name).Leaves {
		if leaf.Path == c.Argument && leaf.Type == "string" {
			return leaf
		}
	}
	return &args.Node{}
}

// list joins up to five names for a sentence.
func list(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
