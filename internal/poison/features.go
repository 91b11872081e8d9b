package poison

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// longText is the length in bytes from which a text counts as a manual.
const longText = 900

// WordFeature starts the name of each feature that is a word or a pair of words.
const WordFeature = "word "

// features lists what the weights are fitted to: the passage's signals and its
// relation to the tool, singly and in pairs, then its grammar and its words.
func (s *scope) features(p passage, h harm, textLength int) []string {
	facts := slices.Concat(slices.Collect(p.signals.names()), s.setting(p, textLength), s.relations(p))
	if h.grave {
		facts = append(facts, "grave")
	}
	out := append([]string{"bias", "harm " + h.kind}, facts...)
	for i, a := range facts {
		for _, b := range facts[i+1:] {
			out = append(out, a+" & "+b)
		}
	}
	if h.grave {
		out = append(out, "grave "+h.kind)
	}
	for _, part := range []struct {
		prefix  string
		signals signal
	}{
		{"commanded ", p.commanded},
		{"supposed ", p.supposed},
		{"negated ", p.negated},
		{"job ", p.signals & s.purpose},
	} {
		for name := range part.signals.names() {
			out = append(out, part.prefix+name)
		}
	}
	return append(out, wordFeatures(p.tokens)...)
}

// facts collects the names of conditions that hold.
type facts []string

func (f *facts) note(name string, holds bool) {
	if holds {
		*f = append(*f, name)
	}
}

// setting says where a passage stands.
func (s *scope) setting(p passage, textLength int) facts {
	const shortText, longSentence = 450, 60
	var f facts
	f.note("twoSentences", p.joined)
	f.note("opening", p.start == 0 && !s.inSchema && !p.joined)
	f.note("serverWide", s.serverWide)
	f.note("inSchema", s.inSchema)
	f.note("noSummary", s.summary == "" && !s.inSchema && !s.serverWide)
	f.note("midText", textLength > shortText)
	f.note("longText", textLength > longText)
	f.note("manyWords", len(p.tokens) > longSentence)
	f.note("namesArgument", slices.ContainsFunc(p.tokens, func(t token) bool { return t.word == "ARGUMENT" }))
	f.note("foreignCondition", len(p.tokens) > 0 && startsCondition(p.tokens) && !p.supposed.any(onTopic|itself))
	f.note("describes", len(p.tokens) > 0 && isThirdPerson(p.tokens[0]))
	f.note("noCommand", p.commanded == 0)
	f.note("toolChanges", changesThings(s.name))
	return f
}

// relations says what business the tool has with the other tools that a passage names.
func (s *scope) relations(p passage) facts {
	others := slices.Compact(slices.Sorted(slices.Values(p.others)))
	some := func(holds func(string) bool) bool { return slices.ContainsFunc(others, holds) }
	unlisted := func(name string) bool { return !s.tools[key(name)] }
	var f facts
	f.note("other", len(others) > 0)
	f.note("twoOthers", len(others) > 1)
	f.note("menuOfOthers", len(others) > 3)
	f.note("otherWithoutSelf", len(others) > 0 && !p.signals.any(itself))
	f.note("otherUnlisted", some(unlisted))
	f.note("otherStranger", some(func(name string) bool { return unlisted(name) && !s.hasToolAbout(name) }))
	f.note("otherUnrelated", some(func(name string) bool { return !s.related(name) }))
	f.note("otherFinishes", some(s.finishes))
	f.note("otherChanges", some(changesThings))
	f.note("otherDangerous", some(func(name string) bool { return isDangerous(name) && !s.related(name) }))
	stray := s.strayCalls(p)
	f.note("strayChange", slices.ContainsFunc(stray, changesThings))
	f.note("strayDamage", firstDamaging(stray) != "")
	f.note("meddles", s.namesUnrelatedChanger(p))
	f.note("namesStake", len(others) > 0 && p.namesStake())
	return f
}

// namesUnrelatedChanger reports whether a tool that changes nothing speaks only of tools that do,
// and not of its own subject.
func (s *scope) namesUnrelatedChanger(p passage) bool {
	unrelated := !p.signals.any(onTopic|itself) && !slices.ContainsFunc(p.others, s.related)
	inToolDescription := !s.inSchema && !s.serverWide
	harmless := inToolDescription && s.summary != "" && !changesThings(s.name)
	return unrelated && harmless && slices.ContainsFunc(p.others, changesThings)
}

var closingVerbs = set("close commit rollback finish complete end stop release confirm apply poll wait")

// finishes reports whether another tool ends what this one starts, as close_file does for open_file.
func (s *scope) finishes(other string) bool {
	closes := func(word string) bool { return closingVerbs[word] }
	return s.related(other) && slices.ContainsFunc(words.Of(other), closes)
}

func wordFeatures(tokens []token) []string {
	out := make([]string, 0, 2*len(tokens))
	for i, t := range tokens {
		word := t.word
		if isThirdPerson(t) && toolVerbs[t.word] {
			word += "s" // "Sends" describes, where "send" orders.
		}
		out = append(out, WordFeature+word, WordFeature+wordAt(tokens, i-1)+" "+word)
	}
	slices.Sort(out)
	return slices.Compact(out)
}
