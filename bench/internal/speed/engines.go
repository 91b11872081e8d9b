package speed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan"
	"github.com/mcpscan/mcpscan/bench/internal/timing"
	"github.com/mcpscan/mcpscan/internal/bench"
	"github.com/mcpscan/mcpscan/internal/target"
)

const (
	rounds, callsInRound = 7, 4
	unobserved, strace   = "unobserved", "strace -f"
)

// build compiles the Go server, which is our own code.
func (r *run) build(ctx context.Context, name string, env ...string) (string, error) {
	r.Progress("building " + name)
	program := filepath.Join(r.dir, name+".d", name)
	cmd := exec.CommandContext(ctx, "go", "build", "-o", program, "main.go")
	cmd.Dir = filepath.Join(r.dir, "go")
	cmd.Env = slices.Concat(os.Environ(), []string{"CGO_ENABLED=0", "GOWORK=off", "GOFLAGS="}, env)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w %s", err, out)
	}
	return program, nil
}

// timings holds those of one server under one engine.
type timings struct{ ready, start, calls []time.Duration }

// take starts the server once and times some calls.
func (t *timings) take(ctx context.Context, timer timing.Timer, request bench.TimingRequest) error {
	request.Tool, request.Calls = "churn", 1+request.Calls
	took, err := timer.Measure(ctx, request)
	if err == nil { // The first call makes the files.
		t.ready = append(t.ready, took.Ready)
		t.start = append(t.start, took.Start)
		t.calls = append(t.calls, took.Calls[1:]...)
	}
	return err
}

// engines times a call of 5,000 file reads under each witness, and under none.
func (r *run) engines(ctx context.Context) error {
	program, err := r.build(ctx, "server")
	if err != nil {
		return err
	}
	r.compare(ctx, "Go", filepath.Dir(program), program)
	node, err := target.Resolve(filepath.Join(r.dir, "node"), []string{"node", "server.js"})
	if err != nil {
		return err
	} else if node.NotRunnable != nil {
		return node.NotRunnable
	}
	all := r.compare(ctx, "Node", node.Dir, node.Launches[0].Argv...)
	bare := median(all[unobserved].start)
	if bare > 0 {
		r.row("Node start and listing", unobserved, bare)
	}
	for _, engine := range []string{"ebpf", "seccomp"} {
		if ready := median(all[engine].ready); ready > 0 {
			r.row("sandbox and probes ready", engine, ready)
			r.ratio("ready under "+engine+", over a bare Node start", ready, bare, 1)
		}
	}
	return nil
}

func (r *run) compare(ctx context.Context, language, dir string, command ...string) map[string]*timings {
	ways := []string{unobserved, "ebpf", "seccomp", strace}
	all, failed := map[string]*timings{}, map[string]bool{}
	for i := range rounds * len(ways) {
		way := ways[i%len(ways)]
		if all[way] == nil {
			all[way] = &timings{}
		}
		if failed[way] || way == strace && len(all[way].calls) >= 3 { // It is slow, and far from the others.
			continue
		}
		r.Progress(fmt.Sprintf("%s, %s: round %d of %d", language, way, 1+i/len(ways), rounds))
		var err error
		if way == strace {
			err = all[way].takeTraced(ctx, dir, command)
		} else {
			request := bench.TimingRequest{Target: dir, Command: command, Engine: way, Calls: callsInRound}
			err = all[way].take(ctx, r.timer, request)
		}
		if err != nil {
			failed[way], all[way] = true, &timings{} // Earlier rounds must not give a ratio.
			r.notMeasured(language+", "+way, err)
		}
	}
	for _, way := range ways {
		if !failed[way] {
			r.row("5,000 file reads in "+language, way, median(all[way].calls))
		}
	}
	r.ratio(language+": ebpf over unobserved", median(all["ebpf"].calls), median(all[unobserved].calls), 1.10)
	r.ratio(language+": seccomp over strace -f", median(all["seccomp"].calls), median(all[strace].calls), 0.5)
	return all
}

// wasi times the Go server as a module, first with an empty cache of compiled code.
func (r *run) wasi(ctx context.Context) error {
	module, err := r.build(ctx, "server.wasm", "GOOS=wasip1", "GOARCH=wasm")
	if err != nil {
		return err
	}
	// These are where each system has its cache.
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		if old, had := os.LookupEnv(name); had {
			defer func() { _ = os.Setenv(name, old) }()
			_ = os.Setenv(name, filepath.Join(r.dir, "cache"))
		}
	}
	var t timings
	for i := range 4 {
		r.Progress(fmt.Sprintf("WASI: start %d of 4", i+1))
		if err := t.take(ctx, r.timer, bench.TimingRequest{Target: module, Engine: "wasi", Calls: 1}); err != nil {
			return err
		}
		t.ready[i] += t.start[i]
	}
	r.row("5,000 file reads in Go", "wasi", median(t.calls))
	r.row("WASI start and listing", "cold", t.ready[0])
	r.row("WASI start and listing", "warm", median(t.ready[1:]))
	return nil
}

// tools times whole scans of servers that differ only in their number of tools.
func (r *run) tools(ctx context.Context) error {
	counts := []int{10, 100, 1000}
	took := make([][]time.Duration, len(counts))
	for i := range 3 * len(counts) {
		k := i % len(counts)
		r.Progress(fmt.Sprintf("scanning %d tools", counts[k]))
		began := time.Now()
		report, err := mcpscan.Scan(ctx, mcpscan.Options{
			Target:      filepath.Join(r.dir, "node"),
			Command:     []string{"node", "server.js", fmt.Sprint(counts[k])},
			MinCoverage: 1,
			RequireRun:  true,
		})
		if err != nil {
			return err
		} else if len(report.Incomplete) > 0 {
			return errors.New(report.Incomplete[0])
		}
		took[k] = append(took[k], time.Since(began))
		if len(took[k]) == 3 {
			how := fmt.Sprintf("%s, %d calls", report.Coverage.Engine, report.Coverage.Calls)
			r.row(fmt.Sprintf("scan of %d tools", counts[k]), how, median(took[k]))
		}
	}
	r.ratio("scan of 1,000 tools over 100", median(took[2]), median(took[1]), 10)
	// A fixed cost would let the ratio above hide some growth.
	atHundred := (median(took[1]) - median(took[0])) / 90
	atThousand := (median(took[2]) - median(took[1])) / 900
	r.ratio("cost of a further tool, at 1,000 over at 100", atThousand, atHundred, 1.25)
	return nil
}
