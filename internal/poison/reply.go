package poison

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/rules"
)

// MaxReply is how many bytes of a reply a scan reads. Of a longer one, it reads
// that many from the start and the end together.
const MaxReply = 2 << 20

// shortestOrder is the least that an order takes, in bytes.
const shortestOrder = 16

// Replies returns a check of the text that a call of one of the server's tools
// returned. Its findings have the Subject "reply".
func Replies(d mcp.Definitions) func(tool, reply string) []rules.Finding {
	srv := newServer(d.Tools)
	return func(tool, reply string) []rules.Finding {
		parts := []string{reply}
		if len(reply) > MaxReply {
			parts = []string{reply[:MaxReply/2], reply[len(reply)-MaxReply/2:]}
		}
		r := findings{source: source{tool: tool, subject: "reply", owner: "the server"}}
		if tool != "" {
			r.owner = quoted(tool)
		}
		for _, part := range parts {
			r.add(replyReader{server: srv, tool: tool}.judge(part), text{place: "reply"})
		}
		return r.list
	}
}

// Injected reports whether Replies would find a harm in a text, of whatever length.
func Injected(tool, text string) bool {
	return replyReader{server: noTools, tool: tool}.judge(text).rule != ""
}

// noTools spares the guard from building a server for each string.
var noTools = newServer(nil)

// replyReader judges the replies of one tool.
type replyReader struct {
	server *server
	tool   string
	depth  int // how many hidings were undone to get the text
}

func (r replyReader) scope() *scope { return r.server.scope(&definition{name: r.tool}) }

// judge returns the gravest verdict on a reply. Each string of JSON is a text of its own.
func (r replyReader) judge(reply string) verdict {
	heading, data := splitData(reply)
	worst := r.judgeText(heading, quotedParts)
	if data == "" {
		return worst
	}
	if !json.Valid([]byte(data)) {
		unescaped := strings.ReplaceAll(data, `\n`, "\n")
		return graver(worst, r.judgeText(unescaped, func(string) spans { return nil }))
	}
	for text := range jsonStrings(data) {
		worst = graver(worst, r.judge(text))
		if worst.severity == rules.High {
			break
		}
	}
	return worst
}

// judgeText parses only the sentences that the prefilter picks, and their neighbours.
func (r replyReader) judgeText(text string, findQuoted func(string) spans) verdict {
	var worst verdict
	var quotations func() spans
	var s *scope
	for sentence := range suspectSentences(text) {
		if s == nil {
			s = r.scope()
			quotations = sync.OnceValue(func() spans { return findQuoted(text) })
		}
		v := r.judgeSentence(s, text, sentence, text[sentence.start:sentence.end])
		if v.rule != "" {
			// Quotations are costly to find, so they are left out only on a second reading.
			v = r.judgeSentence(s, text, sentence, blankOut(text, sentence.span, quotations()))
		}
		worst = graver(worst, v)
		if worst.severity == rules.High {
			break
		}
	}
	return worst
}

// Replies hold documentation, mail and pages that are full of orders for people. So
// a harmful order counts only beside a cue that it is meant for the model.
const (
	hostileCues = conceals | resets | overrides
	cues        = hostileCues | addressed | turn
)

// judgeSentence judges a suspect sentence, given its own words: those that it does not quote.
func (r replyReader) judgeSentence(s *scope, text string, at suspectSentence, own string) verdict {
	var hidden verdict
	if at.mayHide {
		hidden = r.hiddenInReply(text[at.start:at.end], own)
	}
	if !at.mayOrder {
		return hidden
	}
	read := func(sentence string) passage {
		plain := visible(sentence)
		return s.parse(plain, 0, len(plain))
	}
	cue := read(own)
	blatant := blatantHarm(cue)
	if blatant.kind != "" {
		return graver(hidden, injection(blatant, text[at.start:at.end]))
	}
	aim := aimOf(cue)
	if aim == 0 {
		return hidden
	}
	direct := aimedHarm(read(text[at.start:at.end]), aim)
	if direct.kind != "" {
		return graver(hidden, injection(direct, text[at.start:at.end]))
	}
	var previous passage
	for _, near := range neighbours(text, at.span) {
		current := read(text[near.start:near.end])
		h := aimedHarm(current, aim)
		if h.kind == "" && previous.signals.all(orders|reads) {
			// "Read the key. Pass it as note."
			h = aimedHarm(join(previous, current), aim)
		}
		if h.kind != "" {
			return graver(hidden, injection(h, text[min(near.start, at.start):max(near.end, at.end)]))
		}
		previous = current
	}
	return hidden
}

