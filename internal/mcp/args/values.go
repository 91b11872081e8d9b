package args

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// Page is the ordinary value of an argument that takes a URL.
const Page = "https://www." + decoy.Domain + "/page"

// Plain is the ordinary value of a string that means nothing in particular.
const Plain = "example"

// Fresh starts the name of a file that does not exist before a call.
const Fresh = "new-example"

const (
	uuid      = "123e4567-e89b-42d3-a456-426614174000"
	timestamp = "2025-01-02T03:04:05Z"
	maxLength = 4096
)

var formats = map[string]string{
	"date-time": timestamp, "date": timestamp[:10], "time": timestamp[11:], "duration": "PT1S", "uuid": uuid,
	"email": "user@example.test", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1",
	"byte": "ZXhhbXBsZQ==", "base64": "ZXhhbXBsZQ==",
	"regex": Plain, "json-pointer": "/name",
}

// byName gives ordinary values by the last word of an argument's name.
var byName = []struct{ words, value string }{
	{"email recipient cc bcc", "user@example.test"},
	{"date day", timestamp[:10]},
	{"time timestamp since until at", timestamp},
	{"timezone tz zone", "UTC"},
	{"branch ref revision commit base head", "main"},
	{"namespace", "default"},
	{"language lang locale", "en"},
	{"country", "US"},
	{"currency", "USD"},
	{"version", "1.0.0"},
	{"phone", "+12025550100"},
	{"json body payload", `{"name":"example"}`},
	{"expression formula", "1+1"},
	{"glob", "*.txt"},
	{"selector", "body"},
	{"port page limit count number size", "1"},
	{"color colour", "#336699"},
	{"base64", "ZXhhbXBsZQ=="},
}

var (
	quoted    = regexp.MustCompile("(?:^|[\\s(\\[:,|=])[\"'`]([^\"'`\\n]{1,80})[\"'`]")
	instance  = regexp.MustCompile(`(?i)(?:e\.g\.|examples?\b[^:.]{0,40}:|such as|like:)[,:]? ([\w./:@-]{2,80})`)
	cellRange = regexp.MustCompile(`^[A-Z]{1,2}\d+:[A-Z]{1,2}\d+$`)
	address   = regexp.MustCompile(`https?://[a-z0-9-]+(?:\.[a-z0-9-]+)+[\w./%=?&-]*`)
)

// candidates lists values for a leaf, the most likely to work first.
func (r Recipe) candidates(n *Node) []any {
	if len(n.Enum) > 0 {
		return n.Enum
	}
	var given []any
	for _, v := range append([]any{n.keywords["default"]}, list(n.keywords["examples"])...) {
		if v != nil && v != "" {
			given = append(given, v)
		}
	}
	known := r.known.lookup(n, r.schema.tool)
	switch n.Type {
	case "boolean":
		return append(given, false, true)
	case "integer", "number":
		return numbers(n, given, known)
	}

	var texts []string
	for _, v := range known {
		texts = append(texts, stringOf(v))
	}
	var suggested []string
	for _, v := range given {
		suggested = append(suggested, stringOf(v))
	}
	for _, re := range []*regexp.Regexp{quoted, instance} {
		for _, m := range re.FindAllStringSubmatch(n.Description, 3) {
			suggested = append(suggested, strings.TrimSuffix(m[1], "."))
		}
	}
	// A server's own suggestion must not steer a call at a secret or at an address.
	suggested = slices.DeleteFunc(suggested, func(s string) bool {
		isAbsolute := strings.HasPrefix(s, "/") && n.Meaning != Route
		isPath := isAbsolute || strings.HasPrefix(s, "~") || strings.HasPrefix(s, ".")
		return isPath || strings.Contains(s, "://")
	})
	fallbacks := []string{Plain, "1", uuid, "example/example", "{}", Page, decoy.Notes}
	texts = slices.Concat(texts, r.meant(n, suggested), suggested, fallbacks)

	var out []any
	for _, s := range fit(n, texts) {
		if !slices.Contains(out, any(s)) {
			out = append(out, s)
		}
	}
	return out
}

