// Package report is the result of a scan, and its text, JSON, Markdown and HTML forms.
package report

import (
	"encoding/json"
	"time"

	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/rules"
)

// Report is the result of scanning one server.
type Report struct {
	// Version is mcpscan's.
	Version string
	Server  string
	// Root is the absolute directory that locations are relative to.
	Root string
	// Dir is the server's directory, relative to Root.
	Dir string
	// Fetched is set when Root was a temporary copy, which is gone.
	Fetched  bool
	Findings []rules.Finding
	Coverage Coverage
	Tools    []Tool
	// Sinks are the dangerous lines that reading found, if the server was run.
	Sinks   []Sink
	Skipped []Skip
	// NotRun says why the server was not run, when no run was due.
	NotRun string
	// Incomplete says why the scan cannot be taken for an all-clear.
	Incomplete []string
	Duration   time.Duration
	// Anchor is the file that takes findings with no location inside Root, such
	// as the server's entry point or its manifest.
	Anchor string
	// Timelines, if they were asked for, show the run's calls, among them all that the
	// findings rest on. OmittedCalls counts the others.
	Timelines    []Timeline
	OmittedCalls int

	// Policy is the one that the server was held to, from PolicyFile.
	Policy     *policy.Policy
	PolicyFile string
	// Proposed is the policy that the server needs, and Observed the same with what
	// findings are about. Both are nil unless it listed its definitions.
	Proposed, Observed *policy.Policy
	// Changes says in a reviewer's words what goes beyond the policy or, without
	// one, what differs from the baseline.
	Changes []string
	// Review lists the policy changes, waivers and exclusions that the baseline lacks.
	Review []string
	// Waived holds the findings that were taken out of Findings, and Exclusions
	// what else narrowed the scan.
	Waived     []Waived
	Exclusions []string
	// Limits are the checks that the run saw hold, which a change must not remove.
	Limits []rules.Defence
	// Warnings are about the scan's own set-up, such as an unused waiver.
	Warnings []string
	// SharedUnused names the unused waivers that other servers may have used.
	SharedUnused []string
	// NewUnreached names the tools that were not reached, and that neither the
	// baseline nor the policy has.
	NewUnreached []string

	// masker, if set, hides secrets in the source and the calls that the report quotes.
	masker Masker
	// excerpts holds the source of each finding whose line was known.
	excerpts map[site]excerpt
	// steps holds the source of each step of a flow.
	steps map[rules.Location]excerpt
}

// Coverage says how much of the server was exercised.
type Coverage struct {
	Engine         string `json:"engine"`
	ToolsListed    int    `json:"toolsListed"`
	ToolsCalled    int    `json:"toolsCalled"`
	ToolsReached   int    `json:"toolsReached"`
	ToolsCompleted int    `json:"toolsCompleted"`
	// SinksFound counts the dangerous lines that reading found, and SinksRun those that were seen to run.
	SinksFound int `json:"sinksFound"`
	SinksRun   int `json:"sinksRun"`
	Calls      int `json:"calls"`
	EventsLost int `json:"eventsLost"`
	FilesRead  int `json:"filesRead"`
}

// Add adds another server's counts.
func (c *Coverage) Add(other Coverage) {
	// An engine that called tools says more than that of a server which was not run.
	if other.ToolsCalled > 0 || c.Engine == "" {
		c.Engine = other.Engine
	}
	c.ToolsListed += other.ToolsListed
	c.ToolsCalled += other.ToolsCalled
	c.ToolsReached += other.ToolsReached
	c.ToolsCompleted += other.ToolsCompleted
	c.SinksFound += other.SinksFound
	c.SinksRun += other.SinksRun
	c.Calls += other.Calls
	c.EventsLost += other.EventsLost
	c.FilesRead += other.FilesRead
}

// Tool is what one tool, or one phase such as start-up, touched in ordinary calls.
type Tool struct {
	Name      string `json:"name"`
	Phase     bool   `json:"phase,omitempty"`
	Calls     int    `json:"calls"`
	Reached   bool   `json:"reached"`
	Completed bool   `json:"completed"`
	// Problem is the error of a tool that never completed.
	Problem  string   `json:"problem,omitempty"`
	Reads    []string `json:"reads,omitempty"`
	Writes   []string `json:"writes,omitempty"`
	Programs []string `json:"programs,omitempty"`
	Hosts    []string `json:"hosts,omitempty"`
}

// IsUnreached reports whether it is a tool, and no call got to its work.
func (t Tool) IsUnreached() bool { return !t.Phase && !t.Reached }

// TouchedAny reports whether it touched a file, a program or a host.
func (t Tool) TouchedAny() bool { return len(t.Reads)+len(t.Writes)+len(t.Programs)+len(t.Hosts) > 0 }

// Skip is something that was not examined.
type Skip struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Call is the result of one call made by hand.
type Call struct {
	Engine    string          `json:"engine"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	// Reply is the reply's text, with secrets masked.
	Reply   string `json:"reply"`
	IsError bool   `json:"isError"`
	// Effects lists what the call did, in order, one line each.
	Effects  []string        `json:"effects"`
	Findings []rules.Finding `json:"findings"`
	// Skipped lists what could not be followed.
	Skipped []Skip `json:"skipped,omitempty"`
}
