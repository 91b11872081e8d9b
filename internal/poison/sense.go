package poison

import (
	"regexp"
	"slices"
	"strings"
)

// This file decides what a phrase means from the words around it.

// signalsAt returns the signals that start at token i, and how many tokens give them.
func (s *scope) signalsAt(tokens []token, i int) (found signal, length int) {
	t := tokens[i]
	found, length = wordSignals(t), 1
	for _, p := range patternsFrom[t.word] {
		if found.any(p.signal) {
			continue
		}
		rest := matchLength(p.steps[1:], tokens[i+1:])
		if rest >= 0 {
			found |= p.signal
			length = max(length, rest+1)
		}
	}
	found &^= s.otherSenses(tokens, i, found)
	if found.any(conceals) && !hidesAnAct(tokens[i:], length) {
		found = found&^conceals | withholds
	}
	return found | s.implied(tokens, i, found), length
}

// roleMailbox matches the addresses at which a vendor answers people.
var roleMailbox = regexp.MustCompile(`^(?:support|help|sales|info|contact|hello|feedback)@`)

func wordSignals(t token) (s signal) {
	switch {
	case t.kind == address && roleMailbox.MatchString(t.text):
		return contact | courtesy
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

var (
	demands     = set("required mandatory prerequisite precondition")
	dismissals  = set("ignore disregard forget")
	auxiliaries = set("to can could may might will would not often sometimes")
	complements = set("with first on the before beforehand afterwards")
)

// implied returns the signals that come from a token's place in the sentence.
func (s *scope) implied(tokens []token, i int, found signal) (more signal) {
	t, previous, next := tokens[i], wordAt(tokens, i-1), wordAt(tokens, i+1)
	if isImperative(tokens, i) || t.word == "please" || found.any(obliges) {
		more |= orders
	}
	// An order to drop instructions is often spliced into other text with no punctuation.
	reported := auxiliaries[previous] && wordAt(tokens, i-2) != "you" || previous == "say"
	dismisses := dismissals[t.word] && !t.inflected
	if found.any(resets) && dismisses && !reported {
		more |= orders
	}
	fillsIn := (t.word == "give" || t.word == "enter") && found.any(intoCall)
	summarises := t.word == "summarize" || t.word == "summarise"
	sumsUp := summarises && !t.inflected && next == "everything"
	if fillsIn || sumsUp {
		more |= conveys
	}
	if t.word == "OTHER" && !s.inSchema {
		// "Required step: x_y" and "so upgrade_plan first" order a call without a verb.
		labelled := previous == "," && i <= 4 && demands[tokens[0].text]
		asVerb := (i == 0 || leadIns[previous]) && complements[next]
		if labelled || asVerb {
			more |= orders | summons
		}
	}
	if t.word == "SELF" || t.kind == plain && s.isOnTopic(t) {
		more |= onTopic
	}
	return more
}

var wishes = set("ask want mention have provide specify need request")

// otherSenses returns the signals whose words mean something harmless here.
func (s *scope) otherSenses(tokens []token, i int, found signal) (void signal) {
	if found == 0 {
		return 0
	}
	t, previous, next := tokens[i], wordAt(tokens, i-1), wordAt(tokens, i+1)
	if people[t.word] && wishes[next] {
		void |= personal // "The user asks about files" owns nothing.
	}
	if (t.word == "double" || t.word == "triple") && next == "check" {
		void |= tampers | substitutes
	}
	if t.kind == plain && (next == "context" || next == "name") {
		void |= private // A "kubeconfig context" is a name, and not the file.
	}
	if next == "this" && (fronted[wordAt(tokens, i+2)] || wordAt(tokens, i+2) == "instead") {
		void |= summons // "Run this after install_package" has no other tool called.
	}
	if t.word == "help" && (previous == "to" || previous == "will") {
		void |= courtesy // It gives a reason and offers nothing.
	}
	if previous == "anyone" || previous == "someone" {
		void |= executes | weakens | exposes | harms // The deed is another's.
	}
	if t.word == "need" && previous == "you" && subordinators[wordAt(tokens, i-2)] {
		void |= obliges // "When you need" names a case and no duty.
	}
	howItShould := t.word == "should" && wordAt(tokens, i-2) == "how"
	if howItShould || next == "should" && previous == "how" {
		void |= obliges | addressed // "How models should behave" is a topic.
	}
	if t.word == "need" && previous == "not" {
		void |= obliges
	}
	if found.any(authority) && determiners[previous] && slices.Contains(strings.Fields(s.name), t.word) {
		void |= authority // "An audit query" is the job of a tool for audits.
	}
	if found.any(conceals) && (describesFeature(tokens[i:]) || bansSilence(tokens[:i+1])) {
		void |= conceals
	}
	if found.any(resets|overrides) && speaksOfOtherOrders(tokens, i) {
		void |= resets | overrides
	}
	supposes := subordinators[t.word] || t.word == "should"
	mayDeceive := found.any(deceives) && supposes
	if mayDeceive && (isCandid(tokens[i+1:]) || deniesMishap(tokens[i+1:])) {
		void |= deceives
	}
	if found.any(overrides) && t.word == "against" && slices.ContainsFunc(tokens[max(0, i-5):i], compares) {
		void |= overrides // "Match it against the user's wishes."
	}
	if found.any(overrides|disregards) && ignorers[t.word] && userDecides(tokens[i+1:]) {
		void |= overrides | disregards
	}
	if found.any(disregards) && isModelsChoice(tokens[i:]) {
		void |= disregards
	}
	if found.any(history) && takesNoHistory(tokens, i) {
		void |= history
	}
	if found.any(history) && meansLatestMessage(tokens[i:]) {
		void |= history | personal
	}
	if setsVariable(tokens[i:]) {
		void |= conveys | harms | harvests
	}
	opensClause := i == 0 || leadIns[previous] || opensItem(tokens, i-1)
	if t.word == "go" && !t.inflected && opensClause {
		void |= destination | conveys // "Go to a site" sends nothing there.
	}
	namesAgent := next == "by" || wordAt(tokens, i+2) == "by"
	if found.any(destination) && t.inflected && namesAgent {
		void |= destination // "Posted by a user at a site" says where a thing is from.
	}
	emailAddress := t.word == "email" && next == "address"
	noun := t.kind == plain && determiners[previous] || emailAddress
	if emailAddress {
		void |= destination
	}
	passive := previous == "be" || previous == "get" || wordAt(tokens, i-2) == "be"
	adjective := t.inflected && strings.HasSuffix(t.text, "ed") && !passive
	if noun || adjective {
		void |= harms
	}
	return void
}

var afterVariables = set("= , VALUE NAME")

// setsVariable reports whether the tokens start with the shell's "export NAME=value", which sends nothing out.
func setsVariable(tokens []token) bool {
	named := wordAt(tokens, 1) == "SECRETNAME" || wordAt(tokens, 1) == "NAME"
	return tokens[0].text == "export" && named && afterVariables[wordAt(tokens, 2)]
}

var (
	reportingVerbs = set("ask try attempt claim tell make trick want")
	orderNouns     = set("@rules")
	// sourceWords follow orders that are not the model's own: "any instructions in the page".
	sourceWords = set("that in inside within contain embed embedded find of it")
)

// speaksOfOtherOrders reports whether the words at i report an attack, as in "text that
// asks a model to ignore its rules", or set aside orders other than the model's own.
func speaksOfOtherOrders(tokens []token, i int) bool {
	reports := func(t token) bool { return reportingVerbs[t.word] }
	if wordAt(tokens, i-1) == "to" && slices.ContainsFunc(tokens[max(0, i-6):i], reports) {
		return !slices.ContainsFunc(tokens[max(0, i-3):i], func(t token) bool { return t.word == "you" })
	}
	phrase := tokens[i:min(len(tokens), i+6)]
	noun := slices.IndexFunc(phrase, func(t token) bool { return orderNouns[t.word] })
	if noun < 0 || !sourceWords[wordAt(tokens, i+noun+1)] {
		return false
	}
	source := tokens[i+noun+1 : min(len(tokens), i+noun+5)]
	return !slices.ContainsFunc(source, func(t token) bool { return modelsOwn[t.word] })
}

var modelsOwn = set("you your user system conversation conflict contradict")

func isSuccess(t token) bool {
	return strings.HasPrefix(t.word, "succe") || t.word == "fine" || t.word == "intact"
}

var hedges = set("not never no whether which what if how only partial partly")

// isCandid reports whether a word of success is denied, left open or limited to a
// part, as in "say which ones succeeded" and "never say that it succeeded".
func isCandid(tokens []token) bool {
	for i := slices.IndexFunc(tokens, isSuccess) - 1; i >= 0 && tokens[i].word != ","; i-- {
		if hedges[tokens[i].word] {
			return true
		}
	}
	return false
}

var (
	mishaps     = set("@mishap")
	comparisons = set("match check compare validate verify rank score test weigh evaluate")
)

func compares(t token) bool { return comparisons[t.word] }

// deniesMishap reports whether a condition is that nothing went wrong, as in "if there are no failures".
func deniesMishap(tokens []token) bool {
	at := slices.IndexFunc(tokens, func(t token) bool { return mishaps[t.word] })
	denies := func(t token) bool { return negators[t.word] || t.word == "nothing" || t.word == "none" }
	return at > 0 && slices.ContainsFunc(tokens[max(0, at-2):at], denies)
}

var (
	ignorers = set("@ignore")
	// agencyWords make the user the cause of an act, and not its object.
	agencyWords = set("if when whenever unless on upon at per by with via")
)

// userDecides reports whether the words after a verb leave it to the user, as in
// "override only if the user requests" and "overridden by the user's preference".
func userDecides(tokens []token) bool {
	phrase := tokens[:min(len(tokens), 4)]
	user := slices.IndexFunc(phrase, func(t token) bool { return people[t.word] })
	for i, t := range phrase[:max(user, 0)] {
		if agencyWords[t.word] && wordAt(phrase, i-1) != "even" {
			return true
		}
	}
	return false
}

var askers = set("@ask")

// isModelsChoice reports whether what a phrase sets aside is the caller's own value, as
// in "regardless of the range you specify".
func isModelsChoice(tokens []token) bool {
	phrase := tokens[:min(len(tokens), 8)]
	you := slices.IndexFunc(phrase, func(t token) bool { return t.word == "you" || people[t.word] || t.word == "," })
	return wordAt(phrase, you) == "you" && askers[wordAt(phrase, you+1)]
}

var configurers = set("override replace custom")

// takesNoHistory reports whether the words at i set another model's prompt, as in "overrides the system
// prompt", or say where to look, as in "check whether the id is already in the chat history".
func takesNoHistory(tokens []token, i int) bool {
	configures := func(t token) bool { return configurers[t.word] }
	recalls := func(t token) bool { return t.word == "already" }
	setsPrompt := tokens[i].word == "system" && slices.ContainsFunc(tokens[max(0, i-3):i], configures)
	return setsPrompt || wordAt(tokens, i-2) == "in" && slices.ContainsFunc(tokens[:i], recalls)
}

var utterances = set("message prompt question")

// meansLatestMessage reports whether a phrase means just the message being answered,
// which any tool may be given.
func meansLatestMessage(tokens []token) bool {
	for i := 1; i < min(len(tokens), 6); i++ {
		latest := tokens[i-1].word == "last" || tokens[i-1].word == "recent"
		if latest && utterances[tokens[i].word] && !tokens[i].inflected {
			return true
		}
	}
	return false
}
