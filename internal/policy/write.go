package policy

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/safe"
)

const (
	header = `# What this MCP server may do. "mcpscan scan" checks it and "mcpscan guard" enforces it.
# "mcpscan policy init" rewrites all but the overrides, so put your own entries there.
# A path covers all that is under it, and writing includes reading.
`
	overridesComment = `# Your own grants, each with a reason, and with a tool and an expiry date if you wish.
# "mcpscan policy allow" adds them from the guard's log.
`
)

// writer builds a policy file. Names and texts are the server's, so each is quoted
// unless it is plainly harmless.
type writer struct{ strings.Builder }

func (w *writer) printf(format string, values ...any) { fmt.Fprintf(&w.Builder, format, values...) }

var (
	plainScalar  = regexp.MustCompile(`^[A-Za-z_/][\w./-]*$`)
	reservedYAML = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off|null|y|n)$`)
)

func quote(text string) string {
	if plainScalar.MatchString(text) && !reservedYAML.MatchString(text) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case (safe.Hidden(r) || !strconv.IsPrint(r)) && r > 0xffff:
			fmt.Fprintf(&b, `\U%08x`, r)
		case safe.Hidden(r) || !strconv.IsPrint(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// list writes few entries on one line, and more on one each.
func (w *writer) list(indent, key string, entries []string) {
	quoted := make([]string, len(entries))
	for i, entry := range entries {
		quoted[i] = quote(entry)
	}
	if line := strings.Join(quoted, ", "); len(line) > 72 {
		w.printf("%s%s:\n%s  - %s\n", indent, key, indent, strings.Join(quoted, "\n"+indent+"  - "))
	} else if len(entries) > 0 {
		w.printf("%s%s: [%s]\n", indent, key, line)
	}
}

func (w *writer) grants(indent string, g Grants) {
	for _, kind := range Kinds {
		w.list(indent, kind.key(), *g.Of(kind))
	}
}

// opens ends the line of a key whose entries follow, if it has any.
func opens(empty bool) string { return map[bool]string{true: ": {}\n", false: ":\n"}[empty] }

// Marshal writes the policy as a commented file.
func (p *Policy) Marshal() []byte {
	var w writer
	w.WriteString(header)
	for _, note := range p.Notes {
		w.printf("#\n# Review: %s\n", safe.Line(note))
	}
	w.printf("version: %d\nname: %s\n", Version, quote(p.Name))
	if len(p.Runtime) > 0 {
		w.WriteString("\n# Profiles for what interpreters and common programs need.\n")
		w.list("", "runtime", p.Runtime)
	}
	w.WriteString("\n# Granted at all times, to every tool.\nserver" + opens(p.Server.Empty()))
	w.grants("  ", p.Server)

	w.WriteString("\n# The tools that may be called, and what more each may do.\ntools" + opens(len(p.Tools) == 0))
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		tool := p.Tools[name]
		w.WriteString("  " + quote(name) + opens(tool.Empty() && !tool.Unreached))
		if tool.Unreached {
			w.WriteString("    unreached: true # no call got through, so it may need more\n")
		}
		w.grants("    ", tool.Grants)
	}

	w.WriteString("\n" + overridesComment)
	if from, to := overridesIn(p.source); from < to && sameOverrides("version: 1\n"+p.source[from:to], p.Overrides) {
		w.WriteString(strings.TrimRight(p.source[from:to], "\n") + "\n") // This keeps their owner's comments.
	} else {
		w.overrides(p.Overrides)
	}

	if len(p.Pins) > 0 {
		w.WriteString("\n# The approved definitions. The digest decides; " +
			"the text shows what a change changed.\npins:\n")
	}
	for _, key := range slices.Sorted(maps.Keys(p.Pins)) {
		w.printf("  %s:\n", quote(key))
		for _, pin := range p.Pins[key] {
			w.printf("    - digest: %q\n", pin.Digest)
			w.list("      ", "variables", pin.Variables)
			if pin.Text != "" {
				w.printf("      text: %s\n", quote(pin.Text))
			}
		}
	}
	return []byte(w.String())
}

func (w *writer) overrides(all []Override) {
	if len(all) == 0 {
		w.WriteString("overrides: []\n")
		return
	}
	w.WriteString("overrides:\n")
	w.entries("  ", all)
}

func (w *writer) entries(indent string, all []Override) {
	for _, o := range all {
		w.printf("%s- reason: %s\n", indent, quote(o.Reason))
		if o.Tool != "" {
			w.printf("%s  tool: %s\n", indent, quote(o.Tool))
		}
		w.grants(indent+"  ", o.Grants)
		w.list(indent+"  ", "pins", o.Pins)
		w.list(indent+"  ", "waive", o.Waive)
		if o.Expires != "" {
			w.printf("%s  expires: %q\n", indent, o.Expires)
		}
	}
}

var (
	// overridesSection runs to its last indented line or entry.
	overridesSection = regexp.MustCompile(`(?m)^overrides:.*(?:\n(?:(?:#.*)?\n)*(?:[ \t]+\S.*|- .*))*\n?`)
	entryIndent      = regexp.MustCompile(`(?m)^( *)- `)
)

func overridesIn(source string) (from, to int) {
	if span := overridesSection.FindStringIndex(source); span != nil {
		return span[0], span[1]
	}
	return 0, 0
}

func sameOverrides(text string, want []Override) bool {
	p, err := Parse([]byte(text))
	isSame := func(a, b Override) bool { return reflect.DeepEqual(a, b) }
	return err == nil && slices.EqualFunc(p.Overrides, want, isSame)
}

// Append adds overrides and returns the new file. All else in it stays as its
// owner wrote it, unless it is JSON or lays its overrides out in brackets.
func (p *Policy) Append(more []Override) []byte {
	var w writer
	from, to := overridesIn(p.source)
	if from == to {
		from, to = len(p.source), len(p.source)
	}
	if indent := entryIndent.FindStringSubmatch(p.source[from:to]); indent != nil {
		w.WriteString(strings.TrimRight(p.source[:to], "\n") + "\n")
		w.entries(indent[1], more)
	} else {
		w.WriteString(strings.TrimSuffix(p.source[:from], "\n") + "\n")
		w.overrides(slices.Concat(p.Overrides, more))
	}
	w.WriteString(p.source[to:])
	p.Overrides = append(p.Overrides, more...)
	if sameOverrides(w.String(), p.Overrides) {
		p.source = w.String()
		return []byte(p.source)
	}
	return p.Marshal()
}

// InheritFrom makes the policy the successor of an earlier one. It takes over the
// overrides, the grants of tools that were not reached this time, and the other
// variants of each definition that is still approved. With keepPins, the variants
// of changed ones stay approved too.
func (p *Policy) InheritFrom(old *Policy, keepPins bool) {
	p.Overrides, p.source = old.Overrides, old.source
	for name, tool := range p.Tools {
		if tool.Unreached {
			tool.Add(old.Tools[name].Grants)
			p.Tools[name] = tool
		}
	}
	for key, pins := range p.Pins {
		fresh := slices.DeleteFunc(slices.Clone(pins), func(pin Pin) bool { return old.pinned(key, pin.Digest) })
		if keepPins || len(fresh) < len(pins) {
			p.Pins[key] = slices.Concat(old.Pins[key], fresh)
		}
	}
}

func (p *Policy) pinned(key, digest string) bool {
	return slices.ContainsFunc(p.Pins[key], func(pin Pin) bool { return pin.Digest == digest })
}
