package safe

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

var lines = map[string]string{
	"plain, naïve 日本語 🙂 a::b #[x]":    "plain, naïve 日本語 🙂 a::b #[x]",
	"a\r\nb\tc\x00\x7f":               `a\r\nb\tc\x00\x7f`,
	"\x1b[2J\u009b2J":                 `\x1b[2J\u009b2J`,
	"\u202eabc\u2066\u2028":           `\u202eabc\u2066\u2028`,
	"a\u200b\ufeff\u3164\ufe0f":       `a\u200b\ufeff\u3164\ufe0f`,
	"\U000e0041\U000e0100":            `\U000e0041\U000e0100`,
	"\xff\xc3":                        `\xff\xc3`,
	"::error::x":                      `\u003a:error::x`,
	" \u00a0::stop-commands::x":       " \u00a0" + `\u003a:stop-commands::x`,
	"a ###[error]x":                   `a ###\u005berror]x`,
	"e" + strings.Repeat("\u0301", 5): "e" + strings.Repeat("\u0301", 4) + `\u0301`,
}

func TestLine(t *testing.T) {
	for text, want := range lines {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestClip(t *testing.T) {
	for n, want := range map[int]string{-1: "", 0: "", 1: "…", 3: "日本…", 4: "日本語だ", 9: "日本語だ"} {
		if got := Clip("日本語だ", n); got != want {
			t.Errorf("Clip to %d = %q, want %q", n, got, want)
		}
	}
}

func TestMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"read_file (path).":     `read\_file (path).`,
		"![x](y) <img> &amp;":   `!\[x\](y) &lt;img&gt; &amp;amp;`,
		"a|b `c` *d* $e$\nf":    "a\\|b \\`c\\` \\*d\\* \\$e\\$\\\\nf",
		"    - item":            `\- item`,
		"12. item":              `12\. item`,
		"@team #1":              `\@<!-- -->team \#<!-- -->1`,
		"https://a.test www.b.": `https\:<!-- -->//a.test www\.<!-- -->b.`,
	} {
		if got := Markdown(text); got != want {
			t.Errorf("Markdown(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzSafe(f *testing.F) {
	for text := range lines {
		f.Add(text)
	}
	harmful := func(s string) bool {
		holdsCommand := strings.Contains(s, "##[") || strings.HasPrefix(strings.TrimSpace(s), "::")
		return holdsCommand || !utf8.ValidString(s) || strings.ContainsFunc(s, Hidden)
	}
	f.Fuzz(func(t *testing.T, text string) {
		line := Line(text)
		if harmful(line) || Line(line) != line || harmful(Markdown(text)) {
			t.Errorf("%q became %q and %q", text, line, Markdown(text))
		}
		var out bytes.Buffer
		var back string
		if err := WriteJSON(&out, text); err != nil {
			t.Fatal(err)
		}
		err := json.Unmarshal(out.Bytes(), &back)
		if err != nil || back != string([]rune(text)) || harmful(strings.TrimSpace(out.String())) {
			t.Errorf("%q became the JSON %s (%v)", text, out.String(), err)
		}
	})
}
