package static_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcpscan/mcpscan/internal/target"
	"github.com/mcpscan/mcpscan/rules"
)

const goOutsidePrelude = `package main
import (
	"archive/tar"; "archive/zip"; "bytes"; "context"; "encoding/gob"; "encoding/json"; "encoding/xml"; "io"; "mime"
	"net/http"; "net/url"; "os"; "os/exec"; "path/filepath"; "strings"
	"github.com/lestrrat-go/libxml2/parser"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)
type item struct { ID string; Title string ~json:"file_name"~; Next *string }
func ask(address string) *http.Response {
	request, _ := http.NewRequest("GET", address, nil)
	reply, _ := http.DefaultClient.Do(request)
	return reply
}
func fill(into any) { json.NewDecoder(ask("https://api.example.test/items").Body).Decode(into) }
func first() item { var page struct{ Items []item }; fill(&page); return page.Items[0] }
func loose() (found map[string]any) {
	reply, _ := http.Get("https://api.example.test/item")
	data, _ := io.ReadAll(reply.Body)
	json.Unmarshal(data, &found)
	return found
}
func attachment() string {
	_, parameters, _ := mime.ParseMediaType(ask("https://api.example.test/file").Header.Get("Content-Disposition"))
	return parameters["filename"]
}
func saved() (found item) { data, _ := os.ReadFile("/srv/item.json"); json.Unmarshal(data, &found); return found }
func create(name string) { os.Create(filepath.Join("/srv", name)) }
func read(name string) []byte { data, _ := os.ReadFile(name); return data }
func tarLink(a string) string { entry, _ := tar.NewReader(strings.NewReader(a)).Next(); return entry.Linkname }
func zipLink(a string) string {
	archive, _ := zip.NewReader(strings.NewReader(a), 1)
	opened, _ := archive.File[0].Open()
	content, _ := io.ReadAll(opened)
	return string(content)
}
var resolving = parser.New(parser.XMLParseRecover | parser.XMLParseNoEnt)
func main() {
`

// withCgoParser adds a stand-in for the binding of libxml2, which like the real one builds only with cgo.
func withCgoParser(server tree) tree {
	server["go.mod"] += "require github.com/lestrrat-go/libxml2 v0.0.0\n" +
		"replace github.com/lestrrat-go/libxml2 => ./testdata/xml\n"
	server["testdata/xml/go.mod"] = "module github.com/lestrrat-go/libxml2\ngo 1.24\n"
	server["testdata/xml/clib/clib.go"] = `package clib
import "C"
type Document struct{ Raw *C.char; Size C.int; Kind Kind }
type Kind C.int
`
	server["testdata/xml/parser/parser.go"] = `package parser
import ("io"; "github.com/lestrrat-go/libxml2/clib")
type Option int
const (XMLParseRecover Option = 1 << iota; XMLParseNoEnt)
type Parser struct{}
func New(...Option) *Parser { return nil }
func (*Parser) Parse([]byte) *clib.Document { return nil }
func (*Parser) ParseString(string) *clib.Document { return nil }
func (*Parser) ParseReader(io.Reader) *clib.Document { return nil }
`
	return server
}

