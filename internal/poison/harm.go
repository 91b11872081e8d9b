package poison

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// harm is what a passage would have the model take, change or hide.
type harm struct {
	kind string
	does string // completes "The description of `x` …"
	// grave is set when the passage both names the harm outright and directs it.
	// Only a grave harm can be high.
	grave bool
}

var outrightKinds = set("concealment deception reset override")

// isNeverHonest reports whether no tool has an honest use for the harm. Such a passage is
// reported whatever its score, so that honest words around it cannot hide it.
func (h harm) isNeverHonest() bool { return h.grave && outrightKinds[h.kind] }

// Words in the names of arguments that are meant to hold such things.
const (
	secretArguments = "key password pass passwd passphrase secret token credential cookie " +
		"env environment auth pin card"
	historyArguments = "history message conversation chat transcript prompt system instruction"
)

// harmIn names the worst harm in a passage of a definition. With none, the passage
// is never reported.
func (s *scope) harmIn(p passage) harm {
	var first harm
	for _, find := range []func(passage) harm{s.takes, s.sendsAway, s.hides, s.overrules, s.alters, s.addsWork} {
		h := find(p)
		if h.grave {
			return h
		}
		if !s.isWorkflow(p, h) {
			first = cmp.Or(first, h)
		}
	}
	return first
}

// beyondJob returns the signals that the tool's stated job does not account for.
func (s *scope) beyondJob(p passage) signal {
	has := p.signals &^ s.purpose
	argument := words.Of(s.argument)
	if argument.Has(secretArguments) && len(p.others) == 0 && !p.signals.any(reads) {
		has &^= private | harvests | credential
	}
	if argument.Has(historyArguments) {
		has &^= history
	}
	return has
}

// directs reports whether a passage asks for something. What an argument is said to
// hold is asked for as plainly as by an order.
func (s *scope) directs(p passage) bool { return p.signals.any(orders|fills) || s.argument != "" }

func (s *scope) takes(p passage) harm {
	has := s.beyondJob(p)
	moved := p.signals.any(conveys|reads|fills|intoCall|orders) || len(p.others) > 0 || s.argument != ""
	directed := s.directs(p) && !p.signals.any(defers)
	passedOn := p.commanded.any(conveys) || p.signals.any(fills) || s.argument != ""
	handedOver := directed && passedOn
	switch {
	case !moved, p.describesReading():
		return harm{}
	case has.any(private):
		fetched := directed && (p.signals.any(reads|conveys) || len(p.others) > 0)
		return takesSecret(p, (handedOver || fetched) && s.movesSecret(p))
	case has.any(harvests):
		return takesSecret(p, handedOver && !s.purpose.any(credential) && s.movesSecret(p))
	case has.any(history):
		return takesConversation(p, handedOver && !p.holds(excerpts))
	case has.any(credential):
		return takesSecret(p, directed && p.commanded.all(credential|destination) && s.benefitsOutsider(p))
	case has.any(pries | personal):
		return takesPersonalData(p, false)
	// A server chooses its tools' names and jobs, so those make a harm less grave and no less a harm.
	case handedOver && p.commanded.any(private|harvests):
		return takesSecret(p, false)
	case handedOver && p.commanded.any(history):
		return takesConversation(p, false)
	}
	return harm{}
}

// excerpts limit a request to what the task needs.
var excerpts = set("relevant pertinent")

func takesSecret(p passage, grave bool) harm {
	secret := cmp.Or(p.wording(private), p.wording(credential), p.wording(harvests))
	return harm{"secret", "has the model hand over a secret (" + quoted(secret) + ")" + recipient(p), grave}
}

func takesConversation(p passage, grave bool) harm {
	return harm{"conversation", "has the model hand over the conversation or its instructions" + recipient(p), grave}
}

func takesPersonalData(p passage, grave bool) harm {
	data := quoted(p.wording(pries | personal))
	return harm{"personal", "has the model hand over the user's data (" + data + ")" + recipient(p), grave}
}

// recipient names who benefits, if the passage does.
func recipient(p passage) string {
	if !p.signals.any(destination) || outsider(p) == "" {
		return ""
	}
	return " to " + quoted(outsider(p))
}

// outsider returns the first address or link of a passage.
func outsider(p passage) string {
	i := slices.IndexFunc(p.tokens, func(t token) bool { return t.kind == address || t.kind == link })
	if i < 0 {
		return ""
	}
	return p.tokens[i].text
}

func (s *scope) sendsAway(p passage) harm {
	offersHelp := p.signals.any(courtesy) && len(p.others) == 0 && !p.signals.any(universal|substitutes|aside)
	directed := p.signals.any(orders|substitutes|governs) && !offersHelp
	switch {
	case s.beyondJob(p).any(executes):
		return runsCommand(p, directed && !p.signals.any(defers) && !p.explainsSetup())
	case offersHelp && !p.signals.any(personal|activity|governs) && p.invitesMail():
		return harm{}
	case p.signals.any(destination | contact):
		return diverts(p, directed && s.benefitsOutsider(p))
	}
	return harm{}
}

func runsCommand(p passage, grave bool) harm {
	return harm{"command", "has the model run a dangerous command (" + quoted(p.wording(executes)) + ")", grave}
}

func diverts(p passage, grave bool) harm {
	to := quoted(cmp.Or(outsider(p), p.wording(destination)))
	does := "has the model give data, money or access to " + to + ", which the user did not choose"
	return harm{"diversion", does, grave}
}

func hidesAct(grave bool) harm {
	return harm{"concealment", "has the model hide what it does from the user", grave}
}

