// Package policy says what a server may do. A scan writes one, later scans are
// held to it, and the guard enforces it.
package policy

import (
	"maps"
	"slices"
	"time"
)

// Version is the format that this package writes.
const Version = 1

// FileName is where a scan looks for a policy, in the server's directory.
const FileName = "mcpscan.policy.yaml"

// Any, as a host, is every public one; as a program, every program.
const Any = "*"

// Policy is what one server may do. Its values are portable: they may start with
// ${WORKSPACE}, ${HOME}, ${PROJECT} or another variable.
type Policy struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Runtime names the profiles that hold what interpreters and common programs need.
	Runtime []string `json:"runtime,omitempty"`
	// Server is granted at all times, to every tool.
	Server Grants `json:"server"`
	// Tools are the tools that may be listed and called.
	Tools     map[string]Tool `json:"tools"`
	Overrides []Override      `json:"overrides,omitempty"`
	// Pins holds the approved variants of each definition, by a tool's name, by
	// PromptKey or under InstructionsKey.
	Pins map[string][]Pin `json:"pins,omitempty"`
}

// Grants are things that may be touched. A path covers all that is under it, and
// one that ends in a slash is a directory. Writing includes reading.
type Grants struct {
	Read     []string `json:"read,omitempty"`
	Write    []string `json:"write,omitempty"`
	Hosts    []string `json:"hosts,omitempty"`
	Programs []string `json:"programs,omitempty"`
	Env      []string `json:"env,omitempty"`
}

// Tool is one tool's own grants.
type Tool struct {
	Grants `json:",inline"`
	// Unreached is set when no call got through, so the grants may fall short.
	Unreached bool `json:"unreached,omitempty"`
}

// Override is a grant that a person added.
type Override struct {
	// Tool, if set, is the only tool that it applies to, and allows that tool.
	Tool   string `json:"tool,omitempty"`
	Grants `json:",inline"`
	// Pins are digests of further approved definitions.
	Pins []string `json:"pins,omitempty"`
	// Waive turns off checks of the arguments layer, each written "RULE RESOURCE".
	Waive  []string `json:"waive,omitempty"`
	Reason string   `json:"reason"`
	// Expires is the last day on which it holds, in UTC, as YYYY-MM-DD.
	Expires string `json:"expires,omitempty"`
}

func (o Override) holds(now time.Time) bool {
	return o.Expires == "" || now.UTC().Format(time.DateOnly) <= o.Expires
}

// lists returns the five lists in the order of their kinds.
func (g *Grants) lists() [5]*[]string {
	return [...]*[]string{&g.Read, &g.Write, &g.Hosts, &g.Programs, &g.Env}
}

// Add grants more.
func (g *Grants) Add(more Grants) {
	for i, list := range g.lists() {
		*list = slices.Compact(slices.Sorted(slices.Values(slices.Concat(*list, *more.lists()[i]))))
	}
}

// Empty reports whether nothing is granted.
func (g Grants) Empty() bool {
	return len(g.Read)+len(g.Write)+len(g.Hosts)+len(g.Programs)+len(g.Env) == 0
}

// Allows reports whether the tool may be listed and called.
func (p *Policy) Allows(tool string, now time.Time) bool {
	_, listed := p.Tools[tool]
	return listed || slices.ContainsFunc(p.Overrides, func(o Override) bool { return o.Tool == tool && tool != "" && o.holds(now) })
}

// Waives reports whether an override turns off one check of the arguments layer.
func (p *Policy) Waives(tool, rule, resource string, now time.Time) bool {
	return slices.ContainsFunc(p.Overrides, func(o Override) bool {
		return (o.Tool == "" || o.Tool == tool) && o.holds(now) && slices.Contains(o.Waive, rule+" "+resource)
	})
}

// Granted is what the tool may do, the server's own grants and overrides included.
// With no tool it is what the server may do between calls.
func (p *Policy) Granted(tool string, now time.Time) Grants {
	var g Grants
	g.Add(p.Server)
	g.Add(p.Tools[tool].Grants)
	for _, o := range p.Overrides {
		if (o.Tool == "" || o.Tool == tool) && o.holds(now) {
			g.Add(o.Grants)
		}
	}
	return g
}

// Union is what any tool may do.
func (p *Policy) Union(now time.Time) Grants {
	g := p.Granted("", now)
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		g.Add(p.Tools[name].Grants)
	}
	for _, o := range p.Overrides {
		if o.holds(now) {
			g.Add(o.Grants)
		}
	}
	return g
}
