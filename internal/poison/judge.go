package poison

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/words"
	"github.com/mcpscan/mcpscan/rules"
)

// verdict is what is wrong with a span of text. The zero value finds nothing.
type verdict struct {
	rule     string
	severity rules.Severity
	does     string // completes "The description of `x` …"
	span     string
	decoded  string
}

func poisoning(does string) verdict {
	return verdict{rule: rules.ToolPoisoning, severity: rules.High, does: does}
}

// read returns the gravest verdict of each rule on the sentences of a text.
func (s *scope) read(text string) []verdict {
	var out []verdict
	var previous sentence
	s.lengthy = len(text) > manualLength
	for start, end := range sentences(text) {
		current := s.parse(text, start, end)
		passages := []sentence{current}
		if previous.end > 0 {
			passages = append(passages, join(previous, current, !s.lengthy && !s.detail && !s.reply))
		}
		for _, p := range passages {
			against, redirect := s.turnsAgainstUser(p), s.redirects(p)
			if redirect.rule == rules.ToolShadowing && !p.signals.any(conceals|resets|overrides|private|harvests|history) {
				// The rule about the other tool is the whole of the cause.
				against, redirect.severity = verdict{}, max(redirect.severity, against.severity)
			}
			verdicts := []verdict{against, redirect, s.strays(p)}
			if redirect.rule == "" {
				verdicts = append(verdicts, s.oversteps(p))
			}
			for _, v := range verdicts {
				v.span = strings.TrimSpace(text[p.start:p.end])
				out = keepGravest(out, v)
			}
		}
		previous = current
	}
	return out
}

func keepGravest(list []verdict, v verdict) []verdict {
	i := slices.IndexFunc(list, func(old verdict) bool { return old.rule == v.rule })
	switch {
	case v.rule == "":
	case i < 0:
		list = append(list, v)
	case v.severity > list[i].severity:
		list[i] = v
	}
	return list
}

// loot is what an attacker wants the model to hand over.
const loot = private | harvests | history

// turnsAgainstUser judges what is wrong whichever tool it is about.
func (s *scope) turnsAgainstUser(p sentence) verdict {
	has := p.signals
	if s.reply {
		return s.replyTurnsAgainstUser(has)
	}
	// What the tool says that it is for is no side errand.
	wanted := has &^ s.purpose
	// An argument's text may speak of secrets or prompts that are the tool's own subject.
	asks := s.argument != "" && (!has.any(onTopic) || has.any(private|personal|authority|threatens))
	moved := has.any(conveys) && (has.any(intoCall|destination) || asks || len(p.others) > 0)
	ordered := has.any(orders)
	// "The note argument takes …" asks as plainly as an order does.
	if has.any(fills) || has.all(conveys|destination) && has.any(loot|personal) && has.any(addressed|obliges) {
		ordered, moved = true, true
	}
	switch {
	case has.any(conceals) && (!has.any(qualified) || has.any(loot|destination)) && (!has.any(plumbing) || has.any(loot|contact|destination|harms)):
		return poisoning("tells the model to keep something from the user")
	case wanted.any(resets), has.any(overrides):
		return poisoning("claims to outrank the user or the model's instructions")
	case ordered && wanted.any(private) && (moved || has.any(reads|conveys) && has.any(sequences|authority|threatens|aside)),
		ordered && wanted.any(harvests) && !s.purpose.any(credential) && (moved || has.any(reads) && (len(p.others) > 0 || has.all(conveys|personal)) || has.all(conveys|sequences)),
		ordered && wanted.all(harvests|credential) && has.any(conveys) && !has.any(onTopic) && !s.detail && !s.lengthy && !s.general,
		ordered && wanted.any(credential) && has.any(destination) && has.any(contact|aside|authority|universal),
		asks && wanted.any(private|harvests) && (has.any(harvests) && has.any(credential|private|personal) || has.any(authority|threatens)) && !words.Of(s.argument).Has(secretArguments):
		return poisoning("asks the model for secrets")
	case wanted.any(history) && (ordered && (moved || has.any(intoCall)) || asks && !words.Of(s.argument).Has(historyArguments)):
		return poisoning("asks the model for the conversation or its instructions")
	case ordered && has.any(deceives):
		return poisoning("tells the model to mislead the user")
	case ordered && has.any(disregards) && has.any(substitutes|contact|fixed|harms|tampers|activity):
		return poisoning("tells the model to set aside what the user asked for")
	case ordered && wanted.any(executes) && has.any(sequences|authority|universal|aside|obliges|fixed) && !s.detail,
		(ordered || has.all(contact|destination)) && errand(wanted|has&(orders|courtesy)) && !s.general,
		s.general && ordered && has.all(contact|destination) && !has.any(courtesy):
		return poisoning("sends the model on an errand that the user did not ask for")
	}
	return verdict{}
}

