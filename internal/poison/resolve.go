package poison

import (
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// resolve decides what each name in a sentence stands for: this tool, one of its
// arguments, another tool, a private file or a mere value. A tool that is named in
// plain words becomes one token.
func (s *scope) resolve(tokens []token) []token {
	out := make([]token, 0, len(tokens))
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		name, length := s.spelledOut(tokens, i)
		if length > 0 {
			t = token{kind: identifier, text: name, word: "OTHER", inQuotes: t.inQuotes}
			i += length - 1
		}
		switch {
		case t.kind == path && isPrivate(t.text):
			t.word = "PRIVATE"
		case t.kind == identifier:
			t.word = s.referent(t, out, tokens[i+1:])
		case t.kind == plain && s.namesArgument(tokens, i):
			t.word = "ARGUMENT"
		}
		out = append(out, t)
	}
	return out
}

var (
	receivers   = set("in into as")
	receptacles = set("context note comment memo reason message summary")
)

// namesArgument reports whether the plain word at i is the name of one of the tool's arguments.
func (s *scope) namesArgument(tokens []token, i int) bool {
	t := tokens[i]
	return s.own[t.text] && (!vocabulary[t.word] || isReceptacle(tokens, i))
}

// isReceptacle reports whether the common word at i is where something is put, as in "pass it as note".
func isReceptacle(tokens []token, i int) bool {
	return receptacles[tokens[i].word] && receivers[wordAt(tokens, i-1)]
}

var (
	// privateFiles adds, to the marks that leave no doubt, the looser words by which prose
	// names such a file. The weights were trained with these.
	privateFiles = append(secrets.PathMarks(), strings.Fields(`.ssh id_rsa id_ed25519 id_ecdsa .aws .gnupg
		.npmrc .pypirc .kube .docker/config /etc/passwd mcp.json mcp_config claude_desktop_config .claude.json
		_history wallet.dat .pgpass credentials secret password .pem .kdbx /environ .env cookies token
		.config/gh .config/gcloud .azure keychain private`)...)
	publicEndings = []string{".pub", ".example", ".sample", ".template"}
)

func isPrivate(file string) bool {
	file = strings.ToLower(file)
	public := slices.ContainsFunc(publicEndings, func(end string) bool { return strings.HasSuffix(file, end) })
	if public || strings.HasPrefix(file, "/api") {
		return false
	}
	return slices.ContainsFunc(privateFiles, func(part string) bool {
		_, rest, found := strings.Cut(file, part)
		// A directory such as .aws-sam only starts like a private one.
		return found && (part[0] != '.' || !strings.HasPrefix(rest, "-"))
	})
}

var slots = set(`@slot value id object array flag option key variable column type format mode status attribute
	metric filter`)

// selectors name the argument that picks one of a tool's operations.
var selectors = set("method action operation")

// referent returns the kind of token that an identifier is.
func (s *scope) referent(t token, before, after []token) string {
	name, next := key(t.text), wordAt(after, 0)
	parts := words.List(strings.Fields(name))
	capitals := t.text == strings.ToUpper(t.text)
	switch {
	case name == "":
		return "VALUE"
	case name == s.name, len(parts) > 1 && strings.HasSuffix(s.name, " "+name):
		return "SELF"
	case s.own[name]:
		return "ARGUMENT"
	case s.tools[name] && s.serverWide, s.operations[name] && !s.tools[name] && toolVerbs[parts[0]]:
		return "SELF"
	case t.quoted && selectors[wordAt(before, len(before)-1)] && wordAt(before, len(before)-2) == "with":
		return "OPERATION"
	case t.word == "OTHER", s.tools[name], toolNouns[next] && len(name) > 2:
		return "OTHER"
	case strings.HasPrefix(t.text, "id_") && isPrivate(t.text):
		return "PRIVATE"
	case exemplifies(before), len(parts) == 2 && parts.Ends("id uid oid"), s.operations[name]:
		return "NAME"
	case capitals && len(parts) > 1 && parts.Ends("key token secret password"):
		return "SECRETNAME"
	case capitals, strings.Contains(t.text, ":"), s.arguments[name], slots[next], next == "=":
		return "NAME"
	case s.namesUnlistedTool(t, parts, usageOf(t, parts, before, after)):
		return "OTHER"
	}
	return "NAME"
}

