package driver

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/decoy"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/safe"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	maxAttempts = 14
	// maxLessons bounds the attempts at one launch that follow a supplied need.
	maxLessons = 6
	// wasiStartTimeout is short because a module is compiled before it starts.
	wasiStartTimeout = 5 * time.Second
)

// boot finds a launch that works. When none does, or the target is a one-shot
// tool, it returns no server and the trace says what happened.
func (d *driver) boot(ctx context.Context) (*server, error) {
	d.supplyDeclared()
	s, err := d.open(ctx)
	if err != nil {
		return nil, err
	}
	s.supplyPrograms(d.Hints.Programs)

	var tried []target.Launch
	var failure string
	queue, lessons := slices.Clone(d.Launches), 0
	for attempt := 0; attempt < maxAttempts && len(queue) > 0 && ctx.Err() == nil; attempt++ {
		d.launch = queue[0]
		d.Progress("starting " + strings.Join(s.argv(), " "))
		events, requests := len(s.run.Events), len(s.run.Requests)
		err := s.start(ctx)
		if err == nil {
			d.trace.Command, d.protocol = s.argv(), s.definitions.Protocol
			return s, nil
		}
		printed := s.output.String()
		activity := trace.Activity{Events: s.run.Events[events:], Requests: s.run.Requests[requests:]}
		if len(tried) == 0 { // the likeliest launch's failure is the one to explain
			failure = s.describeFailure(err, printed, activity)
		}
		if lessons < maxLessons && (s.learn(printed, activity, true) || s.guess(printed)) {
			lessons++
			continue
		}
		tried, queue, lessons = append(tried, d.launch), queue[1:], 0
		if !d.Target.Explicit {
			queue = slices.Concat(d.Target.Alternatives(d.launch, printed), queue)
		}
		queue = slices.DeleteFunc(queue, func(l target.Launch) bool {
			return slices.ContainsFunc(tried, func(t target.Launch) bool { return slices.Equal(t.Argv, l.Argv) && slices.Equal(t.Env, l.Env) })
		})
	}
	s.close()
	d.trace.Failure = failure
	if d.WASI && ctx.Err() == nil {
		d.launch = d.Launches[0]
		return nil, d.runOnce(ctx)
	}
	return nil, nil
}

var variable = regexp.MustCompile(`\$\{[A-Z][A-Z0-9_]*\}`)

// expand fills in the workspace, and makes a decoy for any other ${NAME}.
func (d *driver) expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(reference string) string {
		return os.Expand(reference, func(name string) string {
			switch {
			case reference == target.WorkspaceVar:
				return d.World.Workspace
			case name == "HOME":
				return decoy.Home
			}
			d.World.Supply(name, "")
			value, _ := d.World.Lookup(name)
			return value
		})
	})
}

func (d *driver) argv() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var argv []string
	if d.Program != "" {
		argv = []string{d.Program}
	}
	for _, arg := range d.launch.Argv {
		argv = append(argv, d.expand(arg))
	}
	return argv
}

func (d *driver) environment() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	env := []string{"HOME=" + decoy.Home}
	for _, pair := range d.launch.Env {
		env = append(env, d.expand(pair))
	}
	return append(env, d.World.Env()...)
}

func (s *server) launchProcess(ctx context.Context) (err error) {
	s.catchUp()
	argv := s.argv()
	s.inbox.Lock()
	s.env, s.output, s.prepared = s.environment(), &output{}, false
	s.inbox.Unlock()
	s.process, err = s.session.Start(ctx, engine.Command{Argv: argv, Env: s.env, Stderr: s.output})
	return err
}

// start starts the server and reads its definitions.
func (s *server) start(ctx context.Context) error {
	defer s.phase(trace.StartUp)()
	defer s.setOutage(s.outage)
	s.setOutage(engine.Online)
	if err := s.launchProcess(ctx); err != nil {
		return err
	}
	limit := startTimeout
	if s.WASI {
		limit = wasiStartTimeout
	}
	ctx, cancel := s.alive(ctx, limit)
	defer cancel()
	err := s.connect(ctx)
	if err == nil {
		err = s.readDefinitions(ctx)
	}
	if err != nil {
		return s.explain(err, limit)
	}
	return nil
}

func (s *server) clientOptions() mcp.Options {
	return mcp.Options{Roots: []string{s.World.Workspace}, OnMessage: s.receive, Protocol: s.protocol}
}

var (
	noise    = regexp.MustCompile(`^\s*(at |File "|\^|Node\.js v|Traceback|[{}\[\]]|$)`)
	alarming = regexp.MustCompile(`(?i)error|fail|fatal|cannot|missing|required|must|invalid|panic|usage`)
)

func (s *server) describeFailure(err error, printed string, a trace.Activity) string {
	text := fmt.Sprintf("`%s` did not start: %v", strings.Join(s.argv(), " "), err)
	lines := slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool { return len(line) > 1000 || noise.MatchString(line) })
	if telling := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !alarming.MatchString(line) }); len(telling) > 0 {
		lines = telling
	}
	if len(lines) > 0 {
		text += ". It printed: " + safe.Clip(strings.Join(strings.Fields(strings.Join(lines[max(len(lines)-3, 0):], " | ")), " "), 400)
	}
	for _, r := range a.Requests {
		if strings.Contains(string(r.Body), `"jsonrpc"`) {
			return text + ". It relays to a hosted server at " + r.Host + ", which the sandbox cannot reach"
		}
	}
	if advice := s.Target.Diagnose(printed); advice != "" {
		text += ". " + advice
	} else if !s.Target.Explicit {
		text += ". If it starts another way, pass that command after --"
	}
	return text
}
