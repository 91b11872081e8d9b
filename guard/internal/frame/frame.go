// Package frame reads one line of JSON in a single pass, without decoding it, and
// refuses what two parsers could read differently.
package frame

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"strings"
)

// Kind is a JSON type.
type Kind byte

// The kinds. Absent is that of a member which is not there.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// What can be wrong with a line. None quotes it.
var (
	ErrSyntax    = errors.New("not one JSON value on one line")
	ErrDeep      = errors.New("nested too deeply")
	ErrCrowded   = errors.New("too many values")
	ErrAmbiguous = errors.New("a key that is repeated or differs only in case")
)

// node is a value or a key. A member's key is the node before its value.
type node struct {
	start, end int32
	// next is the first node after this one's children.
	next    int32
	kind    Kind
	escaped bool
}

// Doc is a parsed line. It may be used again for the next.
type Doc struct {
	data  []byte
	nodes []node
	// Ambiguous is set once Get has met a key that parsers disagree about.
	Ambiguous bool
}

// Value is a place in a Doc. The zero Value is absent.
type Value struct {
	doc *Doc
	at  int32
}

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Absent
	}
	return v.doc.nodes[v.at].kind
}

// Set reports whether the value is there and not null.
func (v Value) Set() bool { return v.Kind() > Null }

// Raw returns the value as it was written.
func (v Value) Raw() []byte {
	if v.doc == nil {
		return nil
	}
	n := v.doc.nodes[v.at]
	return v.doc.data[n.start:n.end]
}

// Holds reports whether inner is the value or lies within it.
func (v Value) Holds(inner Value) bool {
	if v.doc == nil || v.doc != inner.doc {
		return false
	}
	return v.at <= inner.at && inner.at < v.doc.nodes[v.at].next
}

// Items yields an array's values.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		nodes := v.doc.nodes
		for i := v.at + 1; i < nodes[v.at].next && yield(Value{v.doc, i}); {
			i = nodes[i].next
		}
	}
}

// Members yields an object's keys and values.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		if v.Kind() != Object {
			return
		}
		nodes := v.doc.nodes
		for i := v.at + 1; i < nodes[v.at].next && yield(Value{v.doc, i}, Value{v.doc, i + 1}); {
			i = nodes[i+1].next
		}
	}
}

// Strings yields every string in the value, keys included.
func (v Value) Strings() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.doc == nil {
			return
		}
		for i := v.at; i < v.doc.nodes[v.at].next; i++ {
			if v.doc.nodes[i].kind == String && !yield(Value{v.doc, i}) {
				return
			}
		}
	}
}

// Get returns an object's member. A second key of that name, or one that a lenient
// parser takes for it, makes the Doc ambiguous.
func (v Value) Get(name string) (found Value) {
	for key, value := range v.Members() {
		text := key.Raw()[1 : len(key.Raw())-1]
		if key.doc.nodes[key.at].escaped {
			text = []byte(key.Text())
		}
		if string(text) == name && found.doc == nil {
			found = value
			continue
		}
		if key.doc.nodes[key.at].escaped {
			text, _, _ = bytes.Cut(text, []byte{0})
		}
		if len(text) >= len(name) && strings.EqualFold(string(text), name) {
			v.doc.Ambiguous = true
		}
	}
	return found
}

// Repeats reports whether any object in the value has a key twice.
func (v Value) Repeats() bool {
	if v.doc == nil {
		return false
	}
	for i := v.at; i < v.doc.nodes[v.at].next; i++ {
		if n := v.doc.nodes[i]; n.kind != Object || n.next-i < 5 {
			continue
		}
		seen := map[string]bool{}
		for key := range (Value{v.doc, i}).Members() {
			text := key.Text()
			if seen[text] {
				return true
			}
			seen[text] = true
		}
	}
	return false
}

// Edits gives values new text.
type Edits map[Value][]byte

// Apply returns the value with the edits made, and every other byte as it was.
func (e Edits) Apply(v Value) []byte {
	var out []byte
	nodes := v.doc.nodes
	done := nodes[v.at].start
	for i := v.at; i < nodes[v.at].next; i++ {
		if text, ok := e[Value{v.doc, i}]; ok {
			out = append(append(out, v.doc.data[done:nodes[i].start]...), text...)
			done, i = nodes[i].end, nodes[i].next-1
		}
	}
	return append(out, v.doc.data[done:nodes[v.at].end]...)
}

// Quote writes a JSON string.
func Quote(text string) []byte {
	quoted, _ := json.Marshal(text) // Any string can be written.
	return quoted
}

// List writes a JSON array.
func List(items [][]byte) []byte {
	return append(append([]byte{'['}, bytes.Join(items, []byte{','})...), ']')
}