func goOutsideServer(t *testing.T, bodies ...string) *target.Target {
	t.Helper()
	if testing.Short() {
		t.Skip("it has go list compile net/http")
	}
	const tool = "mcp.AddTool(nil, &mcp.Tool{Name: `case%d`}, " +
		"func(_ context.Context, _ *mcp.CallToolRequest, in struct{ A string }) any {\n%s\nreturn nil })\n"
	source := strings.ReplaceAll(goOutsidePrelude, "~", "`")
	source += "_, _, _, _, _ = bytes.NewReader, gob.NewDecoder, xml.Unmarshal, url.Parse, exec.Command\n"
	for i, body := range bodies {
		source += fmt.Sprintf(tool, i, body)
	}
	server := withCgoParser(goModule())
	server["main.go"] = source + "}\n"
	resolved, err := target.Resolve(server.write(t).Dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func TestGoFollowsOutsideContent(t *testing.T) {
	cases := [][2]string{
		{`create(first().Title)`, anyPath},
		{`create(filepath.Base(first().Title))`, clean},
		{`if name := first().Title; filepath.IsLocal(name) { create(name) }`, clean},
		{`create(first().ID)`, clean},
		{`create(saved().Title)`, clean},
		{`create(loose()["path"].(string))`, anyPath},
		{`create(attachment())`, anyPath},
		{`exec.Command("sh", "-c", "touch " + first().Title)`, "command-injection low"},
		{`exec.Command("touch", "--", first().Title)`, clean},
		{`if first().Title == in.A { exec.Command("sh", "-c", "touch " + in.A) }`, clean},
		{`ask(*first().Next)`, replyAddress},
		{`next := *first().Next; if u, _ := url.Parse(next); u.Host == "api.example.test" { ask(next) }`, clean},

		{`os.Symlink(tarLink(in.A), "/srv/link")`, anyPath},
		{`os.Symlink(zipLink(in.A), "/srv/link")`, anyPath},
		{`if to := zipLink(in.A); filepath.IsLocal(to) { os.Symlink(to, "/srv/link") }`, clean},

		{`resolving.ParseString(in.A)`, entity},
		{`parser.New(parser.XMLParseNoEnt).Parse(read(in.A))`, anyPath + ", " + entity},
		{`resolving.ParseReader(ask(in.A).Body)`, anyURL + ", " + entity},
		{`resolving.Parse(read("/srv/own.xml"))`, clean},
		{`parser.New(parser.XMLParseRecover).ParseString(in.A)`, clean},
		{`xml.Unmarshal([]byte(in.A), &item{})`, clean},
		{`gob.NewDecoder(strings.NewReader(in.A)).Decode(&item{})`, clean},
	}
	var bodies []string
	for _, c := range cases {
		bodies = append(bodies, c[0])
	}
	result := analyze(t, goOutsideServer(t, bodies...))
	if len(result.Skipped) > 0 {
		t.Fatalf("skipped %v", result.Skipped)
	}
	byTool := map[string][]rules.Finding{}
	for _, f := range flows(result) {
		byTool[f.Tool] = append(byTool[f.Tool], f)
	}
	for i, c := range cases {
		result.Findings = byTool[fmt.Sprint("case", i)]
		if got := verdict(result); got != c[1] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[1])
		}
	}
}

func TestGoThatUsesATypeOfCIsNotCalledExamined(t *testing.T) {
	for _, body := range []string{
		`println(resolving.ParseString(in.A).Size + 1)`,
		`size := resolving.ParseString(in.A).Size; println(size)`,
		`if resolving.ParseString(in.A).Kind == 1 { println() }`,
		`println(*resolving.ParseString(in.A).Raw)`,
	} {
		skipped := analyze(t, goOutsideServer(t, body)).Skipped
		if len(skipped) != 1 || skipped[0].What != "data flow in Go" || !strings.Contains(skipped[0].Why, "compile") {
			t.Errorf("%s: skipped %v", body, skipped)
		}
	}
}

func TestGoFollowsTheFunctionThatAHelperWraps(t *testing.T) {
	if testing.Short() {
		t.Skip("it has go list compile os/exec")
	}
	server := goModule()
	server["main.go"] = `package main
import ("context"; "os/exec"; "github.com/modelcontextprotocol/go-sdk/mcp")
type named struct{ Name string }
func add[In any](name string, run func(In) error) {
	mcp.AddTool(nil, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in In) any {
		return run(in)
	})
}
func size(in named) error { return exec.Command("sh", "-c", "du "+in.Name).Run() }
func main() {
	add("list", func(in named) error { return exec.Command("sh", "-c", "ls "+in.Name).Run() })
	add("list_directly", func(in named) error { return exec.Command("ls", "--", in.Name).Run() })
	add("size", size)
}
`
	resolved, err := target.Resolve(server.write(t).Dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range flows(analyze(t, resolved)) {
		got = append(got, fmt.Sprint(f.Tool, " ", f.Argument, " ", f.Location.Line))
	}
	slices.Sort(got)
	if want := []string{"list Name 11", "size Name 9"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
