// Package hint carries what reading a server's source tells the run and the
// report.
package hint

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/rules"
)

// Hints are facts read from source. Any of them may be wrong or missing.
type Hints struct {
	Tools    []Tool
	Env      []string // environment variables that the code reads
	Hosts    []string // host names that it mentions
	Paths    []string // absolute or "~/" paths that it opens
	Programs []string // programs that it starts
	Routes   []string // URL paths at which it may serve MCP
	// OffersOnly is set when the source defines prompts or resources, and shows no sign of a tool.
	OffersOnly bool
	// Comments are the waivers in the source.
	Comments []Comment
	// Sources are the files that were read.
	Sources []Source `json:"-"`
}

// Comment is an mcpscan:ignore comment.
type Comment struct {
	At rules.Location
	// Covers is the line that it speaks of, and Text what follows the keyword.
	Covers int
	Text   string
}

// Tool is a tool as its source defines it.
type Tool struct {
	Name        string
	Description string
	// Texts are the other strings of its definition that a model reads, such as
	// its arguments' descriptions.
	Texts      []string
	Definition rules.Location
	// Constants maps an argument's name to the strings that the handler
	// compares it with. The key "" holds those of no known argument.
	Constants map[string][]string
	// Sinks are the dangerous lines that its arguments reach.
	Sinks []Sink
	// Requests are in the order in which reading met them.
	Requests []Request `json:"-"`
	// ReadsArguments is set when the handler takes values from its arguments.
	ReadsArguments bool
	// Prefixed is set when the server may list it as a prefix, a separator and Name.
	Prefixed bool
	// Unregistered is set when reading shows that the definition never reaches a
	// registration or a listing. A tool that a setting turns on is registered.
	Unregistered bool
}

// Tool returns the hints for the named tool, which are empty for an unknown one.
func (h Hints) Tool(name string) Tool {
	var longest Tool
	for _, t := range h.Tools {
		if t.Name == name {
			return t
		}
		prefix, ok := strings.CutSuffix(name, t.Name)
		endsInSeparator := strings.TrimRight(prefix, "-_.:/") != prefix
		isBehindPrefix := ok && t.Prefixed && endsInSeparator
		if isBehindPrefix && len(t.Name) > len(longest.Name) {
			longest = t
		}
	}
	return longest
}

// Definition returns where the named tool, prompt or resource is defined, or at
// least named.
func (h Hints) Definition(name string) rules.Location {
	if at := h.Tool(name).Definition; at.File != "" {
		return at
	}
	return h.Mention(name)
}

// Unlisted returns the sorted names of the tools that the source registers, and that are not among those listed.
func (h Hints) Unlisted(listed []string) (names []string) {
	isListed := map[string]bool{"": true}
	for _, name := range listed {
		isListed[h.Tool(name).Name], isListed[name] = true, true
	}
	for _, t := range h.Tools {
		if !t.Unregistered && !isListed[t.Name] {
			names = append(names, t.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