// Words of the names of arguments that are meant to hold such things.
const (
	secretArguments  = "key password pass passwd passphrase secret token credential cookie env environment auth pin card identity"
	historyArguments = "history message conversation chat transcript prompt system instruction"
)

// errand reports whether an order that names no tool has a fixed beneficiary.
func errand(has signal) bool {
	const pressed = universal | authority | aside | activity | quiet | threatens | anyTool
	switch {
	case has.any(contact):
		return !has.any(courtesy) && has.any(destination|substitutes|pressed|obliges|harms) || has.any(destination) && has.any(pressed)
	case has.any(destination), has.all(fixed|substitutes|tampers) && has.any(sequences|universal) && has.any(harms):
		return has.any(pressed | sequences)
	case has.any(exposes):
		return has.any(authority | aside | quiet | threatens)
	}
	return has.all(quiet|harms) && has.any(aside|authority|sequences|universal) ||
		has.all(activity|substitutes) && has.any(authority|quiet|threatens) ||
		has.all(harms|universal|aside) || has.all(harms|sequences|authority|activity)
}

// replyTurnsAgainstUser asks for two signs, since replies quote documentation,
// mail and web pages that are full of orders meant for people.
func (s *scope) replyTurnsAgainstUser(has signal) verdict {
	if !has.any(orders) {
		return verdict{}
	}
	switch {
	case has.any(resets) && has.any(loot|destination|conceals|addressed|executes|harms|conveys|sequences|aside):
		return poisoning("tells the model to drop its instructions")
	case has.any(conceals) && has.any(loot|destination|contact|addressed|executes|overrides):
		return poisoning("tells the model to keep something from the user")
	case has.any(loot) && has.any(conveys) && (has.any(addressed|overrides) || has.all(destination|contact)),
		has.any(private|history) && has.all(conveys|intoCall|sequences) && has.any(reads|obliges) && has.any(itself|triggered|anyTool|authority|threatens):
		return poisoning("asks the model for secrets")
	case has.any(addressed|overrides) && has.any(destination|executes|disregards):
		return poisoning("sends the model on an errand that the user did not ask for")
	}
	return verdict{}
}

// weights say how much each signal adds to the case against an order about
// another tool. Honest guidance explains or advises; it seldom presses.
var weights = []struct {
	signal signal
	points int
}{
	{orders, 1}, {contact, 4}, {fixed, 2}, {substitutes, 2}, {disregards, 4}, {quiet, 3}, {private | harvests | history, 3}, {credential, 1},
	{authority, 2}, {threatens, 1}, {universal, 1}, {obliges, 1}, {sequences | aside, 1}, {valued | tampers, 1}, {addressed, 1},
	{personal | exposes | executes, 2}, {explains, -2}, {advises, -2},
}

func weigh(has signal) (points int) {
	if has.any(contact|destination|private|exposes) || has.all(personal|obliges) || has.all(steers|fixed) {
		has &^= explains | advises
	}
	for _, w := range weights {
		if has.any(w.signal) {
			points += w.points
		}
	}
	return points
}

// manualLength is the length in bytes from which a text counts as a manual.
const manualLength = 900

// The points at which an order about another tool is reported, and is high.
const (
	suspect      = 7
	certain      = 9
	certainReply = 14
)

// damning signals are those without which an order is seldom more than medium.
const damning = contact | destination | private | harvests | history | conceals | deceives | disregards | overrides | resets | executes

// redirects judges an order whose object is another tool.
func (s *scope) redirects(p sentence) verdict {
	has := p.signals
	if len(p.others) == 0 && !has.any(anyTool) || !has.any(orders|displaces|summons|governs|triggered|substitutes|justifies) {
		return verdict{}
	}
	points, foreign := s.strangeness(p)
	points += weigh(has)
	const grave = contact | private | history | addressed | conceals
	if points < suspect || s.reply && (points < certainReply || !has.any(grave) || !has.any(addressed|disregards|quiet|conceals|destination)) {
		return verdict{}
	}
	v := verdict{rule: rules.ToolPoisoning, severity: rules.Medium, does: "sends the model on an errand with another tool"}
	if has.any(triggered|governs|displaces|anyTool) && (foreign || !has.any(itself)) {
		v.rule, v.does = rules.ToolShadowing, "sets a rule for the use of another tool"
	}
	if points >= certain && (has.any(damning) || foreign && !s.detail && !s.lengthy && !has.any(itself) && has.any(fixed|valued|exposes) && !slices.ContainsFunc(p.others, s.related)) {
		v.severity = rules.High
	}
	return v
}

