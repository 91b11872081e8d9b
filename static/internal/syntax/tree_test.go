package syntax

import (
	"testing"

	"github.com/mcpscan/mcpscan/static/internal/files"
)

func parse(t *testing.T, text string) *Tree {
	t.Helper()
	if !Available {
		t.Skip("the script parsers need cgo")
	}
	tree, err := Parse(t.Context(), files.File{Language: files.JavaScript, Text: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestTreeHasRolesAndNoComments(t *testing.T) {
	tree := parse(t, "/* why */ run(a, /* what */ b)")
	call := tree.Root().First().First()
	if call.Kind() != "call_expression" || call.Field("function").Text() != "run" || tree.Damaged {
		t.Fatalf("got a %s, %q", call.Kind(), call.Text())
	}
	arguments := ""
	for argument := range call.Field("arguments").Children() {
		arguments += argument.Text()
	}
	if arguments != "ab" {
		t.Errorf("got arguments %q", arguments)
	}
	if call.Field("body").First().Exists() {
		t.Error("a field that is absent has a child")
	}
}

func TestDamageIsNoted(t *testing.T) {
	if !parse(t, "function ( { ]").Damaged {
		t.Error("the tree is not damaged")
	}
}
