package judge

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/report"
	"github.com/mcpscan/mcpscan/internal/target/hint"
	"github.com/mcpscan/mcpscan/internal/trace"
	"github.com/mcpscan/mcpscan/rules"
)

// Modes names, for each tool that the usual launch does not offer, the first mode that does.
func (j *Judge) Modes() map[string]string {
	modes, seen := map[string]string{}, map[string]bool{}
	for _, run := range j.in.Trace.Runs {
		for _, listing := range run.Listings {
			for _, tool := range listing.Tools {
				if !seen[tool.Name] && run.Mode != "" {
					modes[tool.Name] = j.Mask(run.Mode)
				}
				seen[tool.Name] = true
			}
		}
	}
	return modes
}

// markModes says of each finding that the usual launch cannot show how the server was started for it.
func (j *Judge) markModes(findings []rules.Finding) {
	modes := j.Modes()
	for i, f := range findings {
		mode := cmp.Or(modes[f.Tool], j.modeOf(f.Call))
		if f.Rule == rules.ExposedTransport {
			mode = j.exposedMode()
		}
		if f.Rule == rules.UnlistedTool {
			mode = j.Mask(f.Mode) // It is the mode that hides the tool.
		}
		if mode == "" {
			continue
		}
		parts := f.Split()
		for k := range parts {
			parts[k].Evidence = append(slices.Clone(parts[k].Evidence), "the server was started with "+mode)
		}
		findings[i] = f.With(parts)
		findings[i].Mode = mode
	}
}

// modeOf returns the mode of the first run that made the call. A variant is scanned whole, and
// may show a flaw in a tool that is safe in the usual launch.
func (j *Judge) modeOf(call *rules.Call) string {
	if call == nil {
		return ""
	}
	isSame := func(c *trace.Call) bool { return c.Name == call.Name && bytes.Equal(c.Arguments, call.Arguments) }
	for _, run := range j.in.Trace.Runs {
		if slices.ContainsFunc(run.Calls, isSame) {
			return j.Mask(run.Mode)
		}
	}
	return ""
}

func (j *Judge) exposedMode() string {
	for _, run := range j.in.Trace.Runs {
		if run.Transport.IsExposed() {
			return j.Mask(run.Mode)
		}
	}
	return ""
}

// unoffered names the tools that the source registers and no launch listed.
func (j *Judge) unoffered(hints hint.Hints) []trace.Gap {
	if _, listed := j.firstListing(); !listed {
		return nil
	}
	// Reading may take the definition of a prompt or a resource for a tool's.
	listed := slices.Clone(j.in.ToolNames)
	for _, definitions := range j.Listings() {
		listed = append(listed, otherNames(definitions)...)
	}
	const maxNames = 30
	names := hints.Unlisted(listed)
	if len(names) == 0 {
		return nil
	}
	return []trace.Gap{{
		What: fmt.Sprintf("%d of the source's tools: %s", len(names), report.Some(names, maxNames)),
		Why:  "no launch offered them; if a setting or a flag does, add it to `variants` in mcpscan.yaml",
	}}
}

func otherNames(definitions mcp.Definitions) (names []string) {
	for _, prompt := range definitions.Prompts {
		names = append(names, prompt.Name)
	}
	for _, resource := range definitions.Resources {
		names = append(names, resource.Name)
	}
	return names
}