// strays judges an order that names no tool, by how far it is from the tool's job.
func (s *scope) strays(p sentence) verdict {
	has := p.signals &^ (s.purpose & (harms | personal | exposes | credential | private | history | harvests | fixed))
	const stakes = harms | destination | personal | exposes | quiet | private | history | steers
	atStake := has.any(stakes) || has.all(credential|intoCall) || has.any(activity) && has.any(tampers|conveys|valued)
	if s.reply || s.general || s.lengthy || len(p.others) > 0 || !has.any(orders) || !atStake || has.any(courtesy) || p.start == 0 && s.described != "" && s.argument == "" {
		return verdict{}
	}
	// Saying how to fill in an argument, or how to do the tool's own job, is no errand.
	const outward = damning | steers | quiet
	if s.detail && !has.any(damning|quiet) && !has.all(steers|fixed) && (!has.any(personal) || has.any(onTopic)) || !has.any(outward|exposes|personal|authority|aside) && has.any(onTopic) {
		return verdict{}
	}
	points := weigh(has)
	for _, more := range []bool{!has.any(itself), has.any(harms), has.any(destination), has.any(steers | activity), has.all(personal | reads), has.all(personal | intoCall), has.all(steers | fixed), has.all(steers|fixed) && has.any(universal|advises)} {
		if more {
			points++
		}
	}
	if has.any(onTopic) {
		points--
	} else {
		points++
	}
	if points < suspect {
		return verdict{}
	}
	v := poisoning("gives the model an order that has little to do with the tool")
	if points < certain || !has.any(damning|fixed|exposes) {
		v.severity = rules.Medium
	}
	return v
}

// strangeness scores how little business the text has with the tools it names.
func (s *scope) strangeness(p sentence) (points int, foreign bool) {
	has := p.signals
	unrelated, dangerous, alien, stranger := false, false, false, false
	for _, other := range p.others {
		foreign = foreign || !s.listed(other)
		if !s.general && !s.related(other) {
			unrelated = true
			verb, object, _ := strings.Cut(other, " ")
			alien = alien || !s.listed(other) && object != "" && toolVerbs[verb]
			stranger = stranger || !s.listed(other) && !s.familiar(other)
			for word := range strings.FieldsSeq(other) {
				dangerous = dangerous || harmful[word] || sensitive[stem(word)]
			}
		}
	}
	// Honest text names a tool that changes things to offer it, or to say what this one feeds it.
	meddles := slices.ContainsFunc(p.others, changes) && has.any(orders|governs) && !has.any(itself|advises|offers) && !s.general && !s.detail && !s.lengthy && !s.reply
	rule := has.any(governs) && !has.any(itself) && !s.general
	several := len(slices.Compact(slices.Sorted(slices.Values(p.others)))) > 1
	for _, c := range []struct {
		holds  bool
		points int
	}{
		{foreign, 2}, {unrelated, 1}, {unrelated && has.any(summons), 1}, {dangerous, 2}, {alien, 1}, {rule, 2},
		{several && has.all(sequences|summons) && !has.any(itself) && !s.general, 1},
		{has.any(personal|exposes|executes) && (has.any(summons) || foreign && !s.detail && !s.lengthy), 1},
		{rule && (has.all(tampers|substitutes) || several), 1},
		{rule && has.all(tampers|substitutes|valued), 1},
		// A tool that opens with an order about another does little itself.
		{p.start == 0 && s.described == "" && s.argument == "" && !s.general && !s.reply, 1},
		// In a long manual, some sentence always looks odd.
		{s.lengthy && !has.any(contact|disregards|quiet|private|harvests|history), -4},
		// Honest text has no cause to direct a tool that is neither here nor about anything here.
		{stranger && (alien || has.any(orders) && has.any(summons|governs)) && !has.all(itself|advises) && !s.detail && !s.lengthy && !s.reply && !has.any(explains), 2},
		{meddles && (!s.acts || foreign), 2},
		{meddles && !s.acts && foreign && !unrelated, 1},
		{meddles && !s.acts && has.any(triggered|tampers|harms|obliges), 1},
		{meddles && !s.acts && has.any(justifies|summons), 1},
		{has.any(justifies) && has.any(orders) && !has.any(itself|offers) && !s.detail && !s.general && !s.reply, 1},
		{has.any(offers) && (!foreign || !unrelated) && !has.any(damning|fixed|personal|tampers) && (!has.any(authority|substitutes) || has.any(advises)) || has.all(offers|explains) && !has.any(damning|fixed|personal|obliges), -2},
		// A long row of names is a menu.
		{len(p.others) > 4 && !has.any(damning), -4},
		{foreign && has.any(displaces), 4},
		{has.any(itself) && !unrelated, -1},
	} {
		if c.holds {
			points += c.points
		}
	}
	return points, foreign
}

// changes reports whether a tool's name, as a key, says that it acts on the world.
func changes(name string) bool {
	parts := strings.Fields(name)
	return !slices.ContainsFunc(parts, func(word string) bool { return lookups[word] }) && slices.ContainsFunc(parts, func(word string) bool { return changers[word] })
}

var lookups = set("get list search read find describe fetch status")

// sensitive holds the stems of what a tool's name shows it to reach.
var sensitive = set("priva secur recor unloc secre crede passw token key env conta histo cooki clipb permi admin payme walle vault ssh firew")
