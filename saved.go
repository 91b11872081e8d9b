package mcpscan

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
)

const maxSavedBytes = 64 << 20

// readSaved reads a saved answer to tools/list in place of source code and a run.
func (s *server) readSaved() error {
	file := s.target.File
	text, definitions, err := parseSaved(file)
	if err != nil {
		return fmt.Errorf("cannot read %s as a saved tools/list: %w", file, err)
	}
	s.read.FilesRead, s.read.Hints.Tools = 1, locateNames(file, text)
	for _, problem := range definitions.Problems {
		s.read.Skipped = append(s.read.Skipped, report.Skip{What: "part of the definitions", Why: problem})
	}
	s.ran.Listings = []mcp.Definitions{definitions}
	s.ran.Coverage.ToolsListed = len(definitions.Tools)
	s.ran.Proposed = pinnedPolicy(s.target.Name, definitions)
	s.ran.Observed = pinnedPolicy(s.target.Name, definitions)
	s.report.NotRun = s.target.NotRunnable.Error()
	return nil
}

func parseSaved(file string) (text string, definitions mcp.Definitions, _ error) {
	data, err := textfile.Read(file, maxSavedBytes)
	if err != nil {
		return "", definitions, err
	}
	var plain json.RawMessage
	if err := textfile.JSON(data, &plain); err != nil {
		return "", definitions, err
	}
	definitions, err = mcp.ParseDefinitions(plain)
	if err == nil && len(definitions.Tools)+len(definitions.Prompts)+len(definitions.Resources) == 0 {
		err = errors.New("it lists nothing")
	}
	return string(data), definitions, err
}

var nameField = regexp.MustCompile(`"name"\s*:\s*("(?:[^"\\]|\\.)*")`)

// locateNames finds where each name stands in the file, so that findings get a line.
func locateNames(file, text string) (tools []hint.Tool) {
	at, offset := rules.Location{File: file, Line: 1, Column: 1}, 0
	for _, match := range nameField.FindAllStringSubmatchIndex(text, -1) {
		passed := text[offset:match[0]]
		if lastBreak := strings.LastIndexByte(passed, '\n'); lastBreak >= 0 {
			at.Line += strings.Count(passed, "\n")
			at.Column, passed = 1, passed[lastBreak+1:]
		}
		at.Column += utf8.RuneCountInString(passed)
		offset = match[0]
		tool := hint.Tool{Definition: at}
		if json.Unmarshal([]byte(text[match[2]:match[3]]), &tool.Name) == nil {
			tools = append(tools, tool)
		}
	}
	return tools
}

// pinnedPolicy pins saved definitions. What their tools do is unknown.
func pinnedPolicy(name string, definitions mcp.Definitions) *policy.Policy {
	p := &policy.Policy{Version: policy.Version, Name: name, Tools: map[string]policy.Tool{}}
	for _, tool := range definitions.Tools {
		p.Tools[tool.Name] = policy.Tool{Unreached: true}
	}
	p.Pin(definitions, true, policy.Place{})
	return p
}
