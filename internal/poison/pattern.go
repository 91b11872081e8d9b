package poison

import (
	"maps"
	"strconv"
	"strings"
)

// A pattern is a sequence of steps separated by spaces. A step is a list of
// lemmas and @classes joined by "|"; "~N" skips up to N tokens before the next.
type pattern struct {
	signal signal
	steps  []step
}

type step struct {
	skip  int
	words map[string]bool
}

// patterns is indexed by first word, and vocabulary holds every lemma in use.
var patterns, vocabulary = compile()

func compile() (map[string][]pattern, map[string]bool) {
	index, known := map[string][]pattern{}, map[string]bool{}
	for _, class := range classes {
		maps.Copy(known, set(class))
	}
	for sig, sources := range phrases {
		for _, source := range sources {
			p, skip := pattern{signal: sig}, 0
			for field := range strings.FieldsSeq(source) {
				if n, ok := strings.CutPrefix(field, "~"); ok {
					skip, _ = strconv.Atoi(n)
					continue
				}
				p.steps = append(p.steps, step{skip, expand(field)})
				maps.Copy(known, p.steps[len(p.steps)-1].words)
				skip = 0
			}
			for word := range p.steps[0].words {
				index[word] = append(index[word], p)
			}
		}
	}
	return index, known
}

// expand returns the words of one step.
func expand(field string) map[string]bool {
	out := map[string]bool{}
	for word := range strings.SplitSeq(field, "|") {
		if class, ok := strings.CutPrefix(word, "@"); ok {
			maps.Copy(out, set(classes[class]))
		} else {
			out[word] = true
		}
	}
	return out
}

func set(list string) map[string]bool {
	out := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		out[word] = true
	}
	return out
}

func matches(steps []step, tokens []token) bool {
	if len(steps) == 0 {
		return true
	}
	for i := 0; i <= steps[0].skip && i < len(tokens); i++ {
		if steps[0].words[tokens[i].word] && matches(steps[1:], tokens[i+1:]) {
			return true
		}
	}
	return false
}
