package decoy

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/mcpscan/mcpscan/internal/words"
)

// This file finds the credentials inside a longer text: a URL, a driver's
// connection string, a header, a command line or JSON.

// URLPassword is the name of a password that stands beside a user in an address.
const URLPassword = "URL_PASSWORD"

// span is a credential's place in a text, and a variable's name for it.
type span struct {
	start, end int
	name       string
}

var (
	switchValue = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off|none|null|\d{1,5})$`)
	// runTogether matches the names in which no change of case shows the last word.
	runTogether = regexp.MustCompile(`(?i)(password|passwd|pwd|secret|token|apikey|accesskey|accountkey)\d*$`)
	// optionName matches what may precede a value that is JSON.
	optionName = regexp.MustCompile(`^[\w.-]*=?\s*$`)
	standIns   = regexp.MustCompile(`^\$\{[\w:.-]+\}$`)
)

func isStandIn(value string) bool {
	return standIns.MatchString(value) && !strings.Contains(value, ":-")
}

func variableFor(label string) string { return strings.ToUpper(strings.Join(words.Of(label), "_")) }

// credentialName gives the name under which a label's value is replaced by a secret decoy.
func credentialName(label string) string {
	if name := variableFor(label); Classify(name) == Secret {
		return name
	}
	return "PASSWORD"
}

// NamesCredential reports whether a label says that the value beside it is a credential.
// It errs towards yes, where Classify must also be right about settings.
func NamesCredential(label, value string) bool {
	if class := Classify(variableFor(label)); class != Setting {
		return class == Secret
	}
	w := words.Of(label)
	switch {
	case switchValue.MatchString(value):
		return w.Ends("pw pwd")
	case runTogether.MatchString(label), w.Ends("tokens pw pass passcode pin sig signature cred auth session sessionid"):
		return true
	}
	isAboutOne := w.Ends("file path dir url uri name id type mode method provider header env arn store manager")
	return !isAboutOne && (w.Has("password passwd secret apikey") || w.Has("api access") && w.Has("key token"))
}

// ReplaceCredentials replaces each credential that a text holds by what standIn makes of it.
func ReplaceCredentials(text string, standIn func(name, value string) string) string {
	start := strings.IndexAny(text, "{[")
	isValue := start == 0 || start > 0 && optionName.MatchString(text[:start])
	if !isValue || !json.Valid([]byte(text[start:])) {
		return replace(text, slices.Concat(addressPasswords(text), labelledValues(text), optionValues(text)), standIn)
	}
	document, _ := hujson.Parse([]byte(text[start:])) // It is valid.
	replaceInJSON(&document, text[:start], standIn)
	return text[:start] + document.String()
}

// replace joins the spans that overlap, so that no part of either is left.
func replace(text string, spans []span, standIn func(name, value string) string) string {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for i := 0; i < len(spans); i++ {
		s := spans[i]
		for ; i+1 < len(spans) && spans[i+1].start < s.end; i++ {
			s.end = max(s.end, spans[i+1].end)
		}
		if value := text[s.start:s.end]; value != "" && !isStandIn(value) {
			out.WriteString(text[done:s.start] + standIn(s.name, value))
			done = s.end
		}
	}
	return out.String() + text[done:]
}

// replaceInJSON works on a value that lies under the key label.
func replaceInJSON(v *hujson.Value, label string, standIn func(name, value string) string) {
	switch value := v.Value.(type) {
	case *hujson.Object:
		for i := range value.Members {
			key := value.Members[i].Name.Value.(hujson.Literal).String()
			if words.Of(label).Ends("key token secret password cookie") {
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
				value.Elements[i].Value = hujson.String(replace(texts[i], []span{s}, standIn))
			} else {
				replaceInJSON(&value.Elements[i], label, standIn)
			}
		}
	case hujson.Literal:
		text := value.String()
		var replaced string
		if isSwitch := value.Kind() != '"' && value.Kind() != '0'; !isSwitch && NamesCredential(label, text) {
			scheme := authScheme.FindString(text)
			replaced = replace(text, []span{{len(scheme), len(text), credentialName(label)}}, standIn)
		} else {
			replaced = ReplaceCredentials(text, standIn)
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

func addressPasswords(text string) (found []span) {
	for _, address := range addresses {
		for _, m := range address.FindAllStringSubmatchIndex(text, -1) {
			if m[2] >= 0 {
				found = append(found, span{m[2], m[3], URLPassword})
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
func labelledValues(text string) (found []span) {
	isPairs, done := pairs.MatchString(text), 0
	for _, m := range label.FindAllStringSubmatchIndex(text, -1) {
		name, separator, start := "token", "", m[1]
		if m[2] >= 0 {
			name, separator = text[m[2]:m[3]], text[m[4]:m[5]]
		}
		before, rest := text[:m[0]], text[start:]
		isReference := strings.HasSuffix(before, "${") && !strings.HasPrefix(rest, "-")
		isUserOrScheme := separator == ":" && (strings.HasSuffix(before, "/") || strings.HasPrefix(rest, "//"))
		if m[0] < done || isReference || isUserOrScheme || !NamesCredential(name, "") {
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
		s := span{start, start + after.FindStringIndex(rest)[0], credentialName(name)}
		if quoted := enclosed.FindString(rest); quoted != "" {
			s.start, s.end = start+1, start+len(quoted)-1
		}
		s.start += len(authScheme.FindString(text[s.start:s.end]))
		if NamesCredential(name, text[s.start:s.end]) {
			found, done = append(found, s), s.end
		}
	}
	return found
}

var shellWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)

// optionValues finds the credentials in a whole command line.
func optionValues(line string) (found []span) {
	args, places := shellWord.FindAllString(line, -1), shellWord.FindAllStringIndex(line, -1)
	for i := 0; i < len(args) && len(args) > 1; i++ {
		if s, ok := optionValue(args, i); ok {
			found = append(found, span{places[i][0] + s.start, places[i][0] + s.end, s.name})
		}
	}
	return found
}
