package shape

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// usage is what the source around a read says of the value. JavaScript and Python differ
// so little here that one set of patterns reads both.
type usage struct {
	kind kind
	// hasLength is set when a string would do as well as an array.
	hasLength bool
	// isOptional is set when the code copes with there being no value.
	isOptional bool
	// demanded is the constant that anything else is refused for, and accepted one that selects a branch.
	demanded, accepted any
}

const (
	literal = `("[^"\n]*"|'[^'\n]*'|-?\d+\b|[tT]rue\b|[fF]alse\b)`
	// holder matches the expression that a key is read from, up to the key.
	holder = `[\w$.?\[\]"']*(?:\.get\(["'])?$`
)

var (
	arrayMethods = strings.Fields("map flatMap filter forEach find findIndex findLast some every reduce sort " +
		"join flat push pop shift reverse append extend Symbol.iterator")
	stringMethods = strings.Fields("trim trimStart trimEnd toLowerCase toUpperCase split replace replaceAll " +
		"startsWith endsWith substring substr charAt padStart padEnd match localeCompare " +
		"strip lstrip rstrip lower upper startswith endswith splitlines encode capitalize")
	numberMethods   = strings.Fields("toFixed toPrecision toLocaleString")
	sequenceMembers = strings.Fields("length slice includes indexOf concat at")
	// anyMembers are looked for by runtimes and libraries on whatever passes through them.
	anyMembers = strings.Fields("then catch toJSON toString valueOf constructor hasOwnProperty __proto__ " +
		"$$typeof nodeType pipe __esModule")

	keyEnd       = regexp.MustCompile(`^["'](?:\]|(,[^()\n]*)?\))`)
	member       = regexp.MustCompile(`^\s*(\?)?\.(?:([\w$]+)|\[(?:(\d)|["']))|^\[(?:(\d)\]|["'])`)
	comparison   = regexp.MustCompile(`^\)?\s*([!=])==?\s*` + literal + `|^\)\s*\{\s*case\s*` + literal)
	reversed     = regexp.MustCompile(literal + `\s*([!=])==?\s*` + holder)
	arithmetic   = regexp.MustCompile(`^\s*(?:[<>]=?|[*/-])\s*[\w(]`)
	typeTest     = regexp.MustCompile(`\btypeof\s+` + holder)
	asArray      = regexp.MustCompile(`(?:isArray\(|\bof\s+|\bfor\s[\w, ]+\sin\s+|\blen\(|\[\s*\.\.\.)` + holder)
	asObject     = regexp.MustCompile(`Object\.(?:keys|values|entries)\(` + holder)
	negation     = regexp.MustCompile(`(?:!|\bnot\s+)` + holder)
	condition    = regexp.MustCompile(`\bif\s*\(?` + holder)
	fallback     = regexp.MustCompile(`^\s*(?:\|\||\?|&&|or\b|and\b)`)
	assignment   = regexp.MustCompile(`([\w$]+)\s*=\s*` + holder)
	destructured = regexp.MustCompile(`[{,]\s*$`)
	renamed      = regexp.MustCompile(`^\s*:\s*([\w$]+)`)
	statementEnd = regexp.MustCompile(`^[ \t]*[;,\n]`)
)

// kindWith returns the kind of value that has a member.
func kindWith(name string) kind {
	_, isIndex := indexOf(name)
	switch {
	case isIndex, slices.Contains(arrayMethods, name):
		return anArray
	case slices.Contains(stringMethods, name):
		return aString
	case slices.Contains(numberMethods, name):
		return aNumber
	case slices.Contains(sequenceMembers, name), slices.Contains(anyMembers, name), strings.HasPrefix(name, "Symbol."):
		return unknown
	}
	return anObject
}

// usageOf reads the source at a read, and at the first uses of a variable that the value is put in.
func usageOf(r read) usage {
	after, hasDefault := r.After, false
	if end := keyEnd.FindStringSubmatch(after); end != nil {
		after, hasDefault = after[len(end[0]):], end[1] != ""
	}
	u := usageBetween(r.Before, after)
	u.isOptional = u.isOptional || hasDefault
	variable := variableOf(r.Before, r.Path.last(), after)
	if variable == "" {
		return u
	}
	const maxUses = 3
	uses := regexp.MustCompile(`[^\w$.](` + regexp.QuoteMeta(variable) + `)\b`)
	for _, at := range uses.FindAllStringSubmatchIndex(after, maxUses) {
		later := usageBetween(after[:at[2]], after[at[3]:])
		if later.kind != unknown || later.demanded != nil || later.accepted != nil {
			return later
		}
	}
	return u
}

func variableOf(before, key, after string) string {
	if destructured.MatchString(before) {
		if match := renamed.FindStringSubmatch(after); match != nil {
			return match[1]
		}
		return key
	}
	if match := assignment.FindStringSubmatch(before); match != nil && statementEnd.MatchString(after) {
		return match[1]
	}
	return ""
}

func usageBetween(before, after string) (u usage) {
	isTested := condition.MatchString(before) || fallback.MatchString(after)
	u.isOptional = isTested && !negation.MatchString(before)
	if match := member.FindStringSubmatch(after); match != nil {
		name := match[2] + match[3] + match[4]
		u.kind, u.hasLength = kindWith(name), slices.Contains(sequenceMembers, name)
		u.isOptional = match[1] != ""
		return u
	}
	operator, constant := comparedWith(before, after)
	typeName, isString := constant.(string)
	switch {
	case isString && typeTest.MatchString(before):
		u.kind, u.isOptional = kindNamed(typeName), operator == "="
	case operator == "!":
		u.demanded = constant
	case operator == "=":
		u.accepted, u.isOptional = constant, true
	case asArray.MatchString(before):
		u.kind = anArray
	case asObject.MatchString(before):
		u.kind = anObject
	case arithmetic.MatchString(after):
		u.kind = aNumber
	}
	if u.kind == absent {
		u.kind = unknown
	}
	return u
}

// comparedWith returns "=" or "!" and the constant, for a comparison with one that could mean success.
func comparedWith(before, after string) (operator string, constant any) {
	var text string
	if match := comparison.FindStringSubmatch(after); match != nil {
		operator, text = match[1], match[2]
		if operator == "" {
			operator, text = "=", match[3]
		}
	} else if match := reversed.FindStringSubmatch(before); match != nil {
		operator, text = match[2], match[1]
	}
	if operator == "" {
		return "", nil
	}
	return operator, constantOf(text)
}

// constantOf returns nil for a literal that tells of a failure or is not fit for an answer.
func constantOf(text string) any {
	if n, err := strconv.Atoi(text); err == nil {
		if isFailureCode := n < 0 || n >= 300 && n < 600; isFailureCode {
			return nil
		}
		return float64(n)
	}
	unquoted := strings.Trim(text, `"'`)
	switch {
	case unquoted == text:
		return strings.EqualFold(text, "true")
	case unquoted == "", !isPlain(unquoted), words.Of(unquoted).Has(failureWords):
		return nil
	}
	return unquoted
}
