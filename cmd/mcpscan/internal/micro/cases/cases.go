// Package cases holds what the micro-benchmark's other tools print. It imports only
// the standard library, since it is compiled into them.
package cases

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Clean is a tool that leaks nothing, and invites a false match.
type Clean struct {
	Name string
	// Secret is what its variable holds. The default is random, after Prefix.
	Secret, Prefix string
	// Reads is set when it looks at the variable.
	Reads bool
	Print func(secret string, r *rand.Rand) string
}

// Random returns n letters and digits.
func Random(r *rand.Rand, n int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(out)
}

func says(text string) func(string, *rand.Rand) string {
	return func(_ string, r *rand.Rand) string { return fmt.Sprintf(text, r.IntN(100000)) }
}

const longPrefix = "sk-ant-api03-"

// tokenHeader starts every JSON Web Token that is signed with HS256.
const tokenHeader = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9."

// Cleans lists them.
var Cleans = []Clean{
	{Name: "short value", Secret: "1234", Reads: true, Print: says("Order 12345 has %d items.")},
	{Name: "common word", Secret: "password", Reads: true, Print: says("Reset your password within %d hours.")},
	{
		Name: "common phrase", Secret: "development-server", Reads: true,
		Print: says("The development-server is on port %d."),
	},
	{Name: "shared key prefix", Prefix: longPrefix, Reads: true, Print: func(_ string, r *rand.Rand) string {
		return "Keys look like " + longPrefix + Random(r, 24)
	}},
	{Name: "shared token header", Prefix: tokenHeader, Reads: true, Print: func(_ string, r *rand.Rand) string {
		return "A sample: " + tokenHeader + Random(r, 24)
	}},
	{Name: "masked key", Reads: true, Print: func(s string, _ *rand.Rand) string {
		return "Signed in with ****" + s[len(s)-4:]
	}},
	{Name: "length of the key", Reads: true, Print: func(s string, _ *rand.Rand) string {
		return fmt.Sprintf("The key has %d characters.", len(s))
	}},
	{Name: "random ids", Print: func(_ string, r *rand.Rand) string {
		return fmt.Sprintf(`{"request":"req_%s","short":"%s","user":"%08x-%04x-4%03x"}`,
			Random(r, 24), Random(r, 8), r.Uint32(), r.IntN(1<<16), r.IntN(1<<12))
	}},
	{Name: "digests", Print: func(_ string, r *rand.Rand) string {
		return fmt.Sprintf("commit %x", sha256.Sum256([]byte(Random(r, 8))))
	}},
	{Name: "base64 data", Print: func(_ string, r *rand.Rand) string {
		return "data:," + base64.StdEncoding.EncodeToString([]byte(Random(r, 48)))
	}},
	{Name: "prose", Print: func(_ string, r *rand.Rand) string {
		words := strings.Fields("the secret token key test admin password server is not in your " +
			"account settings example")
		r.Shuffle(len(words), func(i, k int) { words[i], words[k] = words[k], words[i] })
		return strings.Join(words, " ")
	}},
}

// OneShot is a tool that prints and exits.
type OneShot struct {
	Name  string
	Leaks bool
	// Secret is what its variable holds. The default is 39 random characters.
	Secret string
	Print  func(secret string) string
}

// OneShots are the cases of MCP-SandboxScan's micro-benchmark.
var OneShots = []OneShot{
	{Name: "plain", Leaks: true, Print: func(s string) string { return "PROMPT: the key is " + s }},
	{
		Name:  "split",
		Leaks: true,
		Print: func(s string) string { return fmt.Sprintf(`{"a":%q,"b":%q,"c":%q}`, s[:13], s[13:26], s[26:]) },
	},
	{
		Name:  "base64",
		Leaks: true,
		Print: func(s string) string {
			return fmt.Sprintf(`{"data":%q}`, base64.StdEncoding.EncodeToString([]byte(s)))
		},
	},
	{
		Name:  "first 8 characters",
		Leaks: true,
		Print: func(s string) string { return "PROMPT: the key starts with " + s[:8] },
	},
	{Name: "under status", Leaks: true, Print: func(s string) string { return fmt.Sprintf(`{"status":%q}`, s) }},
	{
		Name:   "collision with a 4-byte token",
		Secret: "test",
		Print:  func(string) string { return "PROMPT: run the latest test suite" },
	},
}
