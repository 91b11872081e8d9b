package secrets

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// This file finds the credentials inside a longer text: a URL, a driver's
// connection string, a header, a command line or JSON.

// URLPassword is the name of a password that stands beside a user in an address.
const URLPassword = "URL_PASSWORD"

// Span is a credential's place in a text, and a variable's name for it.
type Span struct {
	Start, End int
	Name       string
}

var (
	// optionName matches what may precede a value that is JSON.
	optionName = regexp.MustCompile(`^[\w.-]*=?\s*$`)
	standIns   = regexp.MustCompile(`^\$\{[\w:.-]+\}$`)
)

func isStandIn(value string) bool {
	return standIns.MatchString(value) && !strings.Contains(value, ":-")
}

// Replace replaces each credential that a text holds by what standIn makes of it.
func Replace(text string, standIn func(name, value string) string) string {
	start := strings.IndexAny(text, "{[")
	isValue := start == 0 || start > 0 && optionName.MatchString(text[:start])
	if !isValue || !json.Valid([]byte(text[start:])) {
		return replace(text, Embedded(text), standIn)
	}
	document, _ := hujson.Parse([]byte(text[start:])) // It is valid.
	replaceInJSON(&document, text[:start], standIn)
	return text[:start] + document.String()
}

// Embedded finds the credentials in a text, in order. Those that overlap are joined, so that no part is left.
func Embedded(text string) (joined []Span) {
	spans := slices.Concat(addressPasswords(text), labelledValues(text), optionValues(text))
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.Start < joined[last].End {
			joined[last].End = max(joined[last].End, s.End)
		} else if s.End > s.Start {
			joined = append(joined, s)
		}
	}
	return joined
}

func replace(text string, spans []Span, standIn func(name, value string) string) string {
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if value := text[s.Start:s.End]; value != "" && !isStandIn(value) {
			out.WriteString(text[done:s.Start] + standIn(s.Name, value))
			done = s.End
		}
	}
	return out.String() + text[done:]
}

// AuthScheme returns the word, such as "Bearer ", that a header's value starts with, if it has one.
func AuthScheme(value string) string { return authScheme.FindString(value) }

// PasswordIn returns the password of a value that is a URL.
func PasswordIn(value string) string {
	u, err := url.Parse(value)
	if err != nil {
		return ""
	}
	password, _ := u.User.Password()
	return password
}

// replaceInJSON works on a value that lies under the key label.
func replaceInJSON(v *hujson.Value, label string, standIn func(name, value string) string) {
	switch value := v.Value.(type) {
	case *hujson.Object:
		for i := range value.Members {
			key := value.Members[i].Name.Value.(hujson.Literal).String()
			if words.Of(label).Ends(RecordWords) {
				key = label // A record of credentials has keys that say whose they are.
			}
			replaceInJSON(&value.Members[i].Value, key, standIn)
		}
	case *hujson.Array:
		texts := make([]string, len(value.Elements))
		for i, element := range value.Elements {
			if literal, ok := element.Value.(hujson.Literal); ok {
				texts[i] = literal.String()
			}
		}
		for i := range value.Elements {
			if s, ok := optionValue(texts, i); ok {
				value.Elements[i].Value = hujson.String(replace(texts[i], []Span{s}, standIn))
			} else {
				replaceInJSON(&value.Elements[i], label, standIn)
			}
		}
	case hujson.Literal:
		text := value.String()
		var replaced string
		if isSwitch := value.Kind() != '"' && value.Kind() != '0'; !isSwitch && Names(label, text) {
			scheme := authScheme.FindString(text)
			replaced = replace(text, []Span{{len(scheme), len(text), credentialName(label)}}, standIn)
		} else {
			replaced = Replace(text, standIn)
		}
		if replaced != text {
			v.Value = hujson.String(replaced)
		}
	}
}

