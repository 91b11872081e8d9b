package settings

import (
	"slices"
	"strings"
	"testing"
)

func marked(name, text string) string {
	for _, s := range slices.Backward(Find(name, text)) {
		text = text[:s.Start] + "«" + text[s.Start:s.End] + "»" + text[s.End:]
	}
	return text
}

var unmarked = strings.NewReplacer("«", "", "»", "", "RANDOM", "Zq8Lw3Xn7Vb2Km9Rt4Yh6Jc1")

// Each file has its secrets between « and ».
var files = map[string]string{
	"a.json": `{"port": 8080, "db": {"user": "postgres", "password": "«postgres»", "host": "db.test"},
		"apiKey": "«a \"b\" c»", "url": "postgres://ada:«p%40w»@db.test/a", // "old_token": "«abc»"
		"tokens": {"work": "«RANDOM»", "type": "bearer"}, "passwords": ["«a»", "«b»"], "password2": «123456»,
		"headers": {"Authorization": "Bearer «abc»"}, "env": [{"name": "DB_PASSWORD", "value": "«x y»"}],
		"weather": "«RANDOM»", "dsn": "Server=a;Password=«a b»;Encrypt=true", "hook": "https://h.test/a/«RANDOM»"}`,
	"kept.json": `{"key": "color", "max_tokens": 100, "auth": true, "token": null, "secret": "${SECRET}",
		"key_file": "./key.pem", "credentials": "google.json", "about": "Send the bearer token along", "sha": "RANDOM",
		"chunk": "static/RANDOM.js", "token_type": "Bearer", "path": "/usr/local/share/applications/something"}`,
	"mcp.json": `{"args": ["-u", "root", "-p", "«Badger.5190»", "--password", "«a»", "--port", "8080", "-p", "3000",
		"--header", "X-Version: 2024-01-01"], "Cookie": "«sid=raven; a=b»", "pin": "«739184»",
		"command": "redis-server --requirepass «Ferret.8830» --header 'X-Api: «Raven.4471»'"}`,
	"a.csv":       "User name,Password,Note\nbob,«Lemur.66»,\"a, b\"\nada,\"«a \"\"b»\",\n",
	"b.csv":       "Exported accounts\n\nUser;Password\n \nbob;«Lemur.66»\n",
	"broken.json": `{"password": "«a b»", "port": 1,, "token":` + "\n" + `  "«abc»"`,
	"a.yaml": `# password: «old one»
---
db: &db
  user: admin # admin
  password: «admin»   # a note
  pass: '«it''s»'
  secret: "«a\tb»"
other: {<<: *db, token: «abc», port: 1}
api_keys:
  - «one»
  - "«two»"
client_secret: >-
  «two
  lines»
passphrase: !!str &p «é ü»
---
token:
  «next line»
`,
	"a.toml": `name = "a" # token = "«abc»"
[db]
password = '«a b»'
port = 5432
inline = { api_key = "«abc»", mode = "x" }
secret = """«two
lines»"""
[tokens]
work = "«abc»"
`,
	"fenced.yaml": "```yaml\nport: 1\npassword: «a b»\ntokens:\n  - «c»\n```\n",
	"a.ini":       "[db]\nuser = ada\npassword = «a b, c» ; note\n; secret=«old»\nurl: redis://:«pw»@db.test\n",
	".npmrc":      "registry=https://npm.test/\n//npm.test/:_authToken=«abc-def»\n",
	".netrc":      "machine a.test login ada password «hunter2»\n",
	".pgpass":     "db.test:5432:*:ada:«hunter2»\n",
	"token":       "«abc123»\n",
	"a.config":    `<a><add key="ApiKey" value="«abc»"/><password>«a b»</password><port>1</port></a>`,
	"settings.py": "DEBUG = True\nSECRET_KEY: str = '«a b»'\nTOKEN = read()\nNAME = \"a\"\nAPI_KEYS = [\n" +
		"  \"«a»\",\n]\nX = 'b'\n",
	"config.js": "const fs = require('fs');\nmodule.exports = { password: `«a b»`, host: 'a', token: " +
		"env.T || \"«abc»\" };",
	"key.pem": "-----BEGIN CERTIFICATE-----\nRANDOM\n-----END CERTIFICATE-----\n" +
		"-----BEGIN PRIVATE KEY-----«\nRANDOM\n»-----END PRIVATE KEY-----\n",
	"account.json": `{"private_key": "-----BEGIN PRIVATE KEY-----«\nRANDOM\n»-----END PRIVATE KEY-----\n",
		"note": "ghp_«RANDOMXk3Pd5Sf0Gm2»"}`,
}

func TestFindMarksSecretsAndNothingElse(t *testing.T) {
	for name, text := range files {
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			text := strings.ReplaceAll(text, "\n", ending)
			want := strings.ReplaceAll(text, "RANDOM", unmarked.Replace("RANDOM"))
			if got := marked(name, unmarked.Replace(text)); got != want {
				t.Errorf("%s with %q:\n%s", name, ending, got)
			}
		}
	}
}

func FuzzFind(f *testing.F) {
	for name, text := range files {
		f.Add(name, unmarked.Replace(text))
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		done := 0
		for _, s := range Find(name, text) {
			if s.Start < done || s.End < s.Start || s.End > len(text) {
				t.Fatalf("%+v after %d", s, done)
			}
			done = s.End
		}
	})
}

func TestDotenvKeepsEveryAssignment(t *testing.T) {
	got := Dotenv("export A=pa$SWORD\nif true; then\nB='a b, c' # note\nA=2\n")
	if want := []Variable{{"A", "pa$SWORD"}, {"B", "a b, c"}, {"A", "2"}}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := Dotenv("A=\"one\r\ntwo\"\r\n"); !slices.Contains(got, Variable{"A", "one\ntwo"}) {
		t.Errorf("got %q", got)
	}
}
