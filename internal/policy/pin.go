package policy

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcpscan/mcpscan/internal/mcp"
)

// InstructionsKey is where the server's instructions are pinned. Their definition
// is the JSON string.
const InstructionsKey = "server instructions"

// PromptKey is where a prompt is pinned.
func PromptKey(name string) string { return "prompt " + name }

// Pin is one approved variant of a definition.
type Pin struct {
	Digest string `json:"digest"`
	// Variables are those whose values the definition quotes.
	Variables []string `json:"variables,omitempty"`
	// Text is what a model reads in it, kept to show what a change changed.
	Text string `json:"text,omitempty"`
}

// NewPin pins a definition as the server sent it. Where it quotes the value of one
// of the variables, the pin holds the name, so that it fits on any machine.
func NewPin(definition json.RawMessage, at Place, variables ...string) Pin {
	c := canonicaliser{at: at, variables: slices.Clone(variables), used: map[string]bool{}, budget: maxInlined}
	slices.SortStableFunc(c.variables, func(a, b string) int { return cmp.Compare(len(at.value(b)), len(at.value(a))) })
	decoder := json.NewDecoder(bytes.NewReader(definition))
	var value any
	if decoder.Decode(&value) != nil {
		value = string(definition)
	}
	value = c.definition(value)
	canonical, _ := json.Marshal(value) // It was decoded from JSON; keys come out sorted.
	sum := sha256.Sum256(canonical)
	return Pin{
		Digest:    hex.EncodeToString(sum[:16]),
		Variables: slices.Sorted(maps.Keys(c.used)),
		Text:      strings.Join(strings.Fields(modelText(value)), " "),
	}
}

// Pin approves the definitions that are not pinned yet and, with variants, adds
// those that differ from their pins.
func (p *Policy) Pin(defs mcp.Definitions, variants bool, at Place, variables ...string) {
	if p.Pins == nil {
		p.Pins = map[string][]Pin{}
	}
	add := func(key string, definition json.RawMessage) {
		if len(p.Pins[key]) > 0 && !variants {
			return
		}
		if pin := NewPin(definition, at, variables...); !p.pinned(key, pin.Digest) {
			p.Pins[key] = append(p.Pins[key], pin)
		}
	}
	for _, tool := range defs.Tools {
		add(tool.Name, tool.Raw)
	}
	for _, prompt := range defs.Prompts {
		add(PromptKey(prompt.Name), prompt.Raw)
	}
	if defs.Instructions != "" {
		text, _ := json.Marshal(defs.Instructions) // A string always encodes.
		add(InstructionsKey, text)
	}
}

// Approves reports whether a definition is one of those pinned under the key, and
// returns its digest. Where nothing is pinned, as in an imported policy, any is.
func (p *Policy) Approves(key string, definition json.RawMessage, at Place, now time.Time) (digest string, ok bool) {
	digest = NewPin(definition, at).Digest
	pinned := len(p.Pins[key]) > 0 || len(p.Pins) > 0 && !p.Allows(key, now)
	return digest, !pinned || slices.ContainsFunc(p.Pins[key], func(pin Pin) bool {
		return pin.Digest == digest || len(pin.Variables) > 0 && pin.fits(definition, at)
	}) || p.overridesPin(key, digest, now)
}

// fits reports whether a definition is the pinned one, where ${WORKSPACE} may be any folder that it stands for.
func (pin Pin) fits(definition json.RawMessage, at Place) bool {
	folders := append([]string{at.Workspace}, at.MoreWorkspaces...)
	for _, named := range at.Named {
		folders = append(folders, named.Path, filepath.Dir(named.Path))
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		at.Workspace = folder
		return pin.Digest == NewPin(definition, at, pin.Variables...).Digest
	})
}

func (p *Policy) overridesPin(key, digest string, now time.Time) bool {
	return slices.ContainsFunc(p.Overrides, func(o Override) bool {
		approvesAnyOfTool := o.Tool == key && slices.Contains(o.Pins, Any)
		return o.holds(now) && (slices.Contains(o.Pins, digest) || approvesAnyOfTool)
	})
}

// modelText joins a definition's texts and the names of its arguments.
func modelText(v any) string {
	var out []string
	var walk func(v any, named bool)
	walk = func(v any, named bool) {
		switch v := v.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				if text, ok := v[key].(string); named {
					out = append(out, key+":")
				} else if ok && (key == "description" || key == "title") {
					out = append(out, text)
				}
				if key != "outputSchema" || named {
					walk(v[key], !named && key == "properties")
				}
			}
		case []any:
			for _, item := range v {
				walk(item, false)
			}
		}
	}
	if text, ok := v.(string); ok {
		return text
	}
	walk(v, false)
	return strings.Join(out, " ")
}
