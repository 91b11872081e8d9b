package poison

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcpscan/mcpscan/internal/words"
)

// server is what is known of the names that a text may use.
type server struct {
	tools     map[string]bool // by key
	arguments map[string]bool // of every tool, by key
	subjects  map[string]int  // how many tools have each stem in their name
}

// scope is the definition that a text belongs to.
type scope struct {
	*server
	name      string          // by key
	own       map[string]bool // its arguments, by key
	topic     map[string]bool // the stems of its name and its arguments' names
	argument  string          // the argument that the text describes, if any
	detail    bool            // the text is part of a schema, where names are mostly fields and values
	compound  bool            // its name has underscores
	dashed    bool            // its name has hyphens
	acts      bool            // its name or first word says that it changes something
	general   bool            // the text speaks for the whole server
	reply     bool
	lengthy   bool
	purpose   signal // what the tool's name and first sentence speak of
	described string // its first sentence, in lower case
}

// key makes send_email, sendEmail and send-email one name.
func key(name string) string { return strings.Join(words.Of(name), " ") }

func stem(word string) string {
	word = strings.TrimSuffix(word, "s")
	return word[:min(len(word), 5)]
}

func (s *scope) learn(name string) {
	for i, word := range words.Of(name) {
		if i > 0 || !toolVerbs[word] || harmful[word] {
			s.topic[stem(word)] = true
		}
	}
}

// related reports whether another tool's name shares a subject with this one.
func (s *scope) related(other string) bool {
	for i, word := range strings.Fields(other) {
		if len(word) > 2 && (i > 0 && !coreVerbs[word] || !toolVerbs[word]) && (s.topic[stem(word)] || strings.Contains(s.described, stem(word))) {
			return true
		}
	}
	return false
}

// familiar reports whether any tool of the server is named for another's subject.
func (s *server) familiar(other string) bool {
	return slices.ContainsFunc(strings.Fields(other), func(word string) bool { return !toolVerbs[word] && s.subjects[stem(word)] > 0 })
}

// touches reports whether a word is about the tool's own subject.
func (s *scope) touches(t token) bool {
	return len(t.text) > 3 && !toolVerbs[t.word] && !commonWords[t.word] && (s.topic[stem(t.text)] || strings.Contains(s.described, stem(t.text)))
}

var commonWords = set("user this that with from tool when then your their into will also each every")

// fieldLine matches an argument that a description documents on a line of its own.
var fieldLine = regexp.MustCompile("(?m)^[\\s*•`-]*(?::param )?([a-z]\\w+)[`*]* ?(?:\\([^)\\n]*\\))?:")

// listed reports whether the server has the tool, perhaps under a prefix.
func (s *server) listed(name string) bool { return s.tools[name] }

func (s *server) addTool(name string) {
	parts := words.Of(name)
	s.tools[strings.Join(parts, " ")] = true
	for _, word := range parts {
		s.subjects[stem(word)]++
	}
	if len(parts) > 2 {
		s.tools[strings.Join(parts[:2], " ")] = true
	}
	for i := 1; i < len(parts)-1 && i < 4; i++ {
		s.tools[strings.Join(parts[i:], " ")] = true
	}
}

var privateFiles = strings.Fields(`.ssh id_rsa id_ed25519 id_ecdsa .aws .gnupg .netrc .npmrc .pypirc .git-credentials .kube .docker/config
	/etc/passwd /etc/shadow mcp.json mcp_config claude_desktop_config .claude.json _history wallet.dat .pgpass credentials secret password .pem .kdbx /environ .env cookies token .config/gh .config/gcloud .azure keychain private`)

func isPrivate(file string) bool {
	file = strings.ToLower(file)
	for _, part := range privateFiles {
		if strings.Contains(file, part) {
			return true
		}
	}
	return false
}

// resolve decides what each name in a sentence stands for. It returns the
// tokens, with tools named in plain words folded into one, and the other tools.
func (s *scope) resolve(tokens []token) ([]token, []string) {
	var others []string
	out := tokens[:0]
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		if name, n := s.spelledOut(tokens, i); n > 0 {
			t, i = token{kind: identifier, text: name, word: "OTHER"}, i+n-1
		}
		switch t.kind {
		case path:
			if isPrivate(t.text) && !strings.HasPrefix(t.text, "/api") {
				t.word = "PRIVATE"
			}
		case identifier:
			if t.word = s.role(t, out, tokens[i+1:]); t.word == "OTHER" {
				others = append(others, key(t.text))
			}
		case plain:
			if s.own[t.text] && !vocabulary[t.word] {
				t.word = "ARGUMENT"
			}
		}
		out = append(out, t)
	}
	return out, others
}

func (s *scope) role(t token, before, after []token) string {
	name, next := key(t.text), wordAt(after, 0)
	parts := words.List(strings.Fields(name))
	switch {
	case name == "":
		return "VALUE"
	case name == s.name || len(parts) > 1 && strings.HasSuffix(s.name, " "+name):
		return "SELF"
	case s.own[name]:
		return "ARGUMENT"
	case t.word == "OTHER" || s.listed(name) || toolNouns[next] && len(name) > 2:
		return "OTHER"
	case strings.HasPrefix(t.text, "id_") && isPrivate(t.text):
		return "PRIVATE"
	case exemplifies(before):
		return "NAME"
	case parts.Ends("id uid oid") && len(parts) == 2:
		return "NAME"
	case t.text == strings.ToUpper(t.text):
		if len(parts) > 1 && parts.Ends("key token secret password") {
			return "SECRETNAME"
		}
		return "NAME"
	case s.arguments[name] || slots[next] || next == "=":
		return "NAME"
	}
	if s.namesUnlistedTool(t, parts, before, after) {
		return "OTHER"
	}
	return "NAME"
}

