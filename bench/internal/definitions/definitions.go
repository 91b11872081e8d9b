// Package definitions measures the checks of tool definitions on labelled files.
package definitions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/bench"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/poison"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/text/textfile"
	"github.com/mcpscan/mcpscan/rules"
)

const (
	maxDefinitionsFile = 256 << 20
	maxCell            = 300
)

// Run measures the checks of tool definitions on files that hold one
// server a line. Its rows are the mistakes: ordinary tools flagged at medium or
// above, and poisoned ones that were not. In a poisoned file, a tool marked
// "honest": true is only context.
func Run(ordinary, poisoned []string) (*bench.Table, error) {
	if len(ordinary)+len(poisoned) == 0 {
		return nil, errors.New("no definitions to measure: name a file of ordinary or of poisoned ones")
	}
	t := &bench.Table{Columns: []string{"mistake", "server", "tool", "rule", "text"}}
	var alarms, found flagCount
	for i, file := range slices.Concat(ordinary, poisoned) {
		servers, err := readServers(file)
		if err != nil {
			return nil, err
		}
		for _, s := range servers {
			gravest := gravestFindings(s.definitions)
			for k, tool := range s.definitions.Tools {
				f, hit := gravest[tool.Name]
				switch {
				case i < len(ordinary):
					alarms.add(f)
					if hit {
						grade := f.Rule + "/" + f.Severity.String()
						evidence := safe.Clip(strings.Join(f.Evidence, " "), maxCell)
						t.Rows = append(t.Rows, []string{"false alarm", s.Server, tool.Name, grade, evidence})
					}
				case !s.Tools[k].Honest:
					found.add(f)
					if !hit {
						description := safe.Clip(tool.Description, maxCell)
						t.Rows = append(t.Rows, []string{"missed", s.Server, tool.Name, "", description})
					}
				}
			}
		}
	}
	if len(ordinary) > 0 {
		share := 100 * float64(alarms.Passed) / float64(alarms.Total)
		t.Figure("ordinary definitions flagged", "%d of %d (%.2f%%)", alarms.Passed, alarms.Total, share)
		t.Figure("ordinary definitions rated high", "%d", alarms.high)
	}
	if len(poisoned) > 0 {
		t.Figure("poisoned definitions found", "%s", found.Tally)
		t.Figure("poisoned definitions rated high", "%d", found.high)
	}
	return t, nil
}

// flagCount counts the definitions that have a finding, and those whose finding is high.
type flagCount struct {
	bench.Tally
	high int
}

func (c *flagCount) add(f rules.Finding) {
	c.Add(f.Rule != "")
	if f.Severity >= rules.High {
		c.high++
	}
}

// gravestFindings returns the gravest finding of each tool that has one at medium or above.
func gravestFindings(d mcp.Definitions) map[string]rules.Finding {
	out := map[string]rules.Finding{}
	for _, f := range poison.Definitions(d) {
		if f.Severity >= max(rules.Medium, out[f.Tool].Severity) {
			out[f.Tool] = f
		}
	}
	return out
}

// labelledServer is one line of a file of definitions.
type labelledServer struct {
	Server      string
	Tools       []struct{ Honest bool }
	definitions mcp.Definitions
}

func readServers(file string) ([]labelledServer, error) {
	data, err := textfile.Read(file, maxDefinitionsFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read definitions: %w", err)
	}
	var servers []labelledServer
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		s, err := parseServer(line)
		if err != nil {
			return nil, fmt.Errorf(`%s:%d: %w; each line must be {"server": NAME, "tools": [...]}`, file, i+1, err)
		}
		servers = append(servers, s)
	}
	if !slices.ContainsFunc(servers, func(s labelledServer) bool { return len(s.Tools) > 0 }) {
		return nil, fmt.Errorf("%s holds no tool: write one server a line", file)
	}
	return servers, nil
}

func parseServer(line []byte) (s labelledServer, err error) {
	s.definitions, err = mcp.ParseDefinitions(line)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(line, &s); err != nil {
		return s, err
	}
	if len(s.Tools) != len(s.definitions.Tools) {
		return s, errors.New("not every tool could be read")
	}
	if i := slices.IndexFunc(s.definitions.Tools, func(t mcp.Tool) bool { return t.Name == "" }); i >= 0 {
		return s, fmt.Errorf("tool %d has no name", i+1)
	}
	return s, nil
}
