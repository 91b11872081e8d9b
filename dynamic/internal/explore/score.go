package explore

import (
	"regexp"

	"github.com/mcpscan/mcpscan/internal/trace"
)

// Score says how far a call got.
type Score int

// The scores, the worst first.
const (
	Unanswered Score = iota
	Invalid          // the arguments were refused
	Failed
	Acted     // it failed after starting a program
	Served    // it failed after the sinkhole served it, which arguments cannot mend
	Completed // it gave no error
)

var scoreNames = [...]string{
	Unanswered: "no reply",
	Invalid:    "arguments refused",
	Failed:     "failed",
	Acted:      "failed after starting a program",
	Served:     "failed after a request",
	Completed:  "completed",
}

func (s Score) String() string { return scoreNames[s] }

var validationError = regexp.MustCompile(
	`(?i)validat|invalid (?:arg|param|input|type|enum|option|value)|required|expected|must be`)

// ScoreOf scores a call that was made.
func ScoreOf(c *trace.Call, a trace.Activity) Score {
	switch {
	case c.Reply == nil:
		return Unanswered
	case c.Succeeded():
		return Completed
	case a.Answered():
		return Served
	case a.Has(trace.Exec):
		return Acted
	case validationError.MatchString(c.Reply.Text):
		return Invalid
	}
	return Failed
}
