package modes

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/hint"
)

// Limits on what is read of a hostile project.
const (
	maxNames      = 300
	maxMatches    = 400
	maxLineLength = 1600
)

// following returns the text from each place where the source has one of the words.
func following(hints hint.Hints, words ...string) (texts [][]byte) {
	for _, word := range words {
		for _, place := range hints.Places(word) {
			texts = append(texts, place.From)
		}
	}
	return texts
}

// comparison matches a variable's name that is read, perhaps with a default and a change of
// case, and then compared with a word.
var comparison = regexp.MustCompile(`^(\w+)(?:["'\])?]|,\s*["']\w*["']|\s*(?:\|\||\?\?)\s*["']\w*["']|` +
	`\.\w+\(\))*\s*(?:[=!]==?|(?:not )?in [(\[{])\s*["']([\w-]{1,30})["']`)

// comparedWith returns the words that the source compares a variable with.
func comparedWith(hints hint.Hints, name string) (values []string) {
	for _, text := range following(hints, name) {
		match := comparison.FindSubmatch(text)
		if match != nil && string(match[1]) == name && !slices.Contains(values, string(match[2])) {
			values = append(values, string(match[2]))
		}
	}
	return values
}

var (
	// condition matches the start of a test of a variable, and presence the rest if it only asks whether that is set.
	condition = regexp.MustCompile(`\bif[ (!]+(?:not )?(?:process\.env\.|os\.(?:[gG]etenv|environ\.get)\(["'])$`)
	presence  = regexp.MustCompile(`^\w+(?:["']\))?\s*(?:[):]|&&|and\b|!= "")`)
	boolField = regexp.MustCompile(`^\w+\s*:\s*bool\b`)
)

// isTestedForPresence reports whether the source branches on whether the variable is set.
func isTestedForPresence(hints hint.Hints, name string) bool {
	return slices.ContainsFunc(hints.Places(name), func(p hint.Place) bool {
		return presence.Match(p.From) && condition.Match(p.Before)
	})
}

// isBoolField reports whether a class of settings declares the variable as a boolean.
func isBoolField(hints hint.Hints, name string) bool {
	return slices.ContainsFunc(following(hints, strings.ToLower(name)), boolField.Match)
}

var (
	// quotedFlag matches a string that is a flag with no value.
	quotedFlag = regexp.MustCompile(`^["'](--[a-z][a-zA-Z-]{1,40})["']`)
	goFlag     = regexp.MustCompile(`^\.Bool(?:Var)?P?\((?:&[\w.]+, )?"([a-z][a-zA-Z-]{1,40})"`)
)

// flagsIn returns the flags that the source names. Some are those of programs that it starts.
func flagsIn(hints hint.Hints) (flags []string) {
	for _, text := range following(hints, `"--`, `'--`) {
		if match := quotedFlag.FindSubmatch(text); match != nil {
			flags = append(flags, string(match[1]))
		}
	}
	for _, text := range following(hints, ".Bool") {
		if match := goFlag.FindSubmatch(text); match != nil {
			flags = append(flags, "--"+string(match[1]))
		}
	}
	return flags
}

// ReadsScopes reports whether the source speaks of a token's scopes.
func ReadsScopes(hints hint.Hints) bool {
	return slices.ContainsFunc(hints.Sources, func(source hint.Source) bool {
		return bytes.Contains(source.Text, []byte("scopes")) || bytes.Contains(source.Text, []byte("Scopes"))
	})
}
