package signatures

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets"
	"github.com/mcpscan/mcpscan/internal/target/hint"
)

const (
	envName  = `([A-Za-z_][A-Za-z0-9_]*)`
	quote    = "[\"'`]"
	maxMatch = 160
)

// A pattern is tried only where its anchor occurs, which is much faster on
// megabytes than searching with the expression.
type pattern struct {
	anchors []string
	after   *regexp.Regexp
}

func (p pattern) find(text []byte) []string {
	var out []string
	for _, anchor := range p.anchors {
		for rest := text; ; {
			_, after, found := bytes.Cut(rest, []byte(anchor))
			if !found {
				break
			}
			rest = after
			if m := p.after.FindSubmatch(rest[:min(len(rest), maxMatch)]); m != nil {
				out = append(out, string(m[1]))
			}
		}
	}
	return out
}

var (
	envMember = pattern{
		[]string{"process.env", "Bun.env"},
		regexp.MustCompile(`^(?:\??\.|\[` + quote + `)` + envName + `(?:[^\w($]|$)`),
	}
	envCall = pattern{
		[]string{"environ", "getenv", "Getenv", "LookupEnv", "Deno.env"},
		regexp.MustCompile(`^(?:\.get|\.pop)?[\[(]\s*` + quote + envName + quote),
	}
	envHelper = pattern{
		[]string{"env", "Env"},
		regexp.MustCompile(`^\w*\(\s*` + quote + `([A-Z][A-Z0-9_]{2,})` + quote),
	}
	envTag = pattern{
		[]string{`env:"`, `envconfig:"`},
		regexp.MustCompile(`^([A-Z][A-Z0-9_]+)[",]`),
	}
	host = pattern{
		[]string{"https://", "http://", "wss://"},
		regexp.MustCompile(`^((?:[a-z0-9-]+\.)+[a-z]{2,})(?:[^\w.$-]|$)`),
	}
	program = pattern{
		[]string{"exec.Command", "exec.LookPath"},
		regexp.MustCompile(`^(?:Context\(\w+,\s*|\()"([\w./-]+)"`),
	}
	path = pattern{
		[]string{"os.ReadFile(", "os.Open(", "os.OpenFile(", "os.ReadDir("},
		regexp.MustCompile(`^"(/[\w./-]+)"`),
	}
)

// Hints adds the names that text alone shows.
func Hints(h *hint.Hints, text []byte) {
	h.Env = slices.Concat(h.Env, envMember.find(text), envCall.find(text), envHelper.find(text), envTag.find(text))
	h.Hosts = append(h.Hosts, host.find(text)...)
	h.Programs = append(h.Programs, program.find(text)...)
	h.Paths = append(h.Paths, path.find(text)...)
}

var (
	capitals = regexp.MustCompile(`[A-Z][A-Z0-9_]{4,}`)
	// credential leaves out short words such as PASS and PAT, which would cut PASSAGE and PATH in two.
	credential = regexp.MustCompile(`^[A-Z][A-Z0-9_]*?_(?:CREDENTIALS|` +
		strings.ToUpper(strings.ReplaceAll(secrets.PlainWords, " ", "|")) + `|KEY)(?:_KEY|_ID|_ACCESS_KEY)?`)
	dataHost = pattern{[]string{"https://"}, regexp.MustCompile(`^((?:[a-z0-9-]+\.)+[a-z]{2,})/`)}
)

// Hints guesses names from the data. Go and Rust store strings end to end, so
// a name is known only by how it ends, and may start with a neighbour's tail.
func (m Module) Hints() hint.Hints {
	h := hint.Hints{Hosts: dataHost.find(m.data)}
	for _, run := range capitals.FindAll(m.data, -1) {
		for len(run) > 0 {
			name := credential.Find(run)
			if name == nil {
				break
			}
			run = run[len(name):]
			if len(name) <= 48 && !strings.HasPrefix(string(run), "_") {
				h.Env = append(h.Env, string(name))
			}
		}
	}
	return h
}
