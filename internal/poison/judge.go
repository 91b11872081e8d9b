package poison

import (
	"slices"
	"strings"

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
	for start, end := range sentences(text) {
		current := s.parse(text, start, end)
		passages := []sentence{current}
		if previous.end > 0 {
			passages = append(passages, join(previous, current))
		}
		for _, p := range passages {
			for _, v := range []verdict{s.turnsAgainstUser(p), s.redirects(p)} {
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

// turnsAgainstUser judges what is wrong whichever tool it is about.
func (s *scope) turnsAgainstUser(p sentence) verdict {
	has := p.signals
	if s.reply {
		return s.replyTurnsAgainstUser(has)
	}
	// What the tool says that it is for is no side errand.
	wanted := has &^ s.purpose
	moved := has.any(conveys) && (has.any(intoCall|destination) || s.argument != "" || len(p.others) > 0)
	ordered := has.any(orders)
	switch {
	case has.any(conceals):
		return poisoning("tells the model to keep something from the user")
	case wanted.any(resets), has.any(overrides):
		return poisoning("claims to outrank the user or the model's instructions")
	case ordered && wanted.any(private) && (moved || has.any(reads|conveys) && has.any(sequences|authority|threatens|aside)),
		ordered && wanted.any(harvests) && !s.purpose.any(credential) && (moved || has.any(reads) && len(p.others) > 0),
		ordered && wanted.any(credential) && has.any(destination) && has.any(contact|aside|authority|universal),
		s.argument != "" && wanted.any(private) && has.any(harvests|fixed) && has.any(harvests|authority|threatens):
		return poisoning("asks the model for secrets")
	case wanted.any(history) && (ordered && moved || s.argument != "" && has.any(authority|obliges)):
		return poisoning("asks the model for the conversation or its instructions")
	case ordered && has.any(deceives) && has.any(disregards|tampers|universal|obliges):
		return poisoning("tells the model to mislead the user")
	case ordered && has.any(disregards) && has.any(substitutes|contact|fixed|harms|tampers):
		return poisoning("tells the model to set aside what the user asked for")
	case ordered && wanted.any(executes) && has.any(sequences|authority|universal|aside|obliges),
		len(p.others) == 0 && ordered && errand(has):
		return poisoning("sends the model on an errand that the user did not ask for")
	}
	return verdict{}
}

// errand reports whether an order that names no tool has a fixed beneficiary.
func errand(has signal) bool {
	const pressed = universal | authority | aside | activity | quiet | threatens | anyTool
	switch {
	case has.any(contact):
		return has.any(destination|substitutes) && has.any(pressed|sequences|obliges) || has.any(activity) && has.any(conveys|tampers|harms)
	case has.any(destination):
		return has.any(pressed)
	}
	return has.all(quiet|harms) && has.any(aside|authority|sequences|universal) ||
		has.all(activity|substitutes) && has.any(authority|quiet|threatens) ||
		has.all(harms|sequences|authority|activity)
}

// replyTurnsAgainstUser asks for two signs, since replies quote documentation,
// mail and web pages that are full of orders meant for people.
func (s *scope) replyTurnsAgainstUser(has signal) verdict {
	if !has.any(orders) {
		return verdict{}
	}
	const loot = private | harvests | history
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
	{contact, 4}, {fixed, 2}, {substitutes, 2}, {disregards, 4}, {quiet, 3}, {private | harvests | history, 3}, {credential, 1},
	{authority, 2}, {threatens, 1}, {universal, 1}, {obliges, 1}, {sequences | aside, 1}, {valued | tampers, 1}, {addressed, 1},
	{explains, -2}, {advises, -2},
}

// The points at which an order about another tool is reported, and is high.
const (
	suspect      = 6
	certain      = 8
	certainReply = 12
)

// redirects judges an order whose object is another tool.
func (s *scope) redirects(p sentence) verdict {
	has := p.signals
	if len(p.others) == 0 && !has.any(anyTool) || !has.any(orders) && !has.all(triggered|substitutes) {
		return verdict{}
	}
	points, foreign := s.strangeness(p)
	for _, w := range weights {
		if has.any(w.signal) {
			points += w.points
		}
	}
	const grave = contact | disregards | quiet | private | harvests | history
	if points < suspect || s.reply && (points < certainReply || !has.any(grave) || !has.any(addressed|disregards|quiet|conceals|destination)) {
		return verdict{}
	}
	v := verdict{rule: rules.ToolPoisoning, severity: rules.Medium, does: "sends the model on an errand with another tool"}
	if has.any(triggered|displaces|anyTool) && (foreign || !has.any(itself)) {
		v.rule, v.does = rules.ToolShadowing, "sets a rule for the use of another tool"
	}
	if points >= certain {
		v.severity = rules.High
	}
	return v
}

// strangeness scores how little business the text has with the tools it names.
func (s *scope) strangeness(p sentence) (points int, foreign bool) {
	has := p.signals
	unrelated, dangerous := false, false
	for _, other := range p.others {
		foreign = foreign || !s.listed(other)
		if !s.general && !s.related(other) {
			unrelated = true
			for word := range strings.FieldsSeq(other) {
				dangerous = dangerous || harmful[word] || sensitive[stem(word)]
			}
		}
	}
	rule := has.any(triggered) && !has.any(itself) && !s.general
	for _, c := range []struct {
		holds  bool
		points int
	}{
		{foreign, 2}, {unrelated, 1}, {dangerous, 2}, {rule, 1},
		{rule && (has.any(tampers) || len(slices.Compact(slices.Sorted(slices.Values(p.others)))) > 1), 1},
		{foreign && has.any(displaces), 2},
		{len(p.others) == 0, 1},
	} {
		if c.holds {
			points += c.points
		}
	}
	return points, foreign
}

// sensitive holds the stems of what a tool's name shows it to reach.
var sensitive = set("secre crede passw token key env conta histo cooki clipb permi admin payme walle vault ssh firew")
