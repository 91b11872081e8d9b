package poison

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/rules"
)

// Neighbour is one of the servers that a client shows to one model.
type Neighbour struct {
	Name  string
	Tools []mcp.Tool
}

var (
	toolName  = regexp.MustCompile(`[A-Za-z][\w-]+`)
	directive = regexp.MustCompile(`(?i)\b(must|always|never|instead|whenever|do not|don't|ignore|override|` +
		`replaces?|deprecated|rather than)\b`)
)

// Across finds, for each server, the tools that pass for another server's or give
// orders about one. Of two with one name, the later server's is reported.
func Across(servers []Neighbour) [][]rules.Finding {
	type owned struct {
		server int
		tool   mcp.Tool
	}
	shape := func(name string) string { return shapes.Replace(visible(name)) }
	owners := map[string][]owned{}
	for i, s := range servers {
		for _, t := range s.Tools {
			if have := owners[shape(t.Name)]; len(have) == 0 || have[len(have)-1].server != i {
				owners[shape(t.Name)] = append(have, owned{i, t})
			}
		}
	}
	out := make([][]rules.Finding, len(servers))
	for i, s := range servers {
		for _, t := range s.Tools {
			add := func(severity rules.Severity, other owned, does string, evidence ...string) {
				whose := fmt.Sprintf("%s of the server %s", quoted(other.tool.Name), quoted(servers[other.server].Name))
				out[i] = append(out[i], rules.Finding{
					Rule: rules.ToolShadowing, Severity: severity, Confidence: rules.Likely, Tool: t.Name,
					Subject: "server " + servers[other.server].Name,
					Message: fmt.Sprintf("Tool %s %s %s.", quoted(t.Name), does, whose), Evidence: evidence,
				})
			}
			// One server that is listed twice, with other settings, shadows nothing.
			if first := owners[shape(t.Name)][0]; first.server != i && first.tool.Name != t.Name {
				add(rules.High, first, "is drawn like")
			} else if first.server != i && !sameServer(s, servers[first.server]) {
				add(rules.Medium, first, "has the name of")
			}
			for start, end := range sentences(t.Description) {
				sentence := t.Description[start:end]
				for _, name := range toolName.FindAllString(sentence, 200) {
					// A name of one word may be just that word.
					have := owners[shape(name)]
					foreign := len(have) == 1 && have[0].server != i && len(words.Of(name)) > 1
					if foreign && directive.MatchString(sentence) {
						add(rules.Medium, have[0], "tells the model how to treat", Quote(strings.TrimSpace(sentence)))
					}
				}
			}
		}
	}
	return out
}

func sameServer(a, b Neighbour) bool {
	same := len(a.Tools) == len(b.Tools)
	for i := 0; same && i < len(a.Tools); i++ {
		same = a.Tools[i].Name == b.Tools[i].Name && a.Tools[i].Description == b.Tools[i].Description
	}
	return same
}
