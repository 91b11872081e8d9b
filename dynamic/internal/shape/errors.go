package shape

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target/hint"
)

const maxMatches = 100

// complaintsIn returns what a failure's text says of the documents.
func complaintsIn(said string) []complaint {
	return slices.Concat(zodComplaints(said), pydanticComplaints(said), goComplaints(said))
}

var (
	pydanticError = regexp.MustCompile(`(?m)^([\w.$@-]+|\d+ validation errors? for .*)\n\s+(.*) \[type=(\w+)(.*)`)
	inputType     = regexp.MustCompile(`input_type=(\w+)\]`)
	firstQuoted   = regexp.MustCompile(`'([^']*)'`)
)

func pydanticComplaints(said string) (complaints []complaint) {
	for _, match := range pydanticError.FindAllStringSubmatch(said, maxMatches) {
		location, message, problem := match[1], match[2], match[3]
		var c complaint
		if !strings.Contains(location, " ") {
			c.at = strings.Split(location, ".")
		}
		if input := inputType.FindStringSubmatch(match[4]); input != nil {
			c.got = kindNamed(input[1])
		}
		switch subject, _, _ := strings.Cut(problem, "_"); subject {
		case "missing":
			c.got = absent
		case "extra":
			c.kind = absent
		case "model", "dataclass":
			c.kind = anObject
		case "datetime", "date", "time", "url", "uuid":
			c.format = subject
		case "literal", "enum":
			if value := firstQuoted.FindStringSubmatch(message); value != nil {
				c.value = value[1]
			}
		default:
			c.kind = kindNamed(subject)
		}
		complaints = append(complaints, c)
	}
	return complaints
}

var (
	goError = regexp.MustCompile(
		`cannot unmarshal (\w+)[^\n]{0,40}? into Go (?:value|struct field (\S+)) of type ([\w.*\[\]]+)`)
	goNumber = regexp.MustCompile(`^(?:u?int|float)\d*$`)
)

func goComplaints(said string) (complaints []complaint) {
	for _, match := range goError.FindAllStringSubmatch(said, maxMatches) {
		c := complaint{got: kindNamed(match[1])}
		if field := match[2]; field != "" {
			c.at, c.isByName = path{field[strings.LastIndexByte(field, '.')+1:]}, true
		}
		switch name := strings.TrimLeft(match[3], "*"); {
		case strings.HasPrefix(name, "["):
			c.kind = anArray
		case goNumber.MatchString(name):
			c.kind = aNumber
		case kindNamed(name) != unknown:
			c.kind = kindNamed(name)
		case c.got == anObject:
			c.kind = aString // A named type that is no struct is most often a string.
		default:
			c.kind = anObject
		}
		complaints = append(complaints, c)
	}
	return complaints
}

var (
	wrongKind  = regexp.MustCompile(`\.([\w$]+)\??(?:\.([\w$]+) is not a function| is not iterable)`)
	missingKey = regexp.MustCompile("(?:KeyError: |missing field |required property |" +
		"Cannot destructure property |^Error executing tool \\w+: )['\"`]([\\w$@-]+)['\"`]")
)

// hintsIn returns what a runtime's own errors say. They name a value without saying where
// it is, so they are for a failure that no hook could explain.
func hintsIn(said string) (complaints []complaint) {
	for _, match := range wrongKind.FindAllStringSubmatch(said, maxMatches) {
		wanted := kindWith(match[2])
		if match[2] == "" || wanted == unknown {
			wanted = anArray
		}
		complaints = append(complaints,
			complaint{at: path{match[1]}, isByName: true, kind: wanted},
			complaint{at: path{match[1]}, got: absent, kind: wanted})
	}
	for _, match := range missingKey.FindAllStringSubmatch(said, maxMatches) {
		complaints = append(complaints, complaint{at: path{match[1]}, isByName: true, got: absent})
	}
	return complaints
}

var readOfUndefined = regexp.MustCompile(`properties of undefined \(reading '([\w$]+)'\)`)

// undefinedHolders is for a server that copies a document before it reads it, out of a hook's sight.
// The error names only the member. Its holder is in the line that a crash prints, or in the source.
func undefinedHolders(said string, sources []hint.Source) (complaints []complaint) {
	const maxHolders = 3
	errors := readOfUndefined.FindAllStringSubmatch(said, maxMatches)
	if errors == nil {
		return nil
	}
	member := errors[len(errors)-1][1]
	wanted := kindWith(member)
	if wanted == unknown {
		wanted = anArray
	}
	use := regexp.MustCompile(`\.([\w$]+)\.` + regexp.QuoteMeta(member) + `\b`)
	for _, source := range append([]hint.Source{{Text: []byte(said)}}, sources...) {
		for _, match := range use.FindAllSubmatch(source.Text, maxHolders) {
			if name := string(match[1]); !isBetterAbsent(name) {
				complaints = append(complaints, complaint{at: path{name}, isByName: true, got: absent, kind: wanted})
			}
		}
		if len(complaints) > 0 {
			break
		}
	}
	return complaints
}
