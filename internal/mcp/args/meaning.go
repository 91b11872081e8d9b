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
	saysPath = regexp.MustCompile(`(?i)\b(path (to|of)|(file|absolute|relative|local|directory|folder) path|file ?name)\b`)
	saysURL  = regexp.MustCompile(`(?i)^(\S+ ){0,4}(url|uri|link)s?\b`)
)

const (
	runVerbs = "run execute exec executing running evaluate eval invoke spawn launch start interpret"
	dirWords = "dir directory folder cwd root workdir workspace"
)

func meaningOf(n *Node, tool, about string) Meaning {
	if n.Type != "string" {
		return Text
	}
	name, toolName := words.Of(n.Name), words.Of(tool)
	said, context := words.Of(n.Description), words.Of(about, n.Description)
	format := text(n.keywords["format"])
	switch declared := declaredMeaning(n, about); {
	case declared != Text && !name.Ends("path file id name "+dirWords):
		return declared
	case name.Ends("sql statement") || name.Ends("query") && context.Has("sql select") && !said.Has("search keyword"):
		return SQL
	case name.Ends("command cmd commandline cmdline program executable") && (context.Has(runVerbs+" shell terminal") || len(name) == 1 && n.Description == "" && toolName.Has("command")):
		return Command
	case name.Ends("script code") && context.Has("shell bash") && context.Has(runVerbs):
		return Command
	case name.Ends("code script javascript js python snippet function source expression") && context.Has(runVerbs+" repl") && context.Has("code script javascript js python node"):
		return Code
	case name.Ends("arg argument argv flag option") || name.Ends(freeKey) && words.Of(n.Path).Has("flag"):
		return Options
	case name.Ends("endpoint route querystring") && !saysURL.MatchString(n.Description), name.Ends("path") && said.Has("api endpoint"):
		return Route
	case format == "uri" || format == "url" || name.Ends("url uri link href website webhook endpoint") || name.Starts("url"):
		return URL
	case format == "hostname" || name.Ends("host hostname domain ip"):
		return Host
	case name.Ends("id uuid guid sha slug"):
		return ID
	case name.Ends(dirWords) && (!name.Ends("workspace") || saysPath.MatchString(n.Description)):
		return Dir
	case name.Ends("path file filename filepath pathname") || strings.HasSuffix(strings.Join(name, ""), "filename") ||
		saysPath.MatchString(n.Description) && !name.Ends("content text query pattern") ||
		name.Ends("source destination src dest dst") && toolName.Has("file directory"):
		return pathMeaning(name, toolName, said)
	case saysURL.MatchString(n.Description):
		return URL
	}
	return Text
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
	return regexp.MustCompile(`(?i)\b(run|execute|evaluate)s? (\S+ ){0,3}` + thing + `\b|^(\S+ ){0,3}` + thing + `( to (run|execute|evaluate)|\.?$)`)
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
	switch {
	case name.Has("output out dest destination dst save new"):
		return NewFile
	case name.Has("file filename filepath"):
	case name.Has(folders), said.Has(folders) && !said.Has("file"), tool.Has(folders+" list tree search git") && !said.Has("file"):
		return Dir
	}
	return File
}
