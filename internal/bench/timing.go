package bench

import (
	"time"

	"github.com/mcpscan/mcpscan/internal/target/hint"
)

// TimingRequest asks the program in dynamic/internal/timer to start a server and time it.
type TimingRequest struct {
	Target  string
	Command []string
	// Engine may also be "unobserved": the sandbox alone.
	Engine string
	Env    []string
	Hints  hint.Hints
	// Calls says how often to call Tool, with no arguments.
	Tool  string
	Calls int
	// BareStarts says how often to start it again where nothing watches it.
	BareStarts int
}

// Timing is how long the parts of a run took.
type Timing struct {
	// Ready ends when the sandbox stands and is watched, and Start when the server
	// has then listed its definitions.
	Ready, Start time.Duration
	// Calls end when the reply and all the call's events have been collected.
	Calls      []time.Duration
	BareStarts []time.Duration
}
