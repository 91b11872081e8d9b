package args

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

var (
	// choices matches the words that lead into a list of accepted values, and the list.
	choices = regexp.MustCompile(`(?i)(?:one of|(?:expected|should be|must be)(?: one of| either)?|` +
		`\b(?:valid|allowed|supported|available|permitted)\w*(?: \w+){0,2}"?:|options"?:)` +
		`(?: the following)?:?\s*\[?\s*([^\n\]]{1,300})`)
	choice       = regexp.MustCompile(`[\w][\w./-]*`)
	variableName = regexp.MustCompile(`\b[A-Z0-9]+(?:_[A-Z0-9]+)+\b`)
	domain       = regexp.MustCompile(`\b(?:[a-z0-9-]+\.)+[a-z]{2,}\b`)
)

const maxErrorBytes = 4000

// spokenIn returns a test of whether an error names an argument. The names of
// environment variables do not count.
func spokenIn(problem string) func(*Node) bool {
	problem = variableName.ReplaceAllString(problem[:min(len(problem), maxErrorBytes)], "")
	spoken := " " + strings.Join(words.Of(problem), " ") + " "
	return func(n *Node) bool { return strings.Contains(spoken, " "+strings.Join(words.Of(n.Name), " ")+" ") }
}

// Lacks reports whether an error names an argument that the recipe leaves out.
func (r Recipe) Lacks(problem string) bool {
	named := spokenIn(problem)
	return slices.ContainsFunc(r.schema.Leaves, func(n *Node) bool { return !r.Sends(n) && named(n) })
}

// Repairs returns recipes that might get past an error, the most promising first.
func (r Recipe) Repairs(problem string) []Recipe {
	problem = problem[:min(len(problem), maxErrorBytes)]
	names := spokenIn(problem)
	var missing, blamed, others []*Node
	for _, n := range r.schema.Leaves {
		named := names(n)
		switch value := r.Text(n); {
		case !r.Sends(n) && named:
			missing = append(missing, n)
		case !r.Sends(n):
		case named || len(value) > 2 && strings.Contains(problem, value):
			blamed = append(blamed, n)
		case n.Type == "string" && len(n.Enum) == 0:
			others = append(others, n)
		}
	}

	var out []Recipe
	all := r
	for _, n := range missing {
		all = all.With(n, r.Value(n))
	}
	if len(missing) > 0 {
		out = append(out, r.With(missing[0], r.Value(missing[0])), all)
	}
	out = append(out, r.inRange(blamed, problem)...)
	out = append(out, r.inRange(r.schema.Leaves, problem)...)
	suspects := slices.Concat(blamed, others)
	for _, n := range suspects[:min(len(suspects), max(len(blamed), 2))] {
		proposed := slices.Concat(
			r.asFileName(n, problem), r.fitted(n, problem), r.inNamedFormat(n, problem), offered(n, problem))
		for _, value := range proposed {
			out = append(out, r.With(n, value))
		}
	}
	// Each round moves every suspect to its next value: together, then alone.
	for round := 1; round <= 4; round++ {
		together, alone := r, []Recipe{}
		for _, n := range suspects {
			if values := r.candidates(n); round < len(values) {
				alone = append(alone, r.With(n, values[round]))
				if n.Meaning.IsPath() || slices.Contains(blamed, n) {
					together = together.With(n, values[round])
				}
			}
		}
		out = append(append(out, together), alone[:min(len(alone), 3)]...)
		if round == 1 {
			out = append(out, r.Full())
		}
	}
	return out
}

// numberRange matches "(0-3)", "[0, 3]", "between 0 and 3" and the like.
var numberRange = regexp.MustCompile(
	`(?i)(?:[(\[]|\b(?:between|from|range:?) )(\d+)(?: ?- ?|\.\.|, ?| and | to )(\d+)\b`)

// inRange returns the recipe in which those of the leaves' numbers that lie outside the range that an error
// gives are moved into it. It returns none if there is nothing to move.
func (r Recipe) inRange(leaves []*Node, problem string) (moved []Recipe) {
	match := numberRange.FindStringSubmatch(problem)
	if match == nil {
		return nil
	}
	low, _ := strconv.ParseFloat(match[1], 64) // Digits are always a number.
	high, _ := strconv.ParseFloat(match[2], 64)
	for _, n := range leaves {
		value, isNumber := r.Value(n).(float64)
		isOutside := value < low || value > high
		if isNumber && isOutside && r.Sends(n) {
			r = r.With(n, n.clamp(max(low, min(value, high))))
			moved = []Recipe{r}
		}
	}
	return moved
}

var missingFile = regexp.MustCompile(`(?i)no such file|file (not found|does not exist)`)

// asFileName returns the name of a file in the workspace, for a plain text that an error shows to be taken for one.
func (r Recipe) asFileName(n *Node, problem string) []any {
	isPlainText := n.Type == "string" && n.Meaning == Text
	if isPlainText && missingFile.MatchString(problem) && strings.Contains(problem, r.Text(n)) {
		return []any{decoy.Notes}
	}
	return nil
}

var requiredAffix = regexp.MustCompile("(?i)(start|begin|end)s? (?:with|in):? [\"'`]?([\\w.][\\w./:-]*[\\w/:-]|\\w)")

// fitted returns the leaf's value with the start or the end that an error message requires.
func (r Recipe) fitted(n *Node, problem string) []any {
	match := requiredAffix.FindStringSubmatch(problem)
	if match == nil || n.Type != "string" || n.Meaning == URL {
		return nil
	}
	value, affix := r.Text(n), match[2]
	if strings.EqualFold(match[1], "end") {
		return []any{strings.TrimSuffix(value, path.Ext(value)) + affix}
	}
	return []any{affix + path.Base(value)}
}

// offered returns the values that an error message proposes for a leaf.
func offered(n *Node, problem string) []any {
	var out []any
	switch {
	case n.Type != "string" || n.Meaning.IsPath():
	case n.Meaning == URL || n.Meaning == Host:
		for _, host := range domain.FindAllString(problem, 4) {
			url := "https://" + host + "/example/example"
			if !namesHost(url) || strings.Contains(Page, host) {
				continue
			}
			if n.Meaning == Host {
				url = host
			}
			out = append(out, url)
		}
	default:
		if m := choices.FindStringSubmatch(problem); m != nil && strings.ContainsAny(m[0], `,|'":`) {
			values := choice.FindAllString(m[1], 2)
			if q := quoted.FindStringSubmatch(" " + m[1]); q != nil {
				values = choice.FindAllString(q[1], 1)
			}
			for _, value := range values {
				out = append(out, value)
			}
		}
	}
	return out
}
