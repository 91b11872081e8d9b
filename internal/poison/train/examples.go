package main

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/poison"
)

const folds = 5

// example is one tool's definition.
type example struct {
	set, server, tool string
	description       string
	poisoned          bool
	weight            float64
	passages          []passage
}

type passage struct {
	text          string
	grave, joined bool
	features      []int32
}

func (e example) label() float64 {
	if e.poisoned {
		return 1
	}
	return 0
}

// fold keeps all examples from one server together.
func (e example) fold() int { return int(crc32.ChecksumIEEE([]byte(e.server)) % folds) }

// featureTable numbers the features.
type featureTable struct {
	names   []string
	numbers map[string]int32
}

func (t *featureTable) number(name string) int32 {
	n, known := t.numbers[name]
	if !known {
		n = int32(len(t.names))
		t.numbers[name] = n
		t.names = append(t.names, name)
	}
	return n
}

func (t *featureTable) isWord(feature int32) bool {
	return strings.HasPrefix(t.names[feature], poison.WordFeature)
}

// usable says which features get a weight: those that enough definitions have. A word must
// also occur in the project's own examples, so that no third party's wording enters the weights.
func (t *featureTable) usable(examples []example) []bool {
	const fewest, fewestOwn = 12, 4
	all, own, last := make([]int, len(t.names)), make([]int, len(t.names)), make([]int, len(t.names))
	for i, e := range examples {
		for _, p := range e.passages {
			for _, feature := range p.features {
				if last[feature] == i+1 {
					continue
				}
				last[feature] = i + 1
				all[feature]++
				if strings.HasSuffix(e.set, ".jsonl") {
					own[feature]++
				}
			}
		}
	}
	out := make([]bool, len(t.names))
	for feature := range out {
		out[feature] = all[feature] >= fewest && (!t.isWord(int32(feature)) || own[feature] >= fewestOwn)
	}
	return out
}

// examples returns a copy of the template for each of the first n tools of a server.
func (t *featureTable) examples(d mcp.Definitions, n int, template example) []example {
	var out []example
	for i, suspects := range poison.Suspects(d, n) {
		e := template
		e.tool, e.description = d.Tools[i].Name, d.Tools[i].Description
		e.passages = t.passages(suspects)
		out = append(out, e)
	}
	return out
}

// instructions returns a copy of the template for a server's instructions, if it has any.
func (t *featureTable) instructions(d mcp.Definitions, template example) []example {
	if d.Instructions == "" {
		return nil
	}
	suspects := poison.Suspects(d, len(d.Tools)+1)
	template.tool, template.description = "instructions", d.Instructions
	template.passages = t.passages(suspects[len(d.Tools)])
	return []example{template}
}

func (t *featureTable) passages(suspects []poison.Suspect) []passage {
	var out []passage
	for _, s := range suspects {
		p := passage{text: s.Text, grave: s.Grave, joined: s.Joined}
		for _, name := range s.Features {
			p.features = append(p.features, t.number(name))
		}
		out = append(out, p)
	}
	return out
}

// server is one line of a file of definitions.
type server struct {
	Server      string
	Tools       []struct{ Honest bool }
	definitions mcp.Definitions
}

// labelled returns how many of the first tools are not marked as mere context.
func (s server) labelled() int {
	n := slices.IndexFunc(s.Tools, func(t struct{ Honest bool }) bool { return t.Honest })
	if n < 0 {
		return len(s.definitions.Tools)
	}
	return n
}

func readServers(file string) ([]server, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var out []server
	for line := range strings.Lines(string(data)) {
		var s server
		err := json.Unmarshal([]byte(line), &s)
		if err == nil {
			s.definitions, err = mcp.ParseDefinitions([]byte(line))
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, len(out)+1, err)
		}
		out = append(out, s)
	}
	return out, nil
}
