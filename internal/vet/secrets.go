package vet

import (
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/decoy"
	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/internal/words"
)

// This file takes out of a config what belongs to its owner: secrets and paths.

var (
	userInfo = regexp.MustCompile(`://[^/\s]*@`)
	password = regexp.MustCompile(`(://[^:/@\s]*:)[^\s]*@`)
	// labelled matches a value after a name, as in a header, a query or JSON.
	labelled = regexp.MustCompile(`(?i)(([\w-]+)"?\s*[:=]\s*"?(?:(?:bearer|basic|token) )?|\b(bearer) )([^\s"&;,$]+)`)
	// opaque matches what could be a key, whatever it is called.
	opaque = regexp.MustCompile(`[\w+-]{20,}=*`)
	// reference matches each client's way to name a variable or an input.
	reference = regexp.MustCompile(`\$\{(?:env:|input:)?([\w.-]+)(?::-([^}]*))?\}|\$([A-Z_][A-Z0-9_]+)|\{([a-z_]+)\}`)
	digit     = regexp.MustCompile(`\d`)
)

func variableName(text string) string { return strings.ToUpper(strings.Join(words.Of(text), "_")) }

// withoutSecrets replaces each credential and each variable in a text by what
// standIn makes of a name for it. No variable is looked up.
func withoutSecrets(text, name string, standIn func(name string) string) string {
	var names []string
	const mark = "\x00"
	text = strings.ReplaceAll(text, mark, "")
	// The marks are numbered, so that no later step sees a stand-in.
	hold := func(name string) string { names = append(names, name); return mark + string(rune(0xe000+len(names)-1)) }
	text = reference.ReplaceAllStringFunc(text, func(ref string) string {
		m := reference.FindStringSubmatch(ref)
		if named := variableName(m[1] + m[3] + m[4]); m[2] == "" || decoy.Classify(named) == decoy.Secret {
			return hold(named)
		}
		return m[2]
	})
	text = password.ReplaceAllStringFunc(text, func(s string) string { return password.FindStringSubmatch(s)[1] + hold(name+"_PASSWORD") + "@" })
	for from := 0; ; {
		m := labelled.FindStringSubmatchIndex(text[from:])
		if m == nil {
			break
		}
		head, label := text[:from+m[3]], "token"
		if m[4] >= 0 {
			label = text[from+m[4] : from+m[5]]
		}
		if decoy.Classify(variableName(label)) == decoy.Secret && !strings.HasPrefix(text[from+m[8]:], mark) {
			text = head + hold(name+"_TOKEN") + text[from+m[9]:]
		}
		from = len(head)
	}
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
	if whole := reference.FindString(value); decoy.IsSecret(name, value) && !password.MatchString(value) || whole == value && whole != "" && !strings.Contains(whole, ":-") && !projectFolder.MatchString(whole) {
		return name + "=" + decoy.Invented
	}
	if moved, ok := target.InWorkspace(value); ok {
		return name + "=" + moved
	}
	return name + "=" + withoutSecrets(value, variableName(name), decoy.InventedAs)
}

// portableArgs returns a command's arguments for the sandbox.
func portableArgs(args []string) []string {
	out, _ := decoy.Conceal(args)
	for i, arg := range out {
		flag, value, joined := strings.Cut(arg, "=")
		if flag += "="; !joined || !strings.HasPrefix(flag, "-") {
			flag, value = "", arg
		}
		if moved, ok := target.InWorkspace(value); ok {
			out[i] = flag + moved
		} else {
			out[i] = withoutSecrets(arg, "ARGUMENT", func(name string) string { return "${" + name + "}" })
		}
	}
	return out
}

// remoteServer keeps of a hosted server's address and headers what is no secret.
func remoteServer(address string, headers map[string]any) Server {
	nothing := func(string) string { return "example" }
	u, err := url.Parse(reference.ReplaceAllString(userInfo.ReplaceAllString(address, "://"), "example"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.Contains(u.Host, "example") && !strings.Contains(address, u.Host) {
		return Server{Name: "a remote server", Problem: errors.New("its address is not a complete http or https URL")}
	}
	s := Server{URL: u.Scheme + "://" + u.Host + withoutSecrets(u.RequestURI(), "", nothing), Header: map[string]string{}}
	for name, value := range headers {
		if text := plain(value); !decoy.IsSecret(variableName(name), text) && withoutSecrets(text, "", nothing) == text {
			s.Header[name] = text
		}
	}
	return s
}
