// Package reporttest is the table of reports that every format is tested on.
package reporttest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/rules"
)

// Hostile is text that would act on a terminal, a CI log, Markdown or a SARIF viewer.
const Hostile = "::error::x\n::add-mask::y\r\x1b[2J ##[error] \u202e\U000e0041\xff " +
	"{0} [link](https://a.test) <img src=x> | ``` @all"

const source = `import { exec } from "node:child_process";

function git(command) {
	return exec("git " + command);
}
server.tool("log", ({ branch }) => git("log " + branch));
server.tool("config", () => JSON.stringify(process.env));
`

// Reports returns finished reports by name.
func Reports(t *testing.T) map[string]*report.Report {
	t.Helper()
	root := t.TempDir()
	index := filepath.Join(root, "index.js")
	odd := filepath.Join(root, "a b#%é.js")
	for name, text := range map[string]string{index: source, odd: strings.ReplaceAll(Hostile, "\n", " ")} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	reports := map[string]*report.Report{
		"empty":   {},
		"clean":   clean(index),
		"flawed":  flawed(index),
		"hostile": hostile(odd),
		"large":   large(),
		"not-run": {
			NotRun:   "no engine runs Node servers on this system",
			Coverage: report.Coverage{Engine: "none", FilesRead: 3},
		},
		"incomplete": {
			Incomplete: []string{"the server did not start: exit status 1"},
			Coverage:   report.Coverage{Engine: "seccomp"},
		},
	}
	for _, r := range reports {
		r.Version = "1.2.3"
		r.Root = root
		r.Dir = "."
		r.Anchor = index
		if r.Server == "" {
			r.Server = "notes"
		}
		r.Finish(nil)
	}
	return reports
}

func clean(index string) *report.Report {
	files := []string{"a", "b", "c", "d", "e"}
	r := &report.Report{
		Coverage: report.Coverage{
			Engine: "ebpf", ToolsListed: 3, ToolsCalled: 3, ToolsReached: 3, ToolsCompleted: 3, Calls: 41,
		},
		Duration: 1234 * time.Millisecond,
		Tools: []report.Tool{
			{Name: "start-up", Phase: true, Reads: []string{"~/.gitconfig"}},
			{Name: "idle", Phase: true},
			{Name: "log", Calls: 9, Reached: true, Programs: []string{"git"}, Reads: files},
			{Name: "diff", Calls: 9, Reached: true, Programs: []string{"git"}, Reads: files},
			{Name: "config", Calls: 1, Reached: true},
		},
		Findings: []rules.Finding{{
			Rule: rules.PowerfulTool, Confidence: rules.Confirmed, Tool: "log", Message: "log starts git.",
			Location: rules.Location{File: index, Line: 6},
		}},
	}
	for line, signature := range map[int]string{1: "process-start", 7: "environment-read"} {
		r.Findings = append(r.Findings, rules.Finding{
			Rule: rules.SignatureMatch, Confidence: rules.Possible, Subject: signature,
			Message: "The code matches " + signature + ".", Location: rules.Location{File: index, Line: line},
		})
	}
	return r
}

func flawed(index string) *report.Report {
	r := clean(index)
	sink := rules.Location{File: index, Line: 4, Column: 9, EndLine: 4, EndColumn: 31}
	for _, tool := range []string{"log", "diff"} {
		r.Findings = append(r.Findings, rules.Finding{
			Rule: rules.CommandInjection, Severity: rules.Critical, Confidence: rules.Confirmed,
			Tool: tool, Argument: "branch",
			Message: tool + " runs its branch argument as a shell command.", Location: sink,
			Flow: []rules.Step{
				{Location: rules.Location{File: index, Line: 6, Column: 23}, Message: "branch comes from the caller"},
				{Location: sink, Message: "it reaches exec"},
			},
			Call: &rules.Call{Method: "tools/call", Name: tool, Arguments: json.RawMessage(`{"branch": "x; marker"}`)},

			Evidence: []string{"started /usr/bin/marker", "the control call did not"},
			Reproduce: "mcpscan call . " + tool + ` '{"branch":"x; marker"}'` +
				" -- node index.js --with-a-long-option --and-another-one --and-a-third",
		})
	}
	r.Findings = append(r.Findings, rules.Finding{
		Rule: rules.SecretExposure, Severity: rules.High, Confidence: rules.Confirmed, Tool: "config",
		Message: "config returns API_TOKEN to the model.",
		Provenance: &rules.Provenance{
			Source: "API_TOKEN", Sink: "result", Transformation: "base64", MatchedLength: 32, CollisionChance: 2.5e-40,
		},
	}, rules.Finding{
		Rule: rules.PathTraversal, Severity: rules.Medium, Confidence: rules.Likely, Tool: "open", Argument: "path",
		Message: "open takes any path.", Location: rules.Location{File: index, Line: 7},
	})
	r.Tools = append(r.Tools, report.Tool{Name: "open", Calls: 3, Problem: "no such project"})
	r.Coverage.ToolsListed, r.Coverage.ToolsCalled = 4, 4
	r.Sinks = []report.Sink{
		{Kind: "runs a command", Location: sink, Tools: []string{"log", "diff"}, State: report.SinkRun},
		{
			Kind: "uses a file", Location: rules.Location{File: index, Line: 7}, Tools: []string{"open"},
			State: report.SinkNotRun, Stopped: "`open` stopped at: no such project",
			Config: `calls: [{tool: "open", arguments: {"path":"notes.txt"}}]`,
		},
	}
	r.Coverage.SinksFound, r.Coverage.SinksRun = 2, 1
	r.Skipped = []report.Skip{{What: "vendor.min.js", Why: "it is minified and has no source map"}}
	return r
}