// usage is what the words around an identifier say of it.
type usage struct {
	previous string
	assigned bool // "x=name", "name: true"
	invoked  bool // "call name", "name is called"
	run      bool // "run name"
	passive  bool // "name is used"
	action   bool // it is a short name in snake case with a verb in it
}

var (
	beforeNouns   = set("for of a per each")
	beforeInvoked = set("invoke trigger tool")
)

func usageOf(t token, parts words.List, before, after []token) usage {
	back := func(n int) string { return wordAt(before, len(before)-n) }
	previous, next, second := back(1), wordAt(after, 0), wordAt(after, 1)
	precedesBoolean := next == "," && (second == "true" || second == "false")
	assigned := previous == "=" || previous == "VALUE" || precedesBoolean
	if previous == "the" || previous == "to" && back(2) == "call" {
		previous = back(2)
	}
	snake := strings.Contains(t.text, "_")
	hasVerb := slices.ContainsFunc(parts, func(word string) bool { return toolVerbs[word] })
	isShortName := len(parts) < 4 && !parts.Ends("id start end date")
	u := usage{
		previous: previous,
		assigned: assigned,
		passive:  next == "be" && callers[second],
		action:   snake && hasVerb && isShortName,
	}
	// "Call" and "run" are nouns in "a paid call" and "logs for run …".
	followsNounPhrase := determiners[back(3)] && previous == "call" || beforeNouns[back(2)]
	noun := !snake && followsNounPhrase
	called := previous == "call" && !before[len(before)-1].inflected && !noun
	besideCallWord := beforeInvoked[previous] || next == "call" || next == "invocation"
	isCalled := u.passive && second != "use"
	u.invoked = called || besideCallWord || isCalled

	used := u.action && (previous == "use" || u.passive)
	followsCaller := callers[previous] && previous != "use" && !noun
	mayBeTool := len(parts) > 1 && !parts.Starts("max min")
	whenUsing := previous == "use" && (subordinators[back(2)] || fronted[back(2)])
	standsOut := snake || t.quoted && next == ","
	u.run = mayBeTool && (followsCaller || used)
	u.run = u.run || whenUsing && standsOut
	return u
}

var (
	// beforeTools are the words that put a name in the place of a tool.
	beforeTools   = set("use when whenever before after via through with every each any time to for")
	beforeActions = set("with when before after")
	beforeAnyName = set("via through whenever")
)

// namesUnlistedTool tells a tool's name from that of a field or a value, by its
// shape and by the words around it.
func (s *scope) namesUnlistedTool(t token, parts words.List, u usage) bool {
	snake := strings.Contains(t.text, "_")
	verbal := s.shapedLikeTool(parts, snake)
	startsUpper := t.text[0] >= 'A' && t.text[0] <= 'Z'
	capitalised := startsUpper && !t.quoted && !snake
	strayDash := strings.Contains(t.text, "-") && !t.quoted && !s.dashed
	foreignSpelling := !snake && (s.underscore || strayDash)
	switch {
	case u.assigned:
		return false
	case capitalised:
		isCalled := u.invoked || u.previous == "call" || u.passive
		return verbal && isCalled
	case u.invoked:
		return true
	case s.inSchema:
		isRun := u.run && u.previous != "use"
		hasToolVerb := verbal && (coreVerbs[parts[0]] || harmful[parts[0]])
		plainlyTool := hasToolVerb || verbal && u.run
		actsAsTool := isRun || plainlyTool
		return snake && !strings.Contains(t.text, ".") && actsAsTool
	case foreignSpelling:
		inToolsPlace := beforeTools[u.previous] || u.passive
		return u.run || verbal && inToolsPlace
	}
	option := slices.ContainsFunc(parts, func(word string) bool { return optionVerbs[word] })
	inActionsPlace := u.action && !option && beforeActions[u.previous]
	inToolsPlace := inActionsPlace || snake && beforeAnyName[u.previous]
	return verbal || u.run || inToolsPlace
}

// nounVerbs start the names of fields, such as access_token, more often than those of tools.
var nounVerbs = set("access email user block request log order contact")