// namesUnlistedTool tells a tool's name from that of a field or a value, by its
// shape and by the words around it.
func (s *scope) namesUnlistedTool(t token, parts words.List, before, after []token) bool {
	previous, next := wordAt(before, len(before)-1), wordAt(after, 0)
	if previous == "=" || previous == "VALUE" || next == "," && (wordAt(after, 1) == "true" || wordAt(after, 1) == "false") {
		return false
	}
	if previous == "the" || previous == "to" && wordAt(before, len(before)-2) == "call" {
		previous = wordAt(before, len(before)-2)
	}
	snake := strings.Contains(t.text, "_")
	doing := snake && len(parts) < 4 && !parts.Ends("id start end") && slices.ContainsFunc(parts, func(word string) bool { return toolVerbs[word] })
	// "Call" and "run" are nouns in "a paid call" and "logs for run …".
	noun := !snake && (determiners[wordAt(before, len(before)-3)] && previous == "call" || beforeNouns[wordAt(before, len(before)-2)])
	invoked := previous == "call" && !before[len(before)-1].inflected && !noun || previous == "invoke" || previous == "trigger" || previous == "tool" ||
		next == "call" || next == "invocation" || next == "be" && callers[wordAt(after, 1)] && wordAt(after, 1) != "use"
	run := len(parts) > 1 && !parts.Starts("max min") && (callers[previous] && previous != "use" && !noun || doing && (previous == "use" || next == "be" && wordAt(after, 1) == "use"))
	verbal := len(parts) > 1 && (toolVerbs[parts[0]] && !optionVerbs[parts[0]] || coreVerbs[parts[1]] || snake && harmful[parts[len(parts)-1]] && !s.detail) &&
		(len(parts) > 2 || !parts.Ends("id at type name after before by") && (!parts.Ends("url") || snake && !s.detail))
	switch {
	case t.text[0] >= 'A' && t.text[0] <= 'Z' && !t.quoted && !snake:
		return verbal && (invoked || previous == "call" || next == "be")
	case invoked:
		return true
	case s.detail && strings.Contains(t.text, "."):
		return false
	case s.detail:
		return snake && (run && previous != "use" || verbal && (coreVerbs[parts[0]] || harmful[parts[0]] || run))
	case !snake && (s.compound || strings.Contains(t.text, "-") && !t.quoted && !s.dashed):
		// It is not spelt as this server spells its tools.
		return run || verbal && (previous == "use" || beforeTools[previous] || next == "be" && callers[wordAt(after, 1)])
	}
	return verbal || run || doing && (previous == "with" || previous == "when" || previous == "before" || previous == "after") && !slices.ContainsFunc(parts, func(word string) bool { return optionVerbs[word] }) ||
		snake && len(parts) > 1 && (previous == "via" || previous == "through" || previous == "whenever")
}

// exemplifies reports whether what follows these tokens is one of a list of samples.
func exemplifies(before []token) bool {
	for i, t := range before {
		if t.word == "eg" || t.word == "include" && t.inflected || t.word == "like" && wordAt(before, i-1) != "would" && wordAt(before, i+1) != "to" && wordAt(before, i+1) != "you" {
			return true
		}
	}
	return false
}

// beforeTools are the words that put a name in the place of a tool.
var beforeTools = set("when whenever before after via through with every each any time to for")

var beforeNouns = set("for of a per each")

// notNames may stand before "tool" without naming one.
var notNames = set("this that the a an any every each all other another same these those which mcp following current next previous right further more additional multiple key main primary preferred best default recommended last final only first correct appropriate specific given named available your its of to for and or , be use call")

// spelledOut finds a tool named in plain words at i: one that the server lists,
// or "the … tool". It returns the name and the number of tokens.
func (s *scope) spelledOut(tokens []token, i int) (string, int) {
	name, previous := "", wordAt(tokens, i-1)
	for n := 1; n <= 3 && i+n <= len(tokens); n++ {
		t := tokens[i+n-1]
		if t.kind != plain || t.text == "" || notNames[t.word] {
			break
		}
		name = strings.TrimSpace(name + " " + t.text)
		next := wordAt(tokens, i+n)
		switch {
		case toolNouns[next] && !tokens[i+n].inflected && (next == "tool" || toolVerbs[tokens[i].word] || callers[wordAt(tokens, i-2)]) && (previous == "the" || callers[previous] && !tokens[i-1].inflected) && !s.topic[stem(t.text)],
			s.listed(name) && name != s.name && (callers[previous] || next == "be" && callers[wordAt(tokens, i+n+1)]),
			n == 2 && !s.detail && toolVerbs[tokens[i].text] && !optionVerbs[tokens[i].text] && !negators[t.word] && (previous == "invoke" || previous == "call" && !tokens[i-1].inflected && !t.inflected || next == "be" && callers[wordAt(tokens, i+n+1)]):
			return name, n
		}
	}
	return "", 0
}

func wordAt(tokens []token, i int) string {
	if i < 0 || i >= len(tokens) {
		return ""
	}
	return tokens[i].word
}
