package explore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/mcpscan/mcpscan/dynamic/internal/session"
	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
)

// maxResources bounds the fixed resources that are read, since they tend to share a handler.
const maxResources = 40

// Units returns all that the server last listed, in the order in which to call it.
func Units(s *session.Session) []*Unit {
	definitions := s.Definitions()
	var units []*Unit
	for _, tool := range definitions.Tools {
		units = append(units, toolUnit(s.Pool, tool))
	}
	for _, tool := range definitions.Tools {
		for _, uri := range tool.Pages() { // No list need hold these.
			units = append(units, resourceAt(uri))
		}
	}
	for _, prompt := range definitions.Prompts {
		schema := stringSchema(prompt.Arguments, prompt.Name, prompt.Description)
		units = append(units, &Unit{Method: mcp.MethodGetPrompt, Name: prompt.Name, Schema: schema, rank: uses})
	}
	units = distinct(append(units, resourceUnits(s.Pool, definitions.Resources)...))
	if definitions.Completes {
		units = append(units, completionUnits(units)...)
	}
	format := usualFormat(definitions)
	for _, u := range units {
		u.format = format
	}
	slices.SortStableFunc(units, func(a, b *Unit) int { return cmp.Compare(a.rank, b.rank) })
	return units
}

func usualFormat(definitions mcp.Definitions) string {
	var descriptions []string
	for _, tool := range definitions.Tools {
		descriptions = append(descriptions, tool.Description)
	}
	return args.UsualFormat(definitions.Name, descriptions)
}

// UnitsToScan is Units without the tools that the config says not to call, or that an earlier mode had.
func UnitsToScan(s *session.Session) []*Unit {
	return slices.DeleteFunc(Units(s), func(u *Unit) bool {
		isSkipped := u.Method == mcp.MethodCallTool && slices.Contains(s.Pool.Settings.Skip, u.Name)
		return isSkipped || s.Pool.Covered[[2]string{u.Method, u.Name}]
	})
}

// distinct keeps the first unit of each name.
func distinct(units []*Unit) []*Unit {
	seen := map[string]bool{}
	return slices.DeleteFunc(units, func(u *Unit) bool {
		isRepeat := seen[u.Method+u.Name]
		seen[u.Method+u.Name] = true
		return isRepeat
	})
}

func toolUnit(pool *session.Pool, tool mcp.Tool) *Unit {
	schema := args.Parse(tool.InputSchema, tool.Name, tool.Description)
	if schema.Truncated {
		pool.Recorder.Skipped("some arguments of "+tool.Name, "its schema is too large or too deep to expand whole")
	}
	return &Unit{
		Method:       mcp.MethodCallTool,
		Name:         tool.Name,
		Schema:       schema,
		rank:         rankOf(tool.Name),
		listedSchema: tool.InputSchema,
	}
}

// UnlistedTool returns a tool that is known only by its name.
func UnlistedTool(name string) *Unit {
	schema := stringSchema(nil, name, "")
	return &Unit{Method: mcp.MethodCallTool, Name: name, Schema: schema, Recipe: schema.Minimal(args.Context{})}
}

func resourceUnits(pool *session.Pool, resources []mcp.Resource) (units []*Unit) {
	fixed := 0
	for _, resource := range resources {
		if resource.Template {
			units = append(units, templateUnit(resource))
			continue
		}
		fixed++
		if fixed <= maxResources {
			units = append(units, resourceAt(resource.URI))
		}
	}
	if unread := fixed - maxResources; unread > 0 {
		why := fmt.Sprintf("only the first %d are read", maxResources)
		pool.Recorder.Skipped(fmt.Sprintf("%d resources", unread), why)
	}
	return units
}

func resourceAt(uri string) *Unit {
	return &Unit{Method: mcp.MethodReadResource, Name: uri, Schema: stringSchema(nil, "", ""), rank: uses}
}

func templateUnit(resource mcp.Resource) *Unit {
	var variables []mcp.PromptArgument
	for _, match := range templateExpression.FindAllStringSubmatch(resource.URI, -1) {
		for _, name := range templateVariables(match[2]) {
			variables = append(variables, mcp.PromptArgument{Name: name, Required: true})
		}
	}
	u := resourceAt(resource.URI)
	u.Schema, u.isTemplate = stringSchema(variables, resource.Name, resource.Description), true
	return u
}

// completionUnits returns one for each argument of a prompt or a template.
func completionUnits(units []*Unit) (completions []*Unit) {
	for _, u := range units {
		if u.Method != mcp.MethodGetPrompt && !u.isTemplate {
			continue
		}
		for _, leaf := range u.Schema.Leaves {
			argument := []mcp.PromptArgument{{Name: leaf.Name, Description: leaf.Description, Required: true}}
			completions = append(completions, &Unit{
				Method:    mcp.MethodComplete,
				Name:      "complete:" + u.Name + ":" + leaf.Name,
				Schema:    stringSchema(argument, u.Name, ""),
				rank:      uses,
				completes: u.Name,
			})
		}
	}
	return completions
}

// linkedFrom returns the resources that the units' replies link to, and that are not
// among them. Of each unit's links, which tend to share a handler, it takes the first few.
func linkedFrom(units []*Unit) (linked []*Unit) {
	const perUnit = 3
	for _, u := range units {
		for _, uri := range u.links[:min(len(u.links), perUnit)] {
			resource := resourceAt(uri)
			isKnown := slices.ContainsFunc(units, resource.IsSame) || slices.ContainsFunc(linked, resource.IsSame)
			if !isKnown && len(linked) < maxResources {
				linked = append(linked, resource)
			}
		}
	}
	return linked
}

func stringSchema(arguments []mcp.PromptArgument, name, description string) *args.Schema {
	properties, required := map[string]any{}, []string{}
	for _, a := range arguments {
		properties[a.Name] = map[string]string{"type": "string", "description": a.Description}
		if a.Required {
			required = append(required, a.Name)
		}
	}
	raw, _ := json.Marshal(map[string]any{"properties": properties, "required": required}) // Strings always encode.
	return args.Parse(raw, name, description)
}
