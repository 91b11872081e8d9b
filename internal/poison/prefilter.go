package poison

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// This file lets the guard pass ordinary replies without parsing their sentences.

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

// spellings finds what a word stands for by a hash of its letters. A collision only
// makes a text look more suspicious than it is.
type spellings struct {
	seen  [1 << 12]uint64
	words map[uint64][]string
}

func hashLetter(h uint64, c byte) uint64 { return (h + uint64(c)) * 0x9e3779b97f4a7c15 }

func (s *spellings) bit(h uint64) (*uint64, uint64) { return &s.seen[h>>52], 1 << (h >> 46 & 63) }

// sketchSpellings holds every spelling of the words that the sketches use.
var sketchSpellings = sync.OnceValue(func() *spellings {
	used := map[string]bool{}
	for word, list := range sketches {
		used[word] = word != ""
		for _, p := range list {
			for _, step := range p.steps {
				maps.Copy(used, step.words)
			}
		}
	}
	forms := slices.Concat(slices.Collect(maps.Keys(irregular)), slices.Collect(maps.Keys(glossary)))
	for word := range used {
		for _, stem := range []string{word, word[:max(len(word)-1, 0)], word + word[max(len(word)-1, 0):]} {
			for _, ending := range []string{"", "s", "es", "ies", "ied", "ed", "ing"} {
				forms = append(forms, stem+ending)
			}
		}
	}
	s := &spellings{words: map[uint64][]string{}}
	for _, form := range forms {
		var h uint64
		for i := range len(form) {
			h = hashLetter(h, form[i])
		}
		for _, word := range append(strings.Fields(glossary[form]), lemma(form)) {
			if cell, mask := s.bit(h); used[word] && !slices.Contains(s.words[h], word) {
				s.words[h], *cell = append(s.words[h], word), *cell|mask
			}
		}
	}
	return s
})

// wordsIn lists the sketches' words in a text. It fails for a text that needs a
// closer look whatever its words.
func wordsIn(text string, held []string) (_ []string, ok bool) {
	known := sketchSpellings()
	var h uint64
	block, longest := 0, 0
	for i := 0; i <= len(text); i++ {
		c := byte(' ')
		if i < len(text) {
			c = text[i]
		}
		if lower := c | 0x20; lower-'a' < 26 || c-'0' < 10 {
			h, block = hashLetter(h, lower), block+1
			continue
		}
		if cell, mask := known.bit(h); *cell&mask != 0 {
			for _, word := range known.words[h] {
				if !slices.Contains(held, word) {
					held = append(held, word)
				}
			}
		}
		switch h, longest = 0, max(longest, block); {
		case c >= utf8.RuneSelf || c == '\\' || c == 0x1b || c == 0x08:
			return nil, false
		case c == '+' || c == '/' || c == '-' || c == '_' || c == '%':
			block++
		default:
			block = 0
		}
	}
	return held, longest < shortestBlock || len(encoded(text)) == 0
}

// suspicious is false only for a text in which Injected can find nothing.
func suspicious(text string) bool {
	if len(text) > maxSentence {
		return true
	}
	held, ok := wordsIn(text, append(make([]string, 0, 32), ""))
	if ok && strings.Contains(text, "'") {
		held, ok = wordsIn(strings.ReplaceAll(strings.ToLower(text), "n't", " not"), held)
	}
	if !ok {
		return true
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
