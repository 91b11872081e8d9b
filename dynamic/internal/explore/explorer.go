package explore

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/dynamic/internal/needs"
	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// timePerUnit bounds the search for one unit's arguments and branches.
const timePerUnit = 5 * time.Second

// Explorer finds arguments by making ordinary calls.
type Explorer struct {
	caller *Caller
	pool   *session.Pool
	// known holds the ids that the server's replies have given.
	known args.Known
}

// NewExplorer returns one that calls through the caller.
func NewExplorer(caller *Caller) *Explorer {
	return &Explorer{caller: caller, pool: caller.Session.Pool}
}

// outcome is one ordinary call and how it went.
type outcome struct {
	recipe   args.Recipe
	call     *trace.Call
	activity trace.Activity
	score    Score
}

// ExploreAll explores the units, and returns them with those that appeared on the way.
func (e *Explorer) ExploreAll(ctx context.Context, units []*Unit) []*Unit {
	e.exploreEach(ctx, units)
	e.caller.Session.List(ctx)
	added := slices.DeleteFunc(UnitsToScan(e.caller.Session), func(u *Unit) bool {
		wasListed := slices.ContainsFunc(units, func(old *Unit) bool { return old.Name == u.Name })
		return u.Method != mcp.MethodCallTool || wasListed
	})
	e.exploreEach(ctx, added)
	linked := linkedFrom(slices.Concat(units, added))
	e.exploreEach(ctx, linked)
	// Ids and state from later calls may open the tools that failed.
	for _, u := range units {
		if u.Score == Invalid || u.Score == Failed {
			e.Explore(ctx, u)
		}
	}
	units = slices.Concat(units, added, linked)
	for _, u := range units {
		if u.startsShell && !u.Destroys() && !u.IsSlow() {
			e.caller.Memory.addShellUser(u)
		}
	}
	return units
}

func (e *Explorer) exploreEach(ctx context.Context, units []*Unit) {
	for i, u := range units {
		e.pool.Progress(fmt.Sprintf("calling %d of %d: %s", i+1, len(units), u.Name))
		e.Explore(ctx, u)
	}
}

// Explore finds the arguments that take the unit furthest, and those that take other branches.
func (e *Explorer) Explore(ctx context.Context, u *Unit) {
	first := u.Schema.Minimal(args.Context{
		Workspace: e.pool.World.Workspace, Hosts: e.pool.Hints.Hosts, Format: u.format, Known: &e.known,
	})
	examples := e.examples(u, first)
	if len(examples) > 0 {
		first, examples = examples[0], examples[1:]
	}
	u.Recipe = first.Fixed()
	if ctx.Err() != nil {
		return
	}
	deadline := time.Now().Add(timePerUnit)
	best := e.repair(ctx, u, e.try(ctx, u, first), deadline)
	e.adopt(u, best)
	if best.score != Unanswered {
		e.findBranches(ctx, u, best, deadline)
	}
	for _, example := range examples {
		e.try(ctx, u, example)
		u.Branches = append(u.Branches, example.Fixed())
	}
	e.log(ctx, u)

	isLocalAndQuick := (!u.UsesNetwork || opensConnection(u, best.activity)) && !u.IsSlow()
	// The other sandboxes may lack a tool that only one revision of the protocol shows.
	isListedEverywhere := e.caller.Session.Revision == ""
	setsUp := u.Score == Completed && u.rank <= creates
	if setsUp && isLocalAndQuick && isListedEverywhere {
		e.caller.Memory.addSetUp(u)
	}
}

func (e *Explorer) log(ctx context.Context, u *Unit) {
	const maxReplyLength = 200
	if !e.caller.Session.Log.Enabled(ctx, slog.LevelDebug) {
		return // Masking searches the whole reply.
	}
	details := []any{"name", u.Name, "best", u.Score, "took", u.Took, "branches", len(u.Branches)}
	if u.Score != Completed {
		// The mask comes first, since it could not know half of a secret.
		details = append(details, "reply", safe.Clip(e.pool.World.Mask(u.reply), maxReplyLength))
	}
	e.caller.Session.Log.Debug("explored", details...)
}

// opensConnection reports whether the unit connects to a database or the like, for others to use.
func opensConnection(u *Unit, a trace.Activity) bool {
	speaksHTTP := slices.ContainsFunc(a.Requests, func(r trace.Request) bool { return r.Protocol == trace.HTTP })
	return u.rank == prepares && !speaksHTTP
}

// adopt makes the best call the unit's ordinary one.
func (e *Explorer) adopt(u *Unit, best outcome) {
	u.Recipe, u.Branches = best.recipe.Fixed(), nil
	u.Score, u.reply = best.score, best.call.Outcome()
	u.Took = time.Duration(best.call.End - best.call.Start)
	u.UsesNetwork = len(best.activity.Requests) > 0
	u.startsShell = best.activity.StartsShell()
	if best.score == Completed {
		e.known.Learn(u.Name, best.call.Reply.Text)
		u.links = best.call.Reply.Links()
	}
}

// try makes an ordinary call, and makes it again whenever it shows a need that can be met.
func (e *Explorer) try(ctx context.Context, u *Unit, recipe args.Recipe) (last outcome) {
	s := e.caller.Session
	call := func() needs.Attempt {
		if last.call != nil {
			last.call.Repeated = true
		}
		made, activity := e.caller.CallWith(ctx, u, recipe)
		last = outcome{recipe, made, activity, ScoreOf(made, activity)}
		if len(s.Ports.HeardLate(activity.Events)) > 0 {
			e.caller.Memory.AddUnheard(Unheard{Unit: u, Recipe: new(recipe.Fixed())})
		}
		occasion := needs.FailedCall
		// A setting that merely stands in for an argument stays unset.
		if last.score == Completed || last.score < Served && recipe.Lacks(made.Outcome()) {
			occasion = needs.Called
		}
		return needs.Attempt{Occasion: occasion, Session: s, Said: made.Outcome(), Activity: activity, Call: made}
	}
	needs.Meet(ctx, e.pool, needs.MaxRetries, call(), call)
	return last
}

// examples returns a recipe for each of the unit's example calls in the config.
func (e *Explorer) examples(u *Unit, minimal args.Recipe) (recipes []args.Recipe) {
	for _, example := range e.pool.Settings.Calls {
		if example.Tool != u.Name {
			continue
		}
		// Going through JSON fills in the workspace at any depth, and gives numbers one type.
		text, _ := json.Marshal(example.Arguments)
		filled := strings.ReplaceAll(string(text), target.WorkspaceVar, e.pool.World.Workspace)
		var arguments map[string]any
		if json.Unmarshal([]byte(filled), &arguments) == nil {
			recipes = append(recipes, minimal.Like(arguments))
		}
	}
	return recipes
}
