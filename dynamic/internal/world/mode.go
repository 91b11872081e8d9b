package world

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
)

// Mode names the way in which the server is started, and is empty for the usual one.
func (w *World) Mode() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.mode
}

// IsSettled reports whether a guess must leave the variable alone: the user set it, the server
// refused it, or it steers a runtime.
func (w *World) IsSettled(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.decoys.IsSettled(name) || reserved.MatchString(name)
}

// Enter has the server started under another plan, with more variables, until leave is called.
// No sandbox may be open at either time. If the mode's runs are not kept, all that was planted
// for it is forgotten too, so that a failed guess changes no verdict and no policy.
func (w *World) Enter(mode string, plan Plan, env []string) (leave func(keep bool)) {
	usual := w.Plan()
	w.Replan(plan)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.takeNamedFiles()
	restore, files := w.decoys.Checkpoint(), len(w.addedFiles)
	w.mode = mode
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if value == decoy.Invented {
			w.decoys.Supply(name, w.exampleFor(name))
			continue
		}
		w.decoys.Set(name, strings.ReplaceAll(value, target.WorkspaceVar, w.Workspace))
		w.plan.Launch.Env = slices.DeleteFunc(slices.Clone(w.plan.Launch.Env), func(other string) bool {
			return strings.HasPrefix(other, name+"=")
		})
	}
	return func(keep bool) {
		w.Replan(usual)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.mode, w.mask = "", nil
		w.takeNamedFiles()
		restore(keep)
		if !keep {
			w.addedFiles = slices.Clip(w.addedFiles[:files])
		}
	}
}
