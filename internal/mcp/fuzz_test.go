package mcp

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"
)

func FuzzFrames(f *testing.F) {
	f.Add("log {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}} more\n{\n\"jsonrpc\":\"2.0\",\n" +
		"\"method\":\"ping\",\"id\":\"a\"}\n")
	f.Add("\ufeff[{\"id\":1e999,\"error\":null,\"result\":\"\xff\"}]\r\n{\"a\":[\n")
	f.Add(`{"jsonrpc":"2.0","id":2,"method":"elicitation/create","params":{"requestedSchema":{"required":["a"],` +
		`"properties":{"a":{"type":"string","enum":[],"minLength":-1}}}}}`)
	f.Fuzz(func(t *testing.T, output string) {
		split := func(r io.Reader) (pieces []string) {
			c := newClient(Options{})
			s := splitter{stray: func(text string) { pieces = append(pieces, text) }, frame: func(o object) {
				text, err := json.Marshal([]any{o, c.response(o["id"], o.text("method"), o.object("params"))})
				pieces = append(pieces, string(text))
				if err != nil {
					t.Errorf("a frame or its answer is not JSON: %v", err)
				}
			}}
			_ = s.read(r) // a limit is a fair outcome
			return pieces
		}
		whole, trickled := split(strings.NewReader(output)), split(iotest.OneByteReader(strings.NewReader(output)))
		if !slices.Equal(whole, trickled) || !utf8.ValidString(strings.Join(whole, "\n")) {
			t.Errorf("at once %q, byte by byte %q", whole, trickled)
		}
	})
}

func FuzzEvents(f *testing.F) {
	f.Add("id: 1\nevent: message\ndata: {}\ndata:x\r\n\r\n: comment\ndata")
	f.Fuzz(func(t *testing.T, stream string) {
		total := 0
		_, _ = eachEvent(strings.NewReader(stream), func(e event) error {
			total += len(e.data)
			if len(e.data) == 0 || total > len(stream) {
				t.Errorf("event %+v", e)
			}
			return nil
		})
	})
}

func FuzzDefinitions(f *testing.F) {
	f.Add([]byte(`{"result":{"tools":[{"name":"a","title":1,"inputSchema":{},"annotations":{"readOnlyHint":true}},` +
		`3],"prompts":[{"arguments":[{}]}],"resources":[{"uri":null}]}}`))
	f.Add([]byte(` [{"input_schema":[]}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		d, _ := ParseDefinitions(data)
		for _, tool := range d.Tools {
			badSchema := tool.InputSchema != nil && !bytes.HasPrefix(tool.InputSchema, []byte("{"))
			silentlyNameless := tool.Name == "" && len(d.Problems) == 0
			if !json.Valid(tool.Raw) || badSchema || silentlyNameless {
				t.Errorf("tool %+v with problems %q", tool, d.Problems)
			}
		}
	})
}
