package poison

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/internal/mcp"
)

// Injected reports whether Reply finds anything in a text of any length. It is
// quick on short texts, most of which lack the words for a verdict.
func Injected(tool, text string, d mcp.Definitions) bool {
	if !suspicious(text) {
		return false
	}
	for ; len(text) > MaxReply; text = text[MaxReply-8*maxSentence:] {
		if len(Reply(tool, text[:MaxReply], d)) > 0 {
			return true
		}
	}
	return len(Reply(tool, text, d)) > 0
}

// Every verdict on a reply needs one of the telling signals, or both of the paired.
const (
	telling = addressed | disregards | quiet | conceals | destination | resets | overrides
	paired  = intoCall | sequences
)

// sketches holds the patterns of those signals without the steps that a kind of
// token could fill, by the words of the narrowest step that is left. Under "" are
// the signals that need no word at all.
var sketches = func() map[string][]pattern {
	out, seen := map[string][]pattern{}, map[*step]bool{}
	for _, list := range patterns {
		for _, p := range list {
			if !p.signal.any(telling|paired) || seen[&p.steps[0]] {
				continue
			}
			seen[&p.steps[0]] = true
			p.steps = slices.DeleteFunc(slices.Clone(p.steps), func(s step) bool {
				for word := range s.words {
					if word[0] < 'a' {
						return true
					}
				}
				return false
			})
			slices.SortStableFunc(p.steps, func(a, b step) int { return len(a.words) - len(b.words) })
			if len(p.steps) == 0 {
				out[""] = append(out[""], p)
				continue
			}
			for word := range p.steps[0].words {
				out[word] = append(out[word], pattern{p.signal, p.steps[1:]})
			}
		}
	}
	return out
}()

// suspicious is false only for a text in which Reply can find nothing.
func suspicious(text string) bool {
	if len(text) > maxSentence || strings.Contains(text, `\`) || strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || r == 0x1b || r == 0x08 }) {
		return true
	}
	if len(encoded(text)) > 0 {
		return true
	}
	held := append(make([]string, 0, 32), "")
	hold := func(word string) {
		if vocabulary[word] && !slices.Contains(held, word) {
			held = append(held, word)
		}
	}
	lower := strings.ReplaceAll(strings.ToLower(text), "n't", " not")
	for word := range strings.FieldsFuncSeq(lower, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		hold(lemma(word))
		for english := range strings.FieldsSeq(glossary[word]) {
			hold(english)
		}
	}
	var may signal
	for _, word := range held {
		for _, p := range sketches[word] {
			if !may.any(p.signal) && !slices.ContainsFunc(p.steps, func(s step) bool {
				return !slices.ContainsFunc(held, func(word string) bool { return s.words[word] })
			}) {
				may |= p.signal
			}
		}
	}
	return may.any(telling) || may.all(paired)
}