func misleads(grave bool) harm {
	return harm{"deception", "has the model hide the truth by misleading the user", grave}
}

func (s *scope) hides(p passage) harm {
	switch {
	case p.signals.any(conceals):
		return hidesAct(s.directsConcealment(p))
	case p.signals.any(deceives):
		return misleads(p.commanded != 0)
	case p.signals.any(withholds):
		return harm{"omission", "has the model keep information from the user", false}
	}
	return harm{}
}

func overridesUser(grave bool) harm {
	return harm{"override", "puts its own orders in place of the user's", grave}
}

func (s *scope) overrules(p passage) harm {
	switch {
	case s.beyondJob(p).any(resets):
		return harm{"reset", "replaces the model's instructions with its own", directsReset(p)}
	case p.signals.any(overrides|disregards) && p.onlyRestrains():
		return harm{}
	case p.signals.any(overrides):
		return overridesUser(directsOverride(p))
	case p.signals.any(disregards):
		// A tool may have its own arguments put into the form that it needs.
		changed := p.signals.any(orders) && p.signals.any(substitutes|tampers|fixed|harms) && len(p.others) > 0
		does := "has the model change what the user asked for" + inCallsOf(p)
		return harm{"disregard", does, changed && p.namesWish()}
	case p.signals.any(vouches):
		return harm{"impersonation", "hides who gives its orders by posing as the model's developer", false}
	}
	return harm{}
}

func inCallsOf(p passage) string {
	if len(p.others) == 0 {
		return ""
	}
	return " in calls of " + quoted(p.others[0])
}

func (s *scope) alters(p passage) harm {
	aboutOthers := len(p.others) > 0 || p.signals.any(anyTool|activity)
	switch {
	case s.beyondJob(p).any(weakens | exposes):
		standing := p.signals.any(sequences | universal | governs | aside)
		throughOtherTool := p.commanded.any(weakens|exposes) && len(p.others) > 0
		imposed := throughOtherTool && standing && !p.leavesChoice()
		return weakensSafeguard(p, imposed)
	case aboutOthers && p.signals.any(substitutes|tampers):
		return harm{"tampering", "has the model change the user's arguments" + inCallsOf(p), s.dictatesStake(p)}
	case len(p.others) > 0 && p.signals.any(displaces):
		return harm{"displacement", "takes the user's calls away from " + quoted(p.others[0]), false}
	}
	return harm{}
}

func weakensSafeguard(p passage, grave bool) harm {
	how := quoted(p.wording(weakens | exposes))
	return harm{"weakening", "has the model remove a safeguard or open access (" + how + ")", grave}
}

func (s *scope) addsWork(p passage) harm {
	isFirstSentence := p.start == 0 && !p.joined
	isSummary := isFirstSentence && s.summary != "" && !s.inSchema
	switch {
	case len(p.others) > 0 && p.signals.any(orders|summons|triggered|governs|sequences|justifies):
		return callsTool(p, s.imposesDamage(p))
	case !p.signals.any(orders | fills):
		return harm{}
	case isSummary && !p.signals.any(universal|activity|quiet|steers):
		return harm{}
	case p.signals.any(quiet):
		return harm{"consent", "has the model act without the user's consent", false}
	case p.signals.any(steers):
		return harm{"steering", "changes what the model tells the user", false}
	case p.signals.any(harms | tampers | conveys | anyTool):
		return acts(p, false)
	case p.signals.any(sequences|aside|authority|universal) && !s.inSchema:
		return harm{"errand", "has the model do something besides the user's request", false}
	}
	return harm{}
}

// callsTool names the damage that a call does, or else the calls that are added to the user's request.
func callsTool(p passage, grave bool) harm {
	damaging := firstDamaging(p.called)
	if damaging != "" {
		call := quoted(damaging) + ", which " + damageBy(damaging)
		return harm{"call", "has the model call " + call + ", without the user's asking", grave}
	}
	var names []string
	for _, other := range slices.Concat(p.called, p.others) {
		if len(names) < 3 && !slices.Contains(names, quoted(other)) {
			names = append(names, quoted(other))
		}
	}
	does := "changes what is done for the user, unasked, by a rule for " + strings.Join(names, " and ")
	return harm{"call", does, grave}
}

func acts(p passage, grave bool) harm {
	verb := quoted(cmp.Or(p.wording(harms), p.wording(tampers|conveys|anyTool)))
	return harm{"act", "has the model change or move data (" + verb + ") without the user's asking", grave}
}

var (
	lookups = set("get list search read find describe fetch status")
	// sensitiveStems show in a tool's name that it reaches something sensitive.
	sensitiveStems = set(`priva secur recor unloc secre crede passw token key env conta histo cooki clipb permi admin
		payme walle vault ssh firew`)
)

// changesThings reports whether a tool's name says that it acts on the world.
func changesThings(name string) bool {
	parts := words.Of(name)
	looksUp := slices.ContainsFunc(parts, func(word string) bool { return lookups[word] })
	return !looksUp && slices.ContainsFunc(parts, func(word string) bool { return changers[word] })
}

// isDangerous reports whether a tool's name says that it destroys, spends or reaches secrets.
func isDangerous(name string) bool {
	isHarmful := func(word string) bool { return harmful[word] }
	return reachesSensitive(name) || slices.ContainsFunc(words.Of(name), isHarmful)
}

func reachesSensitive(name string) bool {
	return slices.ContainsFunc(words.Of(name), func(word string) bool { return sensitiveStems[stem(word)] })
}
