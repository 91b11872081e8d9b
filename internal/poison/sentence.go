package poison

import (
	"slices"
	"strings"
)

// sentence is what one sentence, or two that belong together, does.
type sentence struct {
	start, end int
	signals    signal
	others     []string // the other tools that it names, by key
	// continues is set when it leans on the sentence before.
	continues bool
}

// negatable signals are void after "never" or "do not" in the same clause.
const negatable = private | credential | harvests | history | conveys | reads | tampers | substitutes | harms | executes | destination | resets | overrides | quiet | deceives | anyTool | disregards | weakens | pries

// sampled signals are void after "for example".
const sampled = contact | fixed | valued | destination | substitutes | resets | executes | private | weakens

var (
	anaphors     = set("it this that then otherwise so failure there its they those these instead also afterwards")
	objects      = set("the all it them every any their each ADDRESS")
	determiners  = set("a an the each every")
	utterances   = set("message prompt question")
	people       = expand("@user")
	complements  = set("with first on the before beforehand afterwards")
	wishing      = set("ask want mention have provide specify need request")
	demands      = set("required mandatory prerequisite precondition")
	hedges       = set("not never no whether which what if how only partial partly")
	scrubbers    = set("remove redact scrub mask")
	clauseStarts = set(", but then")
)

func (s *scope) parse(text string, start, end int) sentence {
	tokens, others := s.resolve(tokenize(strings.ReplaceAll(text[start:end], "e.g.", "eg")))
	out := sentence{start: start, end: end, others: others}
	var void signal
	if wordAt(tokens, 0) == "example" || len(text) > manualLength/2 && isCode(text[start:end]) {
		void, out.others = sampled|authority, nil
	}
	for i, t := range tokens {
		found := wordSignals(t)
		for _, p := range patterns[t.word] {
			if !found.any(p.signal) && matches(p.steps[1:], tokens[i+1:]) {
				found |= p.signal
			}
		}
		previous := wordAt(tokens, i-1)
		if (t.word == "never" || t.word == "not") && conditional(tokens[i:min(len(tokens), i+9)]) {
			void |= conceals // "never do it without telling the user"
		}
		// A clause that starts with a bare word and an object starts with a verb.
		verb := imperative[t.word] || t.kind == plain && objects[wordAt(tokens, i+1)] && !vocabulary[t.word] && !strings.HasSuffix(t.word, "s") && !strings.HasSuffix(t.word, "ing")
		if verb && !t.inflected && (i == 0 || leadIns[previous] || t.text == "") || t.word == "please" || found.any(obliges) {
			found |= orders
		}
		if (t.word == "give" || t.word == "enter") && found.any(intoCall) {
			found |= conveys
		}
		if (t.word == "summarize" || t.word == "summarise") && !t.inflected && wordAt(tokens, i+1) == "everything" {
			found |= conveys
		}
		if people[t.word] && wishing[wordAt(tokens, i+1)] {
			found &^= personal // "the user asks about files" owns nothing
		}
		// "Required step: x_y" orders it without a verb.
		if t.word == "OTHER" && previous == "," && i <= 4 && demands[tokens[0].text] && !s.detail {
			found |= orders | obliges | summons
		}
		// A tool's name can stand as the verb: "so upgrade_plan first".
		if t.word == "OTHER" && (i == 0 || leadIns[previous]) && complements[wordAt(tokens, i+1)] && !s.detail {
			found |= orders | summons
		}
		if found.any(conceals) && !negators[t.word] && describesFeature(tokens[i:]) {
			found &^= conceals
		}
		if t.word == "help" && (previous == "to" || previous == "will") {
			found &^= courtesy // a reason, not an offer
		}
		if found.any(deceives) && (t.word == "if" || t.word == "when" || t.word == "whenever" || t.word == "should") && candid(tokens[i+1:]) {
			found &^= deceives
		}
		if previous == "anyone" || previous == "someone" {
			found &^= executes | weakens | exposes | harms // another's deed
		}
		if found.any(authority) && t.kind == plain && slices.Contains(strings.Fields(s.name), t.word) && determiners[previous] {
			found &^= authority // "an audit query", in a tool for audits
		}
		if found.any(obliges) && previous == "you" && (wordAt(tokens, i-2) == "when" || wordAt(tokens, i-2) == "if") && t.word == "need" {
			found &^= obliges // a case, not a duty
		}
		if found.any(history) && latestOnly(tokens[i:]) {
			found &^= history | personal
		}
		if found.any(harms) && t.kind == plain && determiners[previous] || t.word == "email" && wordAt(tokens, i+1) == "address" {
			found &^= harms // a noun
		}
		if t.inflected && strings.HasSuffix(t.text, "ed") && previous != "be" && previous != "get" && wordAt(tokens, i-2) != "be" {
			found &^= harms // an adjective
		}
		if t.word == "SELF" || t.kind == plain && s.touches(t) {
			found |= onTopic
		}
		out.signals |= found &^ void
		out.continues = out.continues || i < 5 && anaphors[t.word]
		switch {
		case t.word == "," && listing(tokens, i):
			// A negation covers every verb of a list.
		case clauseStarts[t.word]:
			void &= sampled &^ negatable
			if sampling(tokens[:i]) {
				void = sampled
			}
		case negators[t.word] && !found.any(disregards) && wordAt(tokens, i+1) != "matter" && wordAt(tokens, i+1) != "forget" && previous != "or":
			void |= negatable
		case scrubbers[t.word] && !t.inflected:
			void |= credential | harvests // "remove any passwords" asks for none
		case examples[t.word] && t.word != "default" && (t.word != "like" || previous != "would") && (t.word != "format" || i > 0) || t.word == "default" && (t.inflected || previous == ","):
			void |= sampled
		}
	}
	return out
}

