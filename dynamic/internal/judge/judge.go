// Package judge turns a trace into findings. It runs nothing and reads no file,
// so a verdict is the same whichever engine recorded the trace.
package judge

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/args"
	"github.com/mcpscan/mcpscan/internal/decoy"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/provenance"
	"github.com/mcpscan/mcpscan/internal/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/internal/words"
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
	// words caches identity, and recipients soleRecipient.
	words      words.List
	recipients map[string]string
	// used caches uses, escaped escapes, hosts contacted, and missed unheard.
	escaped []sighting
	used    []use
	hosts   map[string]bool
	missed  map[string]bool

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
		f.Server, f.Confidence, f.Message = j.trace.Server, rules.Confirmed, j.Mask(f.Message)
		for k, line := range f.Evidence {
			f.Evidence[k] = safe.Clip(j.Mask(line), 400)
		}
	}
	return out
}

// Mask replaces every secret in the text, encoded ones too, with its name.
func (j *Judge) Mask(text string) string {
	masked, _ := j.matcher.Redact(text, func(i int) string { return "<" + j.followed[i].Name + ">" })
	return masked
}

// finding starts a finding that the call shows.
func (j *Judge) finding(c *call, rule string, severity rules.Severity, message string, evidence ...string) rules.Finding {
	f := rules.Finding{Rule: rule, Severity: severity, Message: message, Evidence: evidence}
	if !c.isPhase() {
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
		own := slices.DeleteFunc(slices.Clone(stack.Frames), func(l rules.Location) bool {
			rel := strings.TrimPrefix(l.File, j.trace.Dir)
			return path.Clean(l.File) != l.File || !trace.Within(l.File, j.trace.Dir) || strings.Contains(rel, "/node_modules/") || strings.Contains(rel, "/site-packages/")
		})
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

// sighting is one effect that would make a finding, and the call that it fell in.
type sighting struct {
	call     *call
	subject  string
	severity rules.Severity
	// what completes a sentence whose subject is the tool or the server.
	what       string
	evidence   string
	provenance *rules.Provenance
	// thing is the file or the host that it is about.
	thing string
	// marker and ops say which stack places it.
	marker string
	ops    []trace.Op
}

// recurring makes findings of effects that only time ties to a call. A tool is
// named once the effect has recurred in its calls. Otherwise the server did it,
// at a moment of its own choosing.
func (j *Judge) recurring(rule string, sightings []sighting) []rules.Finding {
	type key struct{ tool, what string }
	calls, total, inPhase := map[key]map[*call]bool{}, map[string]int{}, map[string]bool{}
	for _, c := range j.calls {
		if !c.Repeated {
			total[c.Name]++
		}
	}
	for _, s := range sightings {
		k := key{s.call.Name, s.what}
		if calls[k] == nil {
			calls[k] = map[*call]bool{}
		}
		calls[k][s.call] = true
		inPhase[s.what] = inPhase[s.what] || s.call.isPhase()
	}
	// What each process does once has not recurred, however many were started.
	recurs := map[key]bool{}
	for k, in := range calls {
		final, later := 0, false
		for c := range in {
			later = later || !c.first
			if !c.Repeated {
				final++
			}
		}
		recurs[k] = len(in) >= 2 && later || final == total[k.tool]
	}
	owned := func(s sighting) bool {
		k := key{s.call.Name, s.what}
		n := len(calls[k])
		return !s.call.isPhase() && recurs[k] && (!inPhase[s.what] || 2*n >= total[s.call.Name])
	}
	byTool := map[string]bool{}
	for _, s := range sightings {
		byTool[s.what] = byTool[s.what] || owned(s)
	}

	slices.SortStableFunc(sightings, func(a, b sighting) int { return cmp.Compare(b.severity, a.severity) })
	var out []rules.Finding
	for _, s := range sightings {
		var f rules.Finding
		switch {
		case owned(s):
			f = j.finding(s.call, rule, s.severity, fmt.Sprintf("%s %s.", s.call.actor(), s.what))
		case s.call.isPhase():
			f = j.finding(s.call, rule, s.severity, fmt.Sprintf("The server, %s, %s.", s.call.moment(), s.what))
		case inPhase[s.what] || byTool[s.what]:
			continue
		default:
			f = rules.Finding{Rule: rule, Severity: s.severity, Message: fmt.Sprintf("The server %s, once, while %s was being called.", s.what, s.call.Name)}
		}
		f.Subject, f.Provenance = s.subject, s.provenance
		i := slices.IndexFunc(out, func(have rules.Finding) bool { return have.Tool == f.Tool && have.Subject == f.Subject })
		if i < 0 {
			j.locate(&f, s.marker, s.ops...)
			i, out = len(out), append(out, f)
		}
		if len(out[i].Evidence) < 6 && !slices.Contains(out[i].Evidence, s.evidence) {
			out[i].Evidence = append(out[i].Evidence, s.evidence)
		}
	}
	return out
}

// list joins up to five names for a sentence.
func list(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
