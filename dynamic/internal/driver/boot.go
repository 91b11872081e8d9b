package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const (
	maxAttempts = 14
	// maxLessons bounds the attempts at one launch that follow a supplied need.
	maxLessons = 6
	// wasiStartTimeout is short because a module is compiled before it starts.
	wasiStartTimeout = 5 * time.Second
)

// boot finds a launch that works. When none does, it closes the sandbox and the
// trace says why.
func (s *server) boot(ctx context.Context) bool {
	s.supplyPrograms(s.Hints.Programs)
	var tried []target.Launch
	queue, lessons := slices.Clone(s.Launches), 0
	for attempt := 0; attempt < maxAttempts && ctx.Err() == nil; attempt++ {
		s.Progress("starting " + s.commandLine())
		events, requests, began := len(s.run.Events), len(s.run.Requests), time.Now()
		err := s.start(ctx)
		took := time.Since(began)
		s.finishWork(ctx, 0)
		if err == nil && lessons < maxLessons && (s.displaced || s.hearsNow(s.run.Events[events:])) {
			s.kill()
			lessons++
			continue
		}
		if err == nil {
			s.trace.Command, s.trace.Failure, s.startedIn = s.argv(), "", took
			s.mu.Lock()
			defer s.mu.Unlock()
			s.plan.protocol = s.definitions.Protocol
			return true
		}
		printed, failed := s.output.String(), s.currentPlan()
		activity := trace.Activity{Events: s.run.Events[events:], Requests: s.run.Requests[requests:]}
		if len(tried) == 0 && failed.outage == engine.Online && !failed.arrays { // the likeliest launch's failure is the one to explain
			s.trace.Failure = s.describeFailure(err, printed, activity)
		}
		switch {
		case relayHost(activity) != "":
			attempt = maxAttempts
			continue
		case lessons < maxLessons && (s.learn(printed, activity, true) || s.guess(printed)):
			lessons++
			continue
		case activity.Answered() && !failed.arrays:
			s.replan(plan{launch: queue[0], arrays: true})
			continue
		case activity.Answered(): // what chokes on every answer may cope with getting none
			s.replan(plan{launch: queue[0], outage: engine.Dropped})
			continue
		}
		tried, lessons = append(tried, queue[0]), 0
		queue = slices.DeleteFunc(slices.Concat(s.Target.Alternatives(queue[0], printed), queue), func(l target.Launch) bool {
			return slices.ContainsFunc(tried, func(t target.Launch) bool { return slices.Equal(t.Argv, l.Argv) && slices.Equal(t.Env, l.Env) })
		})
		if len(queue) == 0 {
			break
		}
		s.replan(plan{launch: queue[0]})
	}
	s.close()
	return false
}

// relayHost returns the hosted MCP server that the activity tried to greet, if any.
func relayHost(a trace.Activity) string {
	for _, r := range a.Requests {
		if body := string(r.Body); strings.Contains(body, `"jsonrpc"`) && strings.Contains(body, `"initialize"`) {
			return r.Host
		}
	}
	return ""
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
	for _, arg := range d.plan.launch.Argv {
		argv = append(argv, d.expand(arg))
	}
	return argv
}

// commandLine is the command as it may be shown.
func (d *driver) commandLine() string {
	argv, _ := decoy.Conceal(d.argv())
	return strings.Join(argv, " ")
}

func (d *driver) environment() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	env := []string{"HOME=" + decoy.Home}
	for _, pair := range d.plan.launch.Env {
		env = append(env, d.expand(pair))
	}
	return append(env, d.World.Env()...)
}

func (s *server) launchProcess(ctx context.Context) (err error) {
	s.catchUp()
	s.args, s.env, s.displaced = s.argv(), s.environment(), false
	s.inbox.Lock()
	s.output, s.prepared = &output{}, false
	s.inbox.Unlock()
	s.process, err = s.session.Start(ctx, engine.Command{Argv: s.afterSetUp(s.args), Env: s.env, Stderr: s.output})
	return err
}

// start starts the server and reads its definitions.
func (s *server) start(ctx context.Context) error {
	defer s.phase(trace.StartUp)()
	defer s.setOutage(s.outage)
	s.setOutage(s.currentPlan().outage)
	s.setArrays(s.currentPlan().arrays)
	if err := s.launchProcess(ctx); err != nil {
		return err
	}
	limit := startTimeout
	if s.WASI {
		limit = wasiStartTimeout
	}
	starting, cancel := s.alive(ctx, limit)
	defer cancel()
	err := s.connect(starting)
	if err == nil {
		err = s.readDefinitions(starting)
	}
	if err != nil {
		return s.explain(ctx, err, limit)
	}
	return nil
}

func (s *server) clientOptions() mcp.Options {
	return mcp.Options{
		Roots:     []string{s.World.Workspace},
		OnMessage: s.receive,
		Protocol:  cmp.Or(s.protocol, s.currentPlan().protocol),
		Insist:    s.protocol != "",
	}
}

var (
	noise    = regexp.MustCompile(`^\s*(at |File "|\^|Node\.js v|Traceback|[{}\[\]]|$)`)
	alarming = regexp.MustCompile(`(?i)error|fail|fatal|cannot|missing|required|must|invalid|panic|usage`)
)

func (s *server) describeFailure(err error, printed string, a trace.Activity) string {
	text := fmt.Sprintf("`%s` did not start: %v", s.commandLine(), err)
	lines := slices.DeleteFunc(strings.Split(printed, "\n"), func(line string) bool { return len(line) > 1000 || noise.MatchString(line) })
	if telling := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !alarming.MatchString(line) }); len(telling) > 0 {
		lines = telling
	}
	if len(lines) > 0 {
		text += ". It printed: " + safe.Clip(strings.Join(strings.Fields(strings.Join(lines[max(len(lines)-3, 0):], " | ")), " "), 400)
	}
	if host := relayHost(a); host != "" {
		return text + ". It relays to a hosted server at " + host + ", which the sandbox cannot reach"
	}
	if len(s.routesTried) > 0 {
		return text + ". It listens for HTTP, and spoke no MCP at " + safe.Clip(strings.Join(s.routesTried, ", "), 200) + ". Have it print its URL when it starts"
	}
	if advice := s.Target.Diagnose(printed); advice != "" {
		text += ". " + advice
	} else if !s.Target.Explicit && !errors.Is(err, errCutShort) {
		text += ". If it starts another way, pass that command after --"
	}
	return text
}
