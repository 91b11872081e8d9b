package dynamic_test

import (
	"compress/gzip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/mcpscan/mcpscan/dynamic"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func loadTrace(t *testing.T, name string) *trace.Trace {
	t.Helper()
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	recorded, err := trace.Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return recorded
}

func describeFinding(f rules.Finding) string {
	lines := []string{
		fmt.Sprintf("%s %s %s %s", f.Rule, f.Tool, f.Severity, f.Fingerprint()),
		fmt.Sprintf("%s:%d %q", f.Location.File, f.Location.Line, f.Causes),
		f.Message,
	}
	return strings.Join(append(lines, f.Evidence...), "\n  ")
}

// describeResult writes every verdict, in an order that does not depend on that of the checks.
func describeResult(r *dynamic.Result) []byte {
	var lines []string
	for _, f := range r.Findings {
		lines = append(lines, "finding "+describeFinding(f))
	}
	for _, tool := range r.Tools {
		lines = append(lines, fmt.Sprintf("tool %v", tool))
	}
	for _, d := range r.Defences {
		lines = append(lines, fmt.Sprint("defence ", d.Rule, " ", d.Tool, " ", d.Argument, " ", d.Stopped))
	}
	for _, d := range r.Limits {
		lines = append(lines, fmt.Sprint("limit ", d.Rule, " ", d.Tool, " ", d.Argument))
	}
	for _, gap := range r.Gaps {
		lines = append(lines, fmt.Sprintf("gap %v", gap))
	}
	slices.Sort(lines)
	lines = append(lines, fmt.Sprintf("coverage %+v, %d replies", r.Coverage, len(r.Replies)))
	if r.Proposed != nil {
		lines = append(lines, string(r.Proposed.Marshal()))
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

func TestRecordedTraces(t *testing.T) {
	names, err := filepath.Glob("testdata/*.json.gz")
	if err != nil || len(names) == 0 {
		t.Fatal("there are no traces", err)
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			got := describeResult(dynamic.Judge(loadTrace(t, name), dynamic.Options{}))
			golden := strings.TrimSuffix(name, ".json.gz") + ".golden"
			if *update {
				if err := os.WriteFile(golden, got, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(golden)
			if err != nil {
				t.Fatal(err)
			}
			if difference := diff.Diff(golden, want, "now", got); difference != nil {
				t.Errorf("the verdicts changed:\n%s", difference)
			}
		})
	}
}
