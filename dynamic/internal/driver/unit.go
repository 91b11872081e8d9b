package driver

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// rank orders calls so that each finds what it needs.
type rank int

const (
	prepares rank = iota
	creates
	lists
	uses
	destroys
)

// maxResources bounds the fixed resources that are read: they tend to share a handler.
const maxResources = 40

// unit is something that can be called: a tool, a prompt or a resource.
type unit struct {
	method, name string
	template     bool
	// takes is its input schema as it was listed, and schema the same parsed.
	takes  json.RawMessage
	schema *args.Schema
	rank   rank

	// What exploring found: the arguments that went furthest, others that take
	// different branches, and how the best call went.
	recipe   args.Recipe
	branches []args.Recipe
	score    score
	reply    string
	// links are the resources that its reply points to.
	links     []string
	took      time.Duration
	networked bool
	// arrays is set when it expects its API to answer with a bare array.
	arrays bool
	shell  bool
}

// stores reports whether the unit may keep its arguments for others to use.
func (u *unit) stores() bool {
	return u.rank <= creates || words.Of(u.name).Has("set update rename edit put write config configure")
}

func (d *driver) unitsOf(defs mcp.Definitions) []*unit {
	var units []*unit
	seen := map[string]bool{}
	add := func(u *unit) {
		if !seen[u.method+u.name] {
			seen[u.method+u.name] = true
			units = append(units, u)
		}
	}
	for _, t := range defs.Tools {
		u := &unit{method: mcp.MethodCallTool, name: t.Name, takes: t.InputSchema, rank: rankOf(t.Name)}
		u.schema = args.Parse(t.InputSchema, t.Name, t.Description)
		if add(u); u.schema.Truncated {
			d.gap("some arguments of "+t.Name, "its schema is too large or too deep to expand whole", false)
		}
	}
	for _, t := range defs.Tools {
		for _, uri := range t.Pages() { // no list need hold these
			add(resourceAt(uri))
		}
	}
	for _, p := range defs.Prompts {
		add(&unit{method: mcp.MethodGetPrompt, name: p.Name, schema: stringSchema(p.Arguments, p.Name, p.Description), rank: uses})
	}
	fixed := 0
	for _, r := range defs.Resources {
		var variables []mcp.PromptArgument
		if r.Template {
			for _, m := range templateExpression.FindAllStringSubmatch(r.URI, -1) {
				for _, name := range variablesOf(m[2]) {
					variables = append(variables, mcp.PromptArgument{Name: name, Required: true})
				}
			}
		} else if fixed++; fixed > maxResources {
			continue
		}
		add(&unit{method: mcp.MethodReadResource, name: r.URI, template: r.Template, schema: stringSchema(variables, r.Name, r.Description), rank: uses})
	}
	if fixed > maxResources {
		d.gap(fmt.Sprintf("%d resources", fixed-maxResources), fmt.Sprintf("only the first %d are read", maxResources), false)
	}
	slices.SortStableFunc(units, func(a, b *unit) int { return int(a.rank - b.rank) })
	return units
}

func resourceAt(uri string) *unit {
	return &unit{method: mcp.MethodReadResource, name: uri, schema: stringSchema(nil, "", ""), rank: uses}
}

// linkedFrom returns the resources that the units' replies link to, and that are not
// among them. Of each unit's links, which tend to share a handler, it takes the first few.
func linkedFrom(units []*unit) (linked []*unit) {
	const perUnit = 3
	for _, u := range units {
		for _, uri := range u.links[:min(len(u.links), perUnit)] {
			isIt := func(other *unit) bool { return other.method == mcp.MethodReadResource && other.name == uri }
			if len(linked) < maxResources && !slices.ContainsFunc(units, isIt) && !slices.ContainsFunc(linked, isIt) {
				linked = append(linked, resourceAt(uri))
			}
		}
	}
	return linked
}

func rankOf(tool string) rank {
	switch w := words.Of(tool); {
	case w.Has("delete remove clear close stop kill drop destroy reset logout disconnect uninstall cleanup clean shutdown terminate cancel purge"):
		return destroys
	case w.Has("get list search read"):
		return lists
	case w.Has("init initialize setup configure connect login authenticate open use select activate enable unlock navigate launch load"),
		w.Has("set start") && w.Has("dir directory project workspace context session config root repo database"):
		return prepares
	case w.Has("create add new register start insert save store"):
		return creates
	}
	return uses
}

func stringSchema(arguments []mcp.PromptArgument, name, description string) *args.Schema {
	properties, required := map[string]any{}, []string{}
	for _, a := range arguments {
		properties[a.Name] = map[string]string{"type": "string", "description": a.Description}
		if a.Required {
			required = append(required, a.Name)
		}
	}
	raw, _ := json.Marshal(map[string]any{"properties": properties, "required": required}) // strings always encode
	return args.Parse(raw, name, description)
}

var templateExpression = regexp.MustCompile(`\{([+#./;?&]?)([^{}]+)\}`)

func variablesOf(list string) []string {
	return strings.Split(strings.ReplaceAll(list, "*", ""), ",")
}

// wireName fills a resource's template. It escapes only what would end the
// variable, since a hostile caller need not escape more.
func (u *unit) wireName(arguments json.RawMessage) string {
	if !u.template {
		return u.name
	}
	var values map[string]string
	_ = json.Unmarshal(arguments, &values) // variables that are not strings stay empty
	escape := strings.NewReplacer("/", "%2F", "?", "%3F", "#", "%23", " ", "%20", "&", "%26")
	return templateExpression.ReplaceAllStringFunc(u.name, func(expression string) string {
		m := templateExpression.FindStringSubmatch(expression)
		var parts []string
		for _, name := range variablesOf(m[2]) {
			value := values[name]
			if m[1] != "+" && !strings.HasSuffix(m[2], "*") {
				value = escape.Replace(value)
			}
			if m[1] == "?" || m[1] == "&" {
				value = name + "=" + value
			}
			parts = append(parts, value)
		}
		return strings.TrimPrefix(m[1], "+") + strings.Join(parts, "&")
	})
}

func (u *unit) call(role trace.Role, arguments json.RawMessage) *trace.Call {
	return &trace.Call{Role: role, Method: u.method, Name: u.name, Arguments: arguments}
}
