package target

import (
	"regexp"
	"slices"
	"strings"
)

const maxOutput = 64 << 10

var (
	colour       = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	stdioFlag    = regexp.MustCompile(`(?:^|[\s\[,'"|(])(--?stdio)\b`)
	anyOption    = regexp.MustCompile(`(?:^|[\s\[,'"|(])(--?[A-Za-z][\w-]*)`)
	stdioChoice  = regexp.MustCompile(`(?i)(?:^|\s)[<\[{(][\w|, -]*\bstdio\b[\w|, -]*[>\]})]`)
	commandEntry = regexp.MustCompile(`(?m)^[\s│]+(?:[\w.-]+ )?([a-z-]+)(?:\|\w+)?` +
		`(?: [<\[][^\n]*?[>\]])*(?:\s{2,}\S|\s*$)`)
	usageLine    = regexp.MustCompile(`(?im)^\W*usage:\s*(\S.*)`)
	optionalPart = regexp.MustCompile(`\[[^\[\]]*\]`)
	usageWord    = regexp.MustCompile(`(?:(--?[\w-]+)[ =])?(<[^<>]+>|\b[A-Z][A-Z_]{2,}\b)`)
	listedName   = regexp.MustCompile(`[\w<-][\w/<>-]*`)
	askedFor     = regexp.MustCompile(`(?i)(?:provide|specify|pass|requires?|missing|at least one)\b` +
		`[^\n]*\b(?:argument|director(?:y|ies))[^\n]*`)
	rejected = regexp.MustCompile(`(?i)(?:unknown|unrecognized|unexpected|invalid|no such) ` +
		`(?:option|flag|argument|command)s?:? *['"]?([\w-]+)|not defined: (-[\w-]+)`)

	// What the common argument parsers say is missing. Those marked as options
	// print names without their dashes.
	missingArguments = []struct {
		pattern *regexp.Regexp
		options bool
	}{
		{regexp.MustCompile(`the following arguments are required: (.+)`), false},             // argparse
		{regexp.MustCompile(`required option '(?:-\w, )?(--?[\w-]+)`), false},                 // commander
		{regexp.MustCompile(`[Mm]issing (?:required )?(?:argument|option) '([^']+)'`), false}, // commander, click
		{regexp.MustCompile(`Missing required arguments?: (.+)`), true},                       // yargs
		{regexp.MustCompile(`[Rr]equired flag(?:\(s\)|s)? (".+") not set`), true},             // cobra, urfave/cli
		{regexp.MustCompile(`(?i)(?:^|\s)['"]?(--?[a-z][\w-]+)['"]?(?: \w+)? (?:is required|must be)`), false},
	}
)

func plain(output string) string {
	if len(output) > maxOutput {
		output = output[:maxOutput/2] + "\n" + output[len(output)-maxOutput/2:]
	}
	return colour.ReplaceAllString(strings.ReplaceAll(output, "\r\n", "\n"), "")
}

// Alternatives returns the launches that a failed start's output suggests, the
// most likely first. A command that the user gave has none.
func (t *Target) Alternatives(failed Launch, output string) []Launch {
	if t.Explicit {
		return nil
	}
	output = plain(output)
	var found []Launch
	suggest := func(l Launch) {
		l.Origin = strings.TrimSuffix(failed.Origin, ", and its usage text") + ", and its usage text"
		known := func(other Launch) bool { return slices.Equal(other.Argv, l.Argv) }
		isNew := !known(failed) && !slices.ContainsFunc(found, known)
		if isNew && len(found) < maxLaunches && len(l.Argv) <= maxWords {
			found = append(found, l)
		}
	}
	if m := rejected.FindStringSubmatch(output); m != nil {
		suggest(failed.Without(m[1] + m[2]))
	}
	required := requiredArguments(output, failed.Argv)
	if len(required) > 0 {
		suggest(failed.with(required...))
	}
	for _, args := range stdioArguments(output) {
		switch i := slices.Index(failed.Argv, args[0]); {
		case i < 0:
			suggest(failed.with(slices.Concat(args, required)...))
		case len(args) == 2 && i+1 < len(failed.Argv):
			l := failed.with()
			l.Argv[i+1] = args[1]
			suggest(l)
		}
	}
	return found
}

