package mcpscan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// NoFile, as Options.Policy or Options.Config, turns off the search for one.
const NoFile = "none"

const (
	autoEngine = "auto"
	noEngine   = "none"
)

// Options say what to scan and how.
type Options struct {
	// Target is a directory or a file, or else "npm:NAME@VERSION", an archive, a
	// server.json, a client's config or a URL. The default is the working directory.
	Target string
	// Server picks one of the servers in a client's config.
	Server string
	// OwnLaunch leaves out what a client elsewhere would start in the server's place: a URL
	// beside its command, and a bundle's commands for other systems.
	OwnLaunch bool
	// Remote allows connecting to a hosted server, to read its definitions.
	Remote bool
	// Command starts the server, where its manifests do not say how.
	Command []string
	// Engine is "auto" (the default), "ebpf", "seccomp", "container", "wasi" or "none".
	Engine string
	// Image is that of the container engine. The default is the one of this version.
	Image string
	// Env holds NAME=VALUE pairs for the server.
	Env []string
	// Idle is the least time for which the server is watched doing nothing.
	Idle time.Duration
	// StartTimeout is how long the server may take to list its definitions, and CallTimeout to
	// answer a call. Zero leaves each to the config, or to its default.
	StartTimeout, CallTimeout time.Duration
	// MinCoverage is the share of tools, from 0 to 1, that a complete scan reaches.
	MinCoverage float64
	// RequireRun makes a scan incomplete when the server was not run.
	RequireRun bool
	// Policy is the file of the policy that the server is held to. The default is
	// mcpscan.policy.yaml in its directory, if that is there.
	Policy string
	// Config is the config's file. The default is the mcpscan.yaml that is in the
	// target's directory, or that lists it further up.
	Config string
	// Baseline is an earlier SARIF report, whose findings are marked as known.
	Baseline string
	// Strict counts only the waivers, exclusions and policy that the baseline has.
	Strict bool
	// Shard, from 1, says which of Shards equal shares of several servers to scan.
	Shard, Shards int
	// Timelines adds to the report what each call did, which takes a little time.
	Timelines bool
	// Progress, if set, is told what the scan is doing, from any goroutine.
	Progress func(status string)

	// Debug, if set, gets a line for each thing that the run tries, and why.
	Debug io.Writer
	// SaveTrace is a file that takes the record of the run, and Replay such a file to judge
	// in place of a run.
	SaveTrace, Replay string
}

func (o Options) withDefaults() Options {
	o.Target, o.Engine = cmp.Or(o.Target, "."), cmp.Or(o.Engine, autoEngine)
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	return o
}

func (o Options) check() error {
	for _, pair := range o.Env {
		if name, _, ok := strings.Cut(pair, "="); !ok || name == "" {
			return fmt.Errorf("--env %q has no value: write it as NAME=VALUE", pair)
		}
	}
	engines := []string{autoEngine, "ebpf", "seccomp", "container", "wasi", noEngine}
	isShare := o.MinCoverage >= 0 && o.MinCoverage <= 1
	switch {
	case !slices.Contains(engines, o.Engine):
		return fmt.Errorf("unknown engine %q: use one of %s", o.Engine, strings.Join(engines, ", "))
	case !isShare:
		return fmt.Errorf("--min-coverage %v is not a share from 0 to 1", o.MinCoverage)
	case o.Idle < 0:
		return fmt.Errorf("--idle %s is negative", o.Idle)
	case o.StartTimeout < 0:
		return fmt.Errorf("--start-timeout %s is negative", o.StartTimeout)
	case o.CallTimeout < 0:
		return fmt.Errorf("--call-timeout %s is negative", o.CallTimeout)
	case o.Shards != 0 && (o.Shard < 1 || o.Shard > o.Shards):
		return fmt.Errorf("there is no shard %d of %d: count from 1", o.Shard, o.Shards)
	case o.Strict && o.Baseline == "":
		return errors.New("--strict needs a --baseline, which says what was accepted before")
	case o.SaveTrace != "" && (o.Replay != "" || o.Engine == noEngine):
		return errors.New("--save-trace needs a run: leave out --replay and --engine none")
	case o.Replay != "" && o.RequireRun:
		return errors.New("--require-run needs a run: leave out --replay")
	}
	return nil
}
