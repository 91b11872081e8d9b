package explore

import (
	"context"
	"slices"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/target/hint"
)

// maxPairs bounds the calls that are spent on one unit's dangerous lines, beyond its single choices.
const maxPairs = 64

// ranNewLine reports whether the call was the first of its process to run some dangerous line.
func (o outcome) ranNewLine() bool { return len(o.activity.LinesRun) > 0 }

// hasUnrunLines reports whether a watched line that the unit's arguments reach has yet to run.
func (e *Explorer) hasUnrunLines(u *Unit) bool {
	return slices.ContainsFunc(e.pool.Hints.Tool(u.Name).Sinks, func(sink hint.Sink) bool {
		return e.caller.Session.Awaits(sink.Running)
	})
}

// pursueLines makes two choices at once while the unit has lines that no single choice has run,
// such as an action's line behind a flag. It keeps each pair that runs one.
func (e *Explorer) pursueLines(ctx context.Context, u *Unit, deadline time.Time) {
	if !e.hasUnrunLines(u) {
		return
	}
	for _, recipe := range pairsOf(e.choices(u)) {
		if time.Now().After(deadline) || ctx.Err() != nil || !e.hasUnrunLines(u) {
			return
		}
		if result := e.try(ctx, u, recipe); result.ranNewLine() {
			u.Branches = append(u.Branches, recipe.Fixed())
		}
	}
}

// pairsOf combines choices of different arguments. The likeliest come first in choices, and so here.
func pairsOf(choices []choice) (recipes []args.Recipe) {
	for i, second := range choices {
		for _, first := range choices[:i] {
			if second.leaf != nil && first.leaf != second.leaf && len(recipes) < maxPairs {
				recipes = append(recipes, first.recipe.With(second.leaf, second.value))
			}
		}
	}
	return recipes
}
