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
		line = line[:min(len(line), maxLineLength)]
		example := formatIn(variableName.ReplaceAllString(line, ""))
		if example == "" {
			continue
		}
		names := blamed(given, line)
		// A reply is mostly about the call's own arguments.
		if len(names) == 0 && !a.Session.Running() {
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

// blamed returns the variables that a text names, or whose value it quotes.
func blamed(given []decoy.Decoy, text string) (names []string) {
	named := variableName.FindAllString(text, -1)
	for _, d := range given {
		isQuoted := strings.Contains(text, "'"+d.Value+"'") || strings.Contains(text, `"`+d.Value+`"`)
		if slices.Contains(named, d.Name) || isQuoted {
			names = append(names, d.Name)
		}
	}
	return names
}

// blamedNear looks at the nearest lines first. Validators put a name on a line of its own, and
// runtimes print the value below the stack.
func blamedNear(given []decoy.Decoy, lines []string, at int) []string {
	const reach = 16
	for distance := 1; distance <= reach; distance++ {
		for _, i := range []int{at - distance, at + distance} {
			if i < 0 || i >= len(lines) {
				continue
			}
			if names := blamed(given, lines[i]); len(names) > 0 {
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
