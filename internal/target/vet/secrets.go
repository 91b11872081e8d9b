package vet

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// This file takes out of a config what belongs to its owner: secrets and paths.

var (
	userInfo = regexp.MustCompile(`://[^/\s]*@`)
	// opaque matches what could be a key, whatever it is called.
	opaque = regexp.MustCompile(`[\w+-]{20,}=*`)
	// reference matches each client's way to name a variable or an input.
	reference = regexp.MustCompile(`\$\{(?:env:|input:|localEnv:|containerEnv:)?([\w.-]+)(?::-([^}]*))?\}|` +
		`\$([A-Z_][A-Z0-9_]+)|\{([a-z_]+)\}`)
	// pluginFile matches a path in a plugin, which is kept until the plugin's own is put in.
	pluginFile = regexp.MustCompile(`^` + pluginFolder.String() + `(/[\w./-]*)?$`)
	digit      = regexp.MustCompile(`\d`)
)

// mark starts what holds the place of a stand-in. It is a private-use character, which JSON leaves as it is.
const mark = "\uf8ff"

var heldOnly = regexp.MustCompile(`^` + mark + `.$`)

// hidden returns a text that may be shown in a message.
func hidden(text string) string {
	return secrets.Replace(text, func(_, _ string) string { return "***" })
}

func variableName(text string) string { return strings.ToUpper(strings.Join(words.Of(text), "_")) }

// withoutSecrets replaces each credential and each variable in a text by what
// standIn makes of a name for it. No variable is looked up.
func withoutSecrets(text, name string, standIn func(name string) string) string {
	var names []string
	text = strings.ReplaceAll(text, mark, "")
	// The marks are numbered, so that no later step sees a stand-in.
	hold := func(name string) string { names = append(names, name); return mark + string(rune(0xe000+len(names)-1)) }
	references := func(braced bool) {
		text = reference.ReplaceAllStringFunc(text, func(ref string) string {
			m := reference.FindStringSubmatch(ref)
			named := variableName(m[1] + m[3] + m[4])
			switch {
			case braced != (m[1] != ""):
				return ref
			case m[2] == "" || secrets.Names(named, m[2]):
				return hold(named)
			}
			return m[2]
		})
	}
	references(true)
	text = secrets.Replace(text, func(kind, value string) string {
		switch {
		case heldOnly.MatchString(value):
			return value
		case kind == secrets.URLPassword:
			return hold(name + "_PASSWORD")
		}
		return hold(name + "_TOKEN")
	})
	references(false) // Only now, since a password may hold what looks like one.
	text = opaque.ReplaceAllStringFunc(text, func(word string) string {
		if len(digit.FindAllString(word, 3)) < 3 && !hasMixedCase(word) {
			return word
		}
		return hold(name + "_TOKEN")
	})
	for i, name := range names {
		text = strings.Replace(text, mark+string(rune(0xe000+i)), standIn(name), 1)
	}
	return text
}

// hasMixedCase tells random letters from words that are joined.
func hasMixedCase(word string) bool { return 4*len(words.Of(word)) > len(word) }

// portableVariable returns NAME=VALUE for the sandbox.
func portableVariable(name, value string) string {
	if pluginFile.MatchString(value) {
		return name + "=" + value
	}
	isReference := value != "" && reference.FindString(value) == value
	isLookedUp := isReference && !strings.Contains(value, ":-") && !projectFolder.MatchString(value)
	if decoy.Classify(name) == decoy.Secret || isLookedUp {
		return name + "=" + decoy.Invented
	}
	if moved, ok := target.InWorkspace(value); ok && hidden(value) == value {
		return name + "=" + moved
	}
	if value != "" && secrets.Names(name, value) {
		return name + "=" + decoy.InventedAs("PASSWORD")
	}
	return name + "=" + withoutSecrets(value, variableName(name), decoy.InventedAs)
}

// portableArgs returns a command's arguments for the sandbox.
func portableArgs(args []string) []string {
	out, _ := decoy.Conceal(args)
	for i, arg := range out {
		flag, value, joined := strings.Cut(arg, "=")
		flag += "="
		if !joined || !strings.HasPrefix(flag, "-") {
			flag, value = "", arg
		}
		if i > 0 && secrets.IsShortSecret(args[i-1], args, i, arg) {
			// A plain word may be a password or a name. Its stand-in is not followed as a secret.
			out[i] = "example"
		} else if pluginFile.MatchString(value) {
			continue
		} else if moved, ok := target.InWorkspace(value); ok {
			out[i] = flag + moved
		} else {
			out[i] = withoutSecrets(arg, "ARGUMENT", func(name string) string { return "${" + name + "}" })
		}
	}
	return out
}

// isComplete reports whether a URL is an HTTP one whose host is as the address spells it, with no variable filled in.
func isComplete(u *url.URL, address string) bool {
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	hostIsFilledIn := strings.Contains(u.Host, "example") && !strings.Contains(address, u.Host)
	return isHTTP && u.Host != "" && !hostIsFilledIn
}

// remoteServer keeps of a hosted server's address and headers what is no secret.
func remoteServer(address string, headers map[string]any) Server {
	nothing := func(string) string { return "example" }
	u, err := url.Parse(reference.ReplaceAllString(userInfo.ReplaceAllString(address, "://"), "example"))
	if err != nil || !isComplete(u, address) {
		return Server{Name: "a remote server", Problem: errors.New("its address is not a complete http or https URL")}
	}
	s := Server{
		URL:    u.Scheme + "://" + u.Host + withoutSecrets(u.RequestURI(), "", nothing),
		Header: map[string]string{},
	}
	for name, value := range headers {
		if text := plain(value); !secrets.Names(name, text) && withoutSecrets(text, "", nothing) == text {
			s.Header[name] = text
		}
	}
	return s
}
