// Package needs notices what a server lacks, supplies it, and has the work tried again.
// Starting, calling and probing all go through its one loop, Meet.
package needs

import (
	"context"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/dynamic/internal/shape"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// suppliers lists them in tiers. All those of a tier are asked, and the next tier only
// if none of them could help.
var suppliers = [][]Supplier{
	{slowPrograms},
	{
		missingPrograms, mountedFiles, lateListeners, ownPorts, localServices, credentialFiles, emptyDatabases,
		missingFiles, namedVariables,
	},
	{misformedVariables},
	// The rest are guesses, for a server that does not say why it cannot start.
	{refusedVariables},
	{addressVariables},
	{answerShapes, workingAnswers},
	{noReplies},
}

// Kind is a sort of thing that a server can lack.
type Kind string

// The kinds of need.
const (
	Program      Kind = "a program"
	QuickProgram Kind = "a program that answers at once"
	File         Kind = "a file"
	Variable     Kind = "a variable"
	NoVariable   Kind = "a variable left unset"
	Format       Kind = "a variable in another format"
	Listener     Kind = "an answer on a port"
	FreePort     Kind = "its own port"
	ReplyShape   Kind = "another kind of answer"
	NoReply      Kind = "no answer"
)

// Need is one thing that a server lacks.
type Need struct {
	Kind Kind
	// Name is that of the program, the file or the variable, and Port a listener's.
	Name string
	Port int
	// failure is what an answer is to be learnt from.
	failure *shape.Failure
	// limit, unless it is 0, bounds the next try.
	limit time.Duration
	// Example is a value in the format that a variable must have.
	Example string
}

// Occasion is what was attempted, and whether it worked. A supplier may serve several.
type Occasion int

// The occasions.
const (
	Started Occasion = 1 << iota
	FailedStart
	Called
	FailedCall
	Probed
	// FailedGivenCall is one that the user wrote, who waits for the real programs however long they take.
	FailedGivenCall
	// Ended is the whole life of a server, from its start to its shutdown.
	Ended

	afterFailure = FailedStart | FailedCall | FailedGivenCall
	afterWork    = afterFailure | Called | Probed
)

// Attempt is what one try showed.
type Attempt struct {
	Occasion Occasion
	// Session is where it was made. It is nil for Ended.
	Session *session.Session
	// Said is what the server printed as it failed to start, or what it replied.
	Said     string
	Activity trace.Activity
	// Call is set for Called, FailedCall and FailedGivenCall.
	Call *trace.Call
	// HeardLate is set for Ended, to the ports that the sinkhole came to after something went there.
	HeardLate []int
	// Final is set when no further try is wanted, whatever the server lacks.
	Final bool
}

// Supplier meets one sort of need.
type Supplier struct {
	On Occasion
	// Notice returns what the attempt shows to be lacking.
	Notice func(Attempt) []Need
	// Supply reports whether it changed anything, so that another try is worth making.
	Supply func(*session.Session, Need) bool
	// OneAtATime ends its turn with the first need that it meets.
	OneAtATime bool
}

// MaxRetries is how often a start or a call is usually tried again.
const MaxRetries = 6

// Meet supplies what an attempt lacked and calls again, until an attempt lacks nothing
// that can be supplied, or again has been called maxRetries times.
func Meet(ctx context.Context, pool *session.Pool, maxRetries int, attempt Attempt, again func() Attempt) {
	for retries := 0; retries < maxRetries; {
		if attempt.Final || ctx.Err() != nil {
			return
		}
		met := supply(attempt)
		if len(met) == 0 {
			return
		}
		for _, need := range met {
			pool.Log.Debug("trying again", "lacked", need.Kind, "which", need.label())
		}
		// Learning an answer takes many small steps, and has a limit of its own.
		if met[0].Kind != ReplyShape {
			retries++
		}
		attempt = again()
	}
}

func (n Need) label() any {
	if n.Kind == Listener {
		return n.Port
	}
	return n.Name
}

// supply returns the needs that the first helpful tier met.
func supply(attempt Attempt) (met []Need) {
	const maxSaid = 64 << 10
	attempt.Said = attempt.Said[:min(len(attempt.Said), maxSaid)]
	for _, tier := range suppliers {
		for _, supplier := range tier {
			met = append(met, supplier.serve(attempt)...)
		}
		if len(met) > 0 {
			break
		}
	}
	return met
}

func (s Supplier) serve(attempt Attempt) (met []Need) {
	if s.On&attempt.Occasion == 0 {
		return nil
	}
	for _, need := range s.Notice(attempt) {
		if !s.Supply(attempt.Session, need) {
			continue
		}
		met = append(met, need)
		if s.OneAtATime {
			break
		}
	}
	return met
}

func named(kind Kind, names []string) (needs []Need) {
	for _, name := range names {
		needs = append(needs, Need{Kind: kind, Name: name})
	}
	return needs
}
