package modes

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// A selector is an option or a variable that lists what the server is to offer.

// selectorWords end the name of one.
const selectorWords = "toolset tool cap capability feature group category module"

var (
	// assignment matches an option or a variable with a word or a list of them, in a shell or in JSON.
	assignment = regexp.MustCompile(`(?:(--[a-zA-Z-]{2,40})(?:=| |",\s*)|\b([A-Z][A-Z_]{2,60})(?:=|":\s*))` +
		`["']?([a-zA-Z][\w-]*(?:,[\w-]+)*)`)
	codeHeading = regexp.MustCompile("(?m)^#+ `([a-z][\\w-]{1,60})`\\s*$")
)

// selectors gives each kind of selector all that it can hold: `all` where the project knows that
// word, and else every value that it documents.
func selectors(t *target.Target) (switches []Switch) {
	shown := shownValues(t)
	// A variable goes before a flag, since one that the server does not know does no harm.
	names := slices.Sorted(maps.Keys(shown))
	slices.Reverse(names)
	done := map[string]bool{}
	for _, name := range names {
		kind := kindOf(name)
		takesAll := slices.Contains(shown[name], "all") || listsAll(t.Readme, kind)
		if takesAll && !done[kind] {
			switches, done[kind] = append(switches, set(name, "all")), true
		}
	}
	// A list of single tools narrows what is offered, and may not go together with toolsets.
	if done["toolset"] {
		switches = slices.DeleteFunc(switches, func(s Switch) bool { return kindOf(s.name()) == "tool" })
	}
	done["tool"] = true
	for _, name := range names {
		if kind := kindOf(name); !done[kind] {
			values := slices.Compact(slices.Sorted(slices.Values(append(shown[name], headings(t, kind)...))))
			list := set(name, strings.Join(values[:min(len(values), maxSwitches)], ","))
			list.mayReplace = true
			switches, done[kind] = append(switches, list), true
		}
	}
	return switches
}

// kindOf returns the word for what a name selects, or "".
func kindOf(name string) string {
	for kind := range strings.FieldsSeq(selectorWords) {
		if words.Of(name).Ends(kind) {
			return kind
		}
	}
	return ""
}

// shownValues returns the values that the README and the manual give each selector.
func shownValues(t *target.Target) map[string][]string {
	shown := map[string][]string{}
	for _, page := range append([]target.Page{{Text: t.Readme}}, t.Manual...) {
		for line := range strings.Lines(page.Text) {
			if !strings.ContainsAny(line, "=:") && !strings.Contains(line, "--") {
				continue
			}
			for _, match := range assignment.FindAllStringSubmatch(line, maxWays) {
				if name := cmp.Or(match[1], match[2]); isSelector(name) && isValue(name, match[0], match[3]) {
					shown[name] = append(shown[name], strings.Split(match[3], ",")...)
				}
			}
		}
	}
	return shown
}

func isSelector(name string) bool {
	w := words.Of(name)
	return w.Ends(selectorWords) && !restricts(w) && !w.Has("exclude excluded deny skip")
}

// isValue tells a selector's value from a switch's, and from the next word of a sentence.
func isValue(name, assigned, value string) bool {
	mayBeProse := strings.HasPrefix(assigned, name+" ") && !strings.ContainsAny(value, ",_") && value != "all"
	return !mayBeProse && !slices.Contains(slices.Concat(yes, no), value)
}

// listsAll reports whether the README has the value `all` on a line about that kind of thing.
func listsAll(readme, kind string) bool {
	for line := range strings.Lines(readme) {
		hasAll := strings.Contains(line, "`all`") || strings.Contains(line, `"all"`)
		if hasAll && words.Of(line).Has(kind) {
			return true
		}
	}
	return false
}

// headings returns the names that have a section each on the manual's page about that kind of thing.
func headings(t *target.Target, kind string) (values []string) {
	for _, page := range t.Manual {
		if !words.Of(page.Name).Has(kind) {
			continue
		}
		for _, match := range codeHeading.FindAllStringSubmatch(page.Text, maxSwitches) {
			values = append(values, match[1])
		}
	}
	return values
}

// set gives a value to an option or a variable.
func set(name, value string) Switch {
	if strings.HasPrefix(name, "-") {
		return Switch{Without: []string{name}, Args: []string{name, value}}
	}
	return variable(name, value)
}
