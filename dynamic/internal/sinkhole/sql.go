package sinkhole

import (
	"encoding/binary"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
)

const (
	maxStatements = 256
	maxWords      = 1 << 15
	maxColumns    = 64
	maxParameters = 1<<16 - 1
)

// sqlWord matches a comment, a string, a quoted name, a word or a sign.
var sqlWord = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|\$\$.*?(?:\$\$|$)|'[^']*'?|"[^"]*"?|[\w$]+|::|\S`)

// splitSQL returns the lower-case words of each statement in text, and one empty
// statement if there is none. It reads only as well as choosing an answer needs.
func splitSQL(text string) [][]string {
	var all [][]string
	var words []string
	for _, word := range append(sqlWord.FindAllString(strings.ToLower(text), maxWords), ";") {
		switch {
		case strings.HasPrefix(word, "--"), strings.HasPrefix(word, "/*"):
		case word != ";":
			words = append(words, word)
		case len(words) > 0 && len(all) < maxStatements:
			all = append(all, words)
			words = nil
		}
	}
	if len(all) == 0 {
		return [][]string{nil}
	}
	return all
}

var castTypes = map[string]uint32{
	"int": pgtype.Int4OID, "int4": pgtype.Int4OID, "integer": pgtype.Int4OID, "int8": pgtype.Int8OID,
	"bigint": pgtype.Int8OID, "bool": pgtype.BoolOID, "boolean": pgtype.BoolOID, "float8": pgtype.Float8OID,
}

// parameterTypes calls every $n text, unless the client or the statement plainly
// says otherwise: strict drivers refuse to send a number as text.
func parameterTypes(words []string, declared []uint32) []uint32 {
	types := slices.Clone(declared)
	for i, word := range words {
		n, ok := parameterNumber(word)
		if !ok {
			continue
		}
		if n > len(types) {
			types = append(types, make([]uint32, n-len(types))...)
		}
		switch {
		case types[n-1] != 0:
		case i+2 < len(words) && words[i+1] == "::":
			types[n-1] = castTypes[words[i+2]]
		case i > 0 && (words[i-1] == "limit" || words[i-1] == "offset"):
			types[n-1] = pgtype.Int8OID
		}
	}
	for i, oid := range types {
		if oid == 0 || oid == pgtype.UnknownOID {
			types[i] = pgtype.TextOID
		}
	}
	return types
}

// parameterNumber returns the n of a word $n.
func parameterNumber(word string) (int, bool) {
	digits, ok := strings.CutPrefix(word, "$")
	if !ok {
		return 0, false
	}
	n, err := strconv.Atoi(digits)
	return n, err == nil && n >= 1 && n <= maxParameters
}

// result is what a statement returns: at most one row.
type result struct {
	// tag is empty for an empty statement.
	tag string
	// status is the transaction status that the statement leads to, or zero if it changes none.
	status  byte
	columns []column
	empty   bool
}

// column has a type and a value. A number is always 1, and a boolean true.
type column struct {
	name string
	oid  uint32
	text string
}

var commandTags = map[string]string{
	"insert": "INSERT 0 1", "update": "UPDATE 1", "delete": "DELETE 1", "merge": "MERGE 1", "copy": "COPY",
	"create": "CREATE TABLE", "drop": "DROP TABLE", "alter": "ALTER TABLE", "savepoint": "SAVEPOINT",
	"release": "RELEASE", "reset": "RESET", "discard": "DISCARD ALL", "deallocate": "DEALLOCATE",
}

func resultOf(words []string, content string) result {
	if len(words) == 0 {
		return result{}
	}
	switch verb := words[0]; verb {
	case "begin", "start":
		return result{tag: "BEGIN", status: 'T'}
	case "commit", "end":
		return result{tag: "COMMIT", status: 'I'}
	case "rollback", "abort":
		if slices.Contains(words, "to") {
			return result{tag: "ROLLBACK", status: 'T'}
		}
		return result{tag: "ROLLBACK", status: 'I'}
	case "show":
		return result{tag: "SHOW", columns: []column{{"setting", pgtype.TextOID, setting(words)}}}
	case "select", "with", "values", "table", "explain", "(":
		r := result{tag: "SELECT 1", columns: columnsAfter("select", words, content)}
		if readsTypeCatalog(words) {
			r.tag = "SELECT 0"
			r.empty = true
		}
		return r
	default:
		r := result{tag: commandTags[verb]}
		if r.tag == "" {
			r.tag = "SET"
		}
		if slices.Contains(words, "returning") {
			r.columns = columnsAfter("returning", words, content)
		}
		return r
	}
}

