package launcher

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// unwrapEnv does what the env program would.
func unwrapEnv(c Command) (_ Command, ok bool) {
	args := c.Argv[1:]
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		var o Option
		o, args = nextOption(args, "-u --unset -C --chdir -S --split-string")
		switch o.Flag {
		case "--":
		case "-", "-i", "--ignore-environment":
			c.Inherited, c.Set = nil, nil
		case "-u", "--unset":
			c.unsetenv(o.Value)
		case "-C", "--chdir":
			c.Dir = c.Absolute(o.Value)
		case "-S", "--split-string":
			words, err := shellquote.Split(o.Value)
			if err != nil || strings.Contains(o.Value, "$") {
				return c, false
			}
			args = slices.Concat(words, args)
		default:
			return c, false
		}
	}
	for ; len(args) > 0 && assignment.MatchString(args[0]); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		c.Setenv(name, value)
	}
	c.Argv = args
	return c, true
}

// Option is a flag with its value, if it has one.
type Option struct{ Flag, Value string }

// nextOption takes the first of args. The flags in valued take the next word, if they are not joined to one.
func nextOption(args []string, valued string) (o Option, rest []string) {
	word := args[0]
	if isShort := len(word) > 2 && word[2] != '=' && slices.Contains(strings.Fields(valued), word[:2]); isShort {
		return Option{word[:2], word[2:]}, args[1:]
	}
	flag, value, joined := strings.Cut(word, "=")
	if !joined && len(args) > 1 && slices.Contains(strings.Fields(valued), flag) {
		return Option{flag, args[1]}, args[2:]
	}
	return Option{flag, value}, args[1:]
}
