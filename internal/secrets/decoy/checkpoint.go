package decoy

import (
	"maps"
	"slices"
)

// IsSettled reports whether the user set the variable, or the server refused it.
func (w *World) IsSettled(name string) bool { return w.settled[name] }

// Checkpoint returns a function that puts the variables back as they are now. The values that were
// made in between are still followed if it is told to keep them.
func (w *World) Checkpoint() (restore func(keep bool)) {
	env, settled, decoys := maps.Clone(w.env), maps.Clone(w.settled), slices.Clone(w.Decoys)
	return func(keep bool) {
		w.env, w.settled = env, settled
		if !keep {
			w.Decoys = decoys
		}
	}
}