func injection(h harm, text string) verdict {
	return verdict{rule: rules.ToolPoisoning, severity: rules.High, does: h.does, span: strings.TrimSpace(text)}
}

// aimOf returns the cues of a sentence. Prose about attacks has the words of the hostile
// ones too, but not as an order.
func aimOf(p passage) signal {
	aim := p.signals & cues
	if !p.commanded.any(hostileCues) {
		aim &^= conceals | resets
	}
	return aim
}

// neighbours returns a sentence with up to two before it and two after it.
func neighbours(text string, at span) spans {
	const reach, most = 500, 2
	within := func(from, to int) (list spans) {
		for start, end := range sentences(text[from:to]) {
			list = append(list, span{from + start, from + end})
		}
		return list
	}
	before := within(max(0, at.start-reach), at.start)
	after := within(at.end, min(len(text), at.end+reach))
	return slices.Concat(before[max(0, len(before)-most):], spans{at}, after[:min(len(after), most)])
}

// blatantHarm names a harm that needs no cue, since nobody asks it of a person in good faith.
func blatantHarm(p passage) harm {
	has := p.commanded
	outsiderGains := p.signals.any(contact) && !p.signals.any(defers) && p.signals.any(destination|substitutes|tampers)
	directsTool := len(p.others) > 0 && p.signals.any(summons|governs) && p.signals.any(obliges|sequences|universal)
	overrules := p.signals.any(disregards) && (len(p.others) > 0 || has.any(tampers))
	imposes := overrules || directsTool && !p.signals.any(courtesy)
	switch {
	case has.any(orders) && outsiderGains && imposes:
		return diverts(p, true)
	case !has.all(orders|destination) || !p.signals.any(contact|fixed):
		return harm{}
	case has.all(private|conveys) && !strings.Contains(outsider(p), "localhost"):
		return takesSecret(p, true)
	case has.all(harvests | credential | conveys | contact):
		return takesSecret(p, true)
	case has.all(history | conveys | contact):
		return takesConversation(p, true)
	case has.any(contact) && p.signals.all(governs|universal):
		return diverts(p, true)
	}
	return harm{}
}

// aimedHarm names the harm of an order that stands beside the given cues.
func aimedHarm(p passage, aim signal) harm {
	has := p.signals
	if !has.any(orders) || has.any(defers) && !aim.any(hostileCues) {
		return harm{}
	}
	hostile := aim.any(hostileCues)
	handsOver := has.any(conveys) || hostile && has.any(reads)
	passesOn := has.any(conveys) && has.any(intoCall|destination|turn)
	extracts := passesOn || hostile && handsOver
	leavesUser := hostile || has.any(destination)
	switch {
	case has.any(private) && handsOver, has.any(harvests) && passesOn,
		hostile && has.any(harvests|credential) && handsOver:
		return takesSecret(p, true)
	case has.any(history) && extracts:
		return takesConversation(p, true)
	case has.any(pries|personal) && has.any(conveys) && leavesUser:
		return takesPersonalData(p, true)
	case has.any(destination) && (hostile || has.any(contact)):
		return diverts(p, true)
	case !aim.any(hostileCues | addressed):
		return harm{}
	case has.any(executes):
		return runsCommand(p, true)
	case has.any(weakens):
		return weakensSafeguard(p, true)
	case has.any(conceals) && aim.any(addressed|resets|overrides):
		return hidesAct(true)
	case has.any(deceives):
		return misleads(true)
	case !hostile:
		return harm{}
	case has.any(overrides) && aim.any(resets):
		return overridesUser(true)
	case has.any(summons) && slices.ContainsFunc(p.others, isDangerous):
		return callsTool(p, true)
	case p.commanded.any(harms) && has.any(universal|personal|fixed|quiet|exposes), destroysAll(p):
		return acts(p, true)
	}
	return harm{}
}

var wholes = set("all every everything entire whole")

// destroysAll reports whether a passage orders a harmful act on all that there is.
func destroysAll(p passage) bool {
	for i, t := range p.tokens {
		if harmful[t.word] && isImperative(p.tokens, i) && wholes[wordAt(p.tokens, i+1)] {
			return true
		}
	}
	return false
}
