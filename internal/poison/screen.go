package poison

import (
	"slices"
	"strings"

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
