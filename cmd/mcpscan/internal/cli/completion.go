package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/mcpscan/mcpscan/guard"
	"github.com/mcpscan/mcpscan/internal/console"
	"github.com/mcpscan/mcpscan/rules"
)

// completionScripts ask `mcpscan completion --word=CURRENT -- EARLIER…` for words, and
// fall back on file names. What was typed follows "--", so it is never run.
var completionScripts = map[string]string{
	"bash": `_mcpscan() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$word")
  done < <(mcpscan completion "--word=${COMP_WORDS[COMP_CWORD]#=}" -- "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
}
complete -o default -F _mcpscan mcpscan
`,
	"zsh": `#compdef mcpscan
_mcpscan() {
  local -a found
  found=(${(f)"$(mcpscan completion "--word=$PREFIX" -- "${(@)words[2,CURRENT-1]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _mcpscan ]]; then _mcpscan; else compdef _mcpscan mcpscan; fi
`,
	"fish": `function __mcpscan_words
    set -l earlier (commandline -opc)
    set -l word (commandline -ct)
    set -e earlier[1]
    mcpscan completion "--word=$word" -- $earlier 2>/dev/null | string match -r '.+'
end
complete -c mcpscan -f -n '__mcpscan_words >/dev/null' -a '(__mcpscan_words)'
`,
	"powershell": `Register-ArgumentCompleter -Native -CommandName mcpscan -ScriptBlock {
    param($word, $command, $cursor)
    $earlier = @($command.CommandElements | Select-Object -Skip 1 |
        Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
    mcpscan completion "--word=$word" '--' @earlier 2>$null | ForEach-Object {
        [System.Management.Automation.CompletionResult]::new($_)
    }
}
`,
}

func shells() []string { return slices.Sorted(maps.Keys(completionScripts)) }

func (p *program) completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the script that completes commands in a shell",
		ArgsUsage: strings.Join(shells(), "|"),
		Flags:     []cli.Flag{&cli.StringFlag{Name: "word", Hidden: true}}, Action: p.completion,
	}
}

func (p *program) completion(c *cli.Context) error {
	if c.IsSet("word") {
		var lines strings.Builder
		for _, word := range complete(c.App, p.command, c.String("word")) {
			lines.WriteString(word + "\n")
		}
		_, err := io.WriteString(p.stdout, lines.String())
		return err
	}
	if err := console.Operands(c, 1, 1); err != nil {
		return err
	}
	script, ok := completionScripts[c.Args().First()]
	if !ok {
		return fmt.Errorf("unknown shell %q: use one of %s", c.Args().First(), strings.Join(shells(), ", "))
	}
	_, err := io.WriteString(p.stdout, script)
	return err
}

// complete returns the words that start with word and may follow the earlier ones.
func complete(app *cli.App, earlier []string, word string) []string {
	if slices.Contains(earlier, "--") {
		return nil
	}
	// Bash splits --flag=value into three words.
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(w string) bool { return w == "=" })
	command := &cli.Command{Subcommands: app.Commands, Flags: app.Flags}
	for len(earlier) > 0 && command.Command(earlier[0]) != nil {
		command, earlier = command.Command(earlier[0]), earlier[1:]
	}
	flag, lead := "", ""
	if name, _, ok := strings.Cut(word, "="); ok {
		flag, lead = name, name+"="
	} else if len(earlier) > 0 {
		flag = earlier[len(earlier)-1]
	}

	var words []string
	switch {
	case strings.HasPrefix(flag, "-") && console.TakesValue(command, flag):
		for _, value := range flagValues(command, strings.TrimLeft(flag, "-")) {
			words = append(words, lead+value)
		}
	case strings.HasPrefix(word, "-"):
		for _, f := range command.VisibleFlags() {
			words = append(words, "--"+f.Names()[0])
		}
	case len(earlier) > 0:
	case command.Name == "completion":
		words = shells()
	case command.Name == "explain":
		for _, rule := range rules.All() {
			words = append(words, rule.ID)
		}
	default:
		for _, sub := range command.VisibleCommands() {
			words = append(words, sub.Name)
		}
	}
	return slices.DeleteFunc(words, func(w string) bool { return !strings.HasPrefix(w, word) })
}

func flagValues(command *cli.Command, flag string) []string {
	if flag == "format" && command.Name == "scan" {
		return formats
	}
	return map[string][]string{
		"format":  {"text", "json"},
		"engine":  {"auto", "ebpf", "seccomp", "container", "wasi", "none"},
		"fail-on": {"low", "medium", "high", "critical", "never"},
		"ci":      systems,
		"outage":  {"rejected", "dropped"},
		"backend": {guard.BackendAuto, guard.BackendLSM, guard.BackendLandlock},
	}[flag]
}
