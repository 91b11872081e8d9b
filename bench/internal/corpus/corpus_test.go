package corpus

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
)

// The protocol's own servers, among them a flawed, a fixed and an untestable release.
func TestPublishedServers(t *testing.T) {
	list := fixture.Shared(t, "corpus/servers.tsv")
	fixture.Engine(t, "seccomp")
	o := Options{File: list, Engine: "auto", Only: "@modelcontextprotocol/", Progress: func(string) {}}
	table, met, err := Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	_ = table.WriteText(&text)
	if !met {
		t.Error(text.String())
	}
}

func TestBadListIsRefused(t *testing.T) {
	for list, want := range map[string]string{
		"package,version,role\n":                           `list.tsv:1: the header has no "package" column`,
		"package\tversion\ns\tgit+https://git.invalid/s\n": "is not a package name with an exact version",
	} {
		dir := t.TempDir()
		fixture.Write(t, dir, map[string]string{"list.tsv": list})
		_, _, err := Run(t.Context(), Options{File: filepath.Join(dir, "list.tsv")})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", list, err, want)
		}
	}
}