// Without removes an argument, with its value if it is an option.
func (l Launch) Without(name string) Launch {
	l = l.with()
	for i, arg := range l.Argv {
		option, _, joined := strings.Cut(arg, "=")
		if strings.TrimLeft(option, "-") != strings.TrimLeft(name, "-") {
			continue
		}
		end := i + 1
		valueFollows := end < len(l.Argv) && !strings.HasPrefix(l.Argv[end], "-")
		if strings.HasPrefix(arg, "-") && !joined && valueFollows {
			end++
		}
		l.Argv = slices.Delete(l.Argv, i, end)
		break
	}
	return l
}

// stdioArguments lists the ways to ask for stdio that a usage text shows.
func stdioArguments(output string) [][]string {
	var ways [][]string
	if m := stdioFlag.FindStringSubmatch(output); m != nil {
		ways = append(ways, []string{m[1]})
	}
	option := "" // This is the last one seen, whose description may run over lines.
	for line := range strings.Lines(output) {
		before, _, mentions := strings.Cut(strings.ToLower(line), "stdio")
		if all := anyOption.FindAllStringSubmatch(before, -1); all != nil {
			option = all[len(all)-1][1]
		} else if strings.TrimSpace(line) == "" || line[0] != ' ' && line[0] != '\t' {
			option = ""
		}
		if mentions && containsAny(option, "transport", "mode", "protocol", "type") {
			ways = append(ways, []string{option, "stdio"})
		} else if mentions && option == "" && stdioChoice.MatchString(line) {
			ways = append(ways, []string{"stdio"})
		}
	}
	var listed []string
	for _, m := range commandEntry.FindAllStringSubmatch(output, maxDeclared) {
		listed = append(listed, m[1])
	}
	for _, m := range usageLine.FindAllStringSubmatch(output, maxWords) {
		isPunctuation := func(c rune) bool { return strings.ContainsRune(" {},|<>[]", c) }
		listed = append(listed, strings.FieldsFunc(m[1], isPunctuation)...)
	}
	for _, command := range serverCommands {
		if slices.Contains(listed, command) {
			ways = append(ways, []string{command})
		}
	}
	return ways
}

// requiredArguments returns values for what the output says is missing.
func requiredArguments(output string, given []string) []string {
	var args []string
	generic := []string{"command", "subcommand", "cmd", "options", "flags", "args"}
	add := func(option, name string) {
		switch {
		case len(args) >= maxWords, slices.Contains(generic, strings.ToLower(strings.Trim(name, "<>"))):
		case option == "" && strings.Contains(name, "stdio"):
			args = append(args, "stdio")
		case option == "":
			args = append(args, valueFor(name))
		case slices.Contains(given, option) || slices.Contains(args, option):
		case strings.Contains(option, "transport"):
			args = append(args, option, "stdio")
		default:
			args = append(args, option, valueFor(option+" "+name))
		}
	}
	for _, parser := range missingArguments {
		for _, m := range parser.pattern.FindAllStringSubmatch(output, maxWords) {
			for _, name := range listedName.FindAllString(m[1], maxWords) {
				name = name[strings.LastIndex(name, "/")+1:]
				if strings.HasPrefix(name, "-") {
					add(name, "")
				} else if parser.options {
					add("--"+name, "")
				} else {
					add("", name)
				}
			}
		}
		if len(args) > 0 {
			return args
		}
	}
	if m := usageLine.FindStringSubmatch(output); m != nil {
		line := optionalPart.ReplaceAllString(optionalPart.ReplaceAllString(m[1], ""), "")
		for _, word := range usageWord.FindAllStringSubmatch(line, maxWords) {
			add(word[1], word[2])
		}
	}
	if sentence := askedFor.FindString(output); len(args) == 0 && valueFor(sentence) != anyValue {
		add("", sentence)
	}
	// The usage line is printed whatever was wrong, so do not fill it twice.
	if len(args) <= len(given) && slices.Equal(given[len(given)-len(args):], args) {
		return nil
	}
	return args
}