func hostile(file string) *report.Report {
	huge := strings.Repeat(Hostile, 10_000)
	list := []string{Hostile, "#", "#[x]"}
	at := rules.Location{File: file, Line: 1, Column: 3}
	r := &report.Report{
		Server: Hostile, NotRun: Hostile, Incomplete: []string{huge}, Skipped: []report.Skip{{What: huge, Why: huge}},
		Tools: []report.Tool{{
			Name: huge, Problem: huge, Calls: 1, Reads: list, Writes: list, Programs: list, Hosts: list,
		}},
	}
	r.Sinks = []report.Sink{{
		Location: at, Tools: []string{huge}, State: report.SinkNotRun, Stopped: huge, Config: huge,
	}}
	for i, severity := range []rules.Severity{rules.Info, rules.High, rules.High} {
		r.Findings = append(r.Findings, rules.Finding{
			Rule: rules.ToolPoisoning, Severity: severity, Confidence: rules.Likely, Server: Hostile,
			Tool: huge, Argument: Hostile, Subject: fmt.Sprint(Hostile, i), Message: huge, Location: at,
			Flow:       []rules.Step{{Location: at, Message: huge}, {Message: Hostile}},
			Call:       &rules.Call{Method: Hostile, Name: Hostile, Arguments: json.RawMessage(Hostile)},
			Evidence:   []string{huge, strings.Repeat(" ::x", 100)},
			Provenance: &rules.Provenance{Source: huge, Sink: huge}, Reproduce: Hostile,
		})
	}
	r.Timelines = []report.Timeline{{
		Name: huge, Role: Hostile, Detail: huge, Arguments: huge, Reply: huge,
		Shows: []string{r.Findings[1].Fingerprint()}, Effects: []report.Effect{{Text: huge}},
	}}
	return r
}

func large() *report.Report {
	r := &report.Report{
		Coverage: report.Coverage{Engine: "ebpf", ToolsListed: 200, ToolsCalled: 200, ToolsReached: 180, Calls: 2000},
	}
	for i := range 200 {
		tool := report.Tool{Name: fmt.Sprint("get_item_", i), Calls: 10, Reached: i%10 > 0}
		if tool.Reached {
			tool.Hosts = []string{fmt.Sprintf("api%d.example.test", i%20)}
			r.Findings = append(r.Findings, rules.Finding{
				Rule: rules.URLInjection, Severity: rules.Medium, Confidence: rules.Confirmed,
				Tool: tool.Name, Argument: "id",
				Message: tool.Name + " lets id rewrite the path of a request.",
			})
		} else {
			tool.Problem = fmt.Sprintf("item %d is not valid", i)
			r.Skipped = append(r.Skipped, report.Skip{What: "some probes of " + tool.Name, Why: "it is too slow"})
		}
		r.Tools = append(r.Tools, tool)
	}
	return r
}

// CheckHarmless fails if output would act on a terminal or a CI log.
func CheckHarmless(t *testing.T, output string) {
	t.Helper()
	for line := range strings.SplitSeq(output, "\n") {
		isPrintable := utf8.ValidString(line) && !strings.ContainsFunc(line, safe.Hidden)
		isCommand := strings.Contains(line, "##[") || strings.HasPrefix(strings.TrimSpace(line), "::")
		if !isPrintable || isCommand {
			t.Errorf("harmful line %.200q", line)
		}
	}
}
