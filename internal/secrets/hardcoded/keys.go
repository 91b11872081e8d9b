package hardcoded

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/rules"
)

// openings holds all that Redact looks for by its first two bytes, and opens marks those.
var openings, opens = func() (byStart map[uint16][]string, marked *[1 << 16]bool) {
	byStart, marked = map[uint16][]string{}, new([1 << 16]bool)
	for _, f := range append([]format{{prefixes: []string{"://", "-----BEGIN "}}}, formats...) {
		for _, prefix := range f.prefixes {
			start := uint16(prefix[0])<<8 | uint16(prefix[1])
			byStart[start], marked[start] = append(byStart[start], prefix), true
		}
	}
	return byStart, marked
}()

// openingsIn returns those of the openings that the text holds, in one pass.
func openingsIn[T string | []byte](text T) (found map[string]bool) {
	var pair uint16
	for i := range len(text) {
		pair = pair<<8 | uint16(text[i])
		if !opens[pair] {
			continue
		}
		for _, prefix := range openings[pair] {
			end := i - 1 + len(prefix)
			if end <= len(text) && string(text[i-1:end]) == prefix {
				if found == nil {
					found = map[string]bool{}
				}
				found[prefix] = true
			}
		}
	}
	return found
}

// Redact replaces what its form alone shows to be a credential: private keys, the
// keys of known issuers, and passwords in URLs.
func Redact(text string, label func(kind string) string) string {
	held := openingsIn(text)
	if len(held) == 0 {
		return text
	}
	data := []byte(text)
	matches := slices.Concat(privateKeys(data), formatsAmong(data, held), urlPasswords(data))
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, m := range matches {
		// A signed URL names its key, and is of no use without the name.
		before := data[:m.start]
		signed := bytes.HasSuffix(before, []byte("Credential=")) || bytes.HasSuffix(before, []byte("AWSAccessKeyId="))
		isCertain := m.severity >= rules.High || m.kind == urlPassword
		if m.start >= done && !signed && isCertain {
			out.WriteString(text[done:m.start] + label(m.kind))
			done = m.end
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// IssuedKeys finds the secret keys that are in a known issuer's format. A span leaves out the issuer's prefix.
func IssuedKeys(data []byte) (found []secrets.Span) {
	for _, m := range knownFormats(data) {
		if m.severity > rules.Info {
			found = append(found, secrets.Span{Start: m.start + len(prefixOf(data[m.start:m.end])), End: m.end})
		}
	}
	return found
}

func prefixOf(key []byte) string {
	for _, f := range formats {
		for _, prefix := range f.prefixes {
			if bytes.HasPrefix(key, []byte(prefix)) {
				return prefix
			}
		}
	}
	return ""
}
