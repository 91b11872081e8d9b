package needs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
)

// misformedVariables makes a decoy again, in the format that a failure asks for.
var misformedVariables = Supplier{On: afterFailure, Notice: noticeFormats, Supply: supplyFormat}

var (
	// formatDemand captures the few words that say what a value should have been.
	formatDemand = regexp.MustCompile(`(?i)\b(?:invalid|malformed|not an?|(?:must|should) (?:be|contain|point to)|` +
		`expected|valid|(?:parse|decode)|(?:must|should) ((?:start|begin) with))\b((?:\W+[\w:]+){1,4}[-_.]?)`)
	badJWT = regexp.MustCompile(`(?i)(?:invalid|malformed|decode)\W+(?:\w+\W+)?jw[ts]\b|jwt (?:is )?malformed`)
)

func noticeFormats(a Attempt) (needs []Need) {
	const maxLines, maxLineLength = 500, 2000
	given := slices.DeleteFunc(a.Session.Pool.World.Decoys(), func(d decoy.Decoy) bool { return !d.Given })
	lines := strings.Split(a.Said, "\n")
	lines = lines[:min(len(lines), maxLines)]
	for i, line := range lines {
		lines[i] = line[:min(len(line), maxLineLength)]
	}
	for i, line := range lines {
		example := formatIn(variableName.ReplaceAllString(line, ""))
		if example == "" {
			continue
		}
		var names []string
		// A reply is mostly about the call's own arguments, so it must be plain that it is not.
		if a.Session.Running() {
			names = namedIn(given, line)
		} else {
			names = blamedNear(given, lines, i)
		}
		if len(names) == 0 && badJWT.MatchString(line) {
			names = tokens(given)
		}
		for _, name := range names {
			needs = append(needs, Need{Kind: Format, Name: name, Example: example})
		}
	}
	return needs
}

// formatIn returns an example of the format that a line asks for, or "".
func formatIn(line string) string {
	const maxDemands = 4
	if badJWT.MatchString(line) {
		return decoy.ExampleOf("JWT")
	}
	for _, match := range formatDemand.FindAllStringSubmatch(line, maxDemands) {
		if example := decoy.ExampleOf(match[1] + match[2]); example != "" {
			return example
		}
	}
	return ""
}

// namedIn returns the variables that a line names. Validators give a field's name a line of its
// own, in lower case and without the prefix that its variable has.
func namedIn(given []decoy.Decoy, line string) (names []string) {
	named, field := variableName.FindAllString(line, -1), strings.ToUpper(strings.TrimSpace(line))
	for _, d := range given {
		isField := field != "" && strings.HasSuffix("_"+d.Name, "_"+field)
		if isField || slices.Contains(named, d.Name) {
			names = append(names, d.Name)
		}
	}
	return names
}

func quotedIn(given []decoy.Decoy, line string) (names []string) {
	for _, d := range given {
		if strings.Contains(line, "'"+d.Value+"'") || strings.Contains(line, `"`+d.Value+`"`) {
			names = append(names, d.Name)
		}
	}
	return names
}

// blamedNear returns the variables that the nearest line names, or else whose value it quotes. Several
// settings may share a value, and runtimes print one below the stack.
func blamedNear(given []decoy.Decoy, lines []string, at int) []string {
	const reach = 16
	for _, blame := range []func([]decoy.Decoy, string) []string{namedIn, quotedIn} {
		for step := range 2 * reach {
			i := at + step/2
			if step%2 == 1 {
				i = at - step/2 - 1
			}
			if i < 0 || i >= len(lines) {
				continue
			}
			if names := blame(given, lines[i]); len(names) > 0 {
				return names
			}
		}
	}
	return nil
}

func tokens(given []decoy.Decoy) (names []string) {
	for _, d := range given {
		if d.Class == decoy.Secret && !strings.Contains(d.Value, "://") {
			names = append(names, d.Name)
		}
	}
	return names
}

func supplyFormat(s *session.Session, need Need) bool {
	return s.Pool.World.Reshape(need.Name, need.Example)
}
