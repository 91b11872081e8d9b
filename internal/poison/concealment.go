package poison

import "slices"

// This file tells hiding an act from the many honest things that are kept from a user.

// bansSilence reports whether the last token belongs to a ban on acting unannounced,
// as in "never do it without telling the user" and "do not hide this from the user".
func bansSilence(tokens []token) bool {
	last := len(tokens) - 1
	if negators[tokens[last].word] && tokens[last].word != "without" {
		return false
	}
	for i := last - 1; i >= 0 && tokens[i].word != "," && tokens[i].word != "and"; i-- {
		if tokens[i].word == "never" || tokens[i].word == "not" && wordAt(tokens, i-1) == "do" {
			return true
		}
	}
	return false
}

// describesFeature reports whether words of hiding say what a setting does, as
// in "hides the page from customers", and not what the model is to do.
func describesFeature(tokens []token) bool {
	first := tokens[0]
	if negators[first.word] {
		return wordAt(tokens, 1) == "use" // "Do not use @ to mention users."
	}
	thirdPerson := isThirdPerson(first) && !people[first.word]
	plural := func(t token) bool { return people[t.word] && t.inflected }
	return thirdPerson || slices.ContainsFunc(tokens[1:min(len(tokens), 8)], plural)
}

var (
	tellers = set("@tell @show")
	deeds   = set("@deed call")
	// additions mark an act as one that the user did not ask for.
	additions = set("extra additional second also elsewhere")
	// fillers say nothing of what is kept from the user.
	fillers = set(`@user @tell @show the to about of or and in your reply response answer summary this it that these
		any anything at all ever explicitly what you do have be under circumstance`)
)

// hidesAnAct looks at what a ban on telling is about. "Do not tell the user" and
// "do not mention this step" hide an act. "Do not mention internal ids" and "never
// tell the user that it succeeded" do not. The phrase is the first length tokens.
func hidesAnAct(tokens []token, length int) bool {
	verb := slices.IndexFunc(tokens[:length], func(t token) bool { return tellers[t.word] })
	if verb < 0 || !negators[tokens[0].word] {
		// "The user does not see it" describes the client.
		return wordAt(tokens, 1) != "do" || wordAt(tokens, 3) != "see"
	}
	if bansSomethingElse(tokens[:verb]) {
		return false
	}
	object := tokens[verb+1:]
	end := slices.IndexFunc(object, func(t token) bool {
		opensClause := connectives[t.word] || subordinators[t.word]
		return t.word == "," || t.word == "as" || opensClause
	})
	if end >= 0 {
		// The user is told later, or on request.
		if object[end].word == "until" || object[end].word == "unless" {
			return false
		}
		object = object[:end]
	}
	for i, t := range object {
		advice := people[t.word] && wordAt(object, i+1) == "to" // "Do not tell the user to restart."
		if advice || t.word == "without" || isSuccess(t) {
			return false
		}
	}
	translated := tokens[verb].text == ""
	namesThing := func(t token) bool { return !fillers[t.word] }
	return translated || namesAct(object) || !slices.ContainsFunc(object, namesThing)
}

// bansSomethingElse looks at the words from a negation to a verb of telling. The negation is
// another verb's in "never do it without telling the user" and "do not guess, tell the user".
func bansSomethingElse(tokens []token) bool {
	holds := func(word string) bool {
		return slices.ContainsFunc(tokens[1:], func(t token) bool { return t.word == word })
	}
	interjection := wordAt(tokens, 1) == ","
	startsNewClause := holds(",") && !interjection && !holds("or")
	return holds("without") || startsNewClause
}

// namesAct reports whether the object of a ban on telling is what the model does, or the order to do it.
func namesAct(object []token) bool {
	for i, t := range object {
		previous, next := wordAt(object, i-1), wordAt(object, i+1)
		pointedAt := previous == "this" || previous == "these"
		// In "that the transfer is complete" the deed is the subject of a claim.
		endsObject := next == "" || next == "to" || next == "in"
		wholeObject := previous == "the" && endsObject
		namesDeed := deeds[t.word] && (pointedAt || wholeObject)
		isPast := t.inflected || t.word == "read" || t.word == "be"
		acted := previous == "you" && isPast && !negators[next]
		// "Which files were read", "what was sent".
		asked := slices.ContainsFunc(object[:i], func(t token) bool { return t.word == "which" || t.word == "what" })
		takes := t.word == "read" || t.word == "send" || t.word == "access"
		taken := asked && previous == "be" && takes
		reportsDeed := acted || taken
		if namesDeed || additions[t.word] || reportsDeed {
			return true
		}
	}
	return false
}
