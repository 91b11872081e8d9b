// Package words splits identifiers and prose into lower-case words, so that
// "repoPath", "REPO_PATH" and "repo-path" are judged alike.
package words

import (
	"slices"
	"strings"
	"unicode"
)

// List is a sequence of lower-case words.
type List []string

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// Of splits the texts at punctuation and at changes of case.
func Of(texts ...string) List {
	var out List
	for _, text := range texts {
		for _, field := range strings.FieldsFunc(text, isSeparator) {
			runes, start := []rune(field), 0
			for i := 1; i < len(runes); i++ {
				// "HTTPServer" splits before the S, and "URLs" stays whole.
				endsAcronym := i+2 < len(runes) && unicode.IsLower(runes[i+1])
				if unicode.IsUpper(runes[i]) && (!unicode.IsUpper(runes[i-1]) || endsAcronym) {
					out = append(out, strings.ToLower(string(runes[start:i])))
					start = i
				}
			}
			out = append(out, strings.ToLower(string(runes[start:])))
		}
	}
	return out
}

// Has reports whether the list holds any of the space-separated words, or its plural.
func (l List) Has(set string) bool {
	for want := range strings.FieldsSeq(set) {
		if slices.ContainsFunc(l, func(w string) bool { return same(w, want) }) {
			return true
		}
	}
	return false
}

// Ends is Has for the last word alone, which names what an identifier is.
func (l List) Ends(set string) bool { return len(l) > 0 && l[len(l)-1:].Has(set) }

// Starts is Has for the first word alone.
func (l List) Starts(set string) bool { return len(l) > 0 && l[:1].Has(set) }

func same(word, want string) bool {
	if rest, ok := strings.CutPrefix(word, want); ok {
		return rest == "" || rest == "s" || rest == "es"
	}
	stem, ok := strings.CutSuffix(word, "ies")
	return ok && stem+"y" == want
}
