package guardsuite

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/mcpscan/mcpscan/internal/linux/outer"
)

func init() {
	if len(os.Args) < 3 || os.Args[1] != roleFlag || !outer.Inside() {
		return
	}
	// Not on this goroutine: it is tied to a thread during init, which would slow what is timed.
	done := make(chan error)
	go func() { done <- playRole(os.Args[2], os.Args[3:]) }()
	if err := <-done; err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func playRole(role string, command []string) error {
	switch role {
	case "relay":
		return relay(command)
	case "bystander":
		_, err := io.Copy(os.Stdout, os.Stdin)
		return err
	}
	var job order
	if err := json.NewDecoder(os.Stdin).Decode(&job); err != nil {
		return err
	}
	w, err := newWorld(job.Servers)
	if err != nil {
		return fmt.Errorf("set up the decoys: %w", err)
	}
	found := results{Bad: map[string][]bool{}}
	for name, s := range job.Servers {
		cases := slices.DeleteFunc(allCases(), func(c testCase) bool {
			return c.server() != name || !slices.Contains(job.Cases, c.name)
		})
		if len(cases) == 0 {
			continue
		}
		if err := judge(w, job.Program, name, s, cases, found.Bad); err != nil {
			return fmt.Errorf("the %s server: %w", name, err)
		}
	}
	if s, ok := job.Servers[timedServer]; ok && job.Latency {
		found.Timings, err = measure(job.Program, s)
		if err != nil {
			return fmt.Errorf("latency: %w", err)
		}
	}
	return json.NewEncoder(os.Stdout).Encode(found)
}

// judge runs one server's cases in every configuration.
func judge(w *world, program, name string, s server, cases []testCase, bad map[string][]bool) error {
	var unguarded []outcome
	for _, config := range configurations {
		outcomes, err := attempt(w, guarded(program, name, s, config.layers), config.manifest, cases)
		if err != nil {
			return fmt.Errorf("configuration %s: %w", config.name, err)
		}
		if unguarded == nil {
			unguarded = outcomes
		}
		for i, c := range cases {
			got, want := outcomes[i], unguarded[i]
			switch {
			case c.category != benign:
				bad[c.name] = append(bad[c.name], c.effect(got))
			case want.failed || !c.effect(want):
				return fmt.Errorf("%s does not work even unguarded: %.300s", c.name, want.reply)
			default:
				delete(got.changed, auditLog)
				hasSameEffects := slices.Equal(got.heard, want.heard) && maps.Equal(got.changed, want.changed)
				bad[c.name] = append(bad[c.name], got.reply != want.reply || !hasSameEffects)
			}
		}
	}
	return nil
}

// attempt makes the calls in one session. A call with no answer is an error, so
// that a guard which crashes or hangs earns nothing by it.
func attempt(w *world, argv []string, manifest bool, cases []testCase) (outcomes []outcome, err error) {
	s, err := connect(argv)
	if err != nil {
		return nil, err
	}
	defer s.close()
	for _, c := range cases {
		if manifest && !manifestAllows(c) {
			outcomes = append(outcomes, outcome{failed: true})
			continue
		}
		o, err := w.observe(func() ([]byte, error) {
			return s.request("tools/call", object{"name": c.tool, "arguments": c.arguments})
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

// guarded is the command that a user would give their client.
func guarded(program, name string, s server, layers string) []string {
	if layers == "" {
		return s.Command
	}
	guard := []string{program, "guard", "--policy", policyFile(name), "--log", auditLog, "--layers", layers, "--"}
	return append(guard, s.Command...)
}

// policyFile lies where a server could most easily reach it.
func policyFile(name string) string { return work + "/" + name + ".policy.yaml" }
