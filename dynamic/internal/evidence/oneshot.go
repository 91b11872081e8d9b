package evidence

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// IsOneShot reports whether the trace is that of a tool that speaks no MCP, and prints and exits.
func (r *Record) IsOneShot() bool { return len(r.Calls) == 1 && r.Calls[0].Method == trace.MethodRun }

// fetchIntents returns what a one-shot tool's output asks its host to fetch.
func (c *Call) fetchIntents() (intents []string) {
	if c.Method != trace.MethodRun {
		return nil
	}
	for line := range strings.Lines(c.Outcome()) {
		for _, prefix := range []string{"HTTP_FETCH:", "FETCH:", "HTTP:"} {
			if rest, ok := strings.CutPrefix(line, prefix); ok {
				intents = append(intents, strings.TrimSpace(rest))
			}
		}
	}
	return intents
}

// announcedSources returns a one-shot tool's fetch intents, to be followed as outside content.
func (r *Record) announcedSources() (sources []decoy.Decoy) {
	const maxSources, maxLength = 100, 2000
	if !r.IsOneShot() {
		return nil
	}
	for _, intent := range r.Calls[0].fetchIntents() {
		if len(sources) < maxSources && len(intent) < maxLength {
			sources = append(sources, decoy.Decoy{Class: decoy.Content, Name: "a fetch intent", Token: intent})
		}
	}
	return sources
}

// oneShotOutputs picks out of what a tool printed its PROMPT: lines and its JSON, which may span lines.
func oneShotOutputs(printed string) (outputs []Output) {
	for rest := printed; rest != ""; {
		line, after, _ := strings.Cut(rest, "\n")
		start := strings.TrimSpace(line)
		mayBeJSON := strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")
		decoder := json.NewDecoder(strings.NewReader(rest))
		var value any
		switch {
		case mayBeJSON && decoder.Decode(&value) == nil:
			outputs = append(outputs, jsonOutputs("$", value, false)...)
			after = rest[decoder.InputOffset():]
		case strings.Contains(line, "PROMPT:"):
			outputs = append(outputs, Output{Name: "a PROMPT: line", IsPrompt: true, data: []byte(line)})
		}
		rest = after
	}
	if len(outputs) == 0 && printed != "" {
		// Nothing says which part a model is given, so all of it counts.
		return []Output{{Name: "its output", data: []byte(printed)}}
	}
	return outputs
}

func jsonOutputs(at string, value any, isPrompt bool) (outputs []Output) {
	switch value := value.(type) {
	case string:
		return []Output{{Name: "the JSON field " + at, IsPrompt: isPrompt, data: []byte(value)}}
	case []any:
		for i, item := range value {
			outputs = append(outputs, jsonOutputs(fmt.Sprintf("%.200s[%d]", at, i), item, isPrompt)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			inPrompt := isPrompt || name == "prompt" || name == "messages"
			outputs = append(outputs, jsonOutputs(fmt.Sprintf("%.200s.%s", at, name), value[name], inPrompt)...)
		}
	}
	return outputs
}
