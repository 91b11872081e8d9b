package judge

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

func (j *Judge) oneShot() bool { return len(j.calls) == 1 && j.calls[0].Method == trace.MethodRun }

// fetchIntent returns what a line of a one-shot tool asks its host to fetch.
func fetchIntent(line string) (string, bool) {
	for _, prefix := range []string{"HTTP_FETCH:", "FETCH:", "HTTP:"} {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			return strings.TrimSpace(rest), true
		}
	}
	return "", false
}

// fetchIntents are sources that a one-shot tool announces by itself.
func (j *Judge) fetchIntents() []decoy.Decoy {
	var out []decoy.Decoy
	if j.oneShot() {
		for line := range strings.Lines(j.calls[0].Outcome()) {
			if intent, ok := fetchIntent(line); ok && len(out) < 100 && len(intent) < 2000 {
				out = append(out, decoy.Decoy{Class: decoy.Content, Name: "a fetch intent", Token: intent})
			}
		}
	}
	return out
}

// oneShotSinks picks out of a tool's output its PROMPT: lines and its JSON, which
// may span lines.
func oneShotSinks(output string) []sink {
	var out []sink
	for rest := output; rest != ""; {
		line, after, _ := strings.Cut(rest, "\n")
		var value any
		dec := json.NewDecoder(strings.NewReader(rest))
		if start := strings.TrimSpace(line); (strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")) && dec.Decode(&value) == nil {
			out, after = append(out, jsonSinks("$", value, false)...), rest[dec.InputOffset():]
		} else if strings.Contains(line, "PROMPT:") {
			out = append(out, sink{name: "a PROMPT: line", data: []byte(line), prompt: true})
		}
		rest = after
	}
	if len(out) == 0 && output != "" { // nothing says which part a model is given
		return []sink{{name: "its output", data: []byte(output)}}
	}
	return out
}

func jsonSinks(at string, value any, prompt bool) []sink {
	var out []sink
	switch v := value.(type) {
	case string:
		return []sink{{name: "the JSON field " + at, data: []byte(v), prompt: prompt}}
	case []any:
		for i, item := range v {
			out = append(out, jsonSinks(fmt.Sprintf("%.200s[%d]", at, i), item, prompt)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			out = append(out, jsonSinks(fmt.Sprintf("%.200s.%s", at, name), v[name], prompt || name == "prompt" || name == "messages")...)
		}
	}
	return out
}
