package config

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/rules"
)

// Files of every released version must open whole.
func TestVersion1Opens(t *testing.T) {
	c, err := Load("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s := c.Servers[0].under(c.Settings)
	ignored := Ignore{"tool-poisoning", "t", "a", "", "src", "012345678901", "why", "2031-01-31", 9, false}
	for key, isRight := range map[string]bool{
		"env":        slices.Equal(s.Pairs(), []string{"MODE=own", "PORT=8080"}),
		"command":    slices.Equal(s.Command, []string{"node", "a.js"}),
		"setup":      s.Setup == "make seed",
		"calls":      s.Calls[0].Arguments["q"] == "x",
		"replies":    s.Replies[0].Status == 201 && s.Replies[0].Headers["X-A"] == "b",
		"skip":       s.Skip[0] == "reboot",
		"severities": s.Severities["request-forgery"] == rules.Low,
		"ignore":     s.Ignore[0] == ignored,
	} {
		if !isRight {
			t.Errorf("%s is wrong in %+v", key, s)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"servers:\n  - path: ../x":          `line 3: servers[0].path: "../x" leads out`,
		"servers: [{path: a}, {path: ./a}]": "listed twice",
		"severities:\n  rug-pul: low": `line 3: severities.rug-pul: unknown rule "rug-pul": ` +
			`did you mean "rug-pull"?`,
		"severities: {rug-pull: severe}":          `unknown severity "severe"`,
		"ignore:\n  - rule: rug-pull":             "line 3: ignore[0]: a waiver needs a reason",
		"severities:\n  rug-pull:":                "line 3: severities.rug-pull: its value is missing",
		"replies: [{path: v1}]":                   "not a pattern",
		"replies: [{headers: {a: \"b\\nc: d\"}}]": "not a valid header",
		"variants: [{args: [--admin]}]":           "variants[0]: a variant needs a name",
		"variants: [{name: admin}]":               "a variant needs args or env",
		"headers: {a b: c}":                       "headers.a b: that is not a valid header",
		"command: node a.js":                      "expected a list",
		"startTimeout: 90":                        `line 2: startTimeout: "90" is not a duration`,
	} {
		err := (&Config{File: t.TempDir() + "/c"}).parse([]byte("version: 1\n" + text))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	stored, _ := os.ReadFile("testdata/v1.yaml")
	f.Add(stored)
	f.Add([]byte("version: 1\ncalls: [{tool: t, arguments: &a {b: *a}}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c := &Config{File: "/nowhere/c"}
		if err := c.parse(data); err == nil && c.Version != Version {
			t.Fatalf("version %d was taken", c.Version)
		}
	})
}
