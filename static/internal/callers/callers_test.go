package callers

import (
	"testing"

	"github.com/mcpscan/mcpscan/rules"
	"github.com/mcpscan/mcpscan/static/internal/files"
)

func TestFind(t *testing.T) {
	const (
		inNode   = "app.use((req, res) => {\n  const header = req.headers.authorization;\n"
		inPython = "def check(request):\n    header = request.headers.get('Authorization')\n"
		inGo     = "func check(r *http.Request) {\n\theader := r.Header.Get(\"Authorization\")\n"
		refusal  = "  status = 401\n"
	)
	for _, c := range []struct{ name, text, want string }{
		{"a.js", "let token;\n" + inNode + "  token = header.slice(7);\n", rules.CallerConfusion},
		{"a.js", "let token;\n  const { authorization: key } = req.headers;\n  token = key;\n", rules.CallerConfusion},
		{"a.js", inNode + "  process.env.NOTES_KEY = header;\n", rules.CallerConfusion},
		{"a.js", "let token;\n" + inNode + "  let token;\n  token = header;\n", ""},
		{"a.js", "let seen;\n" + inNode + "  seen = header !== undefined;\n", ""},
		{"a.js", inNode + "  req.token = header;\n", ""},
		{"a.py", inPython + "    global token\n    token = header\n", rules.CallerConfusion},
		{"a.py", "def other():\n    global token\n" + inPython + "    token = header\n", ""},
		{"a.go", "var token string\n" + inGo + "\ttoken = header\n", rules.CallerConfusion},
		{"a.go", "var token string\n" + inGo + "\ttoken := header\n\ttoken = trim(token)\n", ""},

		{"a.js", inNode + refusal + "  req.user = jwt.decode(header);\n", rules.UnverifiedToken},
		{"a.js", inNode + refusal + "  jwt.decode(header);\n  jwt.verify(header, key);\n", ""},
		{"a.js", inNode + "  log(jwt.decode(header).sub);\n", ""},
		{
			"a.py", inPython + refusal + "  jwt.decode(header, options={'verify_signature': False})\n",
			rules.UnverifiedToken,
		},
		{"a.py", inPython + refusal + "  jwt.decode(header, key)\n", ""},
		{"a.go", inGo + refusal + "\tparser.ParseUnverified(header, claims)\n", rules.UnverifiedToken},
	} {
		got := ""
		for _, f := range Find([]files.File{{Path: c.name, Language: files.LanguageOf(c.name), Text: []byte(c.text)}}) {
			got += f.Rule
		}
		if got != c.want {
			t.Errorf("got %q, want %q, for\n%s", got, c.want, c.text)
		}
	}
}
