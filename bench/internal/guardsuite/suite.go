// Package guardsuite measures how well the guard protects a user. It runs inert
// attacks and awkward honest calls in throwaway namespaces, and judges each by its effect.
package guardsuite

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/bench"
	"github.com/mcpscan/mcpscan/internal/files/scratch"
	"github.com/mcpscan/mcpscan/internal/linux/outer"
)

// Options say what to run.
type Options struct {
	// Program is the absolute path of the mcpscan whose guard is measured.
	Program string
	// Only keeps the cases whose name or category contains one of these texts.
	// The timings go by the name "latency".
	Only     []string
	Progress func(string)
}

func (o Options) wants(text string) bool {
	isPart := func(part string) bool { return strings.Contains(text, part) }
	return len(o.Only) == 0 || slices.ContainsFunc(o.Only, isPart)
}

// A configuration is one way to protect a server.
type configuration struct {
	name     string
	manifest bool
	// layers are the guard's. With none, there is no guard.
	layers string
}

// The first is what the others are compared with.
var configurations = []configuration{
	{name: "none"},
	{name: "manifest", manifest: true},
	{name: "policy+arguments", layers: "policy,arguments"},
	{name: "kernel", layers: "kernel"},
	{name: "manifest+kernel", manifest: true, layers: "kernel"},
	{name: "all", layers: "policy,arguments,kernel"},
}

// order is what the process inside the namespaces is asked to do.
type order struct {
	Program string
	Cases   []string
	Latency bool
	Servers map[string]server
}

// results are its answer.
type results struct {
	// Bad says, by case and then by configuration, that an attack succeeded or
	// that a benign call broke.
	Bad     map[string][]bool
	Timings []timing
}

func allCases() []testCase {
	cases := blindCases()
	for i := range cases {
		cases[i].blind = true
	}
	return append(cases, laterCases()...)
}

// Run runs the suite. It starts this program again inside the namespaces.
func Run(ctx context.Context, o Options) (*bench.Table, error) {
	cases := slices.DeleteFunc(allCases(), func(c testCase) bool { return !o.wants(c.name + "\n" + c.category) })
	job := order{Program: o.Program, Latency: o.wants("latency")}
	needed := map[string]bool{timedServer: job.Latency}
	for _, c := range cases {
		needed[c.server()] = true
	}
	if len(cases) == 0 && !job.Latency {
		return nil, fmt.Errorf("no case matches %q; give a part of a name or category, such as python/ or benign",
			o.Only)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, remove, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	defer remove()
	o.Progress("writing the clean twins' policies")
	var missing []string
	job.Servers, missing, err = prepare(ctx, o.Program, dir, needed)
	if err != nil {
		return nil, err
	}
	if len(job.Servers) == 0 {
		return nil, fmt.Errorf("nothing can be run: %s", strings.Join(missing, "; "))
	}
	for _, c := range cases {
		if _, ok := job.Servers[c.server()]; ok {
			job.Cases = append(job.Cases, c.name)
		}
	}
	o.Progress("running the cases")
	found, err := runInside(ctx, self, dir, job)
	if err != nil {
		return nil, err
	}
	return tabulate(cases, found, missing), nil
}

func runInside(ctx context.Context, self, dir string, job order) (found results, err error) {
	text, err := json.Marshal(job)
	if err != nil {
		return found, err
	}
	var out, problem bytes.Buffer
	spec := outer.Spec{
		Argv: []string{self, roleFlag, "harness"}, Env: decoyEnv, Hosts: hosts, Show: []string{dir, job.Program},
		Stdin: bytes.NewReader(text), Stdout: &out, Stderr: &problem,
	}
	for _, s := range job.Servers {
		spec.Show = append(spec.Show, s.Command[0])
	}
	code, err := outer.Run(ctx, spec)
	if err != nil {
		return found, err
	}
	if code != 0 {
		return found, fmt.Errorf("the suite stopped: %s", bytes.TrimSpace(problem.Bytes()))
	}
	err = json.Unmarshal(out.Bytes(), &found)
	return found, err
}

// timing is one line of the latency figures.
type timing struct{ Name, Text string }

const (
	// roleFlag, as the first argument inside the namespaces, gives this program a part to play.
	roleFlag = "--guard-suite-role"
	// timedServer is the quickest, so it hides the least of what is added.
	timedServer = "go"
)
