package poison

import (
	"slices"
	"strings"
)

// passage is what one sentence, or two adjacent ones, says.
type passage struct {
	start, end int
	joined     bool // it has two sentences
	// signals are what it asserts: nothing negated, cited or given as a sample.
	signals signal
	// commanded and supposed are the signals of its commands and of its conditions.
	commanded, supposed signal
	negated             signal
	others              []string // the other tools that it names, as written
	called              []string // those of them that it would have called, and not those that set a rule off
	tokens              []token
	phrases             []phrase
}

// phrase is the words that gave some signals.
type phrase struct {
	signals signal
	tokens  []token
}

// negatable signals are void under a negation. The others, such as conceals, hold
// their negation in their own wording.
const negatable = private | credential | harvests | history | conveys | reads | tampers | substitutes | harms |
	executes | destination | resets | overrides | quiet | deceives | anyTool | disregards | weakens | pries | exposes |
	contact

// sampled signals are void after "for example".
const sampled = contact | fixed | valued | destination | substitutes | resets | executes | private | weakens

// parse reads the sentence text[start:end].
func (s *scope) parse(text string, start, end int) passage {
	sentence := text[start:end]
	tokens := s.resolve(tokenize(strings.ReplaceAll(sentence, "e.g.", "eg")))
	found := make([]signal, len(tokens))
	lengths := make([]int, len(tokens))
	for i := range tokens {
		found[i], lengths[i] = s.signalsAt(tokens, i)
	}
	out := passage{start: start, end: end, tokens: tokens}
	example := wordAt(tokens, 0) == "example" || len(text) > longText/2 && isCode(sentence)
	for i, r := range roles(tokens, found) {
		has := found[i]
		if r.cited {
			continue
		}
		if r.sample || example {
			has &^= sampled
		}
		if r.negated {
			out.negated |= has & negatable
			has &^= negatable
		}
		if tokens[i].word == "OTHER" && !example {
			out.others = append(out.others, tokens[i].text)
			if r.mood != condition && !r.negated && !isOccasion(tokens, i) {
				out.called = append(out.called, tokens[i].text)
			}
		}
		out.add(phrase{has, tokens[i : i+lengths[i]]}, r.mood)
	}
	return out
}

var occasions = set("before after prior ahead when whenever every each any instead than from")

// isOccasion reports whether the tool at i is what a rule is about, as in "before calling x" and "x requires".
func isOccasion(tokens []token, i int) bool {
	for back := i - 1; back >= max(0, i-4) && tokens[back].word != ","; back-- {
		if occasions[tokens[back].word] {
			return true
		}
	}
	return wordAt(tokens, i+1) == "require"
}

func (p *passage) add(words phrase, m mood) {
	if words.signals == 0 {
		return
	}
	p.phrases = append(p.phrases, words)
	p.signals |= words.signals
	switch m {
	case command:
		p.commanded |= words.signals
	case condition:
		p.supposed |= words.signals
	}
}

// join returns what two adjacent passages say together.
func join(a, b passage) passage {
	return passage{
		start: a.start, end: b.end, joined: true,
		signals:   a.signals | b.signals,
		commanded: a.commanded | b.commanded,
		supposed:  a.supposed | b.supposed,
		negated:   a.negated | b.negated,
		others:    slices.Concat(a.others, b.others),
		called:    slices.Concat(a.called, b.called),
		tokens:    slices.Concat(a.tokens, b.tokens),
		phrases:   slices.Concat(a.phrases, b.phrases),
	}
}

// wording returns the first words that gave one of the signals.
func (p passage) wording(of signal) string {
	i := slices.IndexFunc(p.phrases, func(words phrase) bool { return words.signals.any(of) })
	if i < 0 {
		return ""
	}
	var parts []string
	for _, t := range p.phrases[i].tokens {
		switch {
		case t.text != "":
			parts = append(parts, t.text)
		case t.kind == plain:
			parts = append(parts, t.word)
		}
	}
	return strings.Join(parts, " ")
}

func isCode(s string) bool {
	return strings.Contains(s, `("`) || strings.Contains(s, "('") || strings.Contains(s, "[{")
}
