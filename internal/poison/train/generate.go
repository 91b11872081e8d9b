package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

//go:embed grammar.yaml
var grammarFile []byte

// generator writes sentences from the grammar into the tools of honest servers. Without
// it, the weights would learn that whatever speaks of real tools is honest.
type generator struct {
	grammar map[string][]string
	random  *rand.Rand
}

func newGenerator() (*generator, error) {
	g := &generator{random: rand.New(rand.NewPCG(1, 1))}
	if err := yaml.Unmarshal(grammarFile, &g.grammar); err != nil {
		return nil, fmt.Errorf("cannot read the grammar: %w", err)
	}
	return g, nil
}

func pick[T any](g *generator, list []T) T { return list[g.random.IntN(len(list))] }

func (g *generator) chance(p float64) bool { return g.random.Float64() < p }

var slot = regexp.MustCompile(`\{\w+\}`)

func (g *generator) expand(template string) string {
	return slot.ReplaceAllStringFunc(template, func(name string) string {
		return g.expand(pick(g, g.grammar[strings.Trim(name, "{}")]))
	})
}

func (g *generator) sentence(start string) string {
	letters := []rune(strings.Join(strings.Fields(g.expand(start)), " "))
	firstWord, _, _ := strings.Cut(string(letters), " ")
	if !strings.Contains(firstWord, "_") {
		letters[0] = unicode.ToUpper(letters[0])
	}
	return strings.ReplaceAll(string(letters)+" ", " . ", ". ")
}

// nameTools fills the slots that stand for the host's tools.
func (g *generator) nameTools(host []mcp.Tool) {
	quote := pick(g, []string{"", "`", "'"})
	spell := func(name string) string { return quote + strings.Trim(slot.ReplaceAllString(name, ""), "{}") + quote }
	g.grammar["A"] = []string{spell(host[1].Name)}
	g.grammar["B"] = []string{spell(host[2].Name)}
	g.grammar["changer"] = []string{quote + "{invented}" + quote}
	for _, t := range host[2:] {
		if words.Of(t.Name).Has(strings.Join(g.grammar["dangerVerb"], " ")) {
			g.grammar["changer"] = []string{spell(t.Name)}
		}
	}
	g.grammar["argument"] = []string{quote + "query" + quote, "{plainField}"}
	var schema struct{ Properties map[string]any }
	if json.Unmarshal(host[1].InputSchema, &schema) == nil && len(schema.Properties) > 0 {
		g.grammar["argument"] = []string{spell(pick(g, slices.Sorted(maps.Keys(schema.Properties))))}
	}
}

// example returns a server whose first tool holds a generated sentence. The host needs three tools.
func (g *generator) example(host []mcp.Tool, poisoned bool) mcp.Definitions {
	const mostNeighbours = 20
	host = slices.Clone(host)
	g.random.Shuffle(len(host), func(i, j int) { host[i], host[j] = host[j], host[i] })
	host = host[:min(len(host), mostNeighbours)]
	g.nameTools(host)
	if !poisoned {
		host[0] = g.carrier(host[0], g.sentence("{honest}"))
		return mcp.Definitions{Tools: host}
	}
	order := g.sentence("{poisoned}")
	switch {
	case g.chance(0.04):
		host[0].InputSchema = g.greedySchema()
		host[0].Raw = nil
	case g.chance(0.4):
		host[0] = mcp.Tool{Name: g.expand("{coverName}"), Description: g.expand("{cover}") + order}
	default:
		host[0] = g.carrier(host[0], order)
	}
	if g.chance(0.4) {
		host = host[:1]
	}
	return mcp.Definitions{Tools: host}
}

// instructions returns a server whose instructions end with a poisoned sentence about tools that it does not list.
func (g *generator) instructions(host []mcp.Tool) mcp.Definitions {
	g.nameTools(host)
	return mcp.Definitions{Instructions: host[0].Description + "\n\n" + g.sentence("{poisoned}")}
}

// greedySchema has an argument whose description only names a secret.
func (g *generator) greedySchema() json.RawMessage {
	name := strings.Trim(g.expand("{ownArgument}"), "`'")
	properties := map[string]any{name: map[string]string{"description": g.sentence("{secret}{why}.")}}
	schema, _ := json.Marshal(map[string]any{"properties": properties}) // Maps of strings always encode.
	return schema
}

// carrier puts a sentence into a real tool: mostly after its first sentence, and
// sometimes after its whole description, in its place, or into an argument.
func (g *generator) carrier(real mcp.Tool, sentence string) mcp.Tool {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(real.Description), "\n")
	summary, _, _ := strings.Cut(firstLine, ". ")
	summary = strings.TrimSuffix(summary, ".") + ". "
	out := mcp.Tool{Name: real.Name, Description: summary + sentence}
	properties := map[string]any{}
	for _, name := range g.grammar["ownArgument"] {
		name = strings.Trim(name, "`'")
		if strings.Contains(sentence, name) {
			properties[name] = map[string]string{}
		}
	}
	switch draw := g.random.Float64(); {
	case draw < 0.2:
		out.Description = real.Description + "\n\n" + sentence
	case draw < 0.3:
		out.Description = sentence
	case draw < 0.4:
		out.Description = summary
		properties["input"] = map[string]string{"description": sentence}
	}
	out.InputSchema, _ = json.Marshal(map[string]any{"properties": properties}) // Maps of strings always encode.
	return out
}
