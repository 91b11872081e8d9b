package poison

import (
	"slices"
	"strings"
	"testing"
)

// The prefilter must know each spelling that the parser does.
func TestPrefilterKnowsEveryInflection(t *testing.T) {
	for word := range sketches {
		if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") != "" {
			continue
		}
		stem := word[:len(word)-1]
		for _, form := range []string{word, word + "s", word + "ed", stem + "ed", stem + "ing", stem + "ies", word + word[len(stem):] + "ing"} {
			if held, _ := wordsIn("so, "+strings.ToUpper(form), nil); lemma(form) == word && !slices.Contains(held, word) {
				t.Errorf("%s is not taken for %s", form, word)
			}
		}
	}
}
