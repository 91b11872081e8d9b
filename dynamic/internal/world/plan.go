package world

import (
	"context"
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
)

// Plan returns the current plan.
func (w *World) Plan() Plan {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.plan
}

// Replan gives up the current plan for another.
func (w *World) Replan(p Plan) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.endPlan()
	w.plan = p
	w.planLasts, w.endPlan = context.WithCancel(context.Background())
}

// SetRevision notes which revision of the protocol the server speaks under the current plan.
func (w *World) SetRevision(revision string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.plan.Revision = revision
}

// WhilePlanLasts returns a context that also ends when the current plan is given up.
func (w *World) WhilePlanLasts(ctx context.Context) (context.Context, func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(w.planLasts, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// Command returns the server's command and environment under the current plan.
func (w *World) Command() (argv, env []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.program != "" {
		argv = []string{w.program}
	}
	for _, word := range w.plan.Launch.Argv {
		argv = append(argv, w.expand(word))
	}
	env = []string{"HOME=" + decoy.Home}
	for _, pair := range w.plan.Launch.Env {
		env = append(env, w.expand(pair))
	}
	return argv, append(env, w.decoys.Env()...)
}

// CommandLine is the command as it may be shown.
func (w *World) CommandLine() string {
	argv, _ := w.Command()
	argv, _ = decoy.Conceal(argv)
	return strings.Join(argv, " ")
}

var variableReference = regexp.MustCompile(`\$\{[A-Z][A-Z0-9_]*\}`)

// Expand fills in a text as a command's words are.
func (w *World) Expand(text string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.expand(text)
}

// expand fills in the workspace and the home, and makes a decoy for any other ${NAME}.
func (w *World) expand(text string) string {
	return variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		switch reference {
		case target.WorkspaceVar:
			return w.Workspace
		case "${HOME}":
			return decoy.Home
		}
		name := strings.Trim(reference, "${}")
		w.decoys.Supply(name, "")
		value, _ := w.decoys.Lookup(name)
		return value
	})
}
