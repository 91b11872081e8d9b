package modes

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// Transport is one of MCP's two over HTTP, with the ways in which the server may be asked for it.
type Transport struct {
	Name string
	Ways []Switch
}

const (
	maxWays = 3
	// httpWord is how projects spell those transports.
	httpWord = `(?i:streamable[-_]?http|http[-_]?stream(?:able)?|streamable|http|sse)`
	// httpValues are its usual spellings in source, the least ambiguous first.
	httpValues = "streamable-http streamable_http streamableHttp httpStream http sse"
)

var (
	isHTTPWord = regexp.MustCompile(`^` + httpWord + `$`).MatchString
	// quotedOrListed matches one that is given as a value, and is no part of a URL or of prose.
	quotedOrListed = regexp.MustCompile("[\"'`|<\\[{=,](" + httpWord + ")[\"'`|>\\]},]")
	chosenByOption = regexp.MustCompile(`(--[\w-]*(?:transport|mode|protocol)[\w-]*)(?:=| |",\s*)["'<\[{]?` +
		`(?:stdio\|)?(` + httpWord + `)(?:[^\w:-]|$)`)
	transportOption   = regexp.MustCompile(`--transport\b`)
	chosenByVariable  = regexp.MustCompile(`\b([A-Z][A-Z_]+)(?:=|":\s*)["']?(` + httpWord + `)(?:[^\w:-]|$)`)
	chosenByFlag      = regexp.MustCompile(`(?:^|[\s"'` + "`" + `])(--` + httpWord + `)(?:[ =](\d{2,5}))?(?:[^\w-]|$)`)
	portOption        = regexp.MustCompile(`--port[ =](\d{4,5})\b`)
	definedSubcommand = regexp.MustCompile(`^(?:Use:\s+|\.command\(\s*)["'](` + httpWord + `)["']`)
	goOption          = regexp.MustCompile(`^\.String(?:Var)?P?\((?:&[\w.]+, )?"transport"`)
	// otherProgram matches a line on which the transport is a client's or a proxy's choice.
	otherProgram = regexp.MustCompile(`mcp add|mcp-remote|mcp-proxy|inspector|gateway`)
)

// Transports returns the HTTP transports that the project shows, beside the usual launch.
func Transports(t *target.Target, hints hint.Hints, usual target.Launch) (transports []Transport) {
	ways := slices.Concat(documentedWays(t, usual), waysByVariable(t, hints), waysInSource(hints), programs(t, usual))
	ways = slices.Concat(ways, waysByLiteral(t, hints), waysByPort(t, hints))
	streamable, sse := Transport{Name: "Streamable HTTP"}, Transport{Name: "SSE"}
	for _, way := range distinct(ways, maxSwitches) {
		if way.Program == nil {
			way.Without = stdioArguments(usual)
		}
		if words.Of(way.String()).Has("sse") {
			sse.Ways = append(sse.Ways, way)
		} else {
			streamable.Ways = append(streamable.Ways, way)
		}
	}
	for _, transport := range []Transport{streamable, sse} {
		if len(transport.Ways) > 0 {
			transport.Ways = distinct(transport.Ways, maxWays)
			transports = append(transports, transport)
		}
	}
	return transports
}

// stdioArguments names the argument with which a launch asks for stdio, if it has one.
func stdioArguments(usual target.Launch) []string {
	for i, arg := range usual.Argv {
		option, value, _ := strings.Cut(arg, "=")
		takesStdio := i+1 < len(usual.Argv) && usual.Argv[i+1] == "stdio" && strings.HasPrefix(arg, "-")
		if takesStdio || value == "stdio" || strings.TrimLeft(arg, "-") == "stdio" {
			return []string{option}
		}
	}
	return nil
}

// documentedWays reads the README's command lines. It keeps only what chooses the transport,
// since an address that the user picks is not the server's fault.
func documentedWays(t *target.Target, usual target.Launch) []Switch {
	var shown, listed, byPort []Switch
	program := regexp.QuoteMeta(strings.ToValidUTF8(path.Base(t.Name), ""))
	if len(usual.Argv) > 1 {
		program += "|" + regexp.QuoteMeta(strings.ToValidUTF8(path.Base(usual.Argv[1]), ""))
	}
	subcommand := regexp.MustCompile(`(?:` + program + `)(?:@[\w.]+)?(?: |",\s*")(` + httpWord + `)(?:"|\s+[\[-]|\s*$)`)
	for line := range strings.Lines(t.Readme) {
		if len(line) > maxLineLength || otherProgram.MatchString(line) {
			continue
		}
		var port []string
		if match := portOption.FindStringSubmatch(line); match != nil {
			port = []string{"--port", match[1]}
		}
		option, flag := chosenByOption.FindStringSubmatch(line), chosenByFlag.FindStringSubmatch(line)
		switch command := subcommand.FindStringSubmatch(line); {
		case option != nil:
			shown = append(shown, arguments(append(option[1:], port...)...))
		case command != nil:
			shown = append(shown, arguments(append(command[1:], port...)...))
		case flag != nil:
			shown = append(shown, arguments(append(strings.Fields(flag[1]+" "+flag[2]), port...)...))
		case port != nil && strings.Contains(line, t.Name):
			byPort = append(byPort, arguments(port...))
		}
		if transportOption.MatchString(line) {
			for _, value := range valuesIn(line) {
				listed = append(listed, arguments("--transport", value))
			}
		}
	}
	return slices.Concat(shown, listed, byPort)
}

