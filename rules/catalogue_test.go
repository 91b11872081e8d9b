package rules

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryIDHasOneCompleteEntry(t *testing.T) {
	var source []byte
	for _, file := range []string{"injection.go", "behaviour.go", "source.go"} {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		source = append(source, text...)
	}
	ids := regexp.MustCompile(`= "([a-z-]+)"`).FindAllStringSubmatch(string(source), -1)
	if len(ids) != len(All()) {
		t.Errorf("%d ids and %d entries", len(ids), len(All()))
	}
	for _, id := range ids {
		r, ok := Lookup(id[1])
		texts := []string{r.Title, r.Description, r.Grading, r.Fix, r.Example.Language, r.Example.Flawed, r.Example.Fixed}
		if !ok || slices.Contains(texts, "") || len(r.CWE) == 0 || !strings.HasPrefix(r.OWASP, "MCP") || r.Example.Flawed == r.Example.Fixed {
			t.Errorf("%s is missing or incomplete: %+v", id[1], r)
		}
		if len(r.Description) > 1024 {
			t.Errorf("%s: GitHub takes a description of 1,024 characters", r.ID)
		}
	}
}

func TestLookup(t *testing.T) {
	if r, ok := Lookup("path-traversal/medium"); !ok || r.ID != PathTraversal || r.Severity != Medium {
		t.Errorf("got %s at %s", r.ID, r.Severity)
	}
	if r, _ := Lookup(PathTraversal); r.Severity != High {
		t.Errorf("the default became %s", r.Severity)
	}
	for _, id := range []string{"", "path", "path-traversal/", "path-traversal/dire", "/high"} {
		if _, ok := Lookup(id); ok {
			t.Errorf("found %q", id)
		}
	}
}
