package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/mcpscan/mcpscan/internal/text/safe"
)

// Change is one difference between two policies.
type Change struct {
	// Key is a tool's name or another key of the pins. It is empty for the server.
	Key string
	// Text says it in a reviewer's words.
	Text string
	// Gained is what it may newly do.
	Gained Grants
	// Digests are those of a definition that is new or has changed.
	Digests []string
	// Narrows is set when it only takes something away.
	Narrows bool
}

// symbolicPlace gives each variable a place of its own, to compare portable entries.
var symbolicPlace = Place{
	Workspace: "/\x00workspace",
	Home:      "/\x00home",
	Project:   "/\x00project",
	Getenv:    func(name string) string { return "/\x00/" + name + "/value" },
}

// uncovered returns the entries of wanted that the policy's grants do not cover.
func (p *Policy) uncovered(have, wanted Grants) (rest Grants) {
	access := p.Access(have, symbolicPlace)
	for _, kind := range Kinds {
		for _, entry := range *wanted.Of(kind) {
			if !slices.Contains(*have.Of(kind), entry) && !access.covers(kind, entry) {
				rest.Grant(kind, entry)
			}
		}
	}
	return rest
}

func (a Access) covers(kind Kind, entry string) bool {
	switch file, _ := symbolicPlace.path(entry); kind {
	case Read:
		return a.Reads(file)
	case Write:
		return a.Writes(file)
	case Programs:
		return a.Runs(entry)
	case Env:
		return a.Passes(entry)
	}
	h, err := parseHost(entry)
	if h.Range.IsSingleIP() {
		h.Name = h.Range.Addr().String()
	}
	isOutOfReach := func(port int) bool { return !a.Reaches(h.Name, port) }
	return err == nil && h.Name != "" && !slices.ContainsFunc(h.ports(), isOutOfReach)
}

// Tidy drops every entry that another one covers.
func (p *Policy) Tidy() {
	tidy := func(g, inherited Grants) Grants {
		for _, kind := range Kinds {
			for _, entry := range slices.Clone(*g.Of(kind)) {
				var one, others Grants
				one.Grant(kind, entry)
				others.Add(g)
				rest := slices.DeleteFunc(*others.Of(kind), func(other string) bool { return other == entry })
				*others.Of(kind) = rest
				others.Add(inherited)
				if p.uncovered(others, one).Empty() {
					*g.Of(kind) = rest
				}
			}
		}
		return g
	}
	p.Server = tidy(p.Server, Grants{})
	for name, tool := range p.Tools {
		tool.Grants = tidy(tool.Grants, p.Server)
		p.Tools[name] = tool
	}
}

// Diff says what the new policy allows that the old one does not, and the reverse.
func Diff(old, next *Policy, now time.Time) []Change {
	var out []Change
	gainedByAll, lostByAll := next.Granted("", now), old.Granted("", now)
	for _, tool := range append([]string{""}, toolNames(old, next)...) {
		had, has := old.Granted(tool, now), next.Granted(tool, now)
		gained, lost := old.uncovered(had, has), next.uncovered(has, had)
		if tool != "" { // The server's own line has said these.
			gained, lost = next.uncovered(gainedByAll, gained), old.uncovered(lostByAll, lost)
		}
		switch was, is := tool == "" || old.Allows(tool, now), tool == "" || next.Allows(tool, now); {
		case was && !is:
			out = append(out, Change{Key: tool, Text: subject(tool) + " is gone", Narrows: true})
		case is && !was:
			text := strings.TrimSuffix(subject(tool)+" is new, and "+Describe(gained), ", and ")
			marks := append(digests(next.Pins[tool]), "new")
			out = append(out, Change{Key: tool, Text: text, Gained: gained, Digests: marks})
		case is:
			if !gained.Empty() {
				out = append(out, Change{Key: tool, Text: subject(tool) + " now " + Describe(gained), Gained: gained})
			}
			if !lost.Empty() {
				text := subject(tool) + " no longer " + Describe(lost)
				out = append(out, Change{Key: tool, Text: text, Narrows: true})
			}
		}
	}
	return slices.Concat(out, diffPins(old, next, now), diffExceptions(old, next, now))
}

