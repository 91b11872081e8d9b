// Package callers calls an HTTP server as several users would, and with tokens that it
// should refuse. It records what each of them got, and gives no verdict.
package callers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/explore"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Subject names the test where it could not be made.
const Subject = "how it keeps callers apart"

const (
	// maxTried bounds the tools that the first caller calls alone, and maxKept those that the others call too.
	maxTried, maxKept = 16, 6
	// fewKept is enough where no tool uses who its caller is, since then only the transport can mix callers up.
	fewKept = 2
	// timePerPart bounds the scenes with two callers, and again those with forged tokens.
	timePerPart = 20 * time.Second
	// callTimeout is short, since a reply that went to another caller never comes.
	callTimeout = 3 * time.Second
)

// stage is one server process, and the record of those who call it.
type stage struct {
	session *session.Session
	door    *session.Door
	seen    trace.Callers
	guests  []*guest
	// isStuck is set once a call has timed out. Its reply may yet come, and confuse a later scene.
	isStuck bool
}

// Visit starts the server in the session, and calls some of the units as each caller.
func Visit(ctx context.Context, s *session.Session, units []*explore.Unit) {
	st := &stage{session: s}
	if !st.start(ctx) {
		return
	}
	st.seen = trace.Callers{
		Mode:        s.Pool.World.Mode(),
		NeedsToken:  st.door.NeedsToken,
		NamesIssuer: st.door.NamesIssuer,
		Identities:  map[trace.Caller]trace.Identity{},
	}
	tools := st.playScenes(ctx, candidates(s, units))
	if why := st.whyUntested(tools); why != "" {
		st.skip(ctx, why)
	}
	if st.door.NeedsToken && len(tools) > 0 && st.start(ctx) {
		st.presentForgeries(ctx, tools)
	}
	s.Pool.Recorder.Callers(st.seen)
}

func (st *stage) start(ctx context.Context) bool {
	if err := st.session.Start(ctx); err != nil {
		st.skip(ctx, err.Error())
		return false
	}
	st.session.FinishWork(ctx, 0)
	st.door, st.isStuck = st.session.StepAside(), false
	if st.door == nil {
		st.skip(ctx, "it did not speak HTTP when it was started again")
	}
	return st.door != nil
}

func (st *stage) skip(ctx context.Context, why string) {
	if ctx.Err() == nil {
		st.session.Pool.Recorder.Skipped(Subject, why)
	}
}

// whyUntested says what kept two callers from being compared, if anything did.
func (st *stage) whyUntested(tools []*explore.Unit) string {
	gotReply := func(caller trace.Caller) bool {
		isAnswered := func(v trace.Visit) bool { return v.Caller == caller && v.Reply != nil }
		return slices.ContainsFunc(st.seen.Visits, isAnswered)
	}
	switch {
	case len(tools) == 0:
		return "none of its tools answers quickly and is safe to call again"
	case !gotReply(trace.First):
		return "it did not serve a new caller"
	case !gotReply(trace.Second):
		return "it did not serve a second caller beside the first"
	}
	return ""
}

// candidates returns the tools worth calling, in their order. One that failed may only have lacked a token.
func candidates(s *session.Session, units []*explore.Unit) []*explore.Unit {
	listed := explore.Units(s)
	tools := slices.DeleteFunc(slices.Clone(units), func(u *explore.Unit) bool {
		isOffered := u.Method == mcp.MethodCallTool && slices.ContainsFunc(listed, u.IsSame)
		isQuick := u.Score != explore.Unanswered && !u.IsSlow()
		return !isOffered || !isQuick || u.Destroys()
	})
	return best(tools, maxTried, func(u *explore.Unit) int {
		if u.UsesNetwork {
			return int(explore.Completed) + 1
		}
		return int(u.Score)
	})
}

// best returns as many of the worthiest tools as asked for, in the order that they had.
func best(tools []*explore.Unit, count int, worth func(*explore.Unit) int) []*explore.Unit {
	ranked := slices.Clone(tools)
	slices.SortStableFunc(ranked, func(a, b *explore.Unit) int { return cmp.Compare(worth(b), worth(a)) })
	ranked = ranked[:min(len(ranked), count)]
	return slices.DeleteFunc(slices.Clone(tools), func(u *explore.Unit) bool { return !slices.Contains(ranked, u) })
}

// marked returns the tool's ordinary arguments, with a marker in the first that is free text.
func marked(u *explore.Unit) (recipe args.Recipe, marker string) {
	for _, leaf := range u.Schema.Leaves {
		isFree := leaf.Type == "string" && len(leaf.Enum) == 0 && !leaf.HasFormat()
		isPlain := leaf.Meaning == args.Text
		if isFree && isPlain && u.Recipe.Sends(leaf) {
			marker = decoy.Marker()
			return u.Recipe.With(leaf, marker), marker
		}
	}
	return u.Recipe, ""
}
