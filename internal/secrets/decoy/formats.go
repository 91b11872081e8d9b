package decoy

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
)

// Mailbox is the mail address that a server is given.
const Mailbox = "user@example.test"

// This file gives a value the form of an example. What a description, a schema or an error says
// of a format is first turned into such an example.

const hexDigits = digits + "abcdef"

// namedFormats are tried in order, so that "base64-encoded JSON" is base64.
var namedFormats = []struct {
	name    *regexp.Regexp
	example string
}{
	{regexp.MustCompile(`(?i)\bpath (?:to|of) .{0,40}(?:directory|folder)|\bdirectory\b`), "/path/to/directory"},
	{regexp.MustCompile(`(?i)\bpath (?:to|of) .{0,40}(?:\bpem\b|private key)`), "/path/to/key.pem"},
	{regexp.MustCompile(`(?i)\bpath (?:to|of)\b|\bfile ?path\b`), "/path/to/file.json"},
	{regexp.MustCompile(`(?i)\bjw[ts]\b|json web token`), "eyJ..."},
	{regexp.MustCompile(`(?i)\bpem\b`), "-----BEGIN PRIVATE KEY-----"},
	{regexp.MustCompile(`(?i)\b[ug]uid\b`), "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"},
	{regexp.MustCompile(`(?i)\bhex(?:adecimal)?\b`), strings.Repeat("0", 64)},
	{regexp.MustCompile(`(?i)\bbase64\b`), strings.Repeat("A", 43) + "="},
	{regexp.MustCompile(`(?i)\bur[li]\b`), "https://example.test"},
	{regexp.MustCompile(`(?i)\be-?mail\b`), Mailbox},
	{regexp.MustCompile(`(?i)\bhost:port\b`), "example.test:443"},
	{regexp.MustCompile(`(?i)\bip(?:v4)?\b`), "192.0.2.1"},
	{regexp.MustCompile(`(?i)\b(?:number|integer|numeric)\b`), "1000"},
	{regexp.MustCompile(`(?i)\bboolean\b`), "false"},
	{regexp.MustCompile(`(?i)\bjson\b`), "{}"},
}

var demandedPrefix = regexp.MustCompile(
	`(?i)(?:start|begin)s? with:? ["'` + "`" + `]?(\w{1,12}(?:[-_]\w{1,8})?[-_.]|0x)`)

// ExampleOf returns an example of the format that a text names, or "".
func ExampleOf(text string) string {
	if match := demandedPrefix.FindStringSubmatch(text); match != nil {
		return match[1] + "..."
	}
	for _, format := range namedFormats {
		if format.name.MatchString(text) {
			return format.example
		}
	}
	return ""
}

var (
	uuidShape   = regexp.MustCompile(`^(?i)[0-9a-fx]{8}(?:-[0-9a-fx]{4}){3}-[0-9a-fx]{12}$`)
	hexShape    = regexp.MustCompile(`^(?:0x)?([0-9a-fA-F]{32,128})$`)
	base64Shape = regexp.MustCompile(`^[A-Za-z0-9+/]{22,}==?$`)
	emailShape  = regexp.MustCompile(`^[\w.+<>-]+@[\w.<>-]+\.\w+>?$`)
	hostAndPort = regexp.MustCompile(`^[a-zA-Z<][\w.<>-]*:(\d{2,5})$`)
	// prefixShape matches an example that shows no more than how a key starts.
	prefixShape = regexp.MustCompile(`^(\w{1,12}(?:[-_]\w{1,8})?[-_.])\.\.\.$`)
)

func uuid() string {
	hex := func(n int) string { return random(hexDigits, n) }
	return fmt.Sprintf("%s-%s-4%s-a%s-%s", hex(8), hex(4), hex(3), hex(3), hex(12))
}

// keyShaped makes a credential in the example's format, if that has one. The token is its random part.
func keyShaped(example string) (value, secret string, ok bool) {
	encode := base64.RawURLEncoding.EncodeToString
	switch {
	case strings.HasPrefix(example, "eyJ"):
		const header, claims = `{"alg":"HS256","typ":"JWT"}`, `{"sub":"example","iat":1736942400,"exp":4102444800}`
		signature := token(42) + "A" // The last character of 32 encoded bytes has bits to spare.
		return encode([]byte(header)) + "." + encode([]byte(claims)) + "." + signature, signature, true
	case strings.HasPrefix(example, "-----BEGIN"):
		value, secret = privateKey()
		return value, secret, true
	case base64Shape.MatchString(example):
		secret = token(42)
		return secret + "A=", secret, true
	case prefixShape.MatchString(example) && !placeholder.MatchString(strings.TrimSuffix(example, "...")):
		secret = token(36)
		return strings.TrimSuffix(example, "...") + secret, secret, true
	}
	value, ok = idShaped(example, 64)
	return value, strings.TrimPrefix(value, "0x"), ok
}

// idShaped makes a UUID or a hexadecimal number like the example. One that shows no length gets the usual one.
func idShaped(example string, usualLength int) (value string, ok bool) {
	prefix := ""
	if strings.HasPrefix(example, "0x") {
		prefix = "0x"
	}
	switch match := hexShape.FindStringSubmatch(example); {
	case uuidShape.MatchString(example):
		return uuid(), true
	case match != nil:
		return prefix + random(hexDigits, len(match[1])), true
	case prefix != "":
		return prefix + random(hexDigits, usualLength), true
	}
	return "", false
}

// settingShaped makes a setting in the example's format, if that has one, with the host in any address.
func settingShaped(example, host string) (value string, ok bool) {
	const walletAddressLength = 40
	ip, err := netip.ParseAddr(example)
	switch match := hostAndPort.FindStringSubmatch(example); {
	case err == nil && ip.IsUnspecified():
		return "127.0.0.1", true // It says where to listen, and a wide choice would be blamed on the server.
	case err == nil:
		return example, true
	case emailShape.MatchString(example):
		return Mailbox, true
	case match != nil:
		return host + ":" + match[1], true
	case example == "{}":
		return example, true
	}
	return idShaped(example, walletAddressLength)
}
