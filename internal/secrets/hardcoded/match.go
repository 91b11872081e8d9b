package hardcoded

import (
	"bytes"
	"encoding/base64"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

const maxValue = 2048

func occurrences(data []byte, needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			i := bytes.Index(data[from:], []byte(needle))
			if i < 0 || !yield(from+i) {
				return
			}
			from += i + len(needle)
		}
	}
}

func window(data []byte, from, length int) []byte { return data[from:min(len(data), from+length)] }

func isWord(c byte) bool {
	isDigit := c >= '0' && c <= '9'
	isLetter := c|0x20 >= 'a' && c|0x20 <= 'z'
	return c == '_' || isDigit || isLetter
}

// inBlob reports whether the byte at i carries on a longer run, as in base64.
func inBlob(data []byte, i int) bool {
	if i < 0 || i >= len(data) {
		return false
	}
	return isWord(data[i]) || data[i] == '+' || data[i] == '-'
}

// isMadeUp reports whether what follows a key's prefix was written by a person.
func isMadeUp(value string) bool {
	return isPlaceholder(value) || entropy(value) < 3 || isWords(value)
}

func knownFormats(data []byte) []match { return formatsAmong(data, openingsIn(data)) }

// formatsAmong looks only for the prefixes that data is known to hold.
func formatsAmong(data []byte, held map[string]bool) []match {
	var out []match
	for _, f := range formats {
		for _, prefix := range f.prefixes {
			if !held[prefix] {
				continue
			}
			done := 0
			for start := range occurrences(data, prefix) {
				if start < done || inBlob(data, start-1) {
					continue
				}
				rest := f.rest.Find(window(data, start+len(prefix), maxValue))
				done = start + len(prefix) + len(rest)
				if rest == nil || inBlob(data, done) || isMadeUp(string(rest)) {
					continue
				}
				m := match{start, done, f.kind, f.severity}
				if f.kind != webToken || gradeToken(&m, string(rest)) {
					out = append(out, m)
				}
			}
		}
	}
	return out
}

// gradeToken reads a web token's claims, and reports whether it is more than a sample.
func gradeToken(m *match, token string) bool {
	claims, _ := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	switch {
	case bytes.Contains(claims, []byte(`"service_role"`)):
		m.severity = rules.High
	case bytes.Contains(claims, []byte(`"anon"`)):
		m.severity = rules.Info
	}
	return !isPlaceholder(string(claims))
}

var (
	keyHeader = regexp.MustCompile(`^-----BEGIN (?:[A-Z]+ )?PRIVATE KEY(?: BLOCK)?-----`)
	keyLine   = regexp.MustCompile(`[A-Za-z0-9+/]{60}`)
)

func privateKeys(data []byte) []match {
	var out []match
	for start := range occurrences(data, "-----BEGIN ") {
		header := keyHeader.Find(window(data, start, 60))
		if header == nil {
			continue
		}
		body, after, _ := bytes.Cut(window(data, start+len(header), 16<<10), []byte("-----"))
		footer := bytes.Index(after, []byte("-----"))
		if !bytes.HasPrefix(after, []byte("END ")) || footer < 0 || footer > 40 {
			continue
		}
		if line := keyLine.Find(body[:min(len(body), 300)]); line != nil && entropy(string(body)) > 4 {
			end := start + len(header) + len(body) + footer + 2*len("-----")
			out = append(out, match{start, end, "private key", rules.High})
		}
	}
	return out
}

var (
	userInfo = regexp.MustCompile(`^([\w.%+-]*)(?::([^\s/@"'` + "`" + `\\]+))?@([\w.-]+)`)
	// localHost matches the hosts of samples and of a developer's own machine.
	localHost = regexp.MustCompile(`^[^.]*$|^127\.|^0\.0\.0\.0$|(?:^|\.)example\.|` +
		`\.(?:local|localhost|example)$|^host\.`)
)

func urlPasswords(data []byte) []match {
	var out []match
	for i := range occurrences(data, "://") {
		i += len("://")
		text := window(data, i, 300)
		if bytes.IndexByte(text, '@') < 0 {
			continue
		}
		at := userInfo.FindSubmatchIndex(text)
		if at == nil {
			continue
		}
		user, host := string(text[at[2]:at[3]]), string(text[at[6]:at[7]])
		if at[4] < 0 {
			if len(user) == 32 && strings.Contains(host, "sentry") && !isPlaceholder(user) {
				out = append(out, match{i, i + at[3], "telemetry DSN", rules.Info})
			}
			continue
		}
		password := string(text[at[4]:at[5]])
		isReal := isPassword(password) && !isStandIn(password) && password != user
		if isReal && !localHost.MatchString(host) {
			out = append(out, match{i + at[4], i + at[5], urlPassword, rules.Medium})
		}
	}
	return out
}

