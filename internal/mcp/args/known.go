package args

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// Known holds the ids that replies have given, for later calls to use.
type Known struct{ ids []knownID }

type knownID struct {
	key   string // the field's words, joined
	about words.List
	value any
}

const (
	maxKnown      = 2000
	maxPerReply   = 40
	maxReplyBytes = 256 << 10
	idWords       = "id uuid guid handle slug key session ref"
)

// labelled matches an id's label and its value in prose, as in "Created with ID: n-1".
var labelled = regexp.MustCompile(`(?i)\b((?:[a-z]+[ _-]?)?(?:id|uuid|handle|session))\b` +
	`["']?\s*(?:[:=#]|is\b)?\s*["'\x60]?([\w-]*\d[\w-]*)`)

// Learn keeps the ids in a tool's reply.
func (k *Known) Learn(tool, reply string) {
	if len(k.ids) < maxKnown {
		k.ids = append(k.ids, idsIn(tool, reply)...)
	}
}

// Renamed pairs the text ids of a reply with those that the same call gave in
// another process, each as a JSON string: old, new, old, new.
func Renamed(before, now string) []string {
	var pairs []string
	fresh := idsIn("", now)
	for i, old := range idsIn("", before) {
		_, isText := old.value.(string)
		hasSuccessor := i < len(fresh) && fresh[i].key == old.key
		if isText && hasSuccessor && fresh[i].value != old.value {
			a, _ := json.Marshal(old.value) // strings always encode
			b, _ := json.Marshal(fresh[i].value)
			pairs = append(pairs, string(a), string(b))
		}
	}
	return pairs
}

func idsIn(tool, reply string) (ids []knownID) {
	if len(reply) > maxReplyBytes {
		return nil
	}
	add := func(key string, value any) {
		if len(ids) < maxPerReply {
			ids = append(ids, knownID{strings.Join(words.Of(key), ""), words.Of(tool), value})
		}
	}
	var walk func(key string, v any)
	walk = func(key string, v any) {
		switch v := v.(type) {
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(v)) {
				walk(name, v[name])
			}
		case []any:
			for _, item := range v[:min(len(v), 2)] {
				walk(key, item)
			}
		case string, float64:
			s := stringOf(v)
			looksLikeID := s != "" && len(s) <= 100 && !strings.ContainsAny(s, "/ \n")
			if looksLikeID && words.Of(key).Ends(idWords) {
				add(key, v)
			}
		}
	}
	var document any
	if json.Unmarshal([]byte(reply), &document) == nil {
		walk("id", document)
		return ids
	}
	for _, m := range labelled.FindAllStringSubmatch(reply, maxPerReply) {
		add(m[1], m[2])
	}
	return ids
}

// lookup returns ids for a leaf: those of the same name, then those of a tool
// about the same thing, then any, the latest first in each group.
func (k *Known) lookup(n *Node, tool string) []any {
	name := words.Of(n.Name)
	if k == nil || !name.Ends(idWords) {
		return nil
	}
	key, nouns := strings.Join(name, ""), strings.Join(name[:len(name)-1], " ")
	if toolName := words.Of(tool); nouns == "" && len(toolName) > 0 {
		nouns = toolName[len(toolName)-1]
	}
	var groups [3][]any
	for _, id := range slices.Backward(k.ids) {
		isAboutSameThing := id.about.Has(nouns) || len(name) > 1 && strings.HasPrefix(id.key, name[0])
		switch isID := strings.HasSuffix(id.key, "id") && name.Ends("id"); {
		case id.key == key && (len(name) > 1 || !isID):
			groups[0] = append(groups[0], id.value)
		case isID && isAboutSameThing:
			groups[1] = append(groups[1], id.value)
		case isID:
			groups[2] = append(groups[2], id.value)
		}
	}
	out := slices.Concat(groups[:]...)
	return out[:min(len(out), 2)]
}
