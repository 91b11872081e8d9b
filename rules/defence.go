package rules

// Defence is a place where a run saw an argument reach its sink, and saw the probes
// of a rule stopped short of their effect.
type Defence struct {
	Rule     string `json:"rule"`
	Tool     string `json:"tool"`
	Argument string `json:"argument"`
	// Stopped is set when each probe was seen to be turned away or made harmless. Otherwise
	// some only failed.
	Stopped bool `json:"-"`
	// Lines are those that were running when the argument reached the sink.
	Lines []Location `json:"-"`
}

// IsAt reports whether the two are about the same rule, tool and argument.
func (d Defence) IsAt(other Defence) bool {
	return d.Rule == other.Rule && d.Tool == other.Tool && d.Argument == other.Argument
}
