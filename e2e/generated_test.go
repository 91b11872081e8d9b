package e2e

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/report"
)

var update = flag.Bool("update", false, "rewrite the files that are generated from the code")

// current checks a generated file, or rewrites it under -update.
func current(t *testing.T, file string, want []byte) {
	t.Helper()
	if *update {
		if err := os.WriteFile(fixture.Path(file), want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(fixture.Path(file)); !bytes.Equal(got, want) {
		t.Errorf("%s is out of date: run `go test -run Current -update ./e2e`", file)
	}
}

func TestRulesPageIsCurrent(t *testing.T) {
	var want bytes.Buffer
	if err := report.WriteRulesPage(&want); err != nil {
		t.Fatal(err)
	}
	current(t, "docs/rules.md", want.Bytes())
}
