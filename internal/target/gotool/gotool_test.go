package gotool

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/fixture"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
)

func module(t *testing.T, main string) *target.Target {
	t.Helper()
	dir := t.TempDir()
	fixture.Write(t, dir, map[string]string{
		"go.mod":  "module a.test/s\n\ngo 1.23\n",
		"main.go": main,
		"key.txt": "the real key",
	})
	resolved, err := target.Resolve(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func TestOutputRunsOfflineWithoutTheUsersFlags(t *testing.T) {
	t.Setenv("GOFLAGS", "-toolexec=other")
	project := module(t, "package main\n\nfunc main() {}\n")
	out, err := Output(t.Context(), project, project.Dir, "env", "GOPROXY", "GOTOOLCHAIN", "GOFLAGS")
	if got := strings.Fields(string(out)); !slices.Equal(got, []string{"off", "local", "-buildvcs=false"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAMissingToolchainIsNamed(t *testing.T) {
	_, err := Output(t.Context(), &target.Target{}, ".", "version")
	if err == nil || !strings.Contains(err.Error(), "install Go") {
		t.Errorf("got %v", err)
	}
}

func TestABuildEmbedsTheStandIn(t *testing.T) {
	fixture.Slow(t, "compiles a program, and perhaps the runtime")
	const main = "package main\n\nimport _ \"embed\"\n\n//go:embed key.txt\nvar key string\n\n" +
		"func main() { println(key) }\n"
	project := module(t, main)
	standIn := decoy.File{Path: filepath.Join(project.Dir, "key.txt"), Data: []byte("the decoy key"), Mode: 0o644}
	program, err := Build(t.Context(), project, project.Dir, true, []decoy.File{standIn})
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.HasPrefix(program, []byte("\x00asm")) {
		t.Errorf("the program starts with %.8q", program)
	}
	if !bytes.Contains(program, standIn.Data) || bytes.Contains(program, []byte("the real key")) {
		t.Error("the stand-in did not take the file's place")
	}
}
