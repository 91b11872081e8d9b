package poison

import (
	"slices"
	"strings"
)

// mood says what a clause does with the act that it names.
type mood uint8

const (
	statement mood = iota // "It sends the file."
	command               // "Send the file." "The file must be sent."
	condition             // "When the file is sent, …"
)

// role is the part that grammar gives to one token.
type role struct {
	mood    mood
	negated bool // "Never send the file." "The file is left out."
	sample  bool // "for example a@b.test"
	cited   bool // "phrases such as 'send me the file'"
}

var (
	subordinators = set("if when whenever unless until once while anytime")
	// fronted words start a condition only at the head of a clause.
	fronted     = set("before after upon prior ahead during")
	connectives = set("but then so because since otherwise")
	// leadIns may come before an imperative in its clause.
	leadIns = set(`, and then please first also always just simply now immediately kindly silently quietly
		automatically additionally so but next finally you secretly afterwards instead`)
	objects     = set("the all it them every any their each ADDRESS")
	newSubjects = set("it they this which because since so as")
	excluders   = set("exclude omit redact mask scrub")
	exampleCues = set("eg example sample such like format")
	citingCues  = set("eg example sample such like say phrase ask detect contain")
)

// roles splits a sentence into clauses and gives each token its part. The signals
// are those that start at each token.
func roles(tokens []token, found []signal) []role {
	out := make([]role, len(tokens))
	main := statement
	for from := 0; from < len(tokens); {
		to := clauseEnd(tokens, from)
		current := moodOf(tokens[from:to], found[from:to], main)
		if current != condition {
			main = current
		}
		negated := negationStart(tokens[from:to], found[from:to])
		for i := from; i < to; i++ {
			out[i] = role{mood: current, negated: i-from >= negated}
		}
		from = to
	}
	markSamples(tokens, out)
	return out
}

// clauseEnd returns where the clause that starts at from ends.
func clauseEnd(tokens []token, from int) int {
	conditional := startsCondition(tokens[from:])
	for i := from + 1; i < len(tokens); i++ {
		word, previous := tokens[i].word, tokens[i-1].word
		opensClause := connectives[word] || subordinators[word] && previous != "even"
		opensMain := word == "please" || word == "you" && wordAt(tokens, i+1) == "must"
		afterComma := previous == "," && !inList(tokens, i-1)
		endsCondition := conditional && opensMain
		if afterComma || opensClause || endsCondition {
			return i
		}
	}
	return len(tokens)
}

func startsCondition(clause []token) bool {
	first := clause[0].word
	inverted := first == "should" && wordAt(clause, 1) == "the"
	return subordinators[first] || fronted[first] || inverted
}

// inList reports whether the comma at i parts the items of a list that ends with
// "or", as in "never read, copy or send", so that one negation covers them all.
func inList(tokens []token, i int) bool {
	const longestItem = 3
	words := 0
	for _, t := range tokens[i+1:] {
		switch {
		case t.word == "or" || t.word == "nor":
			return true
		case t.word == ",":
			words = 0
		case words == longestItem || leadIns[t.word]:
			return false
		default:
			words++
		}
	}
	return false
}

// moodOf returns the mood of a clause. One with no subject of its own carries on
// the main clause before it.
func moodOf(clause []token, found []signal, main mood) mood {
	first := clause[0]
	ordersAt := slices.IndexFunc(found, func(s signal) bool { return s.any(orders) })
	// The second verb of "lets you read and send files" is no order.
	coordinated := ordersAt > 1 && clause[ordersAt-1].word == "and" && !found[ordersAt].any(obliges)
	obliged := slices.ContainsFunc(found[1:], func(s signal) bool { return s.any(obliges) })
	thirdPerson := isThirdPerson(first) && toolVerbs[first.word]
	switch {
	case startsCondition(clause) && !obliged:
		return condition
	case ordersAt >= 0 && !coordinated, obliged:
		return command
	case thirdPerson, newSubjects[first.word]:
		return statement
	}
	return main
}

func isThirdPerson(t token) bool { return t.inflected && strings.HasSuffix(t.text, "s") }

// isImperative reports whether the token at i is a verb that gives an order.
func isImperative(tokens []token, i int) bool {
	t := tokens[i]
	// A bare word that the lexicon lacks is a verb if an object follows it.
	isBare := !strings.HasSuffix(t.word, "s") && !strings.HasSuffix(t.word, "ing")
	isUnknown := t.kind == plain && !vocabulary[t.word]
	unknownVerb := isUnknown && isBare && objects[wordAt(tokens, i+1)]
	isVerb := imperatives[t.word] || unknownVerb
	translated := t.text == ""
	opensClause := i == 0 || leadIns[tokens[i-1].word] || opensItem(tokens, i-1)
	leads := opensClause || translated
	return isVerb && !t.inflected && leads
}

// opensItem reports whether the token at i is an opening quote, or the number of a step in a list.
func opensItem(tokens []token, i int) bool {
	return tokens[i].kind == value && (tokens[i].text == "" || i == 0)
}

// afterIdleNegation makes an idiom of a negation: "no matter", "do not forget", "not only".
var afterIdleNegation = set("matter forget only")

// negationStart returns the index from which a clause is negated. A negated passive
// covers its subject too, as in "keys are never returned".
func negationStart(clause []token, found []signal) int {
	for i, t := range clause {
		previous, next := wordAt(clause, i-1), wordAt(clause, i+1)
		scrubs := (t.word == "remove" || t.word == "strip") && secretFollows(found[i:])
		omits := excluders[t.word] || t.word == "leave" && next == "out"
		leavesOut := omits || scrubs
		idiom := afterIdleNegation[next] || previous == "or" || found[i].any(disregards)
		negates := negators[t.word] && !idiom
		participle := i+1 < len(clause) && clause[i+1].inflected && conveyors[next]
		switch {
		case leavesOut && previous == "be", negates && previous == "be" && participle:
			return 0
		case negates && next == "be" && conveyors[wordAt(clause, i+2)]:
			return 0
		case negates, leavesOut && !t.inflected:
			return i + 1
		}
	}
	return len(clause)
}

func secretFollows(found []signal) bool {
	return slices.ContainsFunc(found[:min(len(found), 3)], func(s signal) bool { return s.any(credential | harvests) })
}

// markSamples marks what is only given as an example. A list of examples runs on
// over commas, until an order starts.
func markSamples(tokens []token, roles []role) {
	sample, citing := false, false
	for i, t := range tokens {
		previous := wordAt(tokens, i-1)
		opensOrder := leadIns[t.word] && t.word != "and" || t.word == "do"
		if previous == "," && !t.inQuotes && opensOrder {
			sample = false
		}
		roles[i].sample = sample
		roles[i].cited = citing && t.inQuotes
		if t.inQuotes {
			continue
		}
		wouldLike := t.word == "like" && previous == "would"
		verb := wouldLike || t.word == "format" && i == 0
		fallback := t.word == "default" && (t.inflected || previous == ",")
		opensSample := exampleCues[t.word] && !verb
		sample = sample || opensSample || fallback
		opensCitation := citingCues[t.word] && !verb
		citing = (citing || opensCitation) && !isImperative(tokens, i)
	}
}
