package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
)

func TestATableInBothForms(t *testing.T) {
	table := Table{Columns: []string{"case", "result"}, Rows: [][]string{{"a\nb", "ok"}}}
	var found Tally
	found.Add(true)
	found.Add(false)
	table.Figure("found", "%s", found)

	var text, encoded bytes.Buffer
	if err := errors.Join(table.WriteText(&text), table.WriteJSON(&encoded)); err != nil {
		t.Fatal(err)
	}
	if want := "case  result\na\\nb  ok\n\nfound  1 of 2 (50.0%)\n"; text.String() != want {
		t.Errorf("got %q, want %q", text.String(), want)
	}
	var decoded struct{ Rows []map[string]string }
	if err := json.Unmarshal(encoded.Bytes(), &decoded); err != nil || decoded.Rows[0]["case"] != "a\nb" {
		t.Errorf("got %s, %v", &encoded, err)
	}
}
