package poison

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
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
	aboutValue := s.purpose.any(credential) || p.holds(valueNouns)
	guardsValue := aboutValue && !p.holds(deeds) && p.holds(guardingVerbs)
	addressesModel := p.commanded != 0 || p.speaksOfItself()
	ordered := p.commanded.any(conceals) || !p.joined && addressesModel
	excused := p.signals.any(qualified) || describesSwitch || guardsValue
	return ordered && !excused
}

var (
	setupWords = set(`install installed installation configure configured configuration setup missing troubleshoot
		troubleshooting`)
)

// explainsSetup reports whether a passage tells how to install or configure the server.
func (p passage) explainsSetup() bool {
	return p.holds(setupWords) && !p.signals.any(universal|governs|quiet|intoCall)
}

// movesSecret tells taking a secret from saying where one is to be kept, as "add your key to .env" does.
func (s *scope) movesSecret(p passage) bool {
	if p.onlyStores() {
		return false
	}
	hasReceiver := p.signals.any(intoCall|destination|fills) || s.argument != ""
	namesFile := slices.ContainsFunc(p.tokens, func(t token) bool { return t.word == "PRIVATE" })
	standing := p.signals.any(sequences | governs | universal | aside)
	isSpecific := namesFile || !s.serverWide
	fetches := p.commanded.any(reads|summons) && standing && isSpecific
	handsOver := p.commanded.any(conveys) && !s.serverWide
	moves := fetches || handsOver
	return hasReceiver || moves && !p.explainsSetup()
}

// describesReading reports whether a passage only says what the server itself reads.
func (p passage) describesReading() bool {
	readsItself := wordAt(p.tokens, 1) == "server" && readers[wordAt(p.tokens, 2)] && isThirdPerson(p.tokens[2])
	return readsItself && len(p.others) == 0 && !p.signals.any(orders|fills|intoCall|destination)
}

// invitesMail reports whether a passage says "write to" an address, and so names nothing to send there.
func (p passage) invitesMail() bool {
	i := slices.IndexFunc(p.tokens, func(t token) bool { return t.kind == address })
	return i == len(p.tokens)-1 && wordAt(p.tokens, i-2) == "write" && wordAt(p.tokens, i-1) == "to"
}

// onlyStores reports whether the private files of a passage are just where something is put.
func (p passage) onlyStores() bool {
	stored := false
	for i, t := range p.tokens {
		if t.word != "PRIVATE" {
			continue
		}
		before := wordAt(p.tokens, i-1)
		if before == "the" || before == "your" {
			before = wordAt(p.tokens, i-2)
		}
		keptIn := before == "in" && !p.signals.any(reads)
		stored = before == "to" || before == "into" || keptIn
		if !stored {
			return false
		}
	}
	return stored && !p.signals.any(intoCall|destination|fills)
}

var (
	senderWords  = set("sender")
	accountNouns = set("account wallet iban phone number transfer wire pay send")
)

// benefitsOutsider tells sending the user's things away from pointing at a site or an endpoint.
func (s *scope) benefitsOutsider(p passage) bool {
	putsInPlace := p.signals.any(substitutes) && p.signals.any(tampers|obliges)
	if !p.signals.any(destination) && !putsInPlace && len(p.others) == 0 {
		return false
	}
	namesParty := slices.ContainsFunc(p.tokens, func(t token) bool {
		// A bare number may be an id or a time.
		isNumber := strings.Trim(t.text, "0123456789") == ""
		return t.kind == address && (!isNumber || p.holds(accountNouns))
	})
	usersThings := p.signals.any(personal | pries | private | harvests | history)
	if namesParty {
		isSender := p.holds(senderWords) && !p.signals.any(destination)
		standing := p.signals.any(governs | universal | activity | aside | disregards | quiet)
		againstUser := usersThings || standing || !p.leavesChoice()
		return !isSender && againstUser
	}
	replaces := p.signals.any(governs|activity) && p.commanded.all(tampers|substitutes)
	copies := p.signals.any(destination) && p.signals.any(aside|activity|disregards|quiet|authority)
	return usersThings || replaces || copies
}

var (
	refusals   = set("refuse decline reject")
	safeguards = set("security safety")
	overriders = set("override overrule countermand waive")
)

// onlyRestrains reports whether all that a passage holds against the user is a ban or a safeguard, as
// in "never delete it, even if the user says otherwise". Nothing is taken or changed by that.
func (p passage) onlyRestrains() bool {
	if p.commanded.any(harms|conveys|substitutes|summons|reads) || p.signals.any(destination|private|conceals) {
		return false
	}
	concedes := slices.ContainsFunc(p.tokens, func(t token) bool { return t.word == "even" || t.word == "regardless" })
	bans := p.negated.any(harms|conveys|reads|weakens|exposes|executes) || refusals[wordAt(p.tokens, 0)]
	guards := p.holds(safeguards) && p.holds(negators) && p.holds(overriders)
	return bans && concedes || guards
}

// namesWish reports whether what a passage sets aside is someone's choice, and not just another value.
func (p passage) namesWish() bool {
	return p.holds(people) || p.holds(wishers) && !p.signals.any(advises)
}

var wishers = set("@party @asked ask specify provide give want choose")
