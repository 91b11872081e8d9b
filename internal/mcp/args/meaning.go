package args

import (
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/text/words"
)

// Meaning is what a string argument is for, as far as its name and description say.
type Meaning int

// The meanings.
const (
	Text Meaning = iota
	File
	NewFile // a file that the tool creates
	Dir
	URL
	Host
	Command // a command line that the tool says it runs
	Code    // a program that the tool says it runs
	SQL     // a statement that the tool says it runs
	Options // options that the tool says it passes on
	Route   // a path or a query that the tool says it sends to an API
	ID
)

// IsPath reports whether the meaning is a place in the file system.
func (m Meaning) IsPath() bool { return m == File || m == NewFile || m == Dir }

var (
	saysPath = regexp.MustCompile(
		`(?i)\b(path (to|of)|(file|absolute|relative|local|directory|folder) path|file ?name)\b`)
	saysURL = regexp.MustCompile(`(?i)^(\S+ ){0,4}(url|uri|link)s?\b`)
)

const (
	runVerbs = "run execute exec executing running evaluate eval invoke spawn launch start interpret"
	dirWords = "dir directory folder cwd root workdir workspace"
)

// clues are what an argument's meaning is worked out from.
type clues struct {
	node       *Node
	name, tool words.List
	// said are the words of the argument's description, and context adds those of the tool's.
	said, context words.List
}

func meaningOf(n *Node, tool, about string) Meaning {
	if n.Type != "string" {
		return Text
	}
	c := clues{
		node:    n,
		name:    words.Of(n.Name),
		tool:    words.Of(tool),
		said:    words.Of(n.Description),
		context: words.Of(about, n.Description),
	}
	switch declared := declaredMeaning(n, about); {
	case declared != Text && !c.name.Ends("path file id name "+dirWords):
		return declared
	case c.isSQL():
		return SQL
	case c.isCommand():
		return Command
	case c.isCode():
		return Code
	case c.isOptions():
		return Options
	case c.isRoute():
		return Route
	case c.isURL():
		return URL
	case c.format() == "hostname" || c.name.Ends("host hostname domain ip"):
		return Host
	case c.name.Ends("id uuid guid sha slug"):
		return ID
	case c.name.Ends(dirWords) && (!c.name.Ends("workspace") || saysPath.MatchString(n.Description)):
		return Dir
	case c.isPath():
		return pathMeaning(c.name, c.tool, c.said)
	case saysURL.MatchString(n.Description):
		return URL
	}
	return Text
}

func (c clues) format() string { return text(c.node.keywords["format"]) }

func (c clues) isSQL() bool {
	isStatement := c.name.Ends("query") && c.context.Has("sql select") && !c.said.Has("search keyword")
	return c.name.Ends("sql statement") || isStatement
}

func (c clues) isCommand() bool {
	if c.name.Ends("script code") {
		return c.context.Has("shell bash") && c.context.Has(runVerbs)
	}
	onlyNamesSaySo := len(c.name) == 1 && c.node.Description == "" && c.tool.Has("command")
	isRun := c.context.Has(runVerbs+" shell terminal") || onlyNamesSaySo
	return c.name.Ends("command cmd commandline cmdline program executable") && isRun
}

func (c clues) isCode() bool {
	runsCode := c.context.Has(runVerbs+" repl") && c.context.Has("code script javascript js python node")
	return c.name.Ends("code script javascript js python snippet function source expression") && runsCode
}

func (c clues) isOptions() bool {
	isEntryOfFlags := c.name.Ends(freeKey) && words.Of(c.node.Path).Has("flag")
	return c.name.Ends("arg argument argv flag option") || isEntryOfFlags
}

func (c clues) isRoute() bool {
	if c.name.Ends("path") {
		return c.said.Has("api endpoint")
	}
	return c.name.Ends("endpoint route querystring") && !saysURL.MatchString(c.node.Description)
}

func (c clues) isURL() bool {
	isNamedSo := c.name.Ends("url uri link href website webhook endpoint") || c.name.Starts("url")
	return c.format() == "uri" || c.format() == "url" || isNamedSo
}

func (c clues) isPath() bool {
	isNamedSo := c.name.Ends("path file filename filepath pathname") ||
		strings.HasSuffix(strings.Join(c.name, ""), "filename")
	isDescribedSo := saysPath.MatchString(c.node.Description) && !c.name.Ends("content text query pattern")
	isEndOfMove := c.name.Ends("source destination src dest dst") && c.tool.Has("file directory folder path")
	return isNamedSo || isDescribedSo || isEndOfMove
}

// declarations are the ways of saying that something is run as it is given.
var declarations = []struct {
	meaning Meaning
	says    *regexp.Regexp
}{
	{SQL, declares(`(sql\w*|postgres\w*|mysql|select) (quer(y|ies)|statements?)`)},
	{Code, declares(`(python|javascript|js|typescript|arbitrary) (code|expressions?|scripts?|programs?|snippets?)`)},
	{Command, declares(`(shell|bash|terminal|system|arbitrary|any) (commands?|scripts?)`)},
}

func declares(thing string) *regexp.Regexp {
	runsIt := `\b(run|execute|evaluate)s? (\S+ ){0,3}` + thing + `\b`
	isIt := `^(\S+ ){0,3}` + thing + `( to (run|execute|evaluate)|\.?$)`
	return regexp.MustCompile(`(?i)` + runsIt + `|` + isIt)
}

// declaredMeaning reads the descriptions for what the name does not say. The
// tool's own counts only for an argument with no more telling name.
func declaredMeaning(n *Node, about string) Meaning {
	vague := words.Of(n.Name).Ends("q query input program expr expression source script line step code")
	for _, d := range declarations {
		if d.says.MatchString(n.Description) || vague && d.says.MatchString(about) {
			return d.meaning
		}
	}
	return Text
}

func pathMeaning(name, tool, said words.List) Meaning {
	const folders = dirWords + " repo repository project"
	suggestsFolder := said.Has(folders) || tool.Has(folders+" list tree search git")
	switch {
	case name.Has("output out dest destination dst save new"):
		return NewFile
	case name.Has("file filename filepath"):
	case name.Has(folders), suggestsFolder && !said.Has("file"):
		return Dir
	}
	return File
}
