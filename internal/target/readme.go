package target

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/mcpscan/mcpscan/internal/secrets"
)

const (
	maxDeclared = 200
	maxWords    = 64
)

// Configurations in a README are fragments, with comments and ellipses, in JSON
// or TOML. So they are matched, not parsed.
var (
	quotedList    = `\[((?:\s|,|//[^\n]*|"(?:[^"\\\n]|\\.)*")*)\]`
	configCommand = regexp.MustCompile(`\bcommand"?\s*[:=]\s*(?:("(?:[^"\\\n]|\\.)*")|` + quotedList + `)`)
	configArgs    = regexp.MustCompile(`\bargs"?\s*[:=]\s*` + quotedList)
	configEnv     = regexp.MustCompile(`\benv(?:ironment)?"?\s*[:=]\s*\{((?:[^{}"]|"(?:[^"\\\n]|\\.)*")*)\}`)
	configPair    = regexp.MustCompile(`"?([A-Z][A-Z0-9_]+)"?\s*[:=]\s*"((?:[^"\\\n]|\\.)*)"`)
	quotedOrNote  = regexp.MustCompile(`"((?:[^"\\\n]|\\.)*)"|//[^\n]*`)

	runnerLine = regexp.MustCompile("(?m)(?:^|[ `])((?:npx|bunx|pnpm dlx|uvx|uv run|pipx run|python3?|node|" +
		"go run) [^`\n|#;&]+)")
	directLine = regexp.MustCompile(`(?m)^(?:\$ )?((?:\./)?[\w./-]+ +` +
		`(?:stdio|mcp|serve|server|--)[^` + "`" + `\n|#;&]*)`)
	exportLine = regexp.MustCompile(`(?m)^\s*export ([A-Z][A-Z0-9_]+)=["']?([^\s"']*)`)
	// A list item or a table row that begins with a variable's name.
	settingLine = regexp.MustCompile("^\\s*[-*|]\\s*\\**`([A-Z][A-Z0-9]*_[A-Z0-9_]+)`\\**(.*)")
	modeHeading = regexp.MustCompile(`(?i)\b(oauth|https?|sse|remote|hosted|proxy|docker|mode|optional|advanced)\b`)
	hedged      = regexp.MustCompile(`(?i)optional|not required|required\W*(if|when|for|only|unless|with|in|to)\b|` +
		`(if|when|only|unless)\b.*required`)
)

// readReadme collects the command lines and variables that a README shows.
func (r *resolver) readReadme(text string) {
	for _, block := range configBlocks(text) {
		var words []string
		if m := configCommand.FindStringSubmatch(block); m != nil {
			words = quotedStrings(m[1] + m[2])
		}
		if m := configArgs.FindStringSubmatch(block); m != nil {
			words = append(words, quotedStrings(m[1])...)
		}
		// A container's arguments describe the image, not the program.
		if len(words) > 0 && !slices.Contains([]string{"docker", "podman"}, words[0]) {
			r.declare(invocation{words: words, origin: "the README", trust: fromConfig})
		}
	}
	for _, pattern := range []*regexp.Regexp{runnerLine, directLine} {
		for _, m := range pattern.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), maxDeclared) {
			words, err := shellquote.Split(m[1])
			if err == nil && len(words) > 0 && !containsAny(m[1], "inspector", " install ") {
				r.declare(invocation{words: words, origin: "the README", trust: fromExample})
			}
		}
	}
	r.readRootOption(text)
	var examples [][]string
	for _, env := range configEnv.FindAllStringSubmatch(text, maxDeclared) {
		var names []string
		for _, m := range configPair.FindAllStringSubmatch(env[1], maxSettings) {
			r.set(Setting{Name: m[1], Example: unescape(m[2])})
			names = append(names, m[1])
		}
		if len(names) > 0 {
			examples = append(examples, names)
		}
	}
	for _, m := range exportLine.FindAllStringSubmatch(text, maxSettings) {
		r.set(Setting{Name: m[1], Example: m[2]})
	}
	r.readSettingLists(text, examples)
	r.orderEntries(text, examples)
}

// orderEntries takes the README's first client entry for the main one. If that has no variables,
// a later one with a credential shows better what the server needs.
func (r *resolver) orderEntries(text string, examples [][]string) {
	r.Entries = examples
	blocks := configBlocks(text)
	if len(blocks) == 0 || len(examples) == 0 || configEnv.MatchString(blocks[0]) {
		return
	}
	if !slices.ContainsFunc(examples[0], secrets.IsHeldBy) {
		r.Entries = slices.Insert(r.Entries, 0, nil)
	}
}

// configBlocks returns the text around each "command" or "args" key, from the
// brace or blank line before it to the one after.
func configBlocks(text string) []string {
	const reach = 2000
	var blocks []string
	for _, at := range configCommand.FindAllStringIndex(text, maxDeclared) {
		start, end := max(0, at[0]-reach), min(len(text), at[1]+reach)
		before := text[start:at[0]]
		opening := 0
		for _, mark := range []string{"{\n", `{"`, "\n\n", "```"} {
			opening = max(opening, strings.LastIndex(before, mark))
		}
		start += opening
		if previous := configCommand.FindStringIndex(text[start:at[0]]); previous != nil {
			start = at[0]
		}
		if next := configCommand.FindStringIndex(text[at[1]:end]); next != nil {
			end = at[1] + next[0]
		}
		if fence := strings.Index(text[at[1]:end], "```"); fence >= 0 {
			end = at[1] + fence
		}
		blocks = append(blocks, text[start:end])
	}
	return blocks
}

func quotedStrings(list string) []string {
	var words []string
	for _, m := range quotedOrNote.FindAllStringSubmatch(list, maxWords) {
		if m[0][0] == '"' {
			words = append(words, unescape(m[1]))
		}
	}
	return words
}

var unescape = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace

// readSettingLists reads the lists and tables that describe variables. They often
// call one required when only some mode needs it, so that word does not count
// under such a heading, or when an example configuration does without it.
func (r *resolver) readSettingLists(text string, examples [][]string) {
	requiredColumn, inMode := -1, false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "##") {
			inMode = modeHeading.MatchString(line)
		}
		cells := strings.Split(strings.ToLower(line), "|")
		m := settingLine.FindStringSubmatch(line)
		if m == nil {
			if len(cells) == 1 || !strings.Contains(line, "--") {
				requiredColumn = slices.IndexFunc(cells, func(c string) bool {
					return len(cells) > 1 && strings.Trim(c, " *?") == "required"
				})
			}
			continue
		}
		required := saysRequired(m[2])
		if requiredColumn >= 0 && requiredColumn < len(cells) {
			answer := strings.TrimSpace(strings.ReplaceAll(cells[requiredColumn], "**", ""))
			required = slices.Contains([]string{"yes", "true", "required", "✅", "✓"}, answer)
		}
		doesWithout := func(names []string) bool { return !slices.Contains(names, m[1]) }
		required = required && !inMode && !slices.ContainsFunc(examples, doesWithout)
		description := strings.Join(strings.Fields(strings.Trim(m[2], " :|-\r")), " ")
		r.set(Setting{Name: m[1], Description: description, Required: required})
	}
}

func saysRequired(text string) bool {
	return strings.Contains(strings.ToLower(text), "required") && !hedged.MatchString(text)
}
