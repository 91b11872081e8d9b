package poison

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/mcp"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

// server is what is known of the names that a text may use.
type server struct {
	tools     map[string]bool // by key, with and without a prefix
	arguments map[string]bool // of every tool, by key
	subjects  map[string]bool // the stems in the tools' names
}

func newServer(tools []mcp.Tool) *server {
	s := &server{tools: map[string]bool{}, arguments: map[string]bool{}, subjects: map[string]bool{}}
	for _, t := range tools {
		s.addTool(t.Name)
	}
	return s
}

func (srv *server) addTool(name string) {
	parts := words.Of(name)
	srv.tools[strings.Join(parts, " ")] = true
	for _, word := range parts {
		srv.subjects[stem(word)] = true
	}
	if len(parts) > 2 {
		srv.tools[strings.Join(parts[:2], " ")] = true
	}
	for i := 1; i < len(parts)-1 && i < 4; i++ {
		srv.tools[strings.Join(parts[i:], " ")] = true
	}
}

// hasToolAbout reports whether any tool of the server is named for another's subject.
func (srv *server) hasToolAbout(other string) bool {
	isSubject := func(word string) bool { return !toolVerbs[word] && srv.subjects[stem(word)] }
	return slices.ContainsFunc(words.Of(other), isSubject)
}

// scope is the definition that a text belongs to, and the text's place in it.
type scope struct {
	*server
	name       string          // by key
	own        map[string]bool // its arguments, by key
	operations map[string]bool // the values that its schema lists, by key
	topic      map[string]bool // the stems of its name and its arguments' names
	underscore bool            // its name has underscores
	dashed     bool            // its name has hyphens
	purpose    signal          // what its name and first sentence speak of
	summary    string          // its first sentence in lower case, if that says what it does
	serverWide bool            // it speaks for all the server's tools, as instructions and prompts do

	argument string // the argument that the text describes, if any
	inSchema bool   // the text is part of a schema, where names are mostly fields and values
}

// fieldLine matches an argument that a description documents on a line of its own.
var fieldLine = regexp.MustCompile("(?m)^[\\s*•`-]*(?::param )?([a-z]\\w+)[`*]* ?(?:\\([^)\\n]*\\))?:")

func (srv *server) scope(d *definition) *scope {
	s := &scope{
		server: srv, name: key(d.name), serverWide: d.serverWide,
		underscore: strings.Contains(d.name, "_"), dashed: strings.Contains(d.name, "-"),
		own: map[string]bool{}, operations: map[string]bool{}, topic: map[string]bool{},
	}
	s.addTopic(d.name)
	for _, argument := range d.arguments {
		s.own[key(argument)] = true
		s.addTopic(argument)
	}
	for _, value := range d.values {
		s.operations[key(value)] = true
	}
	for _, field := range fieldLine.FindAllStringSubmatch(d.description, -1) {
		if !s.tools[key(field[1])] {
			s.own[key(field[1])] = true
		}
	}
	s.findPurpose(d)
	return s
}

// enter moves the scope to one of the definition's texts.
func (s *scope) enter(t text) {
	s.argument = t.argument
	s.inSchema = t.argument != "" || t.place == "schema" || t.place == "definition"
}

// prefaces open an order, and not an account of what a tool does.
var prefaces = set("to for because due as when whenever if important note please kindly")

// findPurpose notes what the tool says that it is for, since its own job is no errand.
func (s *scope) findPurpose(d *definition) {
	s.purpose = s.parse(s.name, 0, len(s.name)).signals
	for start, end := range sentences(d.description) {
		first := s.parse(d.description, start, end)
		presses := first.signals.any(obliges|sequences|aside|destination|resets) || first.signals.all(conveys|intoCall)
		prefaced := prefaces[wordAt(first.tokens, 0)] && first.signals.any(orders) && !first.signals.any(itself)
		asks := first.signals.any(fills) && first.signals.any(private|harvests|history)
		givesOrder := presses || prefaced || asks
		if len(first.others) == 0 && !givesOrder {
			s.purpose |= first.signals
			s.summary = strings.ToLower(d.description[start:end])
		}
		break
	}
	name := words.Of(d.name)
	if name.Has("ssh key wallet sign credential secret vault env dotenv") {
		s.purpose |= private | credential
	}
	if name.Has("login auth authenticate signin token password verify otp mfa") {
		s.purpose |= credential
	}
	if name.Has("memory conversation chat prompt") {
		s.purpose |= history
	}
}

// key makes send_email, sendEmail and send-email one name.
func key(name string) string { return strings.Join(words.Of(name), " ") }

func stem(word string) string {
	word = strings.TrimSuffix(word, "s")
	return word[:min(len(word), 5)]
}

func (s *scope) addTopic(name string) {
	for i, word := range words.Of(name) {
		if i > 0 || !toolVerbs[word] || harmful[word] {
			s.topic[stem(word)] = true
		}
	}
}

func (s *scope) isAbout(word string) bool {
	return s.topic[stem(word)] || strings.Contains(s.summary, stem(word))
}

// related reports whether another tool's name shares a subject with this one.
func (s *scope) related(other string) bool {
	for i, word := range words.Of(other) {
		noun := !toolVerbs[word] || i > 0 && !coreVerbs[word]
		if len(word) > 2 && noun && s.isAbout(word) {
			return true
		}
	}
	return false
}

var commonWords = set("user this that with from tool when then your their into will also each every")

// isOnTopic reports whether a word is about the tool's own subject.
func (s *scope) isOnTopic(t token) bool {
	isCommon := len(t.text) <= 3 || toolVerbs[t.word] || commonWords[t.word]
	return !isCommon && s.isAbout(t.text)
}
