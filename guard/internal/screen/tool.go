// Package screen is the guard's arguments layer. It judges each value by what the
// tool's definition says that it is for.
package screen

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mcpscan/mcpscan/guard/internal/frame"
	"github.com/mcpscan/mcpscan/internal/mcp/args"
	"github.com/mcpscan/mcpscan/internal/policy"
	"github.com/mcpscan/mcpscan/internal/policy/audit"
	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// Screen holds what the checks of every tool share.
type Screen struct {
	Policy *policy.Policy
	Place  policy.Place
	// Dir is the server's working directory.
	Dir string
	// Shielded are files that no argument may name.
	Shielded []string
	Secrets  *Secrets

	issued issuedLabels
}

// Violation is a rule of package audit and its resource. The zero value is none.
type Violation struct{ Rule, Resource string }

// Tool checks the arguments of one tool or prompt, for one goroutine at a time.
type Tool struct {
	*Screen
	name, description string
	schema            json.RawMessage
	// What the definition says that the tool does.
	readOnly, writes, fetches, configures bool

	parsed sync.Once
	// fields is by lower-case path, since some servers ignore a key's case.
	fields map[string]*field

	// The grants hold for one day, as overrides expire by the day.
	day    int64
	grants policy.Grants
	access policy.Access
}

// field is what one argument is for.
type field struct {
	meaning args.Meaning
	name    words.List
	// content is written or shown as it is; a label names something.
	declared, content, label, credential bool
}

const (
	// fileWords name content that is a whole file's, where any code is at home.
	fileWords    = "content contents code source diff patch"
	contentWords = "content contents text body message description comment note summary title prompt thought " +
		"markdown html code source data diff patch snippet string line observation question answer reason caption " +
		"subject instruction document value input replacement old new"
	labelWords = "name id key ref branch tag revision commit package user username table column template format " +
		"slug topic target version remote label"
	maxFields = 4096
)

var saysReadOnly = regexp.MustCompile(`(?i)\bread[- ]only\b|\b(run|execute)s? an? (sql )?select\b|` +
	`\bselect (quer\w+|statements?) only\b|\bonly select\b`)

// Tool prepares the checks for a definition, which may be absent.
func (s *Screen) Tool(name string, definition frame.Value) *Tool {
	t := &Tool{
		Screen:      s,
		name:        name,
		description: definition.Get("description").Text(),
		schema:      slices.Clone(definition.Get("inputSchema").Raw()),
	}
	verbs := words.Of(name)
	isMarkedReadOnly := string(definition.Get("annotations").Get("readOnlyHint").Raw()) == "true"
	t.readOnly = isMarkedReadOnly || verbs.Has("read select") || saysReadOnly.MatchString(t.description)
	makesFiles := verbs.Has("create update") && verbs.Has("file directory folder")
	t.writes = makesFiles || verbs.Has("write edit append delete remove move rename save mkdir chmod touch")
	t.fetches = verbs.Has("fetch download upload request http curl crawl scrape browse navigate post send webhook")
	t.configures = verbs.Has("config configure setting env environment getenv variable")
	return t
}

func (t *Tool) prepare(now time.Time) {
	t.parsed.Do(func() {
		t.fields = map[string]*field{}
		for _, leaf := range args.Parse(t.schema, t.name, t.description).Leaves {
			if key := fold(leaf.Path); t.fields[key] == nil || t.fields[key].meaning == args.Text {
				t.fields[key] = newField(leaf.Name, leaf.Meaning, true)
			}
		}
	})
	if day := now.Unix() / (24 * 60 * 60); day != t.day {
		t.day, t.grants = day, t.Policy.Granted(t.name, now)
		if tool, listed := t.Policy.Tools[t.name]; !listed || tool.Unreached {
			t.grants = t.Policy.Union(now)
		}
		t.access = t.Policy.Access(t.grants, t.Place)
		// What a runtime reads for itself is not for an argument to name.
		runtime := t.Policy.Access(policy.Grants{}, t.Place).Read
		t.access.Read = slices.DeleteFunc(t.access.Read, func(file string) bool {
			isGranted := slices.Contains(t.grants.Read, file) || slices.Contains(t.grants.Read, file+"/")
			return slices.Contains(runtime, file) && !isGranted
		})
	}
}

func fold(text string) string { return strings.ToLower(strings.ToUpper(text)) }

func newField(name string, meaning args.Meaning, declared bool) *field {
	w := words.Of(name)
	return &field{
		meaning:    meaning,
		name:       w,
		declared:   declared,
		content:    meaning == args.Text && w.Ends(contentWords),
		label:      meaning == args.ID || meaning == args.Text && w.Ends(labelWords),
		credential: decoy.Classify(name) != decoy.Setting,
	}
}

// field goes by the name alone for an argument that the schema does not declare.
func (t *Tool) field(at, name string) *field {
	key := fold(at)
	f := t.fields[key]
	if f == nil { // There may be one value in place of a list, or the other way round.
		f = t.fields[key+"[]"]
	}
	if f == nil {
		f = t.fields[strings.TrimRight(key, "[]")]
	}
	if f == nil {
		schema := `{"properties":{` + string(frame.Quote(name)) + `:{"type":"string"}}}`
		f = newField(name, args.Parse([]byte(schema), t.name, t.description).Leaves[0].Meaning, false)
		if len(t.fields) < maxFields {
			t.fields[key] = f
		}
	}
	return f
}

// Check returns what is wrong with a call's arguments and not waived.
func (t *Tool) Check(arguments frame.Value, now time.Time) []Violation {
	t.prepare(now)
	c := call{Tool: t, now: now}
	c.walk(arguments, "", "")
	for _, a := range c.labelled {
		c.flag(c.writesRedacted(a.text), audit.Secret, a.at)
	}
	return c.found
}

// CheckValue is Check for one argument, such as the one that is being completed.
func (t *Tool) CheckValue(name string, value frame.Value, now time.Time) []Violation {
	t.prepare(now)
	c := call{Tool: t, now: now}
	c.walk(value, name, name)
	// Whoever types the path of a granted file passes through its prefixes.
	startsWith := func(granted string) bool { return strings.HasPrefix(granted, value.Text()) }
	if slices.ContainsFunc(slices.Concat(t.access.Read, t.access.Write), startsWith) && value.Kind() == frame.String {
		return nil
	}
	return c.found
}