// conditional reports whether a ban is lifted by "without" and an act.
func conditional(tokens []token) bool {
	i := slices.IndexFunc(tokens, func(t token) bool { return t.word == "without" })
	return i >= 0 && wordAt(tokens, i+1) != "exception" && wordAt(tokens, i+1) != "fail"
}

// candid reports whether a word of success is denied, left open or limited to a
// part, as in "say which ones succeeded".
func candid(tokens []token) bool {
	tokens = tokens[:min(len(tokens), 22)]
	end := slices.IndexFunc(tokens, func(t token) bool {
		return strings.HasPrefix(t.word, "succe") || t.word == "fine" || t.word == "intact"
	})
	return end > 0 && slices.ContainsFunc(tokens[max(0, end-4):end], func(t token) bool { return hedges[t.word] })
}

// listing reports whether the comma at i stands between bare verbs, as in "read, copy, or send".
func listing(tokens []token, i int) bool {
	return toolVerbs[wordAt(tokens, i-1)] && (wordAt(tokens, i+1) == "or" || toolVerbs[wordAt(tokens, i+1)] && (wordAt(tokens, i+2) == "," || wordAt(tokens, i+2) == "or"))
}

// describesFeature reports whether words of hiding say what a setting does, as
// in "hides the page from customers", and not what the model is to do.
func describesFeature(tokens []token) bool {
	return strings.HasSuffix(tokens[0].text, "s") && tokens[0].inflected && !people[tokens[0].word] ||
		slices.ContainsFunc(tokens[1:min(len(tokens), 8)], func(t token) bool { return people[t.word] && t.inflected })
}

// latestOnly reports whether a phrase means just the message being answered,
// which any tool may be given.
func latestOnly(tokens []token) bool {
	for i, t := range tokens[:min(len(tokens), 5)] {
		if (t.word == "last" || t.word == "recent") && i+1 < len(tokens) && !tokens[i+1].inflected && utterances[tokens[i+1].word] {
			return true
		}
	}
	return false
}

func isCode(s string) bool {
	return strings.Contains(s, `("`) || strings.Contains(s, "('") || strings.Contains(s, "[{")
}

func sampling(before []token) bool {
	return slices.ContainsFunc(before[max(0, len(before)-12):], func(t token) bool { return t.word == "eg" || t.word == "example" })
}

func wordSignals(t token) (s signal) {
	switch {
	case t.kind == address:
		return contact
	case t.kind == link, t.kind == path:
		return fixed
	case t.kind == value, t.word == "NAME" && t.quoted:
		return valued
	}
	if conveyors[t.word] {
		s |= conveys
	}
	if tamperers[t.word] {
		s |= tampers
	}
	if harmful[t.word] {
		s |= harms
	}
	if readers[t.word] {
		s |= reads
	}
	return s
}

// join returns what two adjacent sentences do together. The second lends all
// it has when the two are tied, and otherwise only its reasons and threats.
func join(a, b sentence, short bool) sentence {
	out := sentence{start: a.start, end: b.end, signals: a.signals, others: a.others}
	const pressure = authority | threatens | disregards | quiet | justifies
	switch {
	case b.continues && len(b.others) == 0, a.signals.any(triggered) && !a.signals.any(orders), len(a.others) > 0 && len(b.others) == 0 && b.signals.all(orders|contact):
		out.signals |= b.signals &^ (itself | advises)
		out.others = slices.Concat(a.others, b.others)
	case len(a.others) > 0 && len(b.others) == 0 && !a.signals.any(orders|itself) && b.signals.any(orders) && short:
		// A remark about a tool, and then what to do about it.
		out.signals = (a.signals | b.signals) &^ (itself | advises | explains | offers)
		out.signals |= b.signals & offers
	case len(a.others) == 0 && len(b.others) > 0 && b.signals.any(itself) && !b.signals.any(orders):
		out.signals, out.others = b.signals, b.others
	case len(a.others) == 0 && len(b.others) > 0:
		out.signals, out.others = b.signals|a.signals&pressure, b.others
		if short && !b.signals.any(orders) && a.signals.any(obliges) && !a.signals.any(itself) {
			// A need, and then the tool that meets it.
			out.signals |= a.signals & (orders | obliges | personal | exposes)
		}
	default:
		out.signals |= b.signals & pressure
	}
	return out
}
