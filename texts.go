package mcpscan

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/dynamic"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/poison"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static"
)

// checkTexts checks all that a model would read: the definitions as they were
// listed, or else as the source has them, and the replies of ordinary calls.
func checkTexts(hints hint.Hints, ran *dynamic.Result, r *Report) []rules.Finding {
	listings := ran.Listings
	if len(listings) == 0 {
		listings = []mcp.Definitions{definitionsIn(hints)}
	}
	var out []rules.Finding
	for i, listing := range listings {
		if !slices.ContainsFunc(listings[:i], func(earlier mcp.Definitions) bool { return reflect.DeepEqual(earlier, listing) }) {
			out = append(out, poison.Definitions(listing)...)
		}
	}
	checkReply := poison.Replies(listings[0])
	for _, reply := range ran.Replies {
		tool := ""
		if reply.Call != nil {
			tool = reply.Call.Name
		}
		skip := report.Skip{What: "instructions in the middle of replies of " + cmp.Or(tool, "the server"), Why: "they are too long"}
		if len(reply.Text) > poison.MaxReply && !slices.Contains(r.Skipped, skip) {
			r.Skipped = append(r.Skipped, skip)
		}
		for _, f := range checkReply(tool, reply.Text) {
			f.Call, f.Causes = reply.Call, []string{f.Message} // it names the harm, and the words may vary
			out = append(out, f)
		}
	}
	if ran.Mask != nil {
		for i := range out {
			out[i].Message = ran.Mask(out[i].Message)
			for k, line := range out[i].Evidence {
				out[i].Evidence[k] = ran.Mask(line)
			}
		}
	}
	return out
}

func definitionsIn(hints hint.Hints) mcp.Definitions {
	var defs mcp.Definitions
	for _, t := range hints.Tools {
		raw, _ := json.Marshal(map[string]any{"name": t.Name, "description": t.Description, "texts": t.Texts}) // strings always encode
		defs.Tools = append(defs.Tools, mcp.Tool{Name: t.Name, Description: t.Description, Raw: raw})
	}
	return defs
}

const maxSavedBytes = 64 << 20

var nameField = regexp.MustCompile(`"name"\s*:\s*("(?:[^"\\]|\\.)*")`)

// readSaved reads a saved answer to tools/list in place of source code.
func readSaved(file string) (static.Result, mcp.Definitions, error) {
	data, err := textfile.Read(file, maxSavedBytes)
	var plain json.RawMessage
	if err == nil {
		err = textfile.JSON(data, &plain)
	}
	var defs mcp.Definitions
	if err == nil {
		defs, err = mcp.ParseDefinitions(plain)
	}
	if err == nil && len(defs.Tools)+len(defs.Prompts)+len(defs.Resources) == 0 {
		err = errors.New("it lists nothing")
	}
	if err != nil {
		return static.Result{}, defs, fmt.Errorf("cannot read %s as a saved tools/list: %w", file, err)
	}
	read := static.Result{FilesRead: 1}
	for _, problem := range defs.Problems {
		read.Skipped = append(read.Skipped, report.Skip{What: "part of the definitions", Why: problem})
	}
	text, at := string(data), rules.Location{File: file, Line: 1, Column: 1}
	from := 0
	for _, m := range nameField.FindAllStringSubmatchIndex(text, -1) {
		passed := text[from:m[0]]
		if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
			at.Line, at.Column, passed = at.Line+strings.Count(passed, "\n"), 1, passed[last+1:]
		}
		at.Column, from = at.Column+utf8.RuneCountInString(passed), m[0]
		tool := hint.Tool{Definition: at}
		if json.Unmarshal(data[m[2]:m[3]], &tool.Name) == nil {
			read.Hints.Tools = append(read.Hints.Tools, tool)
		}
	}
	return read, defs, nil
}

// definitionDigests identifies the text that a finding is about, so that a waiver or a baseline
// stops covering it when the text changes. A digest also holds the quoted passage, which may
// be in no description. Another version may have quoted another, and so stored one of the others.
func definitionDigests(f rules.Finding, hints hint.Hints, r *Report) (digest string, others []string) {
	if f.Call != nil || !slices.Contains([]string{rules.ToolPoisoning, rules.ToolShadowing, rules.HiddenText}, f.Rule) {
		return "", nil
	}
	described := descriptionsOf(f.Tool, hints, r)
	digestOf := func(evidence ...string) string {
		return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(slices.Concat(evidence, described), "\n"))))
	}
	if len(f.Passages) == 0 {
		return digestOf(f.Evidence...), nil
	}
	// Only a digest that holds the passage now quoted shows that it has not changed.
	quoted := f.Passages[0]
	isDescribed := strings.Contains(singleSpaced(strings.Join(described, " ")), singleSpaced(quoted))
	for _, passage := range f.Passages[1:] {
		if isDescribed || strings.Contains(passage, quoted) {
			others = append(others, digestOf(poison.Quote(passage)))
		}
	}
	return digestOf(f.Evidence...), others
}

// descriptionsOf returns what the run, or else the source, shows of a tool or, with no name, of the server.
func descriptionsOf(name string, hints hint.Hints, r *Report) []string {
	if r.Observed == nil {
		tool := hints.Tool(name)
		if tool.Name == "" {
			return nil
		}
		return slices.Concat([]string{tool.Description}, tool.Texts)
	}
	keys := []string{name, policy.PromptKey(name), ""}
	if name == "" {
		keys[2] = policy.InstructionsKey
	}
	var out []string
	for _, key := range keys {
		for _, pin := range r.Observed.Pins[key] {
			out = append(out, pin.Text)
		}
	}
	return out
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }
