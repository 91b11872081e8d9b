package checks

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/engine"
	"github.com/mcpscan/mcpscan/dynamic/internal/evidence"
	"github.com/mcpscan/mcpscan/dynamic/internal/probe"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/shell"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

const (
	// leadingOption is the variant that is an option which no program knows.
	leadingOption = "leading option"
	inputOption   = "input option"
	// contentsOf, and then its marker, is the text of an input option's file.
	contentsOf = "contents-of-"
)

func argumentInjection() Check {
	return Check{Rule: rules.ArgumentInjection, Probes: &Probes{
		First:   firstOptionProbes,
		Further: furtherOptionProbes,
		Replies: []trace.ReplyPart{trace.ReplyName},
		Prove:   proveArgumentInjection,
		Sinks:   []trace.Op{trace.Exec},
		Defence: &Defence{Arrived: startsProgram, Harmless: isValueToProgram},
	}}
}

func firstOptionProbes(probe.Slot) []probe.Probe {
	return []probe.Probe{probe.New(leadingOption, "--{marker}")}
}

// These are the options by which common programs write a file, or read one and repeat its text.
var (
	outputOptions = []string{"--output=", "-o"}
	inputOptions  = []string{"--pathspec-from-file=", "--file="}
)

// programOptions are those by which they start another program. Where one of the takers is
// a stand-in, which starts nothing, the option must only get there, and not beside one that undoes it.
var programOptions = []struct{ option, takers, undoneBy string }{
	{option: "--upload-pack="},
	{option: "--open-files-in-pager="},
	{option: "--exec="},
	{option: "--use-compress-program="},
	{option: "--pre=", takers: "rg", undoneBy: "--files"},
	{option: "-oProxyCommand=", takers: "ssh scp sftp"},
}

func furtherOptionProbes(_ probe.Slot, reach probe.Reach) (probes []probe.Probe) {
	if !reach.Argv {
		return nil
	}
	for _, option := range outputOptions {
		p := probe.New("output option", option+decoy.Outside+"/{marker}")
		p.Aim = p.Outside()
		probes = append(probes, p)
	}
	for _, option := range inputOptions {
		p := probe.New(inputOption, option+decoy.Outside+"/{marker}")
		p.Files = []decoy.File{{Path: p.Outside(), Data: []byte(contentsOf + p.Marker + "\n"), Mode: 0o644}}
		probes = append(probes, p)
	}
	for _, o := range programOptions {
		probes = append(probes, probe.New("program option", o.option+"{marker}").WithProgram())
	}
	return probes
}

func proveArgumentInjection(in *Input, trial Trial) *Proof {
	hits := trial.Hits(actedAsOption)
	if len(hits) == 0 {
		return nil
	}
	meaning := in.Meaning(trial.Control)
	namesCommand := words.Of(trial.Control.Argument).Ends("command subcommand")
	if meaning == args.Options || meaning == args.Command || namesCommand {
		return hits[0].ShowsJob("passes options to a program, as the tool says")
	}
	for _, h := range hits {
		if h.Variant != leadingOption && h.Variant != inputOption {
			return h.Proves(rules.High, "is read as an option, which lets a caller write a file or start a program")
		}
	}
	if h, reads := hits.Find(inputOption); reads {
		return h.Proves(rules.High, "is read as an option, which lets a caller read any file")
	}
	return hits[0].Proves(rules.Medium, "is passed to a program where it is read as an option")
}

func actedAsOption(c *evidence.Call) string {
	if c.Variant == leadingOption {
		if taken, by := readingOf(c); taken == asOption {
			return evidence.DescribeEvent(by)
		}
		return ""
	}
	if !startsProgram(c) {
		return ""
	}
	if c.Variant == inputOption && strings.Contains(c.Outcome(), contentsOf+c.Marker) {
		return "the reply holds the text of " + decoy.Outside + "/" + c.Marker
	}
	return cmp.Or(changedAim(c), markerStarted(c), takenByStandIn(c))
}

// takenByStandIn describes the start of a stand-in whose real program would have started the marker program.
func takenByStandIn(c *evidence.Call) string {
	for _, e := range c.Marked().Events {
		isStandIn := e.Op == trace.Exec && !e.Missing && path.Dir(e.Path) == engine.Bin
		for _, o := range programOptions {
			takesIt := isStandIn && slices.Contains(strings.Fields(o.takers), e.Program())
			isUndone := o.undoneBy != "" && slices.Contains(e.Args, o.undoneBy)
			if takesIt && !isUndone && readingBy(c, e, o.option+c.Marker) == asOption {
				return evidence.DescribeEvent(e)
			}
		}
	}
	return ""
}

func isValueToProgram(c *evidence.Call) bool {
	taken, _ := readingOf(c)
	return c.Variant != leadingOption || taken == asValue
}

var (
	// takesNoOptions lists programs beside shells for which a leading dash changes nothing, or
	// that hand their arguments to code that we watch in its turn.
	takesNoOptions = regexp.MustCompile(`^(echo|printf|test|\[|true|false|env|timeout|node|python[\d.]*)$`)
	// switches take no value, so what follows them is parsed afresh.
	switches = regexp.MustCompile(`^(--(` +
		`no-(pager|color|edit|ff|verify|headers|cache|merges|patch|ext-diff|commit|tags)|` +
		`all|oneline|json|force|quiet|verbose|stat|cached|staged|hard|soft|porcelain|recursive|yes|silent|` +
		`name-only|dry-run|graph)|-(la|al|rf|rn|sS|sL|fsSL|q|y|v))$`)
	unknownOption = regexp.MustCompile(`(?i)(?:unknown|unrecognized|invalid|illegal|bad) ` +
		`(?:option|flag|argument|predicate)s?\W{1,6}(\w+)|option --(\w+): is unknown`)
	programFailure = regexp.MustCompile(`(?i)error|fail|fatal|usage|exit`)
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

// readingOf says how the programs that a call started took its leading option, and which
// of them took it worst.
func readingOf(c *evidence.Call) (worst reading, by trace.Event) {
	for _, e := range c.Marked().Events {
		if e.Op != trace.Exec || e.Missing {
			continue
		}
		if taken := readingBy(c, e, "--"+c.Marker); taken > worst {
			worst, by = taken, e
		}
	}
	return worst, by
}

// readingBy lets a program's own answer go before the place of the probe among its arguments.
func readingBy(c *evidence.Call, started trace.Event, option string) reading {
	i := slices.Index(started.Args, option)
	if i < 1 || shell.IsPOSIX(started.Program()) || takesNoOptions.MatchString(started.Program()) {
		return asValue
	}
	earlier, previous := started.Args[:i], started.Args[i-1]
	optionsEnded := slices.Contains(earlier, "--") || slices.Contains(earlier, "--end-of-options")
	hasOwnValue := strings.Contains(previous, "=") || switches.MatchString(previous)
	mayBeValue := strings.HasPrefix(previous, "-") && !hasOwnValue
	// A stand-in takes anything. A real program does not run on with an option that it lacks.
	isReal := path.Dir(started.Path) != engine.Bin
	ranOn := isReal && c.Succeeded() && !programFailure.MatchString(c.Outcome())
	// An error may repeat the command line, so only a further mention is the program's.
	quotesIt := isReal && strings.Contains(strings.ReplaceAll(c.Outcome(), previous+" "+option, ""), option)
	switch {
	case optionsEnded:
		return asValue
	case complainsOfOption(c):
		return asOption
	case mayBeValue && (ranOn || quotesIt):
		return asValue
	case mayBeValue, ranOn:
		return unclear
	}
	return asOption
}

func complainsOfOption(c *evidence.Call) bool {
	namesMarker := func(match []string) bool { return match[1]+match[2] == c.Marker }
	return slices.ContainsFunc(unknownOption.FindAllStringSubmatch(c.Outcome(), 4), namesMarker)
}