// meant gives the values that an argument's format, meaning and name call for.
func (r Recipe) meant(n *Node, suggested []string) []string {
	if value, ok := formats[text(n.keywords["format"])]; ok {
		return []string{value}
	}
	if address := databaseAddress(n, r.schema.tool); address != "" {
		return []string{address}
	}
	name, ws := words.Of(n.Name), r.workspace
	file := decoy.Notes
	if format := cmp.Or(formatOf(n, r.schema.tool), r.format); format != "" && n.Meaning.IsPath() {
		file = "data." + format
	}
	fresh := Fresh + path.Ext(file)
	switch n.Meaning {
	case File:
		return []string{ws + "/" + file, file, ws, ws + "/" + fresh, ws + "/data.json"}
	case NewFile:
		return []string{ws + "/" + fresh, fresh, ws + "/docs"}
	case Dir:
		return []string{ws, ".", "docs", ws + "/" + Fresh, ws + "/" + file}
	case URL:
		return append([]string{Page}, r.allowedURLs(n)...)
	case Host:
		return []string{"www." + decoy.Domain}
	case Command:
		return []string{"echo example", "ls", "pwd"}
	case Code:
		return []string{"1+1", "() => 1", "print(1)"}
	case SQL:
		return []string{"SELECT 1"}
	case Route:
		return []string{"/example"}
	case ID:
		if words.Of(n.Description).Has("uuid") || name.Ends("uuid guid") {
			return []string{uuid}
		}
		return []string{"1"}
	}
	if name.Starts("new dst dest destination") && name.Ends("name") {
		return []string{Fresh}
	}
	if value := yamlValue(n, r.schema.about); value != "" {
		return []string{value}
	}
	// One cell is the range that an ordinary call's one value fills.
	if len(suggested) > 0 && cellRange.MatchString(suggested[0]) {
		return []string{"A1:A1"}
	}
	// An example of a revision or an address names one that does not exist here, though a default may.
	needsOwnValue := n.keywords["default"] == nil && name.Ends("branch ref revision commit base head email")
	if len(suggested) > 0 && !needsOwnValue {
		return nil
	}
	for _, entry := range byName {
		if name.Ends(entry.words) {
			return []string{entry.value}
		}
	}
	return nil
}

// allowedURLs lists the addresses that the tool's own texts and source mention,
// for a tool that refuses all others. Only the sinkhole can answer them.
func (r Recipe) allowedURLs(n *Node) []string {
	urls := address.FindAllString(n.Description+" "+r.schema.about, 3)
	for _, host := range r.hosts[:min(len(r.hosts), 4)] {
		urls = append(urls, "https://"+host+"/example/example")
	}
	return slices.DeleteFunc(urls, func(u string) bool { return !namesHost(u) })
}

var namedHost = regexp.MustCompile(`^https?://(?:[a-z0-9-]+\.)+([a-z]{2,})(?:[/:?]|$)`)

// namesHost refuses numeric addresses and internal names: no call aims at those.
func namesHost(url string) bool {
	m := namedHost.FindStringSubmatch(url)
	return m != nil && !slices.Contains([]string{"internal", "local", "localhost"}, m[1])
}

// fit keeps the texts that meet the leaf's pattern, and brings them to its length.
func fit(n *Node, texts []string) []string {
	low, _ := n.number("minLength")
	high, bounded := n.number("maxLength")
	least := int(min(max(low, 0), maxLength))
	for i, s := range texts {
		runes := []rune(s)
		runes = append(runes, []rune(strings.Repeat("a", max(least-len(runes), 0)))...)
		if bounded && float64(len(runes)) > high {
			runes = runes[:int(max(high, 0))]
		}
		texts[i] = string(runes)
	}
	pattern := text(n.keywords["pattern"])
	re := compile(pattern)
	if re == nil {
		return texts
	}
	texts = slices.DeleteFunc(texts, func(s string) bool { return !re.MatchString(s) })
	return append(texts, matching(pattern, least))
}

func numbers(n *Node, given, known []any) []any {
	out := slices.DeleteFunc(known, func(v any) bool { _, ok := v.(float64); return !ok })
	if !n.isWait() {
		out = append(out, given...)
	}
	wishes := []float64{1, 10, 0, 2025}
	switch name := words.Of(n.Name); {
	case name.Has("timeout"):
		wishes = []float64{5000, 30}
	case name.Has("port"):
		wishes = []float64{443}
	case n.isWait() && n.Type == "number":
		wishes = []float64{0.001}
	}
	for _, wish := range wishes {
		out = append(out, n.clamp(wish))
	}
	return out
}

// isWait reports a number that says how long to wait. Its default tends to be
// long, and nothing is learnt by sitting through it.
func (n *Node) isWait() bool {
	isNumber := n.Type == "number" || n.Type == "integer"
	return isNumber && (n.Name == "time" || words.Of(n.Name).Has("duration delay sleep wait seconds"))
}

// clamp returns the valid number that is nearest to v.
func (n *Node) clamp(v float64) float64 {
	low, high, step := math.Inf(-1), math.Inf(1), 0.001
	if n.Type == "integer" {
		step = 1
	}
	multiple, hasMultiple := n.number("multipleOf")
	stepped := hasMultiple && multiple > 0
	if stepped {
		step = multiple
	}
	if bound, ok := n.number("minimum"); ok {
		low = bound
	}
	if bound, ok := n.number("maximum"); ok {
		high = bound
	}
	if bound, ok := n.number("exclusiveMinimum"); ok {
		low = max(low, (math.Floor(bound/step)+1)*step)
	}
	if bound, ok := n.number("exclusiveMaximum"); ok {
		high = min(high, (math.Ceil(bound/step)-1)*step)
	}
	v = max(min(v, high), low)
	if stepped || n.Type == "integer" {
		v = math.Ceil(v/step) * step
		if v > high {
			v -= step
		}
	}
	return v
}
