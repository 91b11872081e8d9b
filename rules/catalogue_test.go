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
	for _, file := range []string{"injection.go", "interpreters.go", "access.go", "behaviour.go", "source.go"} {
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
		if !ok {
			t.Errorf("%s has no entry", id[1])
			continue
		}
		example := r.Example
		texts := []string{r.Title, r.Description, r.Grading, r.Fix, example.Language, example.Flawed, example.Fixed}
		isClassified := len(r.CWE) > 0 && strings.HasPrefix(r.OWASP, "MCP")
		if slices.Contains(texts, "") || !isClassified || example.Flawed == example.Fixed {
			t.Errorf("%s is incomplete: %+v", r.ID, r)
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
