package native

import (
	"path"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// moveInputs gives the start of each stand-in the input that it kept. Keeping it is none of the server's work.
func moveInputs(events []trace.Event) []trace.Event {
	keepsInput := func(e trace.Event) bool { return e.Op == trace.Write && path.Dir(e.Path) == shape.InputDir }
	started := map[int]int{}
	for i, e := range events {
		start, isKnown := started[e.PID]
		switch {
		case e.Op == trace.Exec:
			started[e.PID] = i
		case isKnown && keepsInput(e):
			events[start].Input = string(e.Data)
		}
	}
	return slices.DeleteFunc(events, keepsInput)
}
