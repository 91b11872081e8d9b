package static_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static"
	"github.com/mcpscan/mcpscan/static/internal/syntax"
)

type tree map[string]string

func (files tree) write(t testing.TB) *target.Target {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return &target.Target{Dir: dir, Project: dir, Repository: dir}
}

func analyze(t testing.TB, target *target.Target) static.Result {
	t.Helper()
	result, err := static.Analyze(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func needParsers(t testing.TB) {
	t.Helper()
	if !syntax.Available {
		t.Skip("the script parsers need cgo")
	}
}

func flows(result static.Result) []rules.Finding {
	isSignature := func(f rules.Finding) bool { return f.Rule == rules.SignatureMatch }
	return slices.DeleteFunc(slices.Clone(result.Findings), isSignature)
}

// verdict sums up the findings as "RULE SEVERITY", joined by commas.
func verdict(result static.Result) string {
	var out []string
	for _, f := range flows(result) {
		out = append(out, f.Rule+" "+f.Severity.String())
	}
	return strings.Join(out, ", ")
}
