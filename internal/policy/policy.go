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
	Name    string `json:"name,omitempty"`
	// Runtime names the profiles that hold what interpreters and common programs need.
	Runtime []string `json:"runtime,omitempty"`
	// Server is granted at all times, to every tool.
	Server Grants `json:"server,omitzero"`
	// Tools are the tools that may be listed and called.
	Tools     map[string]Tool `json:"tools,omitempty"`
	Overrides []Override      `json:"overrides,omitempty"`
	// Pins holds the approved variants of each definition, by a tool's name, by
	// PromptKey or under InstructionsKey.
	Pins map[string][]Pin `json:"pins,omitempty"`

	// Notes are what its reviewer should know. They are written as comments.
	Notes []string `json:"-"`
	// source is the file that it was read from.
	source string
}

// Note adds a note, once.
func (p *Policy) Note(text string) {
	if !slices.Contains(p.Notes, text) {
		p.Notes = append(p.Notes, text)
	}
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
	Grants
	// Unreached is set when no call got through, so the grants may fall short.
	Unreached bool `json:"unreached,omitempty"`
}

// Override is a grant that a person added.
type Override struct {
	// Tool, if set, is the only tool that it applies to, and allows that tool.
	Tool string `json:"tool,omitempty"`
	Grants
	// Pins are digests of further approved definitions, or Any for all of the tool's.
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

// Kind is one of the lists of Grants.
type Kind int

// The kinds of grant.
const (
	Read Kind = iota
	Write
	Hosts
	Programs
	Env
)

// Kinds lists them all.
var Kinds = []Kind{Read, Write, Hosts, Programs, Env}

func (k Kind) key() string { return [...]string{"read", "write", "hosts", "programs", "env"}[k] }

// Of returns the list of one kind.
func (g *Grants) Of(kind Kind) *[]string {
	return [...]*[]string{&g.Read, &g.Write, &g.Hosts, &g.Programs, &g.Env}[kind]
}

// Grant adds entries of one kind, and keeps the list sorted.
func (g *Grants) Grant(kind Kind, entries ...string) {
	list := g.Of(kind)
	*list = slices.Compact(slices.Sorted(slices.Values(slices.Concat(*list, entries))))
}

// Add grants more.
func (g *Grants) Add(more Grants) {
	for _, kind := range Kinds {
		g.Grant(kind, *more.Of(kind)...)
	}
}

// Empty reports whether nothing is granted.
func (g Grants) Empty() bool {
	return len(g.Read)+len(g.Write)+len(g.Hosts)+len(g.Programs)+len(g.Env) == 0
}

// Allows reports whether the tool may be listed and called.
func (p *Policy) Allows(tool string, now time.Time) bool {
	_, listed := p.Tools[tool]
	namesTool := func(o Override) bool { return o.Tool == tool && tool != "" && o.holds(now) }
	return listed || slices.ContainsFunc(p.Overrides, namesTool)
}

// Waives reports whether an override turns off one check of the arguments layer.
func (p *Policy) Waives(tool, rule, resource string, now time.Time) bool {
	return p.waives(tool, rule+" "+resource, now)
}

func (p *Policy) waives(tool, waiver string, now time.Time) bool {
	return slices.ContainsFunc(p.Overrides, func(o Override) bool {
		coversTool := o.Tool == "" || o.Tool == tool
		return coversTool && o.holds(now) && slices.Contains(o.Waive, waiver)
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
