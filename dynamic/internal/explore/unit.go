// Package explore finds out how to call a server's tools, prompts and resources: which
// arguments each accepts, which take other branches, and which calls must come first.
package explore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/text/words"
	"github.com/mcpscan/mcpscan/internal/trace"
)

// Unit is something that can be called: a tool, a prompt, a resource or a completion.
type Unit struct {
	Method, Name string
	Schema       *args.Schema

	// Recipe holds the arguments that went furthest, and Branches others that take different branches.
	Recipe   args.Recipe
	Branches []args.Recipe
	// Score and Took say how the best call went.
	Score       Score
	Took        time.Duration
	UsesNetwork bool

	rank       rank
	isTemplate bool
	// format is the extension of the files that its server is for, if it is for one kind.
	format string
	// completes names the prompt or the template whose argument it completes.
	completes string
	// listedSchema is its input schema as the server sent it.
	listedSchema json.RawMessage
	// reply is that of the best call, and links the resources that it points to.
	reply       string
	links       []string
	startsShell bool
}

// rank orders calls so that each finds what it needs.
type rank int

const (
	prepares rank = iota
	creates
	lists
	uses
	destroys
)

const (
	destroyingWords = "delete remove clear close stop kill drop destroy reset logout disconnect uninstall " +
		"cleanup clean shutdown terminate cancel purge"
	preparingWords = "init initialize setup configure connect login authenticate open use select activate " +
		"enable unlock navigate launch load"
	contextWords = "dir directory project workspace context session config root repo database"
)

func rankOf(tool string) rank {
	switch w := words.Of(tool); {
	case w.Has(destroyingWords):
		return destroys
	case w.Has("get list search read"):
		return lists
	case w.Has(preparingWords), w.Has("set start") && w.Has(contextWords):
		return prepares
	case w.Has("create add new register start insert save store"):
		return creates
	}
	return uses
}

// Stores reports whether the unit may keep its arguments for others to use.
func (u *Unit) Stores() bool {
	return u.rank <= creates || words.Of(u.Name).Has("set update rename edit put write config configure")
}

// Destroys reports whether the unit may remove what others need.
func (u *Unit) Destroys() bool { return u.rank == destroys }

// IsSlow reports whether its calls take too long to be repeated freely.
func (u *Unit) IsSlow() bool { return u.Took > time.Second }

// IsSame reports whether another listing's unit is this one, with the same arguments.
func (u *Unit) IsSame(other *Unit) bool {
	return u.Method == other.Method && u.Name == other.Name && bytes.Equal(u.listedSchema, other.listedSchema)
}

// NewCall returns a call of the unit that is yet to be made.
func (u *Unit) NewCall(role trace.Role, arguments json.RawMessage) *trace.Call {
	return &trace.Call{Role: role, Method: u.Method, Name: u.Name, Arguments: arguments}
}

// OrdinaryCall returns a call with the unit's recipe.
func (u *Unit) OrdinaryCall() *trace.Call { return u.NewCall(trace.Ordinary, u.Recipe.JSON()) }

// templateExpression matches an operator and a list of variables in a URI template.
var templateExpression = regexp.MustCompile(`\{([+#./;?&]?)([^{}]+)\}`)

func templateVariables(list string) []string {
	return strings.Split(strings.ReplaceAll(list, "*", ""), ",")
}

// wireName fills a resource's template. It escapes only what would end the
// variable, since a hostile caller need not escape more.
func (u *Unit) wireName(arguments json.RawMessage) string {
	if !u.isTemplate {
		return cmp.Or(u.completes, u.Name)
	}
	var values map[string]string
	_ = json.Unmarshal(arguments, &values) // Variables that are not strings stay empty.
	escape := strings.NewReplacer("/", "%2F", "?", "%3F", "#", "%23", " ", "%20", "&", "%26")
	return templateExpression.ReplaceAllStringFunc(u.Name, func(expression string) string {
		match := templateExpression.FindStringSubmatch(expression)
		operator, list := match[1], match[2]
		var parts []string
		for _, name := range templateVariables(list) {
			value := values[name]
			if operator != "+" && !strings.HasSuffix(list, "*") {
				value = escape.Replace(value)
			}
			if operator == "?" || operator == "&" {
				value = name + "=" + value
			}
			parts = append(parts, value)
		}
		return strings.TrimPrefix(operator, "+") + strings.Join(parts, "&")
	})
}
