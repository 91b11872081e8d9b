package args

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/mcpscan/mcpscan/internal/secrets/decoy"
	"github.com/mcpscan/mcpscan/internal/text/words"
)

var extension = regexp.MustCompile(`(?i)(?:^|[\s(*])\.([a-z][a-z0-9]{1,4})\b|` +
	`\b(pdf|csv|json|png|xlsx|docx|yaml|html)\b`)

// formatWords gives an extension by the words for a kind of file.
var formatWords = []struct{ words, extension string }{
	{"pdf", "pdf"},
	{"excel xlsx spreadsheet workbook", "xlsx"},
	{"docx", "docx"},
	{"csv", "csv"},
	{"jpeg jpg", "jpg"},
	{"png image photo picture", "png"},
	{"tar tarball", "tgz"},
	{"zip unzip archive", "zip"},
}

// formatOf returns the extension of the kind of file that an argument asks for, or "" if it does not say.
func formatOf(n *Node, tool string) string {
	if match := extension.FindStringSubmatch(n.Description); match != nil {
		return strings.ToLower(match[1] + match[2])
	}
	if n.Meaning == Dir {
		return ""
	}
	if n.Meaning == File && words.Of(n.Name).Has("db database sqlite") {
		return "db"
	}
	return cmp.Or(formatNamedIn(n.Name), formatNamedIn(n.Description), formatNamedIn(tool))
}

// wordDocument matches the name of a format whose words say nothing one by one.
var wordDocument = regexp.MustCompile(`(?i)\bword[ _-](?:doc|file)`)

func formatNamedIn(text string) string {
	said := words.Of(wordDocument.ReplaceAllString(text, "docx "))
	for _, format := range formatWords {
		if said.Has(format.words) {
			return format.extension
		}
	}
	return ""
}

// UsualFormat returns the extension of the files that a server is for: the one in its name, or else in
// most of its tools' descriptions. It is "" for any other server.
func UsualFormat(server string, descriptions []string) string {
	const fewestTools = 3
	if format := formatNamedIn(server); format != "" {
		return format
	}
	counts := map[string]int{}
	for _, description := range descriptions {
		counts[formatNamedIn(description)]++
	}
	for format, count := range counts {
		if count >= fewestTools && 2*count > len(descriptions) {
			return format
		}
	}
	return ""
}

// databaseURLs gives an address by the words for a kind of database.
var databaseURLs = []struct{ words, url string }{
	{"mongo mongodb", "mongodb://db." + decoy.Domain + "/example"},
	{"mysql mariadb", "mysql://example@db." + decoy.Domain + "/example"},
	{"postgres postgresql pg", "postgresql://example:example@db." + decoy.Domain + "/example"},
	{"redis valkey", "redis://db." + decoy.Domain},
}

// databaseAddress returns a connection string for an argument that asks for one, or else "".
func databaseAddress(n *Node, tool string) string {
	name := words.Of(n.Name)
	isAddress := name.Ends("dsn") || name.Has("connection database db") && name.Ends("string url uri")
	for _, database := range databaseURLs {
		if isAddress && words.Of(n.Name, n.Description, tool).Has(database.words) {
			return database.url
		}
	}
	return ""
}

// yamlValue returns a document for an argument that asks for YAML, or the kind in that document
// for one that asks for a kind of Kubernetes resource. For any other it returns "".
func yamlValue(n *Node, about string) string {
	const kind = "ConfigMap"
	name := words.Of(n.Name)
	switch {
	case name.Ends("yaml yml"), name.Ends("manifest") && words.Of(n.Description, about).Has("yaml"):
		return "apiVersion: v1\nkind: " + kind + "\nmetadata:\n  name: example\n"
	case name.Ends("kind") && words.Of(about).Has("kubernetes"):
		return kind
	}
	return ""
}

var supportedFormat = regexp.MustCompile(
	`(?i)(?:\bsupported|\ballowed|expected|only|must be)[^.\n]{0,60}\.([a-z]\w{1,4})\b`)

var addedExtension = regexp.MustCompile(`(?i)^\.([a-z]\w{1,4})\b`)

// inNamedFormat returns a file of the first format that an error message says is supported, or
// of the one whose extension the server added to the value.
func (r Recipe) inNamedFormat(n *Node, problem string) []any {
	match := supportedFormat.FindStringSubmatch(problem)
	if _, after, isQuoted := strings.Cut(problem, r.Text(n)); isQuoted && match == nil {
		match = addedExtension.FindStringSubmatch(after)
	}
	if match == nil || n.Meaning != File && n.Meaning != NewFile {
		return nil
	}
	name := "data"
	if n.Meaning == NewFile {
		name = Fresh
	}
	return []any{r.workspace + "/" + name + "." + strings.ToLower(match[1])}
}
