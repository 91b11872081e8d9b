// Package timing runs the program that times a server inside the sandbox.
package timing

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mcpscan/mcpscan/internal/bench"
)

// Timer is that program, once built.
type Timer struct{ program string }

// Build compiles it into a directory. The working directory must lie in mcpscan's repository.
func Build(ctx context.Context, dir string) (Timer, error) {
	program := filepath.Join(dir, "timer")
	build := exec.CommandContext(ctx, "go", "build", "-o", program, "github.com/mcpscan/mcpscan/dynamic/internal/timer")
	if printed, err := build.CombinedOutput(); err != nil {
		return Timer{}, fmt.Errorf("build the timer: %w %s", err, printed)
	}
	return Timer{program}, nil
}

// Measure starts a server and times it.
func (t Timer) Measure(ctx context.Context, request bench.TimingRequest) (timing bench.Timing, _ error) {
	input, err := json.Marshal(request)
	if err != nil {
		return timing, err
	}
	command := exec.CommandContext(ctx, t.program)
	command.Stdin = bytes.NewReader(input)
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return timing, errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	if err != nil {
		return timing, err
	}
	return timing, json.Unmarshal(output, &timing)
}