// assignments finds random-looking literals that are given a secret's name.
func assignments(data []byte) []match {
	var out []match
	for i, quote := range data {
		if quote != '"' && quote != '\'' && quote != '`' {
			continue
		}
		start := i + 1
		for _, scheme := range []string{"Bearer ", "Basic ", "Token "} {
			if bytes.HasPrefix(data[start:], []byte(scheme)) {
				start += len(scheme)
			}
		}
		length := bytes.IndexAny(window(data, start, 256), "\"'` \n\\(),;")
		if length < 8 || data[start+length] != quote {
			continue
		}
		name := words.Of(nameBefore(data, i+1))
		if !isSecretName(name) {
			continue
		}
		value := string(data[start : start+length])
		if isRandom(value) || name.Ends(secrets.PasswordWords) && isPassword(value) {
			out = append(out, match{start, start + length, secretValue, rules.Medium})
		}
	}
	return out
}

// nameBefore returns the identifier that is given the string which starts at
// offset: by assignment, as a key, or as an environment variable's fallback.
func nameBefore(data []byte, offset int) string {
	const longest = 48
	text := data[max(0, offset-3*longest):offset]
	for _, scheme := range []string{"Bearer ", "Basic ", "Token "} {
		text = bytes.TrimSuffix(text, []byte(scheme))
	}
	text = bytes.TrimRight(bytes.TrimRight(text, "\"'`"), " \t\r\n")
	operand := bytes.TrimSuffix(bytes.TrimRight(text, "=:|?,"), []byte(" or"))
	comma := bytes.HasSuffix(text, []byte(","))
	if len(operand) == len(text) {
		return ""
	}
	operand = bytes.TrimRight(operand, " \t\"'])")
	for _, annotation := range []string{": string", ": str", " string"} {
		operand = bytes.TrimSuffix(operand, []byte(annotation))
	}
	start := len(operand)
	for start > 0 && (isWord(operand[start-1]) || operand[start-1] == '-') {
		start--
	}
	// After a comma, only a call's first argument names the second.
	if comma && (start < 2 || operand[start-2] != '(') {
		return ""
	}
	if name := string(operand[start:]); len(name) <= longest && !isRandom(name) {
		return name
	}
	return ""
}

func isSecretName(name words.List) bool {
	isKey := name.Ends("key") && name.Has(secrets.KeyKinds)
	return (isKey || name.Ends(secrets.PlainWords)) && !name.Has(sampleWords)
}

func isPublic(name string) bool { return words.Of(name).Has(publicWords) }

func isPlaceholder(value string) bool {
	value = strings.ToLower(value)
	return slices.ContainsFunc(placeholders, func(part string) bool { return strings.Contains(value, part) })
}

var notSecret = regexp.MustCompile(`^(?:0x[0-9a-fA-F]{40}$|sha\d+[-:]|\$2[aby]\$|\$argon|[./~$@#^\[{]|` +
	`\w+://|urn:|arn:)`)

func isRandom(value string) bool {
	isVaried := len(value) >= 16 && entropy(value) >= 3.2 && strings.ContainsAny(value, "0123456789")
	return isVaried && !isWords(value) && mayBeSecret(value)
}

func mayBeSecret(value string) bool {
	return !isPlaceholder(value) && !notSecret.MatchString(value)
}

var standIn = regexp.MustCompile(`(?i)^(?:my|the|some|test)?[_-]?(?:api|access)?[_-]?` +
	`(?:key|token|pass|pwd|pw|user)[_-]?(?:0?12?3?4?5?|x+)$`)

// isStandIn reports whether a value only names what belongs in its place, as "token_123" does.
func isStandIn(value string) bool { return standIn.MatchString(value) }

func isPassword(value string) bool {
	lower := strings.ToLower(value)
	mixesLettersAndDigits := strings.ContainsAny(value, "0123456789") && lower != strings.ToUpper(value)
	if len(value) < 8 || !mixesLettersAndDigits || entropy(value) < 2.7 {
		return false
	}
	namesItself := strings.Contains(lower, "passw") || strings.Contains(lower, "secret")
	return !namesItself && !strings.ContainsAny(value, "{}") && mayBeSecret(value)
}

// isWords reports whether most of a value is pronounceable words, as a name is.
func isWords(value string) bool {
	letters := 0
	for _, word := range words.Of(value) {
		word = strings.TrimRight(word, "0123456789")
		vowels := 0
		for _, r := range word {
			if strings.ContainsRune("aeiouy", r) {
				vowels++
			}
		}
		isPronounceable := vowels*4 >= len(word) && !strings.ContainsAny(word, "0123456789")
		if len(word) >= 3 && len(word) <= 15 && isPronounceable {
			letters += len(word)
		}
	}
	return letters*3 >= len(value)*2
}

// entropy is in bits a byte.
func entropy(value string) float64 {
	var counts [256]int
	for i := range len(value) {
		counts[value[i]]++
	}
	bits := 0.0
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(value))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}
