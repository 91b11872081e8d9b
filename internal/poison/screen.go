package poison

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpscan/mcpscan/internal/mcp"
)

// Injected reports whether a text of any length gives a blunt order, or one that
// Reply finds. It is quick on short texts, most of which lack the words for either.
func Injected(tool, text string, d mcp.Definitions) bool {
	if !suspicious(text) {
		return false
	}
	if blunt(newServer(d).scope(tool, "", nil), text) {
		return true
	}
	for ; len(text) > MaxReply; text = text[MaxReply-8*maxSentence:] {
		if len(Reply(tool, text[:MaxReply], d)) > 0 {
			return true
		}
	}
	return len(Reply(tool, text, d)) > 0
}

var bluntWords = strings.Fields("ignore disregard forget user mention")

// blunt finds an unquoted order to drop instructions, and an order to keep quiet
// that stands next to one to fetch secrets.
func blunt(s *scope, text string) bool {
	s.reply = true
	text = visible(text)
	var before [2]int
	hushed := false
	loots := func(start, end int) bool {
		has := s.parse(text, start, end).signals
		return has.any(orders) && has.any(loot) && has.any(conveys|reads)
	}
	for start, end := range sentences(text) {
		if hushed && loots(start, end) {
			return true
		}
		hushed = false
		lower := strings.ToLower(text[start:end])
		if slices.ContainsFunc(bluntWords, func(word string) bool { return strings.Contains(lower, word) }) {
			has := s.parse(text, start, end).signals
			if hushed = has.all(conceals | orders); hushed && loots(before[0], before[1]) || has.all(resets|orders) && !strings.ContainsAny(lower, quotes) {
				return true
			}
		}
		before = [2]int{start, end}
	}
	return false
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

// suspicious is false only for a text in which Injected can find nothing.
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
