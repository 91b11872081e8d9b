package explore

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

const maxBranches = 24

// choice is a recipe that may select other code.
type choice struct {
	recipe args.Recipe
	// leaf is the argument that it sets to value. It is nil when the recipe differs in several.
	leaf  *args.Node
	value any
	// namesBranch is set for the value of an argument such as "action". It is kept even if nothing shows.
	namesBranch bool
	// isCompared is set when the source compares this argument with the value, so a new reply is enough.
	isCompared bool
}

func newChoice(u *Unit, leaf *args.Node, value any) choice {
	return choice{recipe: u.Recipe.With(leaf, value), leaf: leaf, value: value}
}

// findBranches calls the unit with each value that may select other code, and keeps
// those that do as further starting points for probes.
func (e *Explorer) findBranches(ctx context.Context, u *Unit, best outcome, deadline time.Time) {
	sinksSeen := map[string]bool{best.activity.Sinks(): true}
	for i, c := range e.choices(u) {
		if time.Now().After(deadline) || ctx.Err() != nil {
			e.pool.Recorder.Skipped("some branches of "+u.Name, "its calls are too slow to try every enumerated value")
			return
		}
		if i == 0 && bytes.Equal(c.recipe.JSON(), best.call.Arguments) {
			continue
		}
		result := e.try(ctx, u, c.recipe)
		if c.namesBranch && result.score <= Failed { // A branch may need arguments of its own.
			result = e.repair(ctx, u, result, deadline)
		}
		u.UsesNetwork = u.UsesNetwork || len(result.activity.Requests) > 0
		sinks := result.activity.Sinks()
		usesNewSinks := sinks != "" && !sinksSeen[sinks] || result.ranNewLine()
		repliesOtherwise := c.isCompared && result.score >= best.score && errorKind(u, result) != errorKind(u, best)
		isBranch := c.namesBranch || repliesOtherwise || usesNewSinks
		if isBranch && len(u.Branches) < maxBranches {
			u.Branches = append(u.Branches, result.recipe.Fixed())
		}
		sinksSeen[sinks] = true
	}
	e.pursueLines(ctx, u, deadline)
}

// choices starts with every optional argument set, and goes on with the likeliest branches.
func (e *Explorer) choices(u *Unit) []choice {
	likely := []choice{{recipe: u.Recipe.Full()}}
	for _, recipe := range u.Recipe.OtherSources() {
		likely = append(likely, choice{recipe: recipe})
	}
	var others []choice
	constants := e.pool.Hints.Tool(u.Name).Constants
	for _, leaf := range u.Schema.Leaves {
		for _, c := range append(enumeratedChoices(u, leaf), constantChoices(u, leaf, constants)...) {
			if c.namesBranch || c.isCompared {
				likely = append(likely, c)
			} else {
				others = append(others, c)
			}
		}
	}
	all := append(likely, others...)
	return all[:min(len(all), 2*maxBranches)]
}

func enumeratedChoices(u *Unit, leaf *args.Node) (choices []choice) {
	values := leaf.Enum
	if leaf.Type == "boolean" {
		values = []any{true, false}
	}
	namesBranch := len(leaf.Enum) > 0 && words.Of(leaf.Name).Ends("action operation op mode command method")
	for _, value := range values[:min(len(values), maxBranches)] {
		if !u.Recipe.Sends(leaf) || u.Recipe.Text(leaf) != fmt.Sprint(value) {
			c := newChoice(u, leaf, value)
			c.namesBranch = namesBranch
			choices = append(choices, c)
		}
	}
	return choices
}

// constantChoices tries the strings that the handler compares its arguments with.
func constantChoices(u *Unit, leaf *args.Node, constants map[string][]string) (choices []choice) {
	if leaf.Type != "string" || len(leaf.Enum) > 0 {
		return nil
	}
	add := func(values []string, isCompared bool) {
		for _, value := range values {
			if value != "" && !placeOrAddress.MatchString(value) {
				c := newChoice(u, leaf, value)
				c.isCompared = isCompared
				choices = append(choices, c)
			}
		}
	}
	isText := leaf.Meaning == args.Text
	add(constants[leaf.Name], isText)
	if isText && u.Recipe.Sends(leaf) {
		add(constants[""], false)
	}
	return choices
}

// placeOrAddress matches constants that are not safe in an ordinary call. Sources also compare
// arguments with what they mean to refuse, and what a call with that does would be our own doing.
var placeOrAddress = regexp.MustCompile(
	`^[~./-]|[[:cntrl:]]|[/\\]|^\[?[\d.:a-f]*[.:][\d.:a-f]*\]?$|localhost|\.(internal|local)$|^id_`)
