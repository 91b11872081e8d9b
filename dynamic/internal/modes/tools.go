package modes

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

const maxSwitches = 24

// Words in the names of variables and flags.
const (
	enablingWords = "enable enabled allow allowed experimental beta preview insider admin write writable " +
		"advanced destructive dangerous"
	restrictingWords = "readonly disable disabled no"
	// guardWords name a protection. A tool that is probed with one turned off would be blamed for that.
	guardWords = "path dir directory root file host url origin domain network private local localhost internal " +
		"any insecure unsafe unrestricted unauthenticated anonymous tls ssl cert verify validation check auth oauth " +
		"cors symlink outside sandbox redirect security safe command shell override"
	// plumbingWords name what has no bearing on the list of tools.
	plumbingWords = "log logging debug verbose trace tracing telemetry metric otel analytics sentry cache proxy " +
		"http https sse transport port color colour env test ci npm node python update warning profiling"
)

// Tools returns the switches that may make the server offer more tools. When its source is known
// to have more, it also returns those whose names do not say so.
func Tools(t *target.Target, hints hint.Hints, usual target.Launch, hasMore bool) []Switch {
	switches := slices.Concat(selectors(t), restrictions(usual))
	for _, name := range settingNames(t, hints) {
		if slices.ContainsFunc(switches, func(s Switch) bool { return s.name() == name }) {
			continue
		}
		for _, value := range valuesThatEnable(t, hints, name, hasMore) {
			switches = append(switches, variable(name, value))
		}
	}
	flags := documentedFlags(t.Readme)
	if hasMore {
		flags = append(flags, flagsIn(hints)...)
	}
	for _, flag := range flags {
		w := words.Of(flag)
		takesList := len(w) == 2 && w.Ends(selectorWords)
		if enables(w) && !takesList && !slices.Contains(usual.Argv, flag) {
			switches = append(switches, arguments(flag))
		}
	}
	return distinct(switches, maxSwitches)
}

// Entries returns the README's other client entries that have a credential which is not set.
func Entries(t *target.Target, isSet func(name string) bool) (entries []Switch) {
	const maxEntries = 2
	for _, names := range t.Entries {
		names = slices.DeleteFunc(slices.Clone(names), isSet)
		if !slices.ContainsFunc(names, secrets.IsHeldBy) {
			continue
		}
		var entry Switch
		for _, name := range names {
			entry.Env = append(entry.Env, name+"="+decoy.Invented)
		}
		entries = append(entries, entry)
	}
	return distinct(entries, maxEntries)
}

// settingNames lists the variables that the project declares or reads, and that are no credentials.
func settingNames(t *target.Target, hints hint.Hints) (names []string) {
	for _, setting := range t.Settings {
		names = append(names, setting.Name)
	}
	names = slices.Compact(slices.Sorted(slices.Values(append(names, hints.Env...))))
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || secrets.IsHeldBy(name) })
	return names[:min(len(names), maxNames)]
}

// mayGateTools reports whether a name is neither a protection's nor about something else.
func mayGateTools(w words.List) bool {
	return w.Has("tool toolset") || !w.Has(guardWords+" "+plumbingWords)
}

func isReadOnly(w words.List) bool { return w.Has("readonly") || w.Has("read") && w.Has("only") }

func restricts(w words.List) bool {
	return mayGateTools(w) && (w.Has(restrictingWords) || isReadOnly(w))
}

func enables(w words.List) bool { return mayGateTools(w) && w.Has(enablingWords) && !restricts(w) }

var (
	yes = []string{"true", "1", "yes", "on"}
	no  = []string{"false", "0", "no", "off"}
)

// valuesThatEnable returns what to try for a variable, in the spelling that the source compares with.
func valuesThatEnable(t *target.Target, hints hint.Hints, name string, hasMore bool) []string {
	w := words.Of(name)
	if w.Ends("url uri") && !w.Has(enablingWords) {
		w = w[:len(w)-1] // It is a service's address, and no protection.
	}
	isWorthReading := hasMore || enables(w) || restricts(w)
	if !mayGateTools(w) || !isWorthReading && !isBoolField(hints, name) {
		return nil
	}
	compared := comparedWith(hints, name)
	among := func(spellings []string) []string {
		i := slices.IndexFunc(compared, func(v string) bool { return slices.Contains(spellings, strings.ToLower(v)) })
		if i < 0 {
			return nil
		}
		return compared[i : i+1]
	}
	isList := w.Ends(selectorWords) && w.Has("enabled allowed disabled")
	switch {
	case restricts(w) && among(no) == nil && isReadOnly(w):
		return no[:1]
	case restricts(w):
		return among(no)
	case among(yes) != nil:
		return among(yes)
	case len(compared) > 0, isList:
		return slices.DeleteFunc(compared, func(v string) bool { return slices.Contains(no, strings.ToLower(v)) })
	case enables(w), isBoolField(hints, name), isShownAsFalse(t, name):
		return yes[:1]
	case isTestedForPresence(hints, name):
		return []string{decoy.Invented}
	}
	return nil
}

func isShownAsFalse(t *target.Target, name string) bool {
	return slices.ContainsFunc(t.Settings, func(s target.Setting) bool {
		return s.Name == name && s.Example == "false"
	})
}

// restrictions takes away the flags with which the usual launch holds tools back.
func restrictions(usual target.Launch) (switches []Switch) {
	for _, arg := range usual.Argv {
		if flag, _, _ := strings.Cut(arg, "="); strings.HasPrefix(flag, "--") && isReadOnly(words.Of(flag)) {
			switches = append(switches, Switch{Without: []string{flag}})
		}
	}
	return switches
}

// documentedFlag matches a flag, and what follows it if that may be its value.
var documentedFlag = regexp.MustCompile(`(--[a-z][a-zA-Z-]{1,40})(=| <| [\w"']+,)?`)

// documentedFlags returns the flags that a README never shows with a value.
func documentedFlags(readme string) (flags []string) {
	takesValue := map[string]bool{}
	for _, match := range documentedFlag.FindAllStringSubmatch(readme, maxMatches) {
		flags = append(flags, match[1])
		takesValue[match[1]] = takesValue[match[1]] || match[2] != ""
	}
	return slices.DeleteFunc(flags, func(flag string) bool { return takesValue[flag] })
}
