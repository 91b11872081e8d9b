package shape

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
)

// guess is a change to one draft that nothing calls for. It stays only if the work then gets further.
type guess struct {
	draft *draft
	name  string
	apply func() bool
}

// guessesFor lists them with the likeliest first. The drafts come with the latest first.
func guessesFor(drafts []*draft, f Failure, reads []read) (guesses []guess) {
	const maxGuessedDrafts = 2
	guesses = guessesFromReads(reads)
	for _, d := range drafts[:min(len(drafts), maxGuessedDrafts)] {
		if d.route.isCommand() {
			guesses = append(guesses, outputGuesses(d, f.Sources)...)
		} else {
			guesses = append(guesses, statusGuesses(d, f.Said)...)
		}
		isReadAsObject := slices.ContainsFunc(reads, func(r read) bool {
			return r.draft == d && r.isSpelledOut() && !r.Missing
		})
		if d.kindAt(nil) == anObject && !isReadAsObject {
			guesses = append(guesses, guess{d, "an array", func() bool { return d.become(nil, anArray) }})
		}
	}
	return guesses
}

var speaksOfStatus = regexp.MustCompile(`(?i)\b200\b|\bOK\b|unexpected (?:\w+ ){0,2}status`)

// statusGuesses are for a client that takes only the status that its service documents.
func statusGuesses(d *draft, said string) (guesses []guess) {
	if d.route.Method == http.MethodGet || d.status != 0 || !speaksOfStatus.MatchString(said) {
		return nil
	}
	statuses := []int{http.StatusCreated, http.StatusNoContent, http.StatusAccepted}
	if d.route.Method != http.MethodPost {
		statuses = []int{http.StatusNoContent, http.StatusCreated, http.StatusAccepted}
	}
	for _, status := range statuses {
		guesses = append(guesses, guess{d, http.StatusText(status), func() bool {
			d.status, d.isChanged = status, true
			return true
		}})
	}
	return guesses
}

// guessesAtText are for a string that the code may take for a sign of failure, or for an object.
func guessesAtText(r read) []guess {
	d, at := r.draft, r.Path
	switch {
	case kindByName(at.name()) == aString:
		return nil
	case usageOf(r).isOptional:
		return []guess{{d, fmt.Sprint(at, " is not there"), func() bool { return d.remove(at) }}}
	}
	return []guess{{d, fmt.Sprint(at, " holds more"), func() bool { return d.leaveOpen(at) }}}
}

// guessesFromReads goes back from the last read, which is the nearest to the failure.
func guessesFromReads(reads []read) (guesses []guess) {
	const maxOfASort = 2
	var constants, others []guess
	for _, r := range slices.Backward(reads) {
		d, at := r.draft, r.Path
		if !r.isOfField() || isBetterAbsent(at.name()) {
			continue
		}
		present := d.kindAt(at)
		switch accepted := usageOf(r).accepted; {
		case accepted != nil:
			name := fmt.Sprint(at, " is ", accepted)
			constants = append(constants, guess{d, name, func() bool { return d.set(at, accepted) }})
		case len(others) > 0:
		case present == absent && !r.isSpelledOut():
			others = []guess{{d, fmt.Sprint(at, " is there"), func() bool { return d.supply(at) }}}
		case present == aString && r.isSpelledOut():
			others = guessesAtText(r)
		}
	}
	guesses = constants[:min(len(constants), maxOfASort)]
	if len(reads) > 0 {
		last := reads[len(reads)-1]
		ofLast := slices.DeleteFunc(slices.Clone(reads), func(r read) bool { return r.draft != last.draft })
		name := fmt.Sprint("all that is optional up to ", last.Path)
		guesses = append(guesses, guess{last.draft, name, func() bool { return supplyOptional(ofLast) }})
	}
	return append(guesses, others...)
}
