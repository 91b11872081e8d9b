package shape

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Limits on what a server can make of a document.
const (
	maxDepth = 12
	maxItems = 8
	maxEdits = 1000
	// maxWritten bounds the bytes of all the values that are put into one.
	maxWritten = 256 << 10
)

type object = map[string]any

// path leads to a value in a document. An index is written in digits.
type path []string

func (p path) String() string { return strings.Join(p, "\x00") }

func (p path) child(key string) path { return append(slices.Clip(p), key) }

func (p path) parent() path { return p[:max(len(p)-1, 0)] }

func (p path) last() string {
	if len(p) == 0 {
		return ""
	}
	return p[len(p)-1]
}

// name is the last key that is no index, which says what the value is.
func (p path) name() string {
	for _, key := range slices.Backward(p) {
		if _, isIndex := indexOf(key); !isIndex {
			return key
		}
	}
	return ""
}

func indexOf(key string) (int, bool) {
	n, err := strconv.Atoi(key)
	return n, err == nil && n >= 0
}

// Exchange is a request or a command, and what it gets where nothing has been learnt.
type Exchange struct {
	Route Route
	Usual []byte
	// Sent is the request's body.
	Sent []byte
}

// answer is a JSON document or, where that is nil, a text.
type answer struct {
	status   int
	document any
	text     string
	// isChanged is set once it differs from the usual one.
	isChanged bool
}

func (a answer) clone() answer {
	a.document = clone(a.document)
	return a
}

func (a answer) body() []byte {
	switch {
	case a.status == http.StatusNoContent:
		return nil
	case a.document == nil:
		return []byte(a.text)
	}
	body, _ := json.Marshal(a.document) // It holds only JSON's own types.
	return body
}

// draft is one route's answer while it is being learnt.
type draft struct {
	answer
	route   Route
	content string
	// selection is the document that the route's GraphQL query asks for, if it has one.
	selection any
	// open holds the values that were made objects only to see what is read of them.
	open []path
	// edits holds each change that was made, so that two demands cannot undo each other for ever.
	edits   map[string]bool
	written int
}

func newDraft(e Exchange, content string) *draft {
	d := &draft{route: e.Route, content: content, edits: map[string]bool{}}
	if e.Route.isCommand() {
		d.content = ""
	}
	if json.Unmarshal(e.Usual, &d.document) != nil {
		d.text = string(e.Usual)
	}
	d.selection = d.selectedBy(e.Sent)
	return d
}

// get returns the value at a path, and whether there is one.
func (d *draft) get(at path) (any, bool) {
	value := d.document
	for _, key := range at {
		switch holder := value.(type) {
		case object:
			child, isThere := holder[key]
			if !isThere {
				return nil, false
			}
			value = child
		case []any:
			i, isIndex := indexOf(key)
			if !isIndex || i >= len(holder) {
				return nil, false
			}
			value = holder[i]
		default:
			return nil, false
		}
	}
	return value, value != nil || len(at) > 0
}

func (d *draft) kindAt(at path) kind {
	value, isThere := d.get(at)
	if !isThere {
		return absent
	}
	return kindOf(value)
}

// canHold reports whether a value could be put at the path.
func (d *draft) canHold(at path) bool {
	if len(at) == 0 {
		return true
	}
	i, isIndex := indexOf(at.last())
	holder := d.kindAt(at.parent())
	isItem := holder == anArray && isIndex && i < maxItems
	fits := holder == anObject || isItem
	return fits && len(at) <= maxDepth && isPlain(at.last())
}

// set puts a value at a path, and reports whether that changed the document.
func (d *draft) set(at path, value any) bool {
	old, wasThere := d.get(at)
	before, after := encode(old), encode(value)
	if wasThere && before == after || !d.canHold(at) {
		return false
	}
	if !d.mayEdit(at, after) {
		return false
	}
	d.open = slices.DeleteFunc(d.open, func(p path) bool { return len(p) >= len(at) && slices.Equal(p[:len(at)], at) })
	d.put(at, value)
	return true
}

func (d *draft) mayEdit(at path, change string) bool {
	edit := at.String() + "=" + change
	if d.edits[edit] || len(d.edits) >= maxEdits || d.written+len(change) > maxWritten {
		return false
	}
	d.edits[edit], d.isChanged = true, true
	d.written += len(change)
	return true
}

func (d *draft) put(at path, value any) {
	if len(at) == 0 {
		d.document = value
		return
	}
	switch holder, _ := d.get(at.parent()); holder := holder.(type) {
	case object:
		holder[at.last()] = value
	case []any:
		i, _ := indexOf(at.last())
		for len(holder) <= i {
			holder = append(holder, clone(value))
		}
		holder[i] = value
		d.put(at.parent(), holder)
	}
}

// remove takes a key out of its object, and reports whether it was there.
func (d *draft) remove(at path) bool {
	holder, _ := d.get(at.parent())
	fields, _ := holder.(object)
	if _, isThere := fields[at.last()]; !isThere || !d.mayEdit(at, "") {
		return false
	}
	delete(fields, at.last())
	return true
}

// paths lists those of all the values, the shallowest first.
func (d *draft) paths() []path {
	const maxPaths = 1000
	all := []path{nil}
	for i := 0; i < len(all) && len(all) < maxPaths; i++ {
		switch value, _ := d.get(all[i]); value := value.(type) {
		case object:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				all = append(all, all[i].child(key))
			}
		case []any:
			for n := range value {
				all = append(all, all[i].child(strconv.Itoa(n)))
			}
		}
	}
	return all
}

func encode(value any) string {
	text, _ := json.Marshal(value) // It holds only JSON's own types.
	return string(text)
}

func clone(value any) (copied any) {
	_ = json.Unmarshal([]byte(encode(value)), &copied) // It was just encoded.
	return copied
}

// withoutRows returns a document whose outermost arrays are empty.
func withoutRows(value any) any {
	switch value := value.(type) {
	case []any:
		return []any{}
	case object:
		emptied := object{}
		for key, child := range value {
			emptied[key] = withoutRows(child)
		}
		return emptied
	}
	return value
}
