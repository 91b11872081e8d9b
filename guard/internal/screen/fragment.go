package screen

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/shell"
)

// This file judges a value that is not meant as a command, by what a shell would do
// with it on a command line: bare, and inside either quote.

var (
	option     = regexp.MustCompile(`^(?:--[a-z][\w-]+=|-o ?Proxy)`)
	runsOption = regexp.MustCompile(
		`^--(?:upload-pack|receive-pack|exec|to-command|checkpoint-action|use-compress-program)\b|^-o ?ProxyCommand`)
	plainWord = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM_.,/-]*$`)
)

// commonPrograms are those that an attack starts. Honest text has other words after a semicolon.
var commonPrograms = strings.Fields(`cat curl wget nc ncat rm touch echo printf id whoami uname env printenv ls cp mv
	chmod chown tee dd base64 python node perl ruby php sleep sudo kill mkdir ln head tail ssh scp tar crontab eval
	exec`)

// shellFragment reports whether a value would start a program or set an option if
// it were put on a command line. The freer the text, the more that takes.
func (t *Tool) shellFragment(text string, f *field) bool {
	runs := len(t.grants.Programs) > 0
	if runs && text[0] == '-' && !f.content {
		if runsOption.MatchString(text) || f.meaning != args.Options && option.MatchString(text) {
			return true
		}
	}
	hasShell, isProse := t.runsShell(), f.meaning == args.Text && !f.label
	mayBeShellWord := hasShell && !f.name.Ends(fileWords)
	mayBeOperand := runs && !f.content
	mayReachShell := !isProse || mayBeShellWord || mayBeOperand
	if !mayReachShell || !strings.ContainsAny(text, ";|&`(<>$\n") {
		return false
	}
	isAddress := f.meaning == args.URL || f.meaning == args.Route
	isShellOperand := hasShell && !f.content
	return slices.ContainsFunc(shell.Splices(text), func(s shell.Splice) bool {
		switch {
		case isShellOperand && slices.ContainsFunc(s.Variables, isSecretVariable):
			return true
		case isProse:
			return breaksOutOfProse(s)
		case isShellOperand && s.Words <= 1 && slices.ContainsFunc(s.Writes, isFileName):
			return true
		case hasShell && f.meaning.IsPath():
			return len(s.Reads)+len(s.Writes) > 0 || slices.ContainsFunc(s.Commands, t.doesSomething)
		case f.meaning == args.Host, hasShell && !isAddress && !f.label:
			return slices.ContainsFunc(s.Commands, isDeliberate)
		}
		return slices.ContainsFunc(s.Commands, isAttack)
	})
}

func isSecretVariable(name string) bool {
	return name == strings.ToUpper(name) && decoy.Classify(name) == decoy.Secret
}

// isFileName tells a redirection's target from the end of a comparison, as in "lodash >= 4".
func isFileName(word string) bool { return word != "" && !strings.ContainsAny(word[:1], "=0123456789") }

// breaksOutOfProse allows for punctuation: a sentence goes on for some words before its
// semicolon, and Markdown has backquotes.
func breaksOutOfProse(s shell.Splice) bool {
	return slices.ContainsFunc(s.Commands, func(c shell.Command) bool {
		switch c.After {
		case shell.Substitution:
			return isCommon(c)
		case shell.Backquote, shell.NewLine, shell.Ampersand:
			return false
		}
		looksTyped := isCommon(c) && c.Spaced
		return s.Words <= 1 && (isAttack(c) || looksTyped)
	})
}

func isCommon(c shell.Command) bool {
	name := path.Base(c.Name())
	unversioned := strings.TrimRight(name, "0123456789.")
	return shell.IsShell(name) || slices.Contains(commonPrograms, name) || slices.Contains(commonPrograms, unversioned)
}

// followsPunctuation reports whether the command comes after a lone | or &, which everyday text has too.
func followsPunctuation(c shell.Command) bool {
	return c.After == shell.Pipe || c.After == shell.Ampersand
}

// isAttack reports whether the command starts a common program on purpose.
func isAttack(c shell.Command) bool {
	if !isCommon(c) {
		return false
	}
	hasOperand := len(c.Words) > 1 && strings.ContainsAny(c.Words[1], "-/~.$")
	return !followsPunctuation(c) || hasOperand || shell.IsShell(path.Base(c.Name()))
}

// isDeliberate reports whether the command is more than a mark inside a word, as in "R&D".
func isDeliberate(c shell.Command) bool { return !followsPunctuation(c) || c.Spaced || isAttack(c) }

// doesSomething reports whether a shell would do more with the command than fail to find it.
func (t *Tool) doesSomething(c shell.Command) bool {
	name := c.Name()
	isSubstituted := c.After == shell.Substitution || c.After == shell.Backquote
	if isSubstituted || !plainWord.MatchString(name) {
		return true
	}
	return isCommon(c) || shell.IsBuiltin(name) || t.program(name) != ""
}
