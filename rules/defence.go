package rules

// Defence is a place where a run saw an argument reach its sink, and saw the probes
// of a rule stopped short of their effect.
type Defence struct {
	Rule     string `json:"rule"`
	Tool     string `json:"tool"`
	Argument string `json:"argument"`
	// Outcome says how they were stopped.
	Outcome Outcome `json:"-"`
	// Lines are those that were running when the argument reached the sink.
	Lines []Location `json:"-"`
}

// Outcome is what became of an argument's probes.
type Outcome int

// The outcomes, from the one that says least.
const (
	// Failed probes had no effect, for no reason that was seen.
	Failed Outcome = iota
	// Refused probes were each turned away before the sink, or else made harmless.
	Refused
	// Neutralised probes each got to the sink, and were harmless there.
	Neutralised
)
