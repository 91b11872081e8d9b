// Package gotool runs the go command on a scanned project: offline, with the
// installed toolchain, without cgo or version control, and inside the sandbox
// where there is one. Under those settings it runs none of the project's code.
package gotool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/files/cachedir"
	"github.com/mcpscan/mcpscan/internal/files/scratch"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

// job is one run of the go command.
type job struct {
	target    *target.Target
	dir       string
	args, env []string
	// builds is set when the result is the file that -o names, and not stdout.
	builds   bool
	standIns []decoy.File
	stderr   bytes.Buffer
}

// errNoSandbox makes a job run directly.
var errNoSandbox = errors.New("no sandbox")

// Build compiles the main package in dir, for WASI or for this machine. It reads
// the stand-ins in place of the files at their paths.
func Build(ctx context.Context, t *target.Target, dir string, wasi bool, standIns []decoy.File) ([]byte, error) {
	j := &job{target: t, dir: dir, args: []string{"build", "-ldflags=-s -w"}, builds: true, standIns: standIns}
	if wasi {
		j.env = []string{"GOOS=wasip1", "GOARCH=wasm"}
	}
	return j.run(ctx)
}

// Output runs the go command in dir and returns what it printed. Paths in that
// are the host's, those into the build cache included.
func Output(ctx context.Context, t *target.Target, dir string, args ...string) ([]byte, error) {
	return (&job{target: t, dir: dir, args: args}).run(ctx)
}

func (j *job) run(ctx context.Context) ([]byte, error) {
	if j.target.GoRoot == "" {
		return nil, errors.New("the go command was not found: install Go and put it in PATH")
	}
	j.env = append(j.env, "GOTOOLCHAIN=local", "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false", "GOPROXY=off", "GOSUMDB=off",
		"GOVCS=*:off", "GOENV=off", "GOTELEMETRY=off", "GOROOT="+j.target.GoRoot, "GOMODCACHE="+j.target.GoModCache)
	out, err := j.confined(ctx)
	if errors.Is(err, errNoSandbox) {
		out, err = j.direct(ctx)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err == nil {
		return out, nil
	}
	text := strings.TrimSpace(j.stderr.String())
	if advice := j.target.Withheld(); advice != "" {
		return nil, fmt.Errorf("go %s failed: %s. %s", j.args[0], safe.Clip(text, 300), advice)
	}
	if strings.Contains(text, "GOPROXY=off") || strings.Contains(text, "go.sum") {
		return nil, fmt.Errorf("its Go modules are not downloaded: run `go mod download` in %s (%s)",
			j.target.Dir, safe.Clip(text, 300))
	}
	return nil, fmt.Errorf("go %s failed (%w): %s", j.args[0], err, safe.Clip(text, 600))
}

func (j *job) argv(output string) []string {
	program := filepath.Join(j.target.GoRoot, "bin", "go")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	argv := append([]string{program}, j.args...)
	if j.builds {
		argv = append(argv, "-o", output, ".")
	}
	return argv
}

func (j *job) direct(ctx context.Context) ([]byte, error) {
	dir, remove, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	defer remove()
	cache := cachedir.Path("go-direct")
	if cache == "" {
		cache = filepath.Join(dir, "cache")
	}
	if err := j.overlay(dir); err != nil {
		return nil, err
	}
	output := filepath.Join(dir, "server")
	argv := j.argv(output)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stderr = j.dir, &j.stderr
	cmd.Env = append(j.env, "GOCACHE="+cache, "GOTMPDIR="+dir, "HOME="+dir, "USERPROFILE="+dir,
		"SystemRoot="+os.Getenv("SystemRoot"))
	out, err := cmd.Output()
	if err == nil && j.builds {
		return os.ReadFile(output)
	}
	return out, err
}

// overlay writes the stand-ins to dir, and has the go command read them there.
func (j *job) overlay(dir string) error {
	if len(j.standIns) == 0 {
		return nil
	}
	replace := map[string]string{}
	for i, file := range j.standIns {
		replace[file.Path] = filepath.Join(dir, "stand-in-"+strconv.Itoa(i))
		if err := os.WriteFile(replace[file.Path], file.Data, 0o600); err != nil {
			return err
		}
	}
	list := filepath.Join(dir, "overlay.json")
	text, _ := json.Marshal(map[string]any{"Replace": replace}) // Strings are always written.
	j.args = append(j.args, "-overlay", list)
	return os.WriteFile(list, text, 0o600)
}
