package driver

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Limits on finding out how to call one unit.
const (
	maxRepairs    = 24
	maxBranches   = 24
	maxShellUsers = 8
	exploreBudget = 5 * time.Second
)

// score says how far a call got.
type score int

const (
	unanswered score = iota
	invalid          // the arguments were refused
	failed
	acted    // it failed after starting a program
	answered // it failed after the sinkhole served it, which arguments cannot mend
	completed
)

// attempt is one ordinary call and how it went.
type attempt struct {
	recipe   args.Recipe
	call     *trace.Call
	activity trace.Activity
	score    score
}

var validation = regexp.MustCompile(`(?i)validat|invalid (?:arg|param|input|type|enum|option|value)|required|expected|must be`)

func scoreOf(c *trace.Call, a trace.Activity) score {
	switch {
	case c.Reply == nil:
		return unanswered
	case c.Succeeded():
		return completed
	case a.Answered():
		return answered
	case slices.ContainsFunc(a.Events, func(e trace.Event) bool { return e.Op == trace.Exec }):
		return acted
	case validation.MatchString(c.Reply.Text):
		return invalid
	}
	return failed
}

// try makes an ordinary call, and makes it again whenever it shows a need that
// can be supplied.
func (s *server) try(ctx context.Context, u *unit, r args.Recipe) attempt {
	s.furnish(u, r)
	for lessons := 0; ; lessons++ {
		c := u.call(trace.Ordinary, r.JSON())
		a := s.call(ctx, u, c, callTimeout)
		result := attempt{r, c, a, scoreOf(c, a)}
		s.noteMissed(a.Events, func(ctx context.Context, fresh *server) {
			fresh.furnish(u, r)
			fresh.call(ctx, u, u.call(trace.Ordinary, c.Arguments), callTimeout)
		})
		// A setting that merely stands in for an argument stays unset.
		needy := result.score != completed && !r.Lacks(c.Outcome())
		if lessons == maxLessons || ctx.Err() != nil || !s.replaceSlowProgram(c, a) && !s.learn(c.Outcome(), a, needy) {
			return result
		}
		c.Repeated = true
	}
}

// exploreAll finds arguments for every unit, those that appear on the way included.
func (s *server) exploreAll(ctx context.Context, units []*unit) []*unit {
	explore := func(units []*unit) {
		for i, u := range units {
			s.Progress(fmt.Sprintf("calling %d of %d: %s", i+1, len(units), u.name))
			s.explore(ctx, u)
		}
	}
	explore(units)
	s.list(ctx)
	added := slices.DeleteFunc(s.withoutSkipped(s.unitsOf(s.definitions)), func(u *unit) bool {
		return u.method != mcp.MethodCallTool || slices.ContainsFunc(units, func(old *unit) bool { return old.name == u.name })
	})
	explore(added)
	linked := linkedFrom(slices.Concat(units, added))
	explore(linked)
	// Ids and state from later calls may open the tools that failed.
	for _, u := range units {
		if u.score == invalid || u.score == failed {
			s.explore(ctx, u)
		}
	}
	units = slices.Concat(units, added, linked)
	for _, u := range units {
		if u.shell && u.rank != destroys && u.took < time.Second && len(s.shellUsers) < maxShellUsers {
			s.shellUsers = append(s.shellUsers, u)
		}
	}
	return units
}

func (s *server) explore(ctx context.Context, u *unit) {
	minimal := u.schema.Minimal(args.Context{Workspace: s.World.Workspace, Hosts: s.Hints.Hosts, Known: &s.known})
	examples := s.examples(u, minimal)
	if len(examples) > 0 {
		minimal, examples = examples[0], examples[1:]
	}
	if u.recipe = minimal.Fixed(); ctx.Err() != nil {
		return
	}
	deadline := time.Now().Add(exploreBudget)
	best := s.repair(ctx, u, s.try(ctx, u, minimal), deadline)
	if best.score == answered {
		u.arrays = true
		if again := s.try(ctx, u, best.recipe); again.score == completed {
			best = again
		} else {
			u.arrays = false
		}
	}
	u.recipe, u.score, u.reply, u.branches = best.recipe.Fixed(), best.score, best.call.Outcome(), nil
	u.took, u.networked = time.Duration(best.call.End-best.call.Start), len(best.activity.Requests) > 0
	u.shell = slices.ContainsFunc(best.activity.Events, func(e trace.Event) bool { return e.ShellScript() != "" })
	if best.score == completed {
		s.known.Learn(u.name, best.call.Reply.Text)
		u.links = best.call.Reply.Links()
	}
	if best.score != unanswered {
		s.branch(ctx, u, best, deadline)
	}
	s.tryExamples(ctx, u, examples)
	setsUp := best.score == completed && u.rank <= creates && !u.networked && u.took < time.Second
	if setsUp && s.protocol == "" { // the other sandboxes may lack a tool of this era
		s.mu.Lock()
		defer s.mu.Unlock()
		s.setUp = append(s.setUp, u)
	}
}

// repair follows the server's errors towards arguments that it accepts.
func (s *server) repair(ctx context.Context, u *unit, best attempt, deadline time.Time) attempt {
	first := best // of the highest score: its values are the most natural
	sent := map[string]bool{string(best.call.Arguments): true}
	heard := map[string]bool{gist(u, best): true}
	for next := best.recipe.Repairs(best.call.Outcome()); len(next) > 0 && best.score < answered && best.score != unanswered; {
		r := next[0]
		if next = next[1:]; sent[string(r.JSON())] {
			continue
		}
		if sent[string(r.JSON())] = true; len(sent) > maxRepairs || time.Now().After(deadline) || ctx.Err() != nil {
			break
		}
		// An error of another kind means that an earlier check was passed.
		result := s.try(ctx, u, r)
		if result.score > best.score || result.score == best.score && result.score < acted && !heard[gist(u, result)] {
			best, next = result, append(r.Repairs(result.call.Outcome()), next...)
		}
		if heard[gist(u, result)] = true; best.score > first.score || best.score == invalid {
			first = best
		}
	}
	return first
}

// gist is an error's text without the values that it quotes back.
func gist(u *unit, a attempt) string {
	text := a.call.Outcome()
	text = text[:min(len(text), 2000)]
	for _, leaf := range u.schema.Leaves {
		if value := a.recipe.Text(leaf); len(value) > 1 && a.recipe.Sends(leaf) {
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
