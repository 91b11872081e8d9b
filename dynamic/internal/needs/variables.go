package needs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

var (
	// namedVariables sets the variables that a failure asks for.
	namedVariables = Supplier{On: afterFailure, Notice: noticeVariables, Supply: supplyVariable}
	// refusedVariables unsets a decoy that the server objects to.
	refusedVariables = Supplier{On: FailedStart, Notice: noticeObjections, Supply: unsetVariable, OneAtATime: true}
	// addressVariables sets the addresses that the source reads.
	addressVariables = Supplier{On: FailedStart, Notice: noticeAddresses, Supply: supplyVariable}
)

// bareKeyError matches all that Python says of a missing variable when only its exception's text is passed on.
const bareKeyError = `(?:^|: )'\w+'\s*$`

var (
	variableName = regexp.MustCompile(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b`)
	demand       = regexp.MustCompile(`(?i)requir|missing|not (?:set|found|defined|provided|configured|specified)|` +
		`must |please |unset|undefined|KeyError|\bno \w+|\bset\b|provide|need|` + bareKeyError)
	objection = regexp.MustCompile(
		`(?i)\bboth\b|only one|mutually|conflict|cannot be (?:used|set|combined)|invalid|malformed`)
	pydanticField = regexp.MustCompile(`(?m)^(\w+)\n\s+Field required`)
)

// SupplyDeclaredVariables gives the server its credentials, its required settings and those
// of its README's main client entry.
func SupplyDeclaredVariables(pool *session.Pool) {
	for _, setting := range pool.Target.Settings {
		isCredential := setting.Secret || decoy.Classify(setting.Name) != decoy.Setting
		isWanted := isCredential && !isOfOtherEntry(pool, setting.Name)
		if setting.Required || isWanted || isInEntry(pool, setting) {
			pool.World.AddVariable(setting.Name)
		}
	}
	for _, value := range pool.Settings.Headers {
		pool.World.Expand(value) // The server must start with each variable that a header quotes.
	}
	for _, name := range pool.Hints.Env {
		// Reading a credential that happens to lie around is not asking for it.
		if !pool.World.HasVariable(name) && decoy.Classify(name) != decoy.Setting {
			pool.World.AddVariable(name)
		}
	}
}

func supplyVariable(s *session.Session, need Need) bool { return s.Pool.World.AddVariable(need.Name) }

func unsetVariable(s *session.Session, need Need) bool { return s.Pool.World.RemoveVariable(need.Name) }

func noticeVariables(a Attempt) []Need {
	pool, isReply := a.Session.Pool, a.Session.Running()
	var names []string
	if !isReply { // In a reply, such a field is an argument.
		for _, match := range pydanticField.FindAllStringSubmatch(a.Said, -1) {
			names = append(names, strings.ToUpper(match[1]))
		}
	}
	names = append(names, demandedNames(a.Said)...)

	isKnown := func(name string) bool {
		isDeclared := slices.ContainsFunc(pool.Target.Settings, func(s target.Setting) bool { return s.Name == name })
		return isDeclared || slices.Contains(pool.Hints.Env, name)
	}
	// A reply's capitals are mostly error codes, and each new variable costs a restart.
	mayBeErrorCodes := isReply && !strings.Contains(strings.ToLower(a.Said), "env")
	if mayBeErrorCodes || slices.ContainsFunc(names, isKnown) {
		names = slices.DeleteFunc(names, func(name string) bool {
			return !isKnown(name) && decoy.Classify(name) != decoy.Secret
		})
	}
	return named(Variable, names)
}

// demandedNames returns the names on each line that demands something, and on the
// few lines below, where a demand often lists its variables.
func demandedNames(said string) (names []string) {
	const linesPerDemand, maxLineLength = 4, 1000
	linesLeft := 0
	for line := range strings.Lines(said) {
		linesLeft--
		if demand.MatchString(line) {
			linesLeft = linesPerDemand
		}
		if linesLeft > 0 && len(line) < maxLineLength && !strings.Contains(strings.ToLower(line), "optional") {
			names = append(names, variableName.FindAllString(line, -1)...)
		}
	}
	return names
}

func noticeObjections(a Attempt) (needs []Need) {
	for line := range strings.Lines(a.Said) {
		if objection.MatchString(line) {
			names := variableName.FindAllString(line, -1)
			slices.Reverse(names) // Of two that conflict, the first is usually the main way.
			needs = append(needs, named(NoVariable, names)...)
		}
	}
	return needs
}

func noticeAddresses(a Attempt) (needs []Need) {
	if strings.Contains(strings.ToLower(a.Said), "usage") {
		return nil // It is the command that is wrong.
	}
	for _, name := range a.Session.Pool.Hints.Env {
		if w := words.Of(name); w.Ends("url uri dsn") && !w.Has("redirect callback public") {
			needs = append(needs, Need{Kind: Variable, Name: name})
		}
	}
	return needs
}