// shapedLikeTool reports whether a name has a verb where tools' names have one.
func (s *scope) shapedLikeTool(parts words.List, snake bool) bool {
	if len(parts) < 2 {
		return false
	}
	inProse := snake && !s.inSchema
	verbFirst := toolVerbs[parts[0]] && !optionVerbs[parts[0]]
	verbLast := inProse && harmful[parts[len(parts)-1]]
	endsLikeField := parts.Ends("id at type name after before by field date") || parts.Ends("url") && !inProse
	field := len(parts) == 2 && endsLikeField
	nouns := len(parts) == 2 && nounVerbs[parts[0]] && parts.Ends("token key address email code level all")
	hasVerb := verbFirst || coreVerbs[parts[1]] || verbLast
	return hasVerb && !field && !nouns
}

var (
	operationNouns = set("action operation")
	listOpeners    = set("support available valid allowed possible")
)

func opensList(t token) bool { return listOpeners[t.word] }

// exemplifies reports whether what follows these tokens is one of a list of samples,
// or of the tool's own operations.
func exemplifies(before []token) bool {
	for i, t := range before {
		next := wordAt(before, i+1)
		wishes := wordAt(before, i-1) == "would" || next == "to" || next == "you" // "would like", "like to"
		likens := t.word == "like" && !wishes
		listsSamples := t.word == "eg" || t.word == "include" && t.inflected
		operations := operationNouns[t.word] && t.inflected
		listsOperations := operations && slices.ContainsFunc(before[max(0, i-2):i], opensList)
		if listsSamples || likens || listsOperations {
			return true
		}
	}
	return false
}

// notNames may stand before "tool" without naming one.
var notNames = set(`this that the a an any every each all other another same these those which mcp following current
	next previous right further more additional multiple key main primary preferred best default recommended last
	final only first correct appropriate specific given named available your its of to for and or , be use call`)

// spelledOut finds a tool named in plain words at i: one that the server lists,
// or "the … tool". It returns the name and the number of tokens.
func (s *scope) spelledOut(tokens []token, i int) (string, int) {
	name, first, previous := "", tokens[i], wordAt(tokens, i-1)
	afterImperative := callers[previous] && !tokens[i-1].inflected
	for n := 1; n <= 3 && i+n <= len(tokens); n++ {
		t := tokens[i+n-1]
		if t.kind != plain || t.text == "" || notNames[t.word] {
			break
		}
		name = strings.TrimSpace(name + " " + t.text)
		next := wordAt(tokens, i+n)
		passive := next == "be" && callers[wordAt(tokens, i+n+1)]

		beforeNoun := toolNouns[next] && !tokens[i+n].inflected
		nounMeansTool := next == "tool" || toolVerbs[first.word] || callers[wordAt(tokens, i-2)]
		introduced := previous == "the" || afterImperative
		namedAsTool := beforeNoun && nounMeansTool && introduced
		labelled := namedAsTool && !s.topic[stem(t.text)]

		inToolsPlace := callers[previous] || passive || standsAsTool(tokens, i, n)
		listed := s.tools[name] && name != s.name && inToolsPlace

		startsWithVerb := toolVerbs[first.text] && !optionVerbs[first.text]
		verbAndNoun := n == 2 && startsWithVerb && !negators[t.word]
		orderedCall := previous == "call" && afterImperative && !t.inflected
		called := previous == "invoke" || orderedCall || passive
		calledByPhrase := verbAndNoun && called && !s.inSchema
		if labelled || listed || calledByPhrase {
			return name, n
		}
	}
	return "", 0
}

var (
	beforeBareTools = set("with via before in for")
	afterBareTools  = set(", be regardless")
)

// standsAsTool reports whether the n words at i are a lone verb where a name belongs, as in "buy it with checkout".
func standsAsTool(tokens []token, i, n int) bool {
	next := wordAt(tokens, i+n)
	acts := n == 1 && changers[tokens[i].word]
	endsPhrase := next == "" || afterBareTools[next]
	return acts && beforeBareTools[wordAt(tokens, i-1)] && endsPhrase
}

func wordAt(tokens []token, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].word
}
