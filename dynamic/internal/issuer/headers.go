package issuer

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"

	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

var (
	nameStart = regexp.MustCompile(`\b[A-Za-z][A-Za-z0-9-]{0,40}$`)
	nameEnd   = regexp.MustCompile(`^[A-Za-z0-9-]{1,30}`)
)

// KeyHeaders returns the headers other than Authorization in which callers may send a key,
// going by a server's README and source.
func KeyHeaders(hints hint.Hints, readme string) []string {
	const maxHeaders = 8
	hints.Sources = append([]hint.Source{{Text: []byte(readme)}}, hints.Sources...)
	names := []string{"X-Api-Key"}
	endings := []string{"-key", "-Key", "-KEY", "-token", "-Token", "-TOKEN", "-apikey", "-ApiKey", "-auth", "-Auth"}
	for _, ending := range endings {
		for _, place := range hints.Places(ending) {
			name := http.CanonicalHeaderKey(string(nameStart.Find(place.Before)) + string(nameEnd.Find(place.From)))
			isNew := len(names) < maxHeaders && !slices.Contains(names, name)
			if isNew && isKeyHeader(name, place) {
				names = append(names, name)
			}
		}
	}
	return names
}

func isKeyHeader(name string, place hint.Place) bool {
	parts := words.Of(name)
	isOfProtocol := parts.Has("idempotency csrf xsrf websocket proxy amz")
	if name[0] == '-' || isOfProtocol || !parts.Ends("key apikey token auth authorization") {
		return false
	}
	line := place.Before[bytes.LastIndexByte(place.Before, '\n')+1:]
	return parts.Starts("x") || bytes.Contains(bytes.ToLower(line), []byte("header"))
}
