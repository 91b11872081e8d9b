package shape

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// issue is one of zod's, in version 3 or 4.
type issue struct {
	Code, Message, Format string
	Path                  []any
	Expected, Validation  any
	Options, Values       []any
	Keys                  []string
	Minimum               float64
	// UnionErrors and Errors hold the issues of each alternative. Only the latter's paths are relative.
	UnionErrors []struct{ Issues []issue }
	Errors      [][]issue
}

var (
	issueList     = regexp.MustCompile(`\[\s*\{\s*"(?:code|expected|received|validation|origin|format|message|path)"`)
	receivedKind  = regexp.MustCompile(`received (\w+)$`)
	firstOfValues = regexp.MustCompile(`^'([^']*)'`)
)

// zodComplaints reads the first list of issues in a text.
func zodComplaints(text string) []complaint {
	start := issueList.FindStringIndex(text)
	if start == nil {
		return nil
	}
	var issues []issue
	// A field of another type is passed over, and the rest is still of use.
	_ = json.NewDecoder(strings.NewReader(text[start[0]:])).Decode(&issues)
	return complaintsOf(issues, nil)
}

func complaintsOf(issues []issue, under path) (complaints []complaint) {
	for _, i := range issues {
		if i.Path == nil {
			continue // It is a list of something else.
		}
		at := slices.Clip(under)
		for _, key := range i.Path {
			at = append(at, fmt.Sprint(key))
		}
		var alternatives [][]complaint
		for _, alternative := range i.UnionErrors {
			alternatives = append(alternatives, complaintsOf(alternative.Issues, under))
		}
		for _, alternative := range i.Errors {
			alternatives = append(alternatives, complaintsOf(alternative, at))
		}
		if len(alternatives) == 0 {
			complaints = append(complaints, i.complaint(at))
			continue
		}
		nearest := slices.MinFunc(alternatives, func(a, b []complaint) int { return cmp.Compare(len(a), len(b)) })
		complaints = append(complaints, nearest...)
	}
	return complaints
}

func (i issue) complaint(at path) complaint {
	c := complaint{at: at}
	if match := receivedKind.FindStringSubmatch(i.Message); match != nil {
		c.got = kindNamed(match[1])
	} else if i.Message == "Required" {
		c.got = absent
	}
	expected, _ := i.Expected.(string)
	validation, _ := i.Validation.(string)
	switch values := slices.Concat(i.Options, i.Values); {
	case len(values) > 0:
		c.value = scalarOnly(values[0])
	case i.Code == "invalid_literal":
		c.value = scalarOnly(i.Expected)
	case firstOfValues.MatchString(expected):
		c.value = firstOfValues.FindStringSubmatch(expected)[1]
	case i.Code == "unrecognized_keys":
		c.unwanted, c.got = i.Keys, anObject
	case i.Code == "too_small":
		c.atLeast = i.Minimum
	case expected == "never":
		c.kind = absent
	default:
		c.kind, c.format = kindNamed(expected), cmp.Or(validation, i.Format)
	}
	return c
}

func scalarOnly(value any) any {
	if k := kindOf(value); k == anArray || k == anObject {
		return nil
	}
	return value
}