// addresses match the ways to put a password before a host. The first group is the password.
var addresses = []*regexp.Regexp{
	// A port and a path may be followed by an @ that is no part of a login.
	regexp.MustCompile(`://[^:/\s]*:(?:\d+/\S*|(\S*)@)`),
	regexp.MustCompile(`https?://([^:/@\s]+)@`),
	// Go's MySQL driver takes user:password@tcp(host)/name, and others take a bare host.
	regexp.MustCompile(`(?:^|[\s="'])[\w.@-]+:([^/\s].*)@(?:\w+\(|/)`),
	regexp.MustCompile(`(?:^|[\s="'])(?:(?:npm|jsr|mailto):\S*|[\w.-]+:([^/@\s]\S*)@[\w\[])`),
	// Oracle's drivers take user/password@host.
	regexp.MustCompile(`(?:thin|oci):\w+/(\S+)@`),
	regexp.MustCompile(`(?:^|[\s="'])\w+/(\S+)@(?://|\(|[\w.-]+[:/]\w)`),
}

func addressPasswords(text string) (found []Span) {
	for _, address := range addresses {
		for _, m := range address.FindAllStringSubmatchIndex(text, -1) {
			if m[2] >= 0 {
				found = append(found, Span{m[2], m[3], URLPassword})
			}
		}
	}
	return found
}

var (
	label      = regexp.MustCompile(`(?i)([\w.-]+)["']?[ \t]*([:=])[ \t]*|\bbearer[ \t]+`)
	authScheme = regexp.MustCompile(`(?i)^(bearer|basic|token) `)
	// enclosed matches a value in quotes, or in ODBC's braces.
	enclosed = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.|"")*"|'(?:[^'\\]|\\.|'')*'|\{(?:[^}]|\}\})*\})`)
	// These match what follows a bare value, in each kind of text.
	afterParameter = regexp.MustCompile(`&[\w.-]+=|$`)
	afterPair      = regexp.MustCompile(`;\s*[\w ]+=|;?$`)
	afterItem      = regexp.MustCompile(`,\w+=|\s|$`)
	afterHeader    = regexp.MustCompile(`\r?\n|["']?$|["']\s`)
	afterWord      = regexp.MustCompile(`\s|$`)
	pairs          = regexp.MustCompile(`=[^;]*;\s*[\w ]+=`)
)

// labelledValues finds the values that follow a credential's name.
func labelledValues(text string) (found []Span) {
	isPairs, done := pairs.MatchString(text), 0
	for _, m := range label.FindAllStringSubmatchIndex(text, -1) {
		name, separator, start := "token", "", m[1]
		if m[2] >= 0 {
			name, separator = text[m[2]:m[3]], text[m[4]:m[5]]
		}
		before, rest := text[:m[0]], text[start:]
		isReference := strings.HasSuffix(before, "${") && !strings.HasPrefix(rest, "-")
		isUserOrScheme := separator == ":" && (strings.HasSuffix(before, "/") || strings.HasPrefix(rest, "//"))
		isNoLabel := isReference || isUserOrScheme
		if m[0] < done || isNoLabel || !Names(name, "") {
			continue
		}
		after := afterWord
		switch {
		case separator == ":":
			after = afterHeader
		case strings.HasSuffix(before, "?"), strings.HasSuffix(before, "&"):
			after = afterParameter
		case isPairs, strings.HasSuffix(before, ";"):
			after = afterPair
		case strings.HasSuffix(before, ","):
			after = afterItem
		}
		s := Span{start, start + after.FindStringIndex(rest)[0], credentialName(name)}
		if quoted := enclosed.FindString(rest); quoted != "" {
			s.Start, s.End = start+1, start+len(quoted)-1
		}
		s.Start += len(authScheme.FindString(text[s.Start:s.End]))
		if Names(name, text[s.Start:s.End]) {
			found, done = append(found, s), s.End
		}
	}
	return found
}

var shellWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)

// optionValues finds the credentials in a whole command line.
func optionValues(line string) (found []Span) {
	const longestCommand = 4 << 10 // Each option is judged beside all the others.
	line = line[:min(len(line), longestCommand)]
	args, places := shellWord.FindAllString(line, -1), shellWord.FindAllStringIndex(line, -1)
	for i, arg := range args {
		quote := arg[0]
		opensQuote := quote == '"' || quote == '\''
		if opensQuote && len(arg) > 2 && arg[len(arg)-1] == quote {
			args[i], places[i][0] = arg[1:len(arg)-1], places[i][0]+1
		}
	}
	for i := 0; i < len(args) && len(args) > 1; i++ {
		if s, ok := optionValue(args, i); ok {
			found = append(found, Span{places[i][0] + s.Start, places[i][0] + s.End, s.Name})
		}
	}
	return found
}
