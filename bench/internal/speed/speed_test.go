package speed

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/bench/internal/timing"
	"github.com/mcpscan/mcpscan/internal/bench"
	"github.com/mcpscan/mcpscan/internal/fixture"
)

// The figures are not asserted, only that each way of running can be timed.
func TestEachWayIsTimed(t *testing.T) {
	if _, err := exec.LookPath("strace"); err != nil {
		fixture.Skip(t, "strace is not installed")
	}
	fixture.Engine(t, "seccomp")
	dir, _ := filepath.Abs("testdata/node")
	var took timings
	command := []string{"node", "server.js"}
	timer, err := timing.Build(t.Context(), t.TempDir())
	for _, engine := range []string{unobserved, "seccomp"} {
		request := bench.TimingRequest{Target: dir, Command: command, Engine: engine, Calls: 1}
		err = errors.Join(err, took.take(t.Context(), timer, request))
	}
	err = errors.Join(err, took.takeTraced(t.Context(), dir, command))
	if err != nil || len(took.calls) != 3 {
		t.Errorf("%v, %v", took, err)
	}
}

func TestRatioOfNoTiming(t *testing.T) {
	var r run
	r.ratio("growth", 5, -1, 1)
	if len(r.Figures) != 1 || !strings.HasPrefix(r.Figures[0].Value, "NOT MEASURED") {
		t.Errorf("%+v", r.Figures)
	}
}

func TestParts(t *testing.T) {
	fixture.Slow(t, "it builds the timer")
	table, err := Run(t.Context(), Options{Only: []string{"provenance"}, Progress: func(string) {}})
	if err != nil || len(table.Rows) != 3 || !strings.Contains(table.Figures[0].Value, "MB/s") {
		t.Errorf("%+v, %v", table, err)
	}
	if _, err := Run(t.Context(), Options{Only: []string{"nothing"}}); err == nil {
		t.Error("an unknown part was taken")
	}
}
