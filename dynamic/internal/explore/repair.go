package explore

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/trace"
)

const maxRepairs = 24

// repair follows the server's errors towards arguments that it accepts. Of the calls with
// the highest score it returns the first, whose values are the most natural.
func (e *Explorer) repair(ctx context.Context, u *Unit, start outcome, deadline time.Time) outcome {
	best, furthest := start, start
	sent := map[string]bool{string(start.call.Arguments): true}
	heard := map[string]bool{errorKind(u, start): true}
	queue := start.recipe.Repairs(start.call.Outcome())
	for len(queue) > 0 && furthest.score != Unanswered && furthest.score < Served {
		recipe := queue[0]
		queue = queue[1:]
		if sent[string(recipe.JSON())] {
			continue
		}
		sent[string(recipe.JSON())] = true
		if len(sent) > maxRepairs || time.Now().After(deadline) || ctx.Err() != nil {
			break
		}
		result := e.try(ctx, u, recipe)
		// An error of another kind means that an earlier check was passed.
		passedCheck := result.score == furthest.score && result.score < Acted && !heard[errorKind(u, result)]
		if result.score > furthest.score || passedCheck {
			furthest = result
			queue = append(recipe.Repairs(result.call.Outcome()), queue...)
		}
		heard[errorKind(u, result)] = true
		gotToSink := passedCheck && (result.ranNewLine() || isNewUse(u, result, best))
		if furthest.score > best.score || furthest.score == Invalid || gotToSink {
			best = furthest
		}
	}
	return best
}

// isNewUse reports whether a call got as far as opening what an argument names, and the other did not.
func isNewUse(u *Unit, result, other outcome) bool {
	opens := func(o outcome) bool {
		return slices.ContainsFunc(u.Schema.Leaves, func(leaf *args.Node) bool {
			value := o.recipe.Text(leaf)
			names := func(e trace.Event) bool { return strings.HasSuffix(e.Path, "/"+value) }
			return o.recipe.Sends(leaf) && value != "" && slices.ContainsFunc(o.activity.Events, names)
		})
	}
	return opens(result) && !opens(other)
}

// errorKind is a reply's text without numbers and the values that it quotes back.
func errorKind(u *Unit, o outcome) string {
	const maxLength = 2000
	text := o.call.Outcome()
	text = text[:min(len(text), maxLength)]
	for _, leaf := range u.Schema.Leaves {
		if value := o.recipe.Text(leaf); len(value) > 1 && o.recipe.Sends(leaf) {
			text = strings.ReplaceAll(text, value, "")
		}
	}
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, text)
}
