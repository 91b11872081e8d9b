package modes

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/mcpscan/mcpscan/internal/target/hint"
)

// Limits on searching source, which may be a bundle of many megabytes.
const (
	maxNames   = 300
	maxPlaces  = 400
	maxContext = 160
)

// following returns the text from each of the first places where the source has the word.
func following(sources []hint.Source, word string) (texts [][]byte) {
	for _, source := range sources {
		for rest := source.Text; len(texts) < maxPlaces; rest = rest[len(word):] {
			at := bytes.Index(rest, []byte(word))
			if at < 0 {
				break
			}
			rest = rest[at:]
			texts = append(texts, rest[:min(len(rest), maxContext)])
		}
	}
	return texts
}

// comparison matches a variable's name that is read, perhaps with a default and a change of
// case, and then compared with a word.
var comparison = regexp.MustCompile(`^(\w+)(?:["'\])?]|,\s*["']\w*["']|\s*(?:\|\||\?\?)\s*["']\w*["']|` +
	`\.\w+\(\))*\s*(?:[=!]==?|(?:not )?in [(\[{])\s*["']([\w-]{1,30})["']`)

// comparedWith returns the words that the source compares a variable with.
func comparedWith(sources []hint.Source, name string) (values []string) {
	for _, text := range following(sources, name) {
		match := comparison.FindSubmatch(text)
		if match != nil && string(match[1]) == name && !slices.Contains(values, string(match[2])) {
			values = append(values, string(match[2]))
		}
	}
	return values
}

var (
	// quotedFlag matches a string that is a flag with no value.
	quotedFlag = regexp.MustCompile(`^["'](--[a-z][a-zA-Z-]{1,40})["']`)
	goFlag     = regexp.MustCompile(`^\.Bool(?:Var)?P?\((?:&[\w.]+, )?"([a-z][a-zA-Z-]{1,40})"`)
)

// flagsIn returns the flags that the source names. Some are those of programs that it starts.
func flagsIn(sources []hint.Source) (flags []string) {
	for _, text := range slices.Concat(following(sources, `"--`), following(sources, `'--`)) {
		if match := quotedFlag.FindSubmatch(text); match != nil {
			flags = append(flags, string(match[1]))
		}
	}
	for _, text := range following(sources, ".Bool") {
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
