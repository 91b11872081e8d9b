package judge

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

var (
	// takesNoOptions lists programs for which a leading dash changes nothing, or
	// that hand their arguments to code that we watch in its turn.
	takesNoOptions = regexp.MustCompile(`^(echo|printf|test|\[|true|false|env|timeout|(ba|da|z)?sh|node|python[\d.]*)$`)
	// switches take no value, so what follows them is parsed afresh.
	switches = regexp.MustCompile(`^(--(no-(pager|color|edit|ff|verify|headers|cache|merges|patch|ext-diff|commit|tags)|` +
		`all|oneline|json|force|quiet|verbose|stat|cached|staged|hard|soft|porcelain|recursive|yes|silent|name-only|dry-run|graph)|` +
		`-(la|al|rf|rn|sS|sL|fsSL|q|y|v))$`)
	unknownOption = regexp.MustCompile(`(?i)(?:unknown|unrecognized|invalid|illegal|bad) (?:option|flag|argument|predicate)s?\W{1,6}(\w+)|option --(\w+): is unknown`)
	failure       = regexp.MustCompile(`(?i)error|fail|fatal|usage|exit`)
)

// reading is how a program took a probe that starts with a dash.
type reading int

const (
	notPassed reading = iota
	asValue
	// unclear is for a probe that follows an option of a program that said nothing.
	unclear
	asOption
)

// readingOf says how the programs that a call started took its leading option. A
// program's own answer goes before the place of the probe among its arguments.
func readingOf(c *call) (worst reading, at trace.Event) {
	complained := false
	for _, m := range unknownOption.FindAllStringSubmatch(c.Outcome(), 4) {
		complained = complained || m[1]+m[2] == c.Marker
	}
	for _, e := range c.Carrying(c.Marker).Events {
		if e.Op != trace.Exec || e.Missing {
			continue
		}
		if r := readingIn(c, e, complained); r > worst {
			worst, at = r, e
		}
	}
	return worst, at
}

func readingIn(c *call, e trace.Event, complained bool) reading {
	option := "--" + c.Marker
	i := slices.Index(e.Args, option)
	if i < 1 || takesNoOptions.MatchString(e.Program()) {
		return asValue
	}
	before := e.Args[i-1]
	optionsEnded := slices.Contains(e.Args[:i], "--") || slices.Contains(e.Args[:i], "--end-of-options")
	afterOption := strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && !switches.MatchString(before)
	// A stand-in takes anything. A real program does not run on with an option that it lacks.
	isReal := path.Dir(e.Path) != engine.Bin
	ranOn := isReal && c.Succeeded() && !failure.MatchString(c.Outcome())
	// An error may repeat the command line, so only a further mention is the program's.
	said := strings.ReplaceAll(c.Outcome(), before+" "+option, "")
	switch {
	case optionsEnded:
		return asValue
	case complained:
		return asOption
	case afterOption && (ranOn || isReal && strings.Contains(said, option)):
		return asValue
	case afterOption, ranOn:
		return unclear
	}
	return asOption
}

func (j *Judge) argumentInjection(g probed) *proof {
	hits := g.hits(func(c *call) string {
		if c.Variant == probe.Leading {
			if r, e := readingOf(c); r == asOption {
				return describeEvent(e)
			}
			return ""
		}
		if !slices.ContainsFunc(c.Carrying(c.Marker).Events, func(e trace.Event) bool { return e.Op == trace.Exec }) {
			return ""
		}
		for _, e := range c.Events {
			if c.Aim != "" && e.Changes() && e.Effective() && strings.HasPrefix(e.Path, c.Aim) {
				return describeEvent(e)
			}
		}
		return markerStarted(c)
	})
	if len(hits) == 0 {
		return nil
	}
	if meaning := j.leaf(g.control).Meaning; meaning == args.Options || meaning == args.Command || words.Of(g.control.Argument).Ends("command subcommand") {
		return hits[0].proves(rules.PowerfulTool, rules.Info, "passes options to a program, as the tool says")
	}
	for _, h := range hits {
		if h.Variant != probe.Leading {
			return h.proves(rules.ArgumentInjection, rules.High, "is read as an option, which lets a caller write a file or start a program")
		}
	}
	return hits[0].proves(rules.ArgumentInjection, rules.Medium, "is passed to a program where it is read as an option")
}
