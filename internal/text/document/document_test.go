package document

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

type sample struct {
	Version int      `json:"version"`
	Hosts   []string `json:"hosts"`
}

func TestEverySpellingGivesTheSameValue(t *testing.T) {
	for _, text := range []string{
		"version: 1\nhosts: [a.test]\n",
		"\ufeffversion: 1\r\nhosts:\r\n- a.test\r\n",
		"// A note.\n{\"version\": 1,\n\t\"hosts\": [\"a.test\",]}",
	} {
		var got sample
		if _, err := Decode([]byte(text), 1, &got); err != nil || !slices.Equal(got.Hosts, []string{"a.test"}) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestAnErrorNamesItsLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "it is empty",
		"hosts: []\n":                   "the version is missing",
		"other: 1\nversion: 2\n":        "line 2: version: this mcpscan reads versions up to 1",
		"version: 1\nhots: []\n":        `line 2: unknown key "hots": did you mean "hosts"?`,
		"version: 1\n---\nversion: 1\n": "a second document",
		"v\x00e\x00r\x00":               "line 1: it has a NUL byte",
	} {
		if _, err := Decode([]byte(text), 1, &sample{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestBesideTakesOnlyARegularFile(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{"a.yml": "", "b.yaml/inner": ""})
	if file, err := Beside(dir, "a.yaml"); err != nil || file != filepath.Join(dir, "a.yml") {
		t.Errorf("a file with the short extension: got %q, %v", file, err)
	}
	if _, err := Beside(dir, "b.yaml"); err == nil {
		t.Error("a directory was taken")
	}
	if file, err := Beside(dir, "c.yaml"); err != nil || file != "" {
		t.Errorf("a missing file: got %q, %v", file, err)
	}
}
