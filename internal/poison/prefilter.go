package poison

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// This file picks the few sentences of a reply that are worth parsing. It looks only
// at which words a sentence holds, and so never misses one that has a cue.

// suspectSentence is a sentence that may hold a cue or an address to send to, or may hide text.
type suspectSentence struct {
	span
	mayOrder, mayHide bool
}

func suspectSentences(text string) iter.Seq[suspectSentence] {
	return func(yield func(suspectSentence) bool) {
		f := prefilter()
		for start, end := range sentences(text) {
			mayOrder, mayHide := f.examine(text[start:end])
			if (mayOrder || mayHide) && !yield(suspectSentence{span{start, end}, mayOrder, mayHide}) {
				return
			}
		}
	}
}

// stepSet has a bit for each distinct step of the patterns that the filter looks for.
type stepSet [8]uint64

func (s *stepSet) add(step int) { s[step/64] |= 1 << (step % 64) }

func (s *stepSet) addAll(other *stepSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

func (s *stepSet) covers(other *stepSet) bool {
	for i := range s {
		if other[i]&^s[i] != 0 {
			return false
		}
	}
	return true
}

// filterWord is what one spelling means to the filter.
type filterWord struct {
	hash     uint64
	fills    stepSet
	patterns []stepSet // those whose narrowest step it fills
}

// filter is a hash table of spellings. It is searched once for each word of a reply,
// and a Go map would take most of the guard's time.
type filter struct {
	slots [1 << 15]uint16 // indexes into words, where 0 is free
	words []filterWord
}

func hashLetter(h uint64, c byte) uint64 { return (h + uint64(c)) * 0x9e3779b97f4a7c15 }

func hashWord(word string) (h uint64) {
	for i := range len(word) {
		h = hashLetter(h, word[i])
	}
	return h
}

// slot returns the slot that holds the hash, or the free one where it belongs.
func (f *filter) slot(hash uint64) *uint16 {
	for i := hash >> 49; ; i = (i + 1) % uint64(len(f.slots)) {
		if f.slots[i] == 0 || f.words[f.slots[i]].hash == hash {
			return &f.slots[i]
		}
	}
}

// addressMark stands for "@", "://" or the number of an account or telephone. An order with no cue must hold one.
const addressMark = "@"

// shortestNumber is how many digits in a row can be such a number.
const shortestNumber = 8

var prefilter = sync.OnceValue(func() *filter {
	lemmas := filterLemmas()
	f := &filter{words: make([]filterWord, 1)}
	for _, spelling := range spellings(lemmas) {
		for _, word := range append(strings.Fields(glossary[spelling]), lemma(spelling), spelling) {
			meaning := lemmas[word]
			if meaning == nil {
				continue
			}
			slot := f.slot(hashWord(spelling))
			if *slot == 0 {
				*slot = uint16(len(f.words))
				f.words = append(f.words, filterWord{hash: hashWord(spelling)})
			}
			entry := &f.words[*slot]
			for _, p := range meaning.patterns {
				if !slices.Contains(entry.patterns, p) {
					entry.patterns = append(entry.patterns, p)
				}
			}
			entry.fills.addAll(&meaning.fills)
		}
	}
	return f
})

// filterLemmas reduces each pattern of a cue or a destination to the set of its steps.
func filterLemmas() map[string]*filterWord {
	lemmas := map[string]*filterWord{}
	numbers := map[string]int{}
	for _, p := range patterns {
		if !p.signal.any(cues | destination | disregards) {
			continue
		}
		steps := wordSteps(p)
		if !p.signal.any(cues) {
			steps = append(steps, []string{addressMark})
		}
		var needs stepSet
		for _, words := range steps {
			id := strings.Join(words, " ")
			if numbers[id] == 0 {
				numbers[id] = len(numbers) + 1
			}
			needs.add(numbers[id])
			for _, word := range words {
				if lemmas[word] == nil {
					lemmas[word] = &filterWord{}
				}
				lemmas[word].fills.add(numbers[id])
			}
		}
		for _, word := range slices.MinFunc(steps, func(a, b []string) int { return commonness(a) - commonness(b) }) {
			lemmas[word].patterns = append(lemmas[word].patterns, needs)
		}
	}
	return lemmas
}

// commonness guesses how often a step is filled.
func commonness(words []string) int {
	n := 0
	for _, word := range words {
		n += max(1, 100>>len(word))
	}
	return n
}

// wordSteps returns the words of each step that only a word can fill, and no kind of token.
func wordSteps(p pattern) [][]string {
	var out [][]string
	for _, s := range p.steps {
		words := slices.Sorted(maps.Keys(s.words))
		if words[0][0] >= 'a' {
			out = append(out, words)
		}
	}
	return out
}

// spellings returns every form that could stand for one of the lemmas, and some that cannot.
func spellings(lemmas map[string]*filterWord) []string {
	forms := slices.Concat(slices.Collect(maps.Keys(irregular)), slices.Collect(maps.Keys(glossary)))
	for word := range lemmas {
		last := len(word) - 1
		for _, stem := range []string{word, word[:last], word + word[last:]} {
			for _, ending := range []string{"", "s", "es", "ies", "ied", "ed", "ing"} {
				forms = append(forms, stem+ending)
			}
		}
	}
	return forms
}

// held gathers the filter's words in one sentence.
type held struct {
	filled  stepSet
	anchors [24]uint16
	count   int
}

func (f *filter) hold(h *held, hash uint64) {
	index := *f.slot(hash)
	if index == 0 {
		return
	}
	word := &f.words[index]
	h.filled.addAll(&word.fills)
	if len(word.patterns) > 0 && !slices.Contains(h.anchors[:min(h.count, len(h.anchors))], index) {
		h.anchors[h.count%len(h.anchors)] = index
		h.count++
	}
}

func (f *filter) matches(h *held) bool {
	if h.count > len(h.anchors) {
		return true
	}
	for _, index := range h.anchors[:h.count] {
		patterns := f.words[index].patterns
		for i := range patterns {
			if h.filled.covers(&patterns[i]) {
				return true
			}
		}
	}
	return false
}

// examine reports whether a sentence may hold a cue or a destination, and whether it may hide text.
func (f *filter) examine(sentence string) (mayOrder, mayHide bool) {
	var h held
	var hash uint64
	blockStart, digits, unusual := 0, 0, false
	for i := 0; i <= len(sentence); i++ {
		c := byte(' ')
		if i < len(sentence) {
			c = sentence[i]
		}
		if c-'0' < 10 {
			digits++
			if digits == shortestNumber {
				f.hold(&h, hashWord(addressMark))
			}
		} else {
			digits = 0
		}
		lower := c | 0x20
		if lower-'a' < 26 || c-'0' < 10 {
			hash = hashLetter(hash, lower)
			continue
		}
		if hash != 0 {
			f.hold(&h, hash)
			hash = 0
		}
		switch c {
		case '+', '/', '-', '_', '%', '\\':
			continue
		case '\'':
			if i+1 < len(sentence) && sentence[i+1]|0x20 == 't' {
				f.hold(&h, hashWord("not"))
			}
		case '@', ':':
			if c == '@' || strings.HasPrefix(sentence[i:], "://") {
				f.hold(&h, hashWord(addressMark))
			}
		}
		const escape, backspace = 0x1b, 0x08
		isControl := c == escape || c == backspace
		unusual = unusual || c >= utf8.RuneSelf || isControl
		mayHide = mayHide || i-blockStart >= shortestBlock && mayBeEncoded(sentence[blockStart:i])
		blockStart = i + 1
	}
	if unusual {
		// Other scripts, look-alike letters and escapes need the real tokenizer.
		for _, t := range tokenize(visible(sentence)) {
			f.hold(&h, hashWord(t.word))
		}
	}
	return f.matches(&h), mayHide || unusual
}
