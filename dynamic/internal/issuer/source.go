package issuer

import (
	"regexp"
	"slices"

	"github.com/mcpscan/mcpscan/internal/target/hint"
)

// Expected is what a server's source says that a token must hold.
type Expected struct{ Issuers, Audience, Scopes []string }

var (
	// literals matches the rest of a name, and the string or the list of strings that it is given or compared with.
	literals = regexp.MustCompile(`^\w*["']?(?:\s*(?:[=!]==?|:=|[=:])\s*(?:\[\]string\{|\[|\()?|` +
		`(?:\.includes|\.has)?\()\s*((?:["'][^"'\n]{1,200}["'],?\s*)+)`)
	literal = regexp.MustCompile(`["']([^"'\s]+)["']`)
)

// ExpectedBy reads the constants that a server's source names so.
func ExpectedBy(hints hint.Hints) Expected {
	return Expected{
		Issuers:  constants(hints, "issuer", "Issuer", "ISSUER"),
		Audience: constants(hints, "audience", "Audience", "AUDIENCE", ".aud"),
		Scopes:   constants(hints, "scope", "Scope", "SCOPE"),
	}
}

func constants(hints hint.Hints, names ...string) (values []string) {
	const maxValues = 50
	for _, name := range names {
		for _, place := range hints.Places(name) {
			match := literals.FindSubmatch(place.From)
			if match == nil {
				continue
			}
			for _, value := range literal.FindAllSubmatch(match[1], -1) {
				if len(values) < maxValues && !slices.Contains(values, string(value[1])) {
					values = append(values, string(value[1]))
				}
			}
		}
	}
	return values
}