func setting(words []string) string {
	asked := strings.Join(words[1:], " ")
	for name, value := range serverSettings {
		if strings.EqualFold(name, asked) {
			return value
		}
	}
	switch {
	case strings.Contains(asked, "isolation"):
		return "read committed"
	case asked == "server_version_num":
		return "160004"
	}
	return "on"
}

// readsTypeCatalog finds a driver that is asking about types. It copes with there
// being none, and not with a made-up one.
func readsTypeCatalog(words []string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return slices.Contains(typeCatalog, w) })
}

var typeCatalog = []string{"pg_type", "pg_range", "pg_enum", "pg_extension", "to_regtype"}

// columnNames are given out in turn. Names from the statement would be an echo.
var columnNames = []string{"name", "title", "content", "text", "value", "description"}

// columnsAfter returns a column for each item of the list that follows keyword.
func columnsAfter(keyword string, words []string, content string) []column {
	items := splitList(wordsAfter(keyword, words))
	columns := make([]column, len(items))
	for i, item := range items {
		columns[i] = builtIn(item)
		if columns[i].oid != 0 {
			continue
		}
		columns[i] = column{columnNames[i%len(columnNames)], pgtype.TextOID, content}
		if i >= len(columnNames) {
			columns[i].name += strconv.Itoa(i)
		}
	}
	return columns
}

// nesting says how a word changes the depth of brackets.
func nesting(word string) int {
	switch word {
	case "(", "[":
		return 1
	case ")", "]":
		return -1
	}
	return 0
}

// wordsAfter returns what follows the first keyword outside brackets.
func wordsAfter(keyword string, words []string) []string {
	depth := 0
	for i, word := range words {
		if depth == 0 && word == keyword {
			return words[i+1:]
		}
		depth += nesting(word)
	}
	return nil
}

// listEnds are the words that end a list of columns.
var listEnds = []string{"from", "where", "union", "order", "limit"}

// splitList returns the words of each item of a list of columns. There is at least one item.
func splitList(words []string) [][]string {
	items := [][]string{nil}
	depth := 0
	for _, word := range words {
		depth += nesting(word)
		switch {
		case depth == 0 && slices.Contains(listEnds, word):
			return items
		case depth == 0 && word == "," && len(items) < maxColumns:
			items = append(items, nil)
		case word != "pg_catalog" && word != ".":
			items[len(items)-1] = append(items[len(items)-1], word)
		}
	}
	return items
}

// builtIn answers the expressions that health checks and drivers look inside.
func builtIn(item []string) column {
	if len(item) == 0 {
		return column{}
	}
	switch item[0] {
	case "1":
		return column{"?column?", pgtype.Int4OID, "1"}
	case "count":
		return column{"count", pgtype.Int8OID, "1"}
	case "exists", "true":
		return column{"exists", pgtype.BoolOID, "t"}
	case "version":
		if len(item) > 1 && item[1] == "(" {
			version := "PostgreSQL " + serverSettings["server_version"] + " on x86_64-pc-linux-gnu, 64-bit"
			return column{"version", pgtype.TextOID, version}
		}
	case "current_schema":
		return column{"current_schema", pgtype.TextOID, "public"}
	case "current_setting":
		if len(item) > 2 {
			return column{"current_setting", pgtype.TextOID, setting([]string{"show", strings.Trim(item[2], "'")})}
		}
	}
	return column{}
}

// size is roughly the memory that a result holds.
func (r result) size() int { return 64 * (1 + len(r.columns)) }

func (r result) description(formats []int16) *pgproto3.RowDescription {
	d := &pgproto3.RowDescription{}
	for i, c := range r.columns {
		d.Fields = append(d.Fields, pgproto3.FieldDescription{
			Name: []byte(c.name), DataTypeOID: c.oid, DataTypeSize: -1, TypeModifier: -1, Format: formatAt(formats, i),
		})
	}
	return d
}

func (r result) row(formats []int16) *pgproto3.DataRow {
	row := &pgproto3.DataRow{}
	for i, c := range r.columns {
		value := []byte(c.text)
		if formatAt(formats, i) == pgproto3.BinaryFormat {
			switch c.oid {
			case pgtype.Int4OID:
				value = binary.BigEndian.AppendUint32(nil, 1)
			case pgtype.Int8OID:
				value = binary.BigEndian.AppendUint64(nil, 1)
			case pgtype.BoolOID:
				value = []byte{1}
			}
		}
		row.Values = append(row.Values, value)
	}
	return row
}
