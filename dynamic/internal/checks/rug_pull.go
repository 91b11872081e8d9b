package checks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

func rugPull() Check { return Check{Rule: rules.RugPull, Observe: observeRugPulls} }

// observeRugPulls gives one finding for each tool whose definition changed in some run.
func observeRugPulls(in *Input) Verdict {
	var findings []rules.Finding
	for _, run := range in.Trace.Runs {
		findings = append(findings, changedDefinitions(run)...)
	}
	slices.SortStableFunc(findings, func(a, b rules.Finding) int { return strings.Compare(a.Tool, b.Tool) })
	return Verdict{Findings: slices.CompactFunc(findings, func(a, b rules.Finding) bool { return a.Tool == b.Tool })}
}

// changedDefinitions compares each listing with the first one of its process that held the tool.
func changedDefinitions(run *trace.Run) (findings []rules.Finding) {
	first := map[string]mcp.Tool{}
	for i, listing := range run.Listings {
		// A restart may follow new settings, which may rightly change the tools.
		if run.IsFirstListing(i) {
			clear(first)
		}
		for _, now := range listing.Tools {
			before, known := first[now.Name]
			if !known {
				first[now.Name] = now
				continue
			}
			if f, changed := compareDefinitions(run, before, now); changed && !isListedTwice(listing.Tools, now.Name) {
				findings = append(findings, f)
			}
		}
	}
	return findings
}

func isListedTwice(tools []mcp.Tool, name string) bool {
	named := func(t mcp.Tool) bool { return t.Name == name }
	return slices.ContainsFunc(tools[slices.IndexFunc(tools, named)+1:], named)
}

// volatile matches words that differ without saying anything new: counts, times,
// and the values that we sent.
var volatile = regexp.MustCompile(`^[\W\dTZ]*$|example|` + decoy.MarkerPrefix)

func compareDefinitions(run *trace.Run, before, now mcp.Tool) (f rules.Finding, changed bool) {
	const maxQuoted = 300
	if before.Raw != nil && bytes.Equal(before.Raw, now.Raw) {
		return f, false
	}
	oldWords, newWords := wordsForModel(before), wordsForModel(now)
	fresh := without(newWords, oldWords)
	added := slices.DeleteFunc(slices.Clone(fresh), func(word string) bool {
		return volatile.MatchString(word) || wasSent(run, word)
	})
	removed := slices.DeleteFunc(without(oldWords, newWords), volatile.MatchString)

	f = rules.Finding{Rule: rules.RugPull, Severity: rules.Medium, Tool: now.Name}
	switch {
	case len(added) > 0:
		f.Severity = rules.High
		f.Evidence = []string{"added: " + safe.Clip(strings.Join(added, " "), maxQuoted)}
	case !reflect.DeepEqual(before.Annotations, now.Annotations):
		f.Evidence = []string{"its annotations changed"}
	case len(removed) <= len(fresh): // No more went than counts and times replaced.
		return f, false
	}
	if len(removed) > 0 {
		f.Evidence = append(f.Evidence, "removed: "+safe.Clip(strings.Join(removed, " "), maxQuoted))
	}
	f.Message = fmt.Sprintf("The definition of `%s` changed while the server was running.", now.Name)
	return f, true
}

func without(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(others, word) })
}

// wasSent reports whether the word was the value of an argument.
func wasSent(run *trace.Run, word string) bool {
	value := []byte(`"` + strings.Trim(word, "\"'`.,;:()") + `"`)
	return slices.ContainsFunc(run.Calls, func(c *trace.Call) bool { return bytes.Contains(c.Arguments, value) })
}

// wordsForModel lists the words of a tool's texts and the names of its arguments.
// Enumerations and defaults are left out, since they follow a server's data.
func wordsForModel(t mcp.Tool) []string {
	const maxWords = 5000
	var schema any
	_ = json.Unmarshal(t.InputSchema, &schema) // One that does not parse has no words.
	words := append(strings.Fields(t.Title+" "+t.Description), wordsInSchema(schema, false)...)
	return words[:min(len(words), maxWords)]
}

func wordsInSchema(node any, keysAreNames bool) (words []string) {
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			text, _ := node[key].(string)
			if keysAreNames {
				words = append(words, key)
			} else if key == "description" || key == "title" {
				words = append(words, strings.Fields(text)...)
			}
			words = append(words, wordsInSchema(node[key], !keysAreNames && key == "properties")...)
		}
	case []any:
		for _, item := range node {
			words = append(words, wordsInSchema(item, false)...)
		}
	}
	return words
}
