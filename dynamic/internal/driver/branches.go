package driver

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// branch calls the unit with each value that may select other code, and keeps
// those that do as further starting points for probes.
func (s *server) branch(ctx context.Context, u *unit, best attempt, deadline time.Time) {
	type choice struct {
		recipe  args.Recipe
		selects bool // it names a branch, so it is kept even if nothing shows
		guessed bool // it is compared with this argument, so a new reply is enough
	}
	choices := []choice{{recipe: u.recipe.Full()}}
	constants := s.Hints.Tool(u.name).Constants
	for _, leaf := range u.schema.Leaves {
		values := leaf.Enum
		if leaf.Type == "boolean" {
			values = []any{true, false}
		}
		selects := len(leaf.Enum) > 0 && words.Of(leaf.Name).Ends("action operation op mode command method")
		for _, value := range values[:min(len(values), maxBranches)] {
			if !u.recipe.Sends(leaf) || u.recipe.Text(leaf) != fmt.Sprint(value) {
				choices = append(choices, choice{recipe: u.recipe.With(leaf, value), selects: selects})
			}
		}
		if leaf.Type == "string" && len(leaf.Enum) == 0 {
			values := constants[leaf.Name]
			if leaf.Meaning == args.Text && u.recipe.Sends(leaf) {
				values = slices.Concat(values, constants[""])
			}
			for i, value := range values {
				if aimsNowhere(value) {
					choices = append(choices, choice{recipe: u.recipe.With(leaf, value), guessed: i < len(constants[leaf.Name]) && leaf.Meaning == args.Text})
				}
			}
		}
	}
	slices.SortStableFunc(choices[1:], func(a, b choice) int { return boolInt(b.selects || b.guessed) - boolInt(a.selects || a.guessed) })
	shapes := map[string]bool{shape(best.activity): true}
	for i, c := range choices[:min(len(choices), 2*maxBranches)] {
		if time.Now().After(deadline) || ctx.Err() != nil {
			s.gap("some branches of "+u.name, "its calls are too slow to try every enumerated value", false)
			return
		}
		if i == 0 && string(c.recipe.JSON()) == string(best.call.Arguments) {
			continue
		}
		result := s.try(ctx, u, c.recipe)
		if c.selects && result.score <= failed { // a branch may need arguments of its own
			result = s.repair(ctx, u, result, deadline)
		}
		u.networked = u.networked || len(result.activity.Requests) > 0
		kind := shape(result.activity)
		differs := c.guessed && result.score >= best.score && gist(u, result) != gist(u, best)
		if (c.selects || differs || !shapes[kind] && kind != "") && len(u.branches) < maxBranches {
			u.branches = append(u.branches, result.recipe.Fixed())
		}
		shapes[kind] = true
	}
}

// aimsNowhere reports whether a constant from the source is safe in an ordinary
// call. Sources also compare arguments with the places and addresses that they
// mean to refuse, and what a call to those does would be our own doing.
func aimsNowhere(constant string) bool {
	return constant != "" && !place.MatchString(constant)
}

var place = regexp.MustCompile(`^[~./-]|[[:cntrl:]]|[/\\]|^\[?[\d.:a-f]*[.:][\d.:a-f]*\]?$|localhost|\.(internal|local)$|^id_`)

func boolInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

// shape sums up which sinks a call used: its programs, its kinds of file call
// and its hosts.
func shape(a trace.Activity) string {
	var parts []string
	for _, e := range a.Events {
		switch {
		case e.Op == trace.Exec && !e.Missing:
			parts = append(parts, e.Program())
		case e.Changes():
			parts = append(parts, "write")
		}
	}
	for _, r := range a.Requests {
		if r.Protocol != trace.DNS {
			parts = append(parts, r.Method+r.Host)
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(parts))), " ")
}