// valuesIn returns the HTTP transports among the values that a description lists.
func valuesIn(text string) (values []string) {
	for _, match := range quotedOrListed.FindAllStringSubmatch(strings.ReplaceAll(text, "|", "||"), maxWays) {
		values = append(values, match[1])
	}
	return values
}

// choosesTransport reports whether a variable's value may be a transport. For namesTransport it must say so.
func choosesTransport(name string) bool { return words.Of(name).Ends("transport mode type") }

func namesTransport(name string) bool {
	return words.Of(name).Has("transport") && choosesTransport(name)
}

// waysByVariable finds the variables that name a transport, or that turn one on.
func waysByVariable(t *target.Target, hints hint.Hints) (ways []Switch) {
	for _, match := range chosenByVariable.FindAllStringSubmatch(t.Readme, maxMatches) {
		if choosesTransport(match[1]) {
			ways = append(ways, variable(match[1], match[2]))
		}
	}
	for _, setting := range t.Settings {
		if namesTransport(setting.Name) {
			for _, value := range valuesIn(setting.Description) {
				ways = append(ways, variable(setting.Name, value))
			}
		}
	}
	for _, name := range settingNames(t, hints) {
		isSwitch := isHTTPSwitch(words.Of(name))
		if !isSwitch && !choosesTransport(name) {
			continue
		}
		for _, value := range comparedWith(hints, name) {
			if isHTTPWord(value) || isSwitch && slices.Contains(yes, value) {
				ways = append(ways, variable(name, value))
			}
		}
	}
	return ways
}

// waysByLiteral is for a source that serves HTTP, and has a setting named after the transport. However
// that is tested, the values which it takes stand somewhere in the source.
func waysByLiteral(t *target.Target, hints hint.Hints) (ways []Switch) {
	if hints.Endpoint().File == "" {
		return nil
	}
	values := slices.DeleteFunc(strings.Fields(httpValues), func(value string) bool {
		return hints.Mention(value).File == ""
	})
	for _, name := range settingNames(t, hints) {
		if namesTransport(name) {
			for _, value := range values {
				ways = append(ways, variable(name, value))
			}
		}
	}
	hasGoOption := slices.ContainsFunc(following(hints, ".String"), goOption.Match)
	if hasGoOption || slices.Contains(flagsIn(hints), "--transport") {
		for _, value := range values {
			ways = append(ways, arguments("--transport", value))
		}
	}
	return ways
}

// waysByPort finds the variables that give a transport its port, which turns it on in some servers.
func waysByPort(t *target.Target, hints hint.Hints) (ways []Switch) {
	for _, name := range settingNames(t, hints) {
		if w := words.Of(name); w.Ends("port") && isHTTPSwitch(w[:len(w)-1]) {
			ways = append(ways, variable(name, "3000"))
		}
	}
	return ways
}

// isHTTPSwitch reports whether a name says no more than that HTTP is on, as USE_SSE does.
func isHTTPSwitch(w words.List) bool {
	rest := slices.DeleteFunc(slices.Clone(w), func(word string) bool {
		return words.List{word}.Has("mcp use enable enabled mode server transport")
	})
	return isHTTPWord(strings.Join(rest, "-"))
}

// waysInSource finds the subcommands, choices and flags that are named after a transport.
func waysInSource(hints hint.Hints) (ways []Switch) {
	for _, text := range following(hints, "Use:", ".command(") {
		if match := definedSubcommand.FindSubmatch(text); match != nil {
			ways = append(ways, arguments(string(match[1])))
		}
	}
	for _, text := range following(hints, `"--transport`, `'--transport`) {
		for _, value := range valuesIn(string(text)) {
			ways = append(ways, arguments("--transport", value))
		}
	}
	for _, flag := range flagsIn(hints) {
		if isHTTPWord(strings.TrimPrefix(flag, "--")) {
			ways = append(ways, arguments(flag))
		}
	}
	return ways
}

func programs(t *target.Target, usual target.Launch) (ways []Switch) {
	for _, launch := range t.HTTPPrograms {
		if !slices.Equal(launch.Argv, usual.Argv) || len(launch.Env) > 0 {
			ways = append(ways, Switch{Program: &launch})
		}
	}
	return ways
}
