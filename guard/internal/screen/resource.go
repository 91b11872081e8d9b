package screen

import (
	"os"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/frame"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
)

// CheckResource judges a resource's URI, and each value that a template could take from
// it, against the grants of all tools.
func (s *Screen) CheckResource(uri string, now time.Time) []Violation {
	const at = "uri"
	t := s.Tool("", frame.Value{})
	t.prepare(now)
	c := call{Tool: t, now: now}
	if len(uri) > maxPath {
		return []Violation{{audit.Malformed, "a URI longer than 32 KiB"}}
	}
	scheme, rest, _ := strings.Cut(uri, ":")
	rest = strings.TrimPrefix(rest, "//")
	// Many URIs that look like files are not, so one counts only when it leads to a file.
	scheme = strings.ToLower(scheme)
	switch {
	case scheme == "file":
		c.add(t.path(uri, false, true))
	case scheme == "http", scheme == "https":
		c.add(t.url(uri, &field{}))
	case climbs(rest):
		c.add(t.path(rest, false, false))
	case isRegularFile(unescape(rest)):
		c.add(t.path(rest, false, true))
	}
	if inner := innerURL(unescape(rest)); inner != "" {
		c.add(t.url(inner, &field{}))
	}
	if rest != "" {
		c.fragments(unescape(rest), at, newField(at, args.URL, true))
	}
	for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune("/?&#", r) }) {
		if part != ".." { // The whole path was judged above.
			c.value(unescape(part), at, newField("name", args.ID, true))
		}
		if _, value, _ := strings.Cut(part, "="); value != "" {
			c.value(unescape(value), at, newField("name", args.ID, true))
		}
	}
	return c.found
}

func isRegularFile(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular() && strings.HasPrefix(file, "/")
}

// innerURL returns the web address that a URI of the server's own scheme carries, if any.
func innerURL(text string) string {
	for _, scheme := range []string{"http:/", "https:/"} {
		for i := range len(text) - len(scheme) {
			if strings.EqualFold(text[i:i+len(scheme)], scheme) {
				return text[i:]
			}
		}
	}
	return ""
}
