package report_test

import (
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/report/reporttest"
	"github.com/mcpscan/mcpscan/rules"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func render(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func text(t *testing.T, r *report.Report, style report.Style) string {
	t.Helper()
	return render(t, func(w io.Writer) error { return report.WriteText(w, style, r) })
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	file := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(file); err != nil || got != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("not as in %s (%v); if that is meant, run with -update:\n%s", file, err, got)
	}
}

var (
	colours = regexp.MustCompile("\x1b\\[[0-9;]+m")
	fences  = regexp.MustCompile("(?s)\n````[a-z]+\n.*?\n````\n")
)

func TestEveryFormatOnEveryReport(t *testing.T) {
	for name, r := range reporttest.Reports(t) {
		t.Run(name, func(t *testing.T) {
			if name == "hostile" {
				fixture.Slow(t, "writes megabytes of hostile text in every format")
			}
			plain := text(t, r, report.Style{})
			markdown := render(t, func(w io.Writer) error { return report.WriteMarkdown(w, r) })
			encoded := render(t, func(w io.Writer) error { return report.WriteJSON(w, r) })
			for _, output := range []string{plain, markdown, encoded, page(t, r), text(t, r, report.Style{Width: 1})} {
				reporttest.CheckHarmless(t, output)
			}
			coloured := text(t, r, report.Style{Color: true})
			if coloured == plain || colours.ReplaceAllString(coloured, "") != plain {
				t.Errorf("colour must be added, and change nothing else:\n%s", coloured)
			}
			if len(plain) > 32<<10 || len(markdown) > 32<<10 {
				t.Errorf("%d bytes of text and %d of Markdown", len(plain), len(markdown))
			}
			if strings.HasPrefix(plain, "not run") != (r.NotRun != "") {
				t.Errorf("it starts %.40q", plain)
			}
			for _, markup := range []string{"<img", "[link](", "https://", "@all"} {
				if strings.Contains(fences.ReplaceAllString(markdown, ""), markup) {
					t.Errorf("the Markdown holds %s", markup)
				}
			}
			checkJSON(t, encoded, r)
			if name != "hostile" {
				golden(t, name+".txt", plain)
			}
			if name == "flawed" {
				golden(t, name+".md", markdown)
				golden(t, name+".json", encoded)
			}
		})
	}
}

func checkJSON(t *testing.T, encoded string, r *report.Report) {
	t.Helper()
	var decoded struct {
		SchemaVersion int
		Findings      []rules.Finding
	}
	if err := json.Unmarshal([]byte(encoded), &decoded); err != nil {
		t.Fatalf("not JSON (%v): %.500s", err, encoded)
	}
	if decoded.SchemaVersion != 1 || len(decoded.Findings) != len(r.Findings) || strings.Contains(encoded, ": null") {
		t.Errorf("bad JSON: %.500s", encoded)
	}
}

func TestReproduceLinesStayWhole(t *testing.T) {
	r := reporttest.Reports(t)["flawed"]
	narrow := text(t, r, report.Style{Width: 40})
	for _, f := range r.Findings {
		if !strings.Contains(narrow, f.Reproduce+"\n") {
			t.Errorf("%q is not on one line", f.Reproduce)
		}
	}
}

func TestCall(t *testing.T) {
	reports := reporttest.Reports(t)
	hostile := reporttest.Hostile
	for name, c := range map[string]*report.Call{
		"empty": {},
		"hostile": {
			Engine: hostile, Tool: hostile, Arguments: json.RawMessage(hostile), Reply: hostile, IsError: true,
			Effects: []string{hostile}, Findings: reports["hostile"].Findings,
		},
		"call": {
			Engine: "ebpf", Tool: "log", Arguments: json.RawMessage(`{"branch": "x; marker"}`), Reply: "one\n\ttwo\n",
			Effects: []string{"start /bin/sh -c git log x; marker"}, Findings: reports["flawed"].Findings[1:2],
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "hostile" {
				fixture.Slow(t, "writes megabytes of hostile text")
			}
			plain := render(t, func(w io.Writer) error { return report.WriteCallText(w, c, report.Style{}) })
			encoded := render(t, func(w io.Writer) error { return report.WriteCallJSON(w, c) })
			reporttest.CheckHarmless(t, plain+encoded)
			var back report.Call
			if err := json.Unmarshal([]byte(encoded), &back); err != nil {
				t.Fatalf("not JSON (%v): %.500s", err, encoded)
			}
			hasLists := back.Effects != nil && back.Findings != nil
			if !hasLists || len(back.Findings) != len(c.Findings) {
				t.Errorf("bad JSON: %.500s", encoded)
			}
			if name == "call" {
				golden(t, "call.txt", plain)
			}
		})
	}
}

func TestRules(t *testing.T) {
	page := render(t, report.WriteRulesPage)
	for _, rule := range rules.All() {
		explained := render(t, func(w io.Writer) error { return report.WriteRule(w, rule, report.Style{Width: 80}) })
		if !strings.Contains(strings.Join(strings.Fields(explained), " "), rule.Description) {
			t.Errorf("%s is explained as:\n%s", rule.ID, explained)
		}
		if !strings.Contains(page, "\n## "+rule.ID+"\n") || !strings.Contains(page, rule.Example.Fixed) {
			t.Errorf("%s is not on the page", rule.ID)
		}
		if rule.ID == rules.PathTraversal {
			golden(t, "explain.txt", explained)
		}
	}
}

func TestSeveralServersEndInOneTotal(t *testing.T) {
	all := reporttest.Reports(t)
	reports := []*report.Report{all["flawed"], all["not-run"], all["incomplete"]}
	out := render(t, func(w io.Writer) error { return report.WriteText(w, report.Style{}, reports...) })
	const want = "\n3 servers (1 not run): incomplete scan, 4 findings (2 critical, 1 high, 1 medium), 3 notes; " +
		"3 of 4 tools reached, 3 completed; 1 of 2 dangerous lines run; 41 calls under ebpf, 1.2s\n"
	if !strings.HasSuffix(out, want) {
		t.Errorf("got %s", out)
	}
}

func TestAPromptIsNotCalledATool(t *testing.T) {
	r := &report.Report{Findings: []rules.Finding{{
		Rule: rules.SQLInjection, Severity: rules.High, Tool: "recap", Call: &rules.Call{Method: "prompts/get"},
	}}}
	if got := text(t, r, report.Style{}); !strings.Contains(got, "  prompt     recap") {
		t.Error(got)
	}
}
