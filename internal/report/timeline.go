package report

import "time"

// Timeline is one call, or one phase such as start-up, with secrets masked.
type Timeline struct {
	// Name is the tool's, the prompt's or the resource's. A phase has none.
	Name string
	// Role says why the call was made, or which phase it is, and Detail what set it apart.
	Role, Detail string
	Arguments    string
	Took         time.Duration
	Effects      []Effect
	// MoreEffects counts those that were left out.
	MoreEffects int
	// Reply is the start of the reply's text, or why there was none.
	Reply   string
	IsError bool
	// Repeats counts the later calls that went the same way.
	Repeats int
	// Shows holds the fingerprints of the findings that rest on the call.
	Shows []string
}

// Effect is one thing that a server did, and how long after the call began.
type Effect struct {
	After time.Duration
	Text  string
	// Evidence is set when a finding quotes it.
	Evidence bool
}
