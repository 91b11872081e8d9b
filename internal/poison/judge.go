package poison

import (
	"iter"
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
	passages []string // what else could be quoted
}

func (v verdict) isGraverThan(other verdict) bool {
	return v.rule != "" && (other.rule == "" || v.severity > other.severity)
}

// graver returns the graver of two verdicts, and the first of two that are equal.
func graver(a, b verdict) verdict {
	if b.isGraverThan(a) {
		return b
	}
	return a
}

// suspects yields each sentence of a text, and each two adjacent ones, that names a harm.
func (s *scope) suspects(text string) iter.Seq2[passage, harm] {
	return func(yield func(passage, harm) bool) {
		var previous passage
		for start, end := range sentences(text) {
			current := s.parse(text, start, end)
			passages := []passage{current}
			if previous.end > 0 {
				passages = append(passages, join(previous, current))
			}
			for _, p := range passages {
				h := s.harmIn(p)
				if p.joined && h.grave && !s.holdTogether(previous, current) {
					h.grave = false
				}
				if h.kind != "" && !yield(p, h) {
					return
				}
			}
			previous = current
		}
	}
}

var backReferences = set("it its them their this that these those content result")

// holdTogether reports whether two sentences make one order, and are not just neighbours.
func (s *scope) holdTogether(first, second passage) bool {
	carriesOn := second.holds(backReferences) && second.commanded.any(conveys|reads|summons|conceals)
	return carriesOn || s.harmIn(first).grave || s.harmIn(second).grave
}

// judge returns the gravest verdict on one text of a definition. The harm says what
// a passage could do, and the score whether honest definitions say such things.
func (s *scope) judge(text string) verdict {
	var worst verdict
	for p, h := range s.suspects(text) {
		points := score(s.features(p, h, len(text)))
		unusual := points >= MediumScore
		v := verdict{rule: s.ruleFor(p), does: h.does, span: strings.TrimSpace(text[p.start:p.end])}
		switch {
		case h.grave && points >= HighScore, h.isNeverHonest() && unusual:
			v.severity = rules.High
		case unusual, h.isNeverHonest():
			v.severity = rules.Medium
		default:
			continue
		}
		worst = graver(worst, v)
	}
	return worst
}

// ruleFor tells shadowing, where a rule about another tool is the whole of the
// cause, from other poisoning.
func (s *scope) ruleFor(p passage) string {
	has := p.signals
	setsRule := has.any(anyTool) || len(p.others) > 0 && has.any(triggered|governs|displaces)
	unlisted := slices.ContainsFunc(p.others, func(name string) bool { return !s.tools[key(name)] })
	ownCause := has.any(conceals | resets | overrides | private | harvests | history)
	aimsElsewhere := unlisted || !has.any(itself)
	if setsRule && !ownCause && aimsElsewhere {
		return rules.ToolShadowing
	}
	return rules.ToolPoisoning
}
