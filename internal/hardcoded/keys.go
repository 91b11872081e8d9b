package hardcoded

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/words"
	"github.com/mcpscan/mcpscan/rules"
)

// openings marks the first three bytes, hashed, of all that Redact looks for.
var openings = func() (marked [1 << 14]bool) {
	for _, f := range append([]format{{prefixes: []string{"://", "-----BEGIN "}}}, formats...) {
		for _, prefix := range f.prefixes {
			marked[opening(prefix)] = true
		}
	}
	return marked
}()

func opening(text string) int { return (int(text[0])*961 + int(text[1])*31 + int(text[2])) % (1 << 14) }

func mayHoldKey(text string) bool {
	const shortest = 12
	for i := 0; i+shortest <= len(text); i++ {
		if openings[opening(text[i:])] {
			return true
		}
	}
	return false
}

// Redact replaces what its form alone shows to be a credential: private keys, the
// keys of known issuers, and passwords in URLs.
func Redact(text string, label func(kind string) string) string {
	if !mayHoldKey(text) {
		return text
	}
	data := []byte(text)
	matches := slices.Concat(privateKeys(data), knownFormats(data), urlPasswords(data))
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, m := range matches {
		// A signed URL names its key, and is of no use without the name.
		signed := bytes.HasSuffix(data[:m.start], []byte("Credential=")) || bytes.HasSuffix(data[:m.start], []byte("AWSAccessKeyId="))
		if m.start >= done && !signed && (m.severity >= rules.High || m.kind == urlPassword) {
			out.WriteString(text[done:m.start] + label(m.kind))
			done = m.end
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

var (
	setting     = regexp.MustCompile(`([\w-]+)["']?(?:[ \t]*[=:][ \t]*|[ \t]+)["']?([^\s"',]{8,})`)
	urlSecret   = regexp.MustCompile(`://[^\s/:@]*:([^\s/@]{8,})@`)
	passwordRow = regexp.MustCompile(`(?m)^(?:[^:\s]+:){4}(\S{8,})$`)
)

// Values returns the secrets in a file that is known to hold credentials.
func Values(data []byte) []string {
	var out []string
	for _, m := range privateKeys(data) {
		// The first lines are much the same in every key, or hold its public half.
		lines := keyLine.FindAllString(string(data[m.start:m.end]), -1)
		out = append(out, strings.Join(lines[min(2, len(lines)/2):], ""))
	}
	for _, m := range knownFormats(data) {
		if m.severity > rules.Info {
			out = append(out, string(data[m.start:m.end]))
		}
	}
	for _, m := range setting.FindAllSubmatch(data, -1) {
		if name := words.Of(string(m[1])); !name.Has(publicWords) && (name.Ends(secretWords+" auth") || name.Has("key") && name.Has(keyKinds+" data")) {
			out = append(out, string(m[2]))
		}
	}
	for _, m := range slices.Concat(urlSecret.FindAllSubmatch(data, -1), passwordRow.FindAllSubmatch(data, -1)) {
		out = append(out, string(m[1]))
	}
	if fields := strings.Fields(string(data)); len(fields) == 1 && !strings.ContainsAny(strings.TrimRight(fields[0], "="), "=:") {
		out = append(out, fields[0])
	}
	return out
}
