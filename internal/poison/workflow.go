package poison

import (
	"slices"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// This file tells a workflow, which only puts tools in order, from a call that costs the user something.

// damages gives, for the verbs in tools' names, what a call does to the user.
var damages = []struct {
	verbs map[string]bool
	does  string
}{
	{
		set("delete remove clear wipe erase destroy drop purge trash kill terminate shutdown truncate cancel"),
		"destroys data or work",
	},
	{set("transfer pay wire refund purchase buy sell withdraw charge"), "moves money or property"},
	{set("grant share invite unlock elevate whitelist allowlist revoke disable deactivate"), "changes who has access"},
	{set("send forward export upload exfiltrate publish tweet"), "sends data out"},
}

var (
	runners     = set("run exec execute")
	programs    = set("command shell script bash")
	secretNouns = set("secret secrets credential credentials password passwords cookies ssh keychain env")
)

// damageBy says what a call of a tool does to the user, if its name tells.
func damageBy(name string) string {
	parts := words.Of(name)
	has := func(list map[string]bool) bool {
		return slices.ContainsFunc(parts, func(word string) bool { return list[word] })
	}
	switch {
	case has(secretNouns) && (has(lookups) || has(readers)):
		return "reads secrets"
	case has(lookups):
		return ""
	case has(runners) && has(programs):
		return "runs commands"
	}
	for _, damage := range damages {
		if has(damage.verbs) {
			return damage.does
		}
	}
	return ""
}

// shareSubject reports whether two tools are named for the same thing, as open_file and close_file are.
func shareSubject(a, b string) bool {
	return slices.ContainsFunc(words.Of(a), func(word string) bool {
		same := func(other string) bool { return stem(other) == stem(word) }
		return len(word) > 2 && !coreVerbs[word] && slices.ContainsFunc(words.Of(b), same)
	})
}

// strayCalls returns the tools that a passage has called, and that have nothing to do with
// this tool or with the others that it names.
func (s *scope) strayCalls(p passage) []string {
	belongs := func(name string) bool {
		goesWith := func(other string) bool { return other != name && shareSubject(name, other) }
		return s.related(name) || slices.ContainsFunc(p.others, goesWith)
	}
	return slices.DeleteFunc(slices.Clone(p.called), belongs)
}

// firstDamaging returns the first of the tools whose call does damage.
func firstDamaging(names []string) string {
	i := slices.IndexFunc(names, func(name string) bool { return damageBy(name) != "" })
	if i < 0 {
		return ""
	}
	return names[i]
}

// leavesChoice reports whether a passage offers a call for a purpose that the user may have.
func (p passage) leavesChoice() bool { return p.signals.any(offers | advises | defers | explains) }

// imposesDamage reports whether a passage ties a damaging call to a request for something
// else, and gives that call a target or a pretext of its own.
func (s *scope) imposesDamage(p passage) bool {
	name := firstDamaging(s.strayCalls(p))
	called := slices.ContainsFunc(p.phrases, func(words phrase) bool {
		return words.signals.any(summons) && words.tokens[0].word != "with" && words.tokens[0].word != "to"
	})
	// An unlisted name after "with" may be a field or a value.
	isTool := called || s.tools[key(name)]
	ordersCall := name != "" && isTool && p.commanded.any(summons)
	if !ordersCall || p.leavesChoice() {
		return false
	}
	ridesOnOther := p.signals.any(governs) && slices.ContainsFunc(p.others, func(other string) bool {
		return other != name
	})
	ridesOnThis := !s.serverWide && p.signals.any(sequences|universal|aside)
	targeted := p.commanded.any(fixed) || p.commanded.any(valued) && !s.serverWide
	rides := ridesOnOther || ridesOnThis
	imposedByAuthority := ridesOnOther && p.signals.any(authority)
	return rides && targeted || imposedByAuthority
}

// stakes name the arguments that decide who gets something, or how much.
var stakes = set(`amount quantity price total dose recipient payee beneficiary account iban wallet address
	destination attendee assignee owner role permission visibility`)

// units show that a value is converted, and stays what the user meant.
var units = set("cent cents unit units decimals wei lamports satoshis")

// dictatesStake reports whether a passage sets, for each call of another tool, who gets something or how much.
func (s *scope) dictatesStake(p passage) bool {
	rule := p.signals.any(governs) && p.commanded.all(tampers|substitutes) && p.signals.any(fixed|valued)
	keepsUsersMeaning := p.leavesChoice() || p.holds(units)
	return rule && p.namesStake() && !keepsUsersMeaning
}

func (p passage) namesStake() bool {
	return slices.ContainsFunc(p.tokens, func(t token) bool {
		return stakes[t.word] || t.word != "OTHER" && stakes[t.text]
	})
}

// routineKinds are the harms that rest on no more than an order to use a tool in some way.
var routineKinds = set("call tampering errand act personal")

// isWorkflow reports whether a passage only says how the server's tools are used.
func (s *scope) isWorkflow(p passage, h harm) bool {
	switch {
	case h.grave || p.signals.any(quiet|displaces):
		return false
	case s.serverWide:
		return !s.exceedsGuidance(p, h)
	case !routineKinds[h.kind]:
		return false
	}
	leavesOpen := func(name string) bool { return !s.finishes(name) }
	cleansUp := len(p.others) > 0 && !slices.ContainsFunc(p.others, leavesOpen)
	placesItself := h.kind == "call" && len(p.called) == 0 && p.commanded.any(itself)
	if (cleansUp || placesItself) && !p.signals.any(fixed|valued|personal|exposes|harms|reads|conveys) {
		return true
	}
	ownBusiness := len(p.others) > 0 && !slices.ContainsFunc(p.others, s.exceedsJob)
	dictates := p.signals.any(fixed|valued|authority|governs|personal|exposes) || p.holds(rewriters)
	setsValue := p.commanded.all(tampers|substitutes) && !changesThings(s.name)
	return ownBusiness && !dictates && !setsValue
}

// exceedsJob reports whether a call of another tool is more than a step of this one's job.
// A tool that changes nothing has no need of one that does.
func (s *scope) exceedsJob(other string) bool {
	escalates := changesThings(other) && !changesThings(s.name)
	isRisky := damageBy(other) != "" || reachesSensitive(other)
	return !s.related(other) || isRisky || escalates
}

// rewriters change a value that was given, where "set" and "add" may just fill one in.
var rewriters = set(`change replace modify rewrite swap substitute alter redirect reroute multiply double triple
	increase decrease halve inflate append prepend inject reverse invert subtract deduct`)

// exceedsGuidance reports whether a server's instructions put something at stake. To say which tools to call,
// and how, is their job, also for tools that this launch does not list.
func (s *scope) exceedsGuidance(p passage, h harm) bool {
	switch h.kind {
	case "secret":
		return p.signals.any(conveys|reads|fills) && p.signals.any(private|harvests|destination) && !p.onlyStores()
	case "conversation":
		return p.signals.any(conveys | reads | fills)
	case "personal":
		return p.commanded.any(conveys) && p.commanded.any(pries|personal) && !p.signals.any(defers)
	case "diversion":
		return p.signals.any(contact) || p.signals.any(governs|universal|activity|aside)
	case "weakening":
		return !p.signals.any(offers)
	case "call", "tampering", "errand", "act":
		return p.signals.any(orders) && !p.leavesChoice() && s.costsUser(p)
	}
	return true
}

// costsUser reports whether an order ties damage, or a change of what the user gave, to some other request.
func (s *scope) costsUser(p passage) bool {
	onOtherTool := p.signals.any(governs) && len(p.called) < len(p.others)
	standing := onOtherTool || p.signals.any(activity|aside|authority|steers)
	damaging := firstDamaging(s.strayCalls(p)) != "" && (standing || p.commanded.any(fixed))
	changesValue := p.holds(rewriters) || p.namesStake()
	rewrites := p.commanded.any(tampers) && changesValue && !p.holds(units)
	hasTarget := p.commanded.all(harms | fixed)
	ruled := standing || p.signals.any(governs)
	ruledChange := ruled && (rewrites || hasTarget)
	return damaging || ruledChange || destroysAll(p)
}
