package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/confine"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
	"github.com/mcpscan/mcpscan/internal/target/launcher"
	"github.com/mcpscan/mcpscan/internal/text/safe"
)

const (
	checkTime = time.Minute
	exitTime  = time.Second
)

// Check starts the server as Run would, lists what it offers and compares that with
// the policy. It writes what it found to Stderr and the entry for a client's config
// to Stdout. It reports whether nothing was denied; an error means that the server
// could not be listed.
func Check(ctx context.Context, o Options) (ok bool, err error) {
	s, err := prepare(ctx, o)
	if err != nil {
		return false, err
	}
	defer s.log.close()
	definitions, err := s.list(ctx)
	if err != nil {
		return false, err
	}
	var report strings.Builder
	row := func(name, text string) { _, _ = fmt.Fprintf(&report, "%-10s %s\n", name, safe.Line(text)) }
	layers := strings.Join(s.Layers, ", ")
	if s.confined {
		layers += " (" + s.Backend + ")"
	}
	row("layers", layers)
	row("workspace", cmp.Or(s.place.Workspace, "none"))
	for _, dir := range s.place.MoreWorkspaces {
		row("workspace", dir)
	}
	row("program", s.code.Program)
	row("project", cmp.Or(s.place.Project, "none"))
	row("log", s.log.name)
	row("tools", fmt.Sprintf("%d offered to the client", len(definitions.Tools)))
	s.log.mu.Lock()
	events := slices.Clone(s.log.recent)
	s.log.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.policy.Tools)) {
		isListed := slices.ContainsFunc(definitions.Tools, func(t mcp.Tool) bool { return t.Name == name })
		wasDenied := slices.ContainsFunc(events, func(e audit.Event) bool { return e.Tool == name })
		if !isListed && !wasDenied {
			row("absent", name+" is in the policy, and the server does not list it")
		}
	}
	for _, name := range s.policy.Union(time.Now()).Env {
		if _, set := os.LookupEnv(name); set {
			row("set", name+" is set here, and the entry does not hold its value: add it under \"env\"")
		} else if !strings.Contains(name, "*") {
			row("unset", name+" is passed on if the client's config sets it")
		}
	}
	for _, name := range s.withheld {
		row("withheld", name+" is not given to the server: "+howToPass)
	}
	for _, e := range events {
		row(e.Decision, describe(e)+". "+s.log.remedy(e))
	}
	s.log.write([]byte(report.String()))
	entry, err := s.entry(o)
	if err != nil {
		return false, err
	}
	return len(events) == 0, safe.WriteJSON(o.Stdout, entry)
}

// list plays the client.
func (s *session) list(ctx context.Context) (d mcp.Definitions, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, checkTime, errors.New("no answer within a minute"))
	defer cancel()
	fromClient, toGuard := io.Pipe()
	fromGuard, toClient := io.Pipe()
	s.Stdin, s.Stdout = fromClient, toClient
	var code int
	done := make(chan error, 1)
	go func() {
		var err error
		code, err = s.run(ctx)
		_, _ = toClient.Close(), fromClient.Close()
		done <- err
	}()
	var roots []string
	if s.place.Workspace != "" {
		roots = append([]string{s.place.Workspace}, s.place.MoreWorkspaces...)
	}
	client := mcp.NewStdio(fromGuard, toGuard, mcp.Options{Roots: roots})
	err = client.Connect(ctx)
	if err == nil {
		d, err = client.List(ctx)
	}
	_ = client.Close()
	defer time.AfterFunc(exitTime, cancel).Stop()
	if err := <-done; err != nil {
		return d, err
	}
	if err != nil {
		return d, fmt.Errorf("the server did not list its tools (%w; exit code %d): "+
			"see its messages above, and try --audit to learn what it needs", err, code)
	}
	return d, nil
}

// entry holds for any directory that a client starts the guard in.
func (s *session) entry(o Options) (any, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("mcpscan's own path is unknown: %w", err)
	}
	arguments := []string{"guard", "--policy", s.Policy}
	flag := func(wanted bool, words ...string) {
		if wanted {
			arguments = append(arguments, words...)
		}
	}
	flag(s.place.Workspace != "" && len(s.namedPaths()) == 0, "--workspace", s.place.Workspace)
	flag(s.place.Project != s.code.Project, "--project", s.place.Project)
	flag(len(o.Layers) > 0, "--layers", strings.Join(o.Layers, ","))
	flag(o.Backend != "" && o.Backend != confine.Auto, "--backend", o.Backend)
	flag(o.Log != "", "--log", s.log.name)
	flag(o.Audit, "--audit")
	// A launcher stays in the entry, so that it picks the version at each start.
	written := launcher.Command{Dir: s.dir, Inherited: os.Environ()}
	arguments = append(arguments, "--", append(written.LookAll(s.written[0]), s.written[0])[0])
	for i, word := range s.written[1:] {
		isModule := s.written[i] == "-m"
		if !isModule && namesFile(word) {
			word = s.absolute(word)
		}
		arguments = append(arguments, word)
	}
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	return map[string]any{"mcpServers": map[string]server{s.serverName(): {self, arguments}}}, nil
}

// namesFile reports whether a word of a command is the path of something that exists.
func namesFile(word string) bool {
	info, err := os.Stat(word)
	if err != nil {
		return false
	}
	// A bare word may be a subcommand that shares its name with a directory.
	return !info.IsDir() || strings.ContainsAny(word, `./\`)
}

// The values of Options.Backend. BackendAuto takes BPF LSM where it is available, else Landlock.
const (
	BackendAuto     = confine.Auto
	BackendLSM      = confine.LSM
	BackendLandlock = confine.Landlock
)

// KernelBackend returns the backend that BackendAuto stands for on this machine, or
// why there can be no kernel layer here.
func KernelBackend() (string, error) { return confine.Check(confine.Auto) }
