package mcpscan_test

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"github.com/mcpscan/mcpscan/internal/report"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md from the catalogue")

func TestRulesPageIsCurrent(t *testing.T) {
	var want bytes.Buffer
	if err := report.WriteRulesPage(&want); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("docs/rules.md", want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile("docs/rules.md"); !bytes.Equal(got, want.Bytes()) {
		t.Error("docs/rules.md is out of date: run `go test -run RulesPage -update .`")
	}
}
