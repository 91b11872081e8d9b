package runtimes

import (
	"slices"
	"testing"

	"github.com/mcpscan/mcpscan/internal/target"
)

func TestLanguageOf(t *testing.T) {
	for program, want := range map[string]string{"nodejs": Node, "python3.12": Python, "git": "", "": ""} {
		if got := LanguageOf(program); got != want {
			t.Errorf("%q: got %q, want %q", program, got, want)
		}
	}
}

func TestUnknownServerMayBeAnything(t *testing.T) {
	if got := For(&target.Target{Kind: target.Unknown}).Evaluates(); !slices.Equal(got, []string{Node, Python}) {
		t.Errorf("got %q", got)
	}
}

func TestEveryHookHasItsCode(t *testing.T) {
	files := Hooks().Files
	for _, f := range files {
		if len(f.Data) == 0 {
			t.Errorf("%s is empty", f.Path)
		}
	}
	if len(files) < 2 {
		t.Errorf("there are %d hooks", len(files))
	}
}
