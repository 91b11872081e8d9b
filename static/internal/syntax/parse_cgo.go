//go:build cgo

package syntax

/*
#include <stdbool.h>
#include <stdint.h>

// The binding compiles tree-sitter, but its header cannot be included from
// another module, so the few declarations that are needed are repeated here.
typedef struct { uint32_t context[4]; const void *id, *tree; } TSNode;
typedef struct { const void *tree, *id; uint32_t context[3]; } TSTreeCursor;
TSTreeCursor ts_tree_cursor_new(TSNode);
void ts_tree_cursor_delete(TSTreeCursor *);
TSNode ts_tree_cursor_current_node(const TSTreeCursor *);
uint16_t ts_tree_cursor_current_field_id(const TSTreeCursor *);
bool ts_tree_cursor_goto_first_child(TSTreeCursor *);
bool ts_tree_cursor_goto_next_sibling(TSTreeCursor *);
bool ts_tree_cursor_goto_parent(TSTreeCursor *);
uint32_t ts_node_descendant_count(TSNode);
uint32_t ts_node_start_byte(TSNode);
uint32_t ts_node_end_byte(TSNode);
uint16_t ts_node_symbol(TSNode);
bool ts_node_is_named(TSNode);
bool ts_node_is_extra(TSNode);
bool ts_node_is_error(TSNode);

typedef struct { uint16_t symbol, field; uint32_t start, end, after; } record;

// flatten copies a tree out in one call. While a node is open, its "after"
// holds its parent's index, so that no stack is needed.
static uint32_t flatten(TSNode root, record *out, uint32_t capacity) {
	TSTreeCursor cursor = ts_tree_cursor_new(root);
	uint32_t count = 0, parent = 0;
	for (;;) {
		TSNode node = ts_tree_cursor_current_node(&cursor);
		uint16_t field = ts_tree_cursor_current_field_id(&cursor);
		bool wanted = (field || ts_node_is_named(node)) && (!ts_node_is_extra(node) || ts_node_is_error(node));
		if (wanted && count < capacity) {
			uint32_t index = count++;
			out[index] = (record){ts_node_symbol(node), field, ts_node_start_byte(node), ts_node_end_byte(node), count};
			if (ts_tree_cursor_goto_first_child(&cursor)) {
				out[index].after = parent;
				parent = index;
				continue;
			}
		}
		while (!ts_tree_cursor_goto_next_sibling(&cursor)) {
			if (!ts_tree_cursor_goto_parent(&cursor)) {
				ts_tree_cursor_delete(&cursor);
				return count;
			}
			uint32_t closed = parent;
			parent = out[closed].after;
			out[closed].after = count;
		}
	}
}
*/
import "C"

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
	"unsafe"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"

	"github.com/mcpscan/mcpscan/static/internal/files"
)

// Available says whether this build can parse.
const Available = true

// Error recovery can take quadratic time, so each file has a limit.
const (
	baseTime    = 10 * time.Second
	timePerByte = 5 * time.Microsecond
)

var languages = map[files.Language]func() (*sitter.Language, *grammar){
	files.JavaScript: load(javascript.GetLanguage),
	files.TypeScript: load(typescript.GetLanguage),
	files.TSX:        load(tsx.GetLanguage),
	files.Python:     load(python.GetLanguage),
}

func load(get func() *sitter.Language) func() (*sitter.Language, *grammar) {
	return sync.OnceValues(func() (*sitter.Language, *grammar) {
		language := get()
		g := &grammar{fields: []string{""}}
		for i := range language.SymbolCount() {
			g.symbols = append(g.symbols, language.SymbolName(sitter.Symbol(i)))
		}
		for i := 1; language.FieldName(i) != ""; i++ {
			g.fields = append(g.fields, language.FieldName(i))
		}
		return language, g
	})
}

// Parse parses a script. A syntax error gives a damaged tree, not an error.
func Parse(ctx context.Context, file files.File) (*Tree, error) {
	get, ok := languages[file.Language]
	if !ok {
		return nil, errors.New("it is not a script")
	}
	language, g := get()
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(language)
	parser.SetOperationLimit(int((baseTime + timePerByte*time.Duration(len(file.Text))).Microseconds()))
	tree, err := parser.ParseCtx(ctx, nil, file.Text)
	if errors.Is(err, sitter.ErrOperationLimit) {
		return nil, errors.New("parsing it took too long")
	} else if err != nil {
		return nil, err
	}
	defer tree.Close()
	root := tree.RootNode()
	node := *(*C.TSNode)(unsafe.Pointer(root)) // a sitter.Node starts with its TSNode
	records := make([]record, C.ts_node_descendant_count(node)+1)
	count := C.flatten(node, (*C.record)(unsafe.Pointer(&records[0])), C.uint32_t(len(records)))
	records = slices.Clone(records[:max(count, 1)])
	return &Tree{Text: file.Text, Damaged: root.HasError(), records: records, grammar: g}, nil
}
