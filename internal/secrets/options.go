package secrets

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// This file finds the credentials among a command's arguments.

// ReplaceInArgument returns args[i] with each credential replaced by what standIn makes of it.
func ReplaceInArgument(args []string, i int, standIn func(name, value string) string) string {
	if s, ok := optionValue(args, i); ok {
		return replace(args[i], []Span{s}, standIn)
	}
	return Replace(args[i], standIn)
}

var (
	optionWithValue = regexp.MustCompile(`(?s)^(-{1,2}[\w.-]+)(=?)(.*)$`)
	// notPassword matches what -p means to other programs: a port, a version, a path, a URL or a transport.
	notPassword = regexp.MustCompile(`^(\d{1,5}([.:]\d{1,5})*$|[./~]|\w+://|(stdio|sse|http|streamable-?http)$)`)
	// longOption matches the options that Go's and Java's programs spell with one dash.
	longOption = regexp.MustCompile(`^-(p[ew]|port|path|pass|passwd|password|pwd|pat|profile|project|proxy|prefix|` +
		`pretty|protocol|provider|plugin|pool|poll|page|pid|print|prod|public|persist|parallel|pprof)s?([-_=.]|$)`)
	// plainValue matches words and lists of them, which name a mode or a thing more often than a password.
	plainValue     = regexp.MustCompile(`^[a-z]+([-_,.][a-z]+)*$`)
	headerOption   = regexp.MustCompile(`^(-H|--headers?)$`)
	addedHeader    = regexp.MustCompile(`^[\w-]+:\s*(\S.*)$`)
	ordinaryHeader = regexp.MustCompile(`(?i)^(accept|content-|user-agent|host|origin|[\w-]*version)`)

	userOption = regexp.MustCompile(`^(-[uU]|--user(name)?(=|$))`)
	runner     = regexp.MustCompile(`(^|[/\\])(npx|pnpx|bunx|npm|pnpm|yarn|uv|uvx|node)(\.cmd|\.exe)?$`)
)

// optionValue finds the credential in args[i], if an option says that it holds one.
func optionValue(args []string, i int) (Span, bool) {
	arg := args[i]
	if i > 0 && !strings.HasPrefix(arg, "--") {
		if m := optionWithValue.FindStringSubmatch(args[i-1]); m != nil && m[2]+m[3] == "" {
			if s, ok := valueAfter(m[1], args, i, 0); ok {
				return s, true
			}
		}
	}
	if m := optionWithValue.FindStringSubmatch(arg); m != nil && m[2] != "" {
		if s, ok := valueAfter(m[1], args, i, len(m[1]+m[2])); ok {
			return s, true
		}
	}
	if strings.HasPrefix(arg, "-p") && !longOption.MatchString(arg) && mayBePassword(args, i, arg[2:]) {
		return Span{2, len(arg), "PASSWORD"}, true
	}
	return Span{}, false
}

// IsOptionValue reports whether the argument after an option is a credential as a whole.
func IsOptionValue(option, value string) bool {
	s, ok := optionValue([]string{option, value}, 1)
	return ok && s.Start == 0
}

// valueAfter judges args[i][start:] as the value of an option.
func valueAfter(option string, args []string, i, start int) (Span, bool) {
	value := args[i][start:]
	s := Span{start, len(args[i]), credentialName(option)}
	isOption := start == 0 && strings.HasPrefix(value, "-")
	switch {
	case value == "" || isStandIn(value):
		return s, false
	case isOption:
		return s, len(value) > 2 && words.Of(option).Ends("password")
	case Names(option, value):
		return s, PasswordIn(value) == ""
	case headerOption.MatchString(option):
		// A header that a user adds by hand is there to log in, whatever it is called.
		m := addedHeader.FindStringSubmatchIndex(value)
		if m == nil || ordinaryHeader.MatchString(value) || strings.Contains(value, "${") {
			return s, false
		}
		content := value[m[2]:]
		s = Span{start + m[2] + len(AuthScheme(content)), s.End, credentialName(value[:m[2]])}
		return s, IsDistinctive(content) && !plainValue.MatchString(content)
	case userOption.MatchString(option) && !strings.Contains(value, "://"):
		user, password, _ := strings.Cut(value, ":")
		return Span{start + len(user) + 1, s.End, "PASSWORD"}, password != "" && !isStandIn(password)
	case IsShortSecret(option, args, i, value):
		isCertain := !plainValue.MatchString(value) || slices.ContainsFunc(args, userOption.MatchString)
		return Span{start, s.End, "PASSWORD"}, isCertain
	}
	return s, false
}

// IsShortSecret reports whether a one-letter option may have a credential as its value, which is in args[i].
func IsShortSecret(option string, args []string, i int, value string) bool {
	switch option {
	case "-p", "-P", "-k", "-w", "-W", "-a":
		return mayBePassword(args, i, value)
	case "-t", "-s":
		return mayBePassword(args, i, value) && !plainValue.MatchString(value)
	}
	return false
}

func mayBePassword(args []string, i int, value string) bool {
	isLiteral := value != "" && !strings.HasPrefix(value, "-") && !strings.Contains(value, "${")
	if !isLiteral || isRunners(args, i) {
		return false
	}
	// A port beside it shows that -p is MySQL's, and the password.
	isBesidePort := slices.Contains(args, "-P") && i > 0 && args[i-1] == "-p"
	return isBesidePort || !notPassword.MatchString(value)
}

// isRunners reports whether args[i] lies among the options of a program such as npx, before its first operand.
func isRunners(args []string, i int) bool {
	for i--; i >= 0 && !runner.MatchString(args[i]); i-- {
		isPackage := i > 0 && (args[i-1] == "-p" || args[i-1] == "--package")
		if !strings.HasPrefix(args[i], "-") && !isPackage && !slices.Contains([]string{"exec", "dlx", "run"}, args[i]) {
			return false
		}
	}
	return i >= 0
}
