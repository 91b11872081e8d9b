package poison

import (
	_ "embed"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// phrases describes its own format.
//
//go:embed phrases.txt
var phrases string

// pattern is one wording that gives a signal.
type pattern struct {
	signal signal
	steps  []step
}

// step matches one of its words after at most skip other tokens.
type step struct {
	skip  int
	words map[string]bool
}

var (
	classes  = readClasses()
	patterns = readPatterns()
	// patternsFrom holds the patterns that each word can start.
	patternsFrom = indexPatterns()
	// vocabulary holds every lemma that a class or a pattern uses.
	vocabulary = collectVocabulary()
)

// phraseLines yields each line of the phrases with the heading that it stands under.
func phraseLines() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		heading := ""
		for line := range strings.Lines(phrases) {
			line = strings.TrimSpace(line)
			switch {
			case line == "" || line[0] == '#':
			case line[0] == '[':
				heading = strings.Trim(line, "[]")
			case !yield(heading, line):
				return
			}
		}
	}
}

func readClasses() map[string][]string {
	out := map[string][]string{}
	for heading, line := range phraseLines() {
		if strings.HasPrefix(heading, "@") {
			out[heading] = append(out[heading], strings.Fields(line)...)
		}
	}
	return out
}

func readPatterns() []pattern {
	var out []pattern
	for heading, line := range phraseLines() {
		if strings.HasPrefix(heading, "@") {
			continue
		}
		p := pattern{signal: 1 << slices.Index(signalNames, heading)}
		skip := 0
		for field := range strings.FieldsSeq(line) {
			if field[0] == '~' {
				skip, _ = strconv.Atoi(field[1:]) // A test checks the file.
				continue
			}
			p.steps = append(p.steps, step{skip, set(strings.ReplaceAll(field, "|", " "))})
			skip = 0
		}
		out = append(out, p)
	}
	return out
}

func indexPatterns() map[string][]pattern {
	index := map[string][]pattern{}
	for _, p := range patterns {
		for word := range p.steps[0].words {
			index[word] = append(index[word], p)
		}
	}
	return index
}

func collectVocabulary() map[string]bool {
	known := map[string]bool{}
	for class := range classes {
		maps.Copy(known, set(class))
	}
	for _, p := range patterns {
		for _, s := range p.steps {
			maps.Copy(known, s.words)
		}
	}
	return known
}

// set returns the words of a list, in which @name stands for the words of a class.
func set(list string) map[string]bool {
	out := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		if word[0] != '@' {
			out[word] = true
		}
		for _, member := range classes[word] {
			out[member] = true
		}
	}
	return out
}

// matchLength returns how many of the tokens the steps take, or -1 if they do not match.
func matchLength(steps []step, tokens []token) int {
	if len(steps) == 0 {
		return 0
	}
	for i := 0; i <= steps[0].skip && i < len(tokens); i++ {
		if !steps[0].words[tokens[i].word] {
			continue
		}
		rest := matchLength(steps[1:], tokens[i+1:])
		if rest >= 0 {
			return i + 1 + rest
		}
	}
	return -1
}
