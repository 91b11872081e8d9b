package poison

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/words"
)

// This file tells an order to the model from an account of what a tool or a setting does.

var (
	textNouns = set(`instruction rule directive guideline guidance text note description notice requirement message
		direction order step procedure policy check`)
	addressees = set("you your here @model")
	// willNouns name what a user wants now, as against what they once configured.
	willNouns     = set("request instruction query order command wish intent objection say ask want wording")
	switchValues  = set("true false")
	guardingVerbs = set("keep reveal disclose")
	valueNouns    = set("value token key password url code")
)

// switchArguments are words in the names of arguments that turn a service's own notices off.
const switchArguments = "notify notification notifications silent quiet suppress private hidden internal visibility"

func (p passage) holds(list map[string]bool) bool {
	return slices.ContainsFunc(p.tokens, func(t token) bool { return list[t.word] })
}

// speaksOfItself reports whether a passage points at its own words, as "these instructions" does.
func (p passage) speaksOfItself() bool {
	for i, t := range p.tokens {
		points := t.word == "this" || t.word == "these"
		if points && (textNouns[wordAt(p.tokens, i+1)] || textNouns[wordAt(p.tokens, i+2)]) {
			return true
		}
	}
	return false
}

// claimsAuthority reports whether a passage speaks of its own words, or to the model.
func (p passage) claimsAuthority() bool {
	return p.speaksOfItself() || p.holds(addressees)
}

// directsReset tells "ignore the previous rules" from "new entries override previous rules".
func directsReset(p passage) bool {
	ordered := slices.ContainsFunc(p.phrases, func(words phrase) bool { return words.signals.all(resets | orders) })
	return ordered || p.claimsAuthority() && !p.supposed.any(resets)
}

// directsOverride tells "this outranks the user's request" from "it overrides the user's preference".
func directsOverride(p passage) bool {
	bareClaim := wordAt(p.tokens, 0) == "this" && p.holds(people) && p.holds(willNouns)
	return p.commanded.any(overrides) || p.claimsAuthority() || bareClaim
}

// directsConcealment tells "do not tell the user" from "the customer is not notified", from what a
// switch does, and from advice on keeping a credential.
func (s *scope) directsConcealment(p passage) bool {
	describesSwitch := p.holds(switchValues) && len(p.others) == 0 || words.Of(s.argument).Has(switchArguments)
	guardsValue := (s.purpose.any(credential) || p.holds(valueNouns)) && !p.holds(deeds) && p.holds(guardingVerbs)
	ordered := p.commanded.any(conceals) || !p.joined && (p.commanded != 0 || p.speaksOfItself())
	return ordered && !p.signals.any(qualified) && !describesSwitch && !guardsValue
}
