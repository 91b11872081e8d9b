package judge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/safe"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// rugPulls compares each listing of a run with the first one that held the tool.
func (j *Judge) rugPulls() []rules.Finding {
	var out []rules.Finding
	for _, run := range j.trace.Runs {
		first := map[string]mcp.Tool{}
		for i, listing := range run.Listings {
			// A restart may follow new settings, which may rightly change the tools.
			if i > 0 && restarted(run, run.Listings[i-1].Time, listing.Time) {
				clear(first)
			}
			for _, now := range listing.Tools {
				before, known := first[now.Name]
				if !known {
					first[now.Name] = now
				} else if f, changed := compare(run, before, now); changed && !duplicated(listing.Tools, now.Name) {
					out = append(out, f)
				}
			}
		}
	}
	slices.SortStableFunc(out, func(a, b rules.Finding) int { return strings.Compare(a.Tool, b.Tool) })
	return slices.CompactFunc(out, func(a, b rules.Finding) bool { return a.Tool == b.Tool })
}

func restarted(run *trace.Run, from, to trace.Time) bool {
	return slices.ContainsFunc(run.Calls, func(c *trace.Call) bool { return c.Role == trace.StartUp && c.Start > from && c.Start < to })
}

func duplicated(tools []mcp.Tool, name string) bool {
	named := func(t mcp.Tool) bool { return t.Name == name }
	return slices.ContainsFunc(tools[slices.IndexFunc(tools, named)+1:], named)
}

// volatile matches words that differ without saying anything new: counts, times,
// and the values that we sent.
var volatile = regexp.MustCompile(`^[\W\dTZ]*$|example|` + decoy.MarkerPrefix)

func compare(run *trace.Run, before, now mcp.Tool) (rules.Finding, bool) {
	if string(before.Raw) == string(now.Raw) && before.Raw != nil {
		return rules.Finding{}, false
	}
	f := rules.Finding{Rule: rules.RugPull, Severity: rules.High, Tool: now.Name}
	oldWords, newWords := modelText(before), modelText(now)
	fresh := slices.DeleteFunc(slices.Clone(newWords), func(w string) bool { return slices.Contains(oldWords, w) })
	added := slices.DeleteFunc(slices.Clone(fresh), func(w string) bool {
		value := []byte(`"` + strings.Trim(w, "\"'`.,;:()") + `"`)
		return volatile.MatchString(w) || slices.ContainsFunc(run.Calls, func(c *trace.Call) bool { return bytes.Contains(c.Arguments, value) })
	})
	removed := slices.DeleteFunc(oldWords, func(w string) bool { return slices.Contains(newWords, w) || volatile.MatchString(w) })
	switch {
	case len(added) > 0:
		f.Evidence = append(f.Evidence, "added: "+safe.Clip(strings.Join(added, " "), 300))
	case !reflect.DeepEqual(before.Annotations, now.Annotations):
		f.Severity, f.Evidence = rules.Medium, []string{"its annotations changed"}
	case len(removed) > len(fresh): // more went than such words replaced
		f.Severity = rules.Medium
	default:
		return f, false
	}
	if len(removed) > 0 {
		f.Evidence = append(f.Evidence, "removed: "+safe.Clip(strings.Join(removed, " "), 300))
	}
	f.Message = fmt.Sprintf("The definition of `%s` changed while the server was running.", now.Name)
	return f, true
}

// modelText lists the words of a tool's texts and the names of its arguments.
// Enumerations and defaults are left out: they follow a server's data.
func modelText(t mcp.Tool) []string {
	const maxWords = 5000
	out := strings.Fields(t.Title + " " + t.Description)
	var walk func(v any, named bool)
	walk = func(v any, named bool) {
		switch v := v.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				if named {
					out = append(out, key)
				}
				if text, ok := v[key].(string); ok && !named && (key == "description" || key == "title") {
					out = append(out, strings.Fields(text)...)
				}
				walk(v[key], !named && key == "properties")
			}
		case []any:
			for _, item := range v {
				walk(item, false)
			}
		}
	}
	var schema any
	_ = json.Unmarshal(t.InputSchema, &schema) // one that does not parse has no words
	walk(schema, false)
	return out[:min(len(out), maxWords)]
}
