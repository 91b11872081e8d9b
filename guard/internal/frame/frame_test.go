package frame

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func decoded(v Value) any {
	switch v.Kind() {
	case Object:
		out := map[string]any{}
		for key, member := range v.Members() {
			out[key.Text()] = decoded(member)
		}
		return out
	case Array:
		out := []any{}
		for item := range v.Items() {
			out = append(out, decoded(item))
		}
		return out
	case String:
		return v.Text()
	case Number:
		return json.Number(v.Raw())
	case Bool:
		return string(v.Raw()) == "true"
	default:
		return nil
	}
}

// The scanner accepts what encoding/json does, on one line, and reads the same value.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"params":{"a":[1,-0.5e+3,true,null,{}],"b":"\u00e9\n\ud800"}}` + "\r\n", ` [ ] `,
		`{"a":1}{"b":2}`, "{\"a\":\r1}",
		`{"a":1,}`, `[01]`, `[1.]`, `-`, `"\u12"`, `"\x"`, "\"\t\"", `{"a" 1}`, `NaN`, `nul`, "\ufeff{}", "{}\x00",
		`{"a":1,"a":2}`, `"`, "", "\"\xff\"",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		v, err := new(Doc).Parse(line)
		oneLine := !bytes.ContainsAny(bytes.TrimRight(line, " \t\r\n"), "\r\n")
		if (err == nil) != (json.Valid(line) && oneLine) && !errors.Is(err, ErrDeep) {
			t.Fatalf("%q: %v", line, err)
		}
		if err != nil || !utf8.Valid(line) {
			return
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(decoded(v), want) {
			t.Fatalf("%q: read %#v, want %#v (%v)", line, decoded(v), want, err)
		}
		edits := Edits{}
		for s := range v.Strings() {
			edits[s] = s.Raw()
		}
		if got := edits.Apply(v); !bytes.Equal(got, bytes.TrimSpace(line)) {
			t.Fatalf("%q became %q", line, got)
		}
	})
}

func TestGet(t *testing.T) {
	for line, ambiguous := range map[string]bool{
		`{"params":1,"param":2,"x":{"Params":3}}`: false, `{"p\u0061rams":1}`: false, `{"params":1,"params":2}`: true,
		`{"Params":1}`: true, `{"params":1,"paramſ":2}`: true, `{"params":1,"params\u0000x":2}`: true,
	} {
		var d Doc
		v, _ := d.Parse([]byte(line))
		if got := v.Get("params"); d.Ambiguous != ambiguous || !ambiguous && string(got.Raw()) != "1" {
			t.Errorf("%s: got %s, ambiguous %v", line, got.Raw(), d.Ambiguous)
		}
	}
}

func TestLimits(t *testing.T) {
	if _, err := new(Doc).Parse([]byte(strings.Repeat("[", maxDepth+1))); !errors.Is(err, ErrDeep) {
		t.Errorf("deep: %v", err)
	}
	long := strings.Repeat("x", MaxLine-1)
	text := strings.NewReader
	lines := NewLines(io.MultiReader(text(long), text("\nx"), text(long), text("\nlast")))
	for _, want := range []struct {
		length int
		err    error
	}{{MaxLine, nil}, {MaxLine + 1, ErrLong}, {4, nil}, {0, io.EOF}} {
		if line, err := lines.Next(); len(line) != want.length || !errors.Is(err, want.err) {
			t.Errorf("got %d bytes and %v, want %v", len(line), err, want)
		}
	}
}