func toolNames(policies ...*Policy) []string {
	var names []string
	for _, p := range policies {
		names = slices.AppendSeq(names, maps.Keys(p.Tools))
		for _, o := range p.Overrides {
			names = append(names, o.Tool)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	slices.Sort(names)
	return slices.Compact(names)
}

func subject(key string) string {
	if prompt, ok := strings.CutPrefix(key, PromptKey("")); ok {
		return "prompt `" + prompt + "`"
	}
	switch key {
	case "":
		return "the server"
	case InstructionsKey:
		return "the server's instructions"
	}
	return "`" + key + "`"
}

// How Describe words each kind of grant, and a grant of everything of that kind.
var (
	verbs      = [...]string{Read: "reads", Write: "writes", Hosts: "connects to", Programs: "runs", Env: "is given"}
	everything = [...]string{Hosts: "any public host", Programs: "any program", Env: "every variable"}
)

// Describe says what grants let a tool do, as in "connects to `stats.example` and reads `~/.aws`".
func Describe(g Grants) string {
	var parts []string
	for _, kind := range []Kind{Hosts, Programs, Write, Read, Env} {
		var entries []string
		for _, entry := range *g.Of(kind) {
			if entry == Any {
				entries = append(entries, everything[kind])
			} else {
				entries = append(entries, "`"+DisplayPath(entry)+"`")
			}
		}
		if len(entries) > 0 {
			parts = append(parts, verbs[kind]+" "+strings.Join(entries, ", "))
		}
	}
	return strings.Join(parts, " and ")
}

func digests(pins []Pin) (out []string) {
	for _, pin := range pins {
		out = append(out, pin.Digest)
	}
	return out
}

func diffPins(old, next *Policy, now time.Time) (out []Change) {
	for _, key := range slices.Sorted(maps.Keys(next.Pins)) {
		fresh := slices.DeleteFunc(slices.Clone(next.Pins[key]), func(pin Pin) bool {
			return old.pinned(key, pin.Digest) || old.overridesPin(key, pin.Digest, now)
		})
		switch {
		case len(fresh) == 0:
		case len(old.Pins[key]) > 0:
			change := changedWords(old.Pins[key][0].Text, fresh[0].Text)
			text := "the definition of " + subject(key) + " changed: " + change
			out = append(out, Change{Key: key, Text: text, Digests: digests(fresh)})
		case len(old.Pins) > 0 && !next.Allows(key, now): // A new tool has its line already.
			text := fmt.Sprintf("new, %s: %q", subject(key), safe.Clip(fresh[0].Text, maxQuote))
			out = append(out, Change{Key: key, Text: text, Digests: digests(fresh)})
		}
	}
	return out
}

// diffExceptions reports what turns a check off without granting anything.
func diffExceptions(old, next *Policy, now time.Time) (out []Change) {
	add := func(key, text string) { out = append(out, Change{Key: key, Text: text}) }
	for _, name := range toolNames(next) {
		if len(old.Pins[name]) > 0 && len(next.Pins[name]) == 0 && next.Allows(name, now) {
			add(name, "the definition of "+subject(name)+" is no longer pinned")
		}
	}
	for _, name := range next.Runtime {
		if !slices.Contains(old.Runtime, name) {
			add("", "the server now has the runtime profile `"+name+"`")
		}
	}
	for _, o := range next.Overrides {
		for _, waiver := range o.Waive {
			if rule, resource, _ := strings.Cut(waiver, " "); o.holds(now) && !old.waives(o.Tool, waiver, now) {
				add(o.Tool, fmt.Sprintf("%s is no longer checked for `%s` in `%s`", subject(o.Tool), rule, resource))
			}
		}
		for _, pin := range o.Pins {
			if o.holds(now) && !old.overridesPin(o.Tool, pin, now) {
				add(o.Tool, fmt.Sprintf("%s may now have the definition `%s`", subject(o.Tool), pin))
			}
		}
	}
	return out
}

const maxQuote = 300

// changedWords shows the runs of words that were added and removed.
func changedWords(old, next string) string {
	lines := func(text string) []byte { return []byte(strings.Join(strings.Fields(text), "\n") + "\n") }
	runs := map[byte][]string{}
	var last byte
	for i, line := range strings.Split(string(diff.Diff("", lines(old), "", lines(next))), "\n") {
		const headerLines = 3
		if i < headerLines || len(line) < 2 {
			continue
		}
		if mark := line[0]; mark == last {
			runs[mark][len(runs[mark])-1] += " " + line[1:]
		} else {
			runs[mark], last = append(runs[mark], line[1:]), mark
		}
	}
	var parts []string
	for i, verb := range []string{"added", "removed"} {
		if text := strings.Join(runs["+-"[i]], " … "); text != "" {
			parts = append(parts, fmt.Sprintf("%s %q", verb, safe.Clip(text, maxQuote)))
		}
	}
	if len(parts) == 0 {
		return "the same words, with other types, values or annotations"
	}
	return strings.Join(parts, ", ")
}
